//! Unified diffs, with or without git's headers.

use super::{
    FilePatch, Hunk, Operation, Reader, Sign,
    hunks::{self, Header, STRAY_LINE},
    names,
};
use crate::error::Result;

const GIT_HEADER: &str = "diff --git ";
const BINARY: &str = "changes to binary files cannot be applied";

fn has_names(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

pub fn is_start(lines: &[&str]) -> bool {
    has_names(lines) || lines.first().is_some_and(|line| line.starts_with(GIT_HEADER) || is_binary_note(line))
}

fn is_binary_note(line: &str) -> bool {
    line.starts_with("Binary files ") && line.trim_end().ends_with(" differ") || line.starts_with("GIT binary patch")
}

pub fn parse<'a>(reader: &mut Reader<'a, '_>) -> Result<Vec<FilePatch<'a>>> {
    let mut files: Vec<FilePatch> = Vec::new();
    // Text may follow a fence or a mail's signature. Anywhere else, a line with a sign has lost its hunk.
    let mut in_prose = false;
    let mut first_stray = None;
    while let Some(line) = reader.peek() {
        if is_start(reader.rest()) {
            files.push(file(reader)?);
            (in_prose, first_stray) = (false, None);
            continue;
        }
        if line.starts_with("@@")
            && let Some(file) = files.last_mut()
        {
            file.hunks.push(hunk(reader)?);
            (in_prose, first_stray) = (false, None);
            continue;
        }
        in_prose |= line.starts_with("```") || line == "-- " || line.starts_with("From ");
        if !in_prose && !hunks::is_blank(line) {
            let stray = *first_stray.get_or_insert(reader.at);
            if line.starts_with(['+', '-']) {
                reader.at = stray;
                return Err(reader.invalid(STRAY_LINE));
            }
        }
        reader.advance()?;
    }
    let is_empty = |file: &FilePatch| {
        matches!(file.operation, Operation::Modify(_)) && file.hunks.is_empty() && file.executable.is_none()
    };
    if files.iter().any(is_empty) {
        return Err(reader.invalid("a file's header must be followed by a hunk, which starts with `@@`"));
    }
    Ok(files)
}

/// What git says before the hunks.
#[derive(Default)]
struct GitHeader {
    name: Option<String>,
    from: Option<String>,
    to: Option<String>,
    is_copy: bool,
    is_new: bool,
    is_deleted: bool,
    executable: Option<bool>,
}

fn git_header(reader: &mut Reader) -> Result<GitHeader> {
    let Some(names) = reader.peek().and_then(|line| line.strip_prefix(GIT_HEADER)) else {
        return Ok(GitHeader::default());
    };
    let mut header = GitHeader { name: names::of_git_header(names), ..GitHeader::default() };
    reader.advance()?;
    while let Some(line) = reader.peek() {
        let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        let name = |text| names::name(text).ok_or_else(|| reader.invalid("expected a file name in UTF-8"));
        let is_executable = |mode: &str| match mode.trim().strip_prefix("100") {
            Some(permissions) => Ok(permissions.starts_with(['1', '3', '5', '7'])),
            None => Err(reader.invalid("symbolic links and submodules cannot be created or changed")),
        };
        if let Some(mode) = after(&["new file mode ", "new mode "]) {
            header.is_new = line.starts_with("new file");
            header.executable = Some(is_executable(mode)?);
        } else if after(&["deleted file mode "]).is_some() {
            header.is_deleted = true;
        } else if let Some(from) = after(&["rename from ", "copy from "]) {
            header.is_copy = line.starts_with("copy");
            header.from = Some(name(from)?);
        } else if let Some(to) = after(&["rename to ", "copy to "]) {
            header.to = Some(name(to)?);
        } else if let Some(hashes) = after(&["index "]) {
            hashes.split(' ').nth(1).map(is_executable).transpose()?;
        } else if after(&["old mode ", "similarity index ", "dissimilarity index "]).is_none() {
            break;
        }
        reader.advance()?;
    }
    Ok(header)
}

fn file<'a>(reader: &mut Reader<'a, '_>) -> Result<FilePatch<'a>> {
    let start = reader.at;
    let git = git_header(reader)?;
    if reader.peek().is_some_and(is_binary_note) {
        return Err(reader.invalid(BINARY));
    }
    let (mut is_new, mut is_deleted) = (git.is_new, git.is_deleted);
    let mut candidates: Vec<String> = git.name.into_iter().collect();
    if has_names(reader.rest()) {
        let [old, new] = [0, 1].map(|line| &reader.rest()[line][4..]);
        is_new |= names::is_absent(old);
        is_deleted |= names::is_absent(new);
        if candidates.is_empty() {
            let named = |text: &str| names::name(text).filter(|name| name != "/dev/null");
            candidates = plain_candidates(named(old), named(new));
        }
        reader.at += 2;
    }
    let operation = match (git.from, git.to, candidates.first().cloned()) {
        (Some(from), Some(to), _) if git.is_copy => Operation::Copy { from, to },
        (Some(from), Some(to), _) => Operation::Rename { from, to },
        (None, None, Some(path)) if is_new && !is_deleted => Operation::Add(path),
        (None, None, Some(path)) if is_deleted && !is_new => Operation::Delete { path, verify: true },
        (None, None, Some(_)) if !is_new => Operation::Modify(candidates),
        _ => {
            reader.at = start;
            return Err(reader.invalid("this header does not name one file"));
        }
    };
    Ok(FilePatch { operation, executable: git.executable, hunks: Vec::new() })
}

/// The paths that `---` and `+++` may mean, the likeliest first.
fn plain_candidates(old: Option<String>, new: Option<String>) -> Vec<String> {
    let has_prefixes =
        old.as_ref().is_none_or(|old| old.starts_with("a/")) && new.as_ref().is_none_or(|new| new.starts_with("b/"));
    let mut candidates: Vec<_> = [new, old].into_iter().flatten().collect();
    if has_prefixes {
        return candidates.iter().map(|name| name[2..].into()).collect();
    }
    // As from `diff -ru old new`.
    if let [new, old] = &candidates[..]
        && new != old
        && let Some(shared) =
            names::without_first_folder(new).filter(|name| names::without_first_folder(old) == Some(name))
    {
        candidates.insert(0, shared.into());
    }
    candidates
}

fn hunk<'a>(reader: &mut Reader<'a, '_>) -> Result<Hunk<'a>> {
    let line = reader.lines[reader.at];
    if line.starts_with("@@@") {
        return Err(reader.invalid("the combined diff of a merge cannot be applied"));
    }
    let header = hunks::header(line);
    let heading = header.as_ref().map_or(line.rsplit("@@").next().unwrap_or("").trim(), |header| header.heading);
    let mut hunk =
        Hunk { start: header.as_ref().map(|header| header.start), heading: Some(heading), ..Hunk::default() };
    let lines = &reader.rest()[1..];
    let length = header
        .and_then(|header| counted_length(lines, &header))
        .unwrap_or_else(|| hunks::body_length(lines, is_next_file));
    if length == 0 {
        return Err(reader.invalid("the hunk has no lines"));
    }
    reader.advance()?;
    hunks::read_body(reader, length, &mut hunk)?;
    Ok(hunk)
}

/// Removing `-- x` and adding `++ y` looks the same, but is rarely followed by a hunk.
fn is_next_file(lines: &[&str]) -> bool {
    has_names(lines) && lines.get(2).is_none_or(|line| line.starts_with("@@"))
}

/// The length that the header's counts give, unless they are evidently wrong.
fn counted_length(lines: &[&str], header: &Header) -> Option<usize> {
    let (mut old, mut new, mut length) = (header.old_lines, header.new_lines, 0);
    while old + new > 0 || lines.get(length).is_some_and(|line| hunks::is_no_newline_mark(line)) {
        let line = lines.get(length)?;
        if !hunks::is_no_newline_mark(line) {
            let sign = hunks::sign(line)?;
            old = old.checked_sub(usize::from(sign != Sign::Added))?;
            new = new.checked_sub(usize::from(sign != Sign::Removed))?;
        }
        if is_next_file(&lines[length..]) && lines.len() > length + 2 && names_one_file(line, lines[length + 1]) {
            return None;
        }
        length += 1;
    }
    let rest = &lines[length..];
    let is_signature =
        matches!(rest, ["-- ", version, ..] if version.starts_with(|first: char| first.is_ascii_digit()));
    // An indented string in a program ends in a line of spaces.
    let has_more = rest[..hunks::body_length(rest, is_next_file)].iter().any(|line| !line.trim().is_empty());
    (is_signature || !has_more).then_some(length)
}

fn names_one_file(old: &str, new: &str) -> bool {
    let (old, new) = (&old[4..], &new[4..]);
    old.starts_with("a/") && new.starts_with("b/")
        || names::is_absent(old)
        || names::is_absent(new)
        || old == new && old.contains('.')
}
