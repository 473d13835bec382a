//! Unified diffs, with or without git's headers.

use natives_base::{Error, Result};

use super::{
    FilePatch, Hunk, Operation, Reader, Sign, hunks,
    marks::{GIT_HEADER, has_names, is_binary_note},
    names, prose, unified_hunk,
};

const BINARY: &str = "changes to binary files cannot be applied";
/// How the names of the empty blob start, in SHA-1 and in SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69d", "473a"];

pub fn parse<'a>(reader: &mut Reader<'a, '_>) -> Result<Vec<FilePatch<'a>>> {
    let mut files = Vec::new();
    let mut is_all_counted = true;
    while reader.peek().is_some() {
        let start = reader.at;
        let git = git_header(reader)?;
        if reader.peek().is_some_and(is_binary_note) {
            return Err(reader.invalid(BINARY));
        }
        let is_named = has_names(reader.rest());
        let operation = operation(reader, &git).map_err(|problem| reader.invalid_at(start, &problem))?;
        prose::skip_between_hunks(reader, !is_named)?;
        let mut hunks = Vec::new();
        while reader.peek().is_some_and(|line| line.starts_with("@@")) {
            let (hunk, is_counted) = unified_hunk::read(reader)?;
            hunks.push(hunk);
            is_all_counted &= is_counted;
            prose::skip_between_hunks(reader, is_counted)?;
        }
        let operation = match operation {
            Operation::Modify(_) if hunks.is_empty() && git.executable.is_none() => return Err(no_hunk(reader, start)),
            Operation::Add(_) | Operation::Modify(_) | Operation::Rename { .. } | Operation::Copy { .. }
                if hunks.is_empty() && git.has_new_content =>
            {
                return Err(no_hunk(reader, start));
            }
            Operation::Modify(_) if hunks::change_nothing(&hunks) => {
                return Err(reader.invalid_at(start, hunks::NO_CHANGE));
            }
            // With no context, git writes the same for lines that are added at the top, but it names the old content.
            Operation::Modify(candidates) if is_whole_file(&hunks) && !git.has_old_content => {
                Operation::Fill(candidates)
            }
            operation => operation,
        };
        files.push(FilePatch { operation, executable: git.executable, hunks });
    }
    if reader.opener.is_some() && !is_all_counted {
        return Err(reader.invalid(prose::UNCLOSED));
    }
    Ok(files)
}

fn no_hunk(reader: &Reader, start: usize) -> Error {
    reader.invalid_at(start, "a file's header must be followed by a hunk, which starts with `@@`")
}

fn is_whole_file(hunks: &[Hunk]) -> bool {
    matches!(hunks, [hunk] if hunk.start == Some(0) && hunk.count(Sign::Added) == hunk.lines.len())
}

/// What git says before the hunks.
#[derive(Default)]
struct GitHeader {
    is_present: bool,
    name: Option<String>,
    from: Option<String>,
    to: Option<String>,
    is_copy: bool,
    is_new: bool,
    is_deleted: bool,
    has_old_content: bool,
    /// It differs from the old, and is not empty.
    has_new_content: bool,
    executable: Option<bool>,
}

fn git_header(reader: &mut Reader) -> Result<GitHeader> {
    let Some(names) = reader.peek().and_then(|line| line.strip_prefix(GIT_HEADER)) else {
        return Ok(GitHeader::default());
    };
    let mut header = GitHeader { is_present: true, name: names::of_git_header(names), ..GitHeader::default() };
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
            let (old, new) = hashes.split(' ').next().and_then(|hashes| hashes.split_once("..")).unwrap_or_default();
            let is_content = |hash: &str| {
                hash.contains(|digit| digit != '0') && !EMPTY_BLOBS.iter().any(|empty| hash.starts_with(empty))
            };
            header.has_old_content = is_content(old);
            header.has_new_content = is_content(new) && old != new;
        } else if after(&["old mode ", "similarity index ", "dissimilarity index "]).is_none() {
            break;
        }
        reader.advance()?;
    }
    Ok(header)
}

/// Reads `---` and `+++`, if they are there. The error says what is wrong with the header.
fn operation(reader: &mut Reader, git: &GitHeader) -> std::result::Result<Operation, String> {
    let (mut is_new, mut is_deleted) = (git.is_new, git.is_deleted);
    let (mut from, mut to) = (git.from.clone(), git.to.clone());
    let mut candidates: Vec<String> = git.name.iter().cloned().collect();
    if has_names(reader.rest()) {
        let texts = [0, 1].map(|line| &reader.rest()[line][4..]);
        is_new |= names::is_absent(texts[0]);
        is_deleted |= names::is_absent(texts[1]);
        let [old, new] = texts.map(|text| names::name(text).filter(|name| name != "/dev/null"));
        for (name, expected) in [(&old, from.as_ref()), (&new, to.as_ref())] {
            if let (Some(name), Some(expected)) = (name, expected.or(git.name.as_ref()))
                && name != expected
                && names::without_first_folder(name) != Some(expected)
            {
                return Err(format!("this header names both {expected} and {name}"));
            }
        }
        if candidates.is_empty() {
            let has_prefixes = old.as_ref().is_none_or(|old| old.starts_with("a/"))
                && new.as_ref().is_none_or(|new| new.starts_with("b/"));
            match [old, new].map(|name| name.map(|name| if has_prefixes { name[2..].to_owned() } else { name })) {
                // Under git's header, two names are a rename.
                [Some(old), Some(new)] if git.is_present && old != new && from.is_none() && to.is_none() => {
                    (from, to) = (Some(old), Some(new));
                }
                [Some(old), Some(new)] if old != new => {
                    candidates = two_names(old, new, has_prefixes, texts[0].trim_end().contains('\t'));
                }
                [old, new] => candidates.extend(new.or(old)),
            }
        }
        reader.at += 2;
    }
    Ok(match (from, to, candidates.first().cloned()) {
        (Some(from), Some(to), _) if git.is_copy => Operation::Copy { from, to },
        (Some(from), Some(to), _) => Operation::Rename { from, to },
        (None, None, Some(path)) if is_new && !is_deleted => Operation::Add(path),
        (None, None, Some(path)) if is_deleted && !is_new => Operation::Delete { path, verify: true },
        (None, None, Some(_)) if !is_new => Operation::Modify(candidates),
        _ => return Err("this header does not name one file".into()),
    })
}

/// The paths that two different names may mean, the likeliest first. `is_dated` marks the output of `diff`.
fn two_names(old: String, new: String, had_prefixes: bool, is_dated: bool) -> Vec<String> {
    match names::without_first_folder(&new).filter(|name| names::without_first_folder(&old) == Some(name)) {
        // As from `diff -ru old new`.
        Some(shared) if !had_prefixes => vec![shared.into(), new, old],
        // As for git, `f` and `f.new` mean `f`.
        _ if new.starts_with(&old) => vec![old, new],
        _ if is_dated => vec![new, old],
        // A rename may be meant, so the old file must not be changed where it is.
        _ => vec![new],
    }
}
