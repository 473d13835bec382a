//! Finds in the output what the kernel has refused unseen: files, and names that a program has tried to resolve by itself.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use memchr::{memchr, memmem::Finder, memrchr};
use natives_fs::follow_links;
use rustix::fs::{Access, access};

use super::{
    files::{Change, Files},
    hosts::{Host, connect_refusal, parse_host},
};
use crate::{Refusal, RefusalKind};

const MAX_LINES: usize = 128;
const MAX_LINE_BYTES: usize = 2048;
const MAX_PATHS_IN_LINE: usize = 4;
const MAX_PATH_DEPTH: usize = 64;
/// With either first letter, and as Java says it.
const MARKS: [&str; 2] = ["ermission denied", "AccessDeniedException"];
/// The name follows.
const LOOKUP_MARKS: [&str; 3] = ["getaddrinfo EAI_AGAIN ", "Could not resolve host: ", "Could not resolve hostname "];
const QUOTES: [(char, char); 4] = [('\'', '\''), ('"', '"'), ('‘', '’'), ('`', '`')];
/// These change the folder, and not the file.
const NAME_VERBS: [&str; 7] = ["remove", "unlink", "rename", "move", "rmdir", "delete", "lock"];
const FOLDER_WORDS: [&str; 5] = ["mkdir", "dir", "directory", "directories", "folder"];
const GIT_STARTS: [&str; 3] = ["error: ", "warning: ", "fatal: "];

static FINDERS: LazyLock<Vec<Finder>> = LazyLock::new(|| MARKS.iter().chain(&LOOKUP_MARKS).map(Finder::new).collect());

#[derive(Default)]
pub struct Denials {
    lines: Vec<String>,
    open_line: Vec<u8>,
}

impl Denials {
    pub fn push(&mut self, bytes: &[u8]) {
        let (Some(first), Some(last)) = (memchr(b'\n', bytes), memrchr(b'\n', bytes)) else {
            return self.extend_line(bytes);
        };
        self.extend_line(&bytes[..first]);
        let line = std::mem::take(&mut self.open_line);
        self.scan(&line);
        self.scan(&bytes[first..last]);
        self.extend_line(&bytes[last + 1..]);
    }

    /// It keeps the end, which is where a message follows a bar of progress.
    fn extend_line(&mut self, bytes: &[u8]) {
        self.open_line.extend(&bytes[bytes.len().saturating_sub(MAX_LINE_BYTES)..]);
        self.open_line.drain(..self.open_line.len().saturating_sub(MAX_LINE_BYTES));
    }

    fn scan(&mut self, text: &[u8]) {
        for at in FINDERS.iter().flat_map(|finder| finder.find_iter(text)).take(MAX_LINES - self.lines.len()) {
            let (before, after) =
                (&text[at.saturating_sub(MAX_LINE_BYTES)..at], &text[at..text.len().min(at + MAX_LINE_BYTES)]);
            let start = at - before.iter().rev().take_while(|byte| !b"\r\n".contains(byte)).count();
            let line = String::from_utf8_lossy(&text[start..at + memchr(b'\n', after).unwrap_or(after.len())]).into();
            if !self.lines.contains(&line) {
                self.lines.push(line);
            }
        }
    }

    pub fn has_lines(&mut self) -> bool {
        self.scan(&self.open_line.clone());
        !self.lines.is_empty()
    }

    pub fn take_lines(&mut self) -> Vec<String> {
        self.has_lines();
        std::mem::take(&mut self.lines)
    }
}

/// Only what the policy denies and the host could do counts, as the system refuses things too.
pub fn explain(line: &str, cwd: &Path, files: &Files, newcomers: &[PathBuf]) -> Option<Refusal> {
    let line = without_colours(line);
    if let Some((_, rest)) = LOOKUP_MARKS.iter().find_map(|mark| line.split_once(mark)) {
        // No grant helps a program that does not use the proxy.
        let Host::Name(name) = parse_host(rest.split([' ', ':']).next()?)? else { return None };
        return Some(connect_refusal(name, None));
    }
    let paths_from = |base: &Path| -> Vec<PathBuf> {
        (paths_in(&line).into_iter().take(MAX_PATHS_IN_LINE))
            .map(|path| base.join(path))
            .filter(|path| path.components().count() <= MAX_PATH_DEPTH)
            .filter_map(|path| follow_links(&path).ok())
            .collect()
    };
    let paths = paths_from(cwd);
    let is_new = |path: &Path| path.is_file() && newcomers.iter().any(|new| path.starts_with(new));
    let is_unreadable =
        |path: &&PathBuf| (files.is_secret(path) || is_new(path)) && access(*path, Access::READ_OK).is_ok();
    if let Some(path) = paths.iter().find(is_unreadable) {
        let target = path.to_string_lossy().into();
        return Some(Refusal { kind: RefusalKind::Read, target, grant: None, kept_at: None });
    }
    let says = |words: &[&str]| line.split([' ', ':', ',']).any(|word| words.contains(&word));
    let needs_folder = says(&NAME_VERBS);
    let refusal = |paths: &[PathBuf]| {
        let path = paths.iter().find(|path| !files.may_write(path) && could_write(path, needs_folder))?;
        let is_new_folder = says(&FOLDER_WORDS) && !path.exists();
        let change = if needs_folder {
            Change::Name
        } else if is_new_folder {
            Change::NewFolder
        } else {
            Change::Content
        };
        Some(files.write_refusal(path, change))
    };
    refusal(&paths).or_else(|| {
        // Git names a file from the top of its work tree, and a checkout needs all of that.
        let top = files.work_tree().filter(|_| GIT_STARTS.iter().any(|start| line.starts_with(start)))?;
        let is_in_folder = |path: &PathBuf| path.parent().is_some_and(Path::exists);
        let first = refusal(&paths_from(top).into_iter().filter(is_in_folder).collect::<Vec<_>>())?;
        Some(Refusal { grant: files.write_refusal(top, Change::Content).grant.or(first.grant), ..first })
    })
}

fn could_write(path: &Path, needs_folder: bool) -> bool {
    let Some((existing, meta)) =
        path.ancestors().skip(needs_folder.into()).find_map(|path| Some((path, path.metadata().ok()?)))
    else {
        return false;
    };
    // Root has given up its right to what another user keeps private, and no grant is about that.
    let is_private = meta.uid() != rustix::process::geteuid().as_raw() && meta.mode() & 0o044 == 0;
    // What is missing there is no file to be made, as bash's `/dev/tcp` is not.
    !is_private && existing != Path::new("/dev") && access(existing, Access::WRITE_OK).is_ok()
}

/// The likeliest first: of two, the second is where something was to go.
pub fn paths_in(line: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut rest = line;
    while let Some((at, (open, close))) = opening_quote(rest) {
        let Some((path, after)) = rest[at + open.len_utf8()..].split_once(close) else { break };
        paths.push(path);
        rest = after;
    }
    if paths.is_empty() {
        let at = MARKS.iter().find_map(|mark| line.find(mark)).unwrap_or_default();
        // As in `bash: line 1: my file: Permission denied` and `open /a/b: permission denied`.
        let subject = line[..at].rsplit(": ").nth(1).unwrap_or_default().trim();
        let is_whole = subject.starts_with(['/', '.']);
        let word = || subject.find(" /").map_or_else(|| subject.rsplit(' ').next(), |space| subject.get(space + 1..));
        paths.extend(if is_whole { Some(subject) } else { word() });
        paths.extend(line[at..].split_whitespace().filter(|word| word.starts_with('/')));
    }
    paths.into_iter().rev().filter(|path| !path.is_empty() && !path.contains('\0')).collect()
}

/// One inside a word is an apostrophe.
fn opening_quote(text: &str) -> Option<(usize, (char, char))> {
    text.char_indices().find_map(|(at, character)| {
        let quotes = QUOTES.into_iter().find(|(open, _)| *open == character)?;
        (!text[..at].ends_with(char::is_alphanumeric)).then_some((at, quotes))
    })
}

fn without_colours(line: &str) -> String {
    let mut parts = line.trim_end().split("\x1b[");
    let first = parts.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(parts.filter_map(|part| Some(part.split_once(|end: char| end.is_ascii_alphabetic())?.1)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_path_in_what_programs_print() {
        for (line, path) in [
            ("/bin/bash: line 1: /a/my file: Permission denied", "/a/my file"),
            ("cat: ../x: Permission denied", "../x"),
            ("sh: 1: cannot create /a/b: Permission denied", "/a/b"),
            ("mkdir: cannot create directory ‘/a/é’: Permission denied", "/a/é"),
            ("mv: cannot move 'x' to '/a/b': Permission denied", "/a/b"),
            ("python3: can't open file '/a/b': [Errno 13] Permission denied", "/a/b"),
            ("Error: EACCES: permission denied, open '/a/b'", "/a/b"),
            ("go: open /a/b: permission denied", "/a/b"),
            ("error: could not lock config file /a/b: Permission denied", "/a/b"),
            ("zsh:1: permission denied: /a/b", "/a/b"),
            ("x: Permission denied @ rb_sysopen - /a/b (Errno::EACCES)", "/a/b"),
            ("\x1b[1;31mjava.nio.file.AccessDeniedException\x1b[0m: /a/b\r", "/a/b"),
        ] {
            assert_eq!(paths_in(&without_colours(line)).first(), Some(&path), "{line}");
        }
    }

    #[test]
    fn finds_the_same_lines_however_the_output_is_cut() {
        let text = b"one\na: Permission denied\ntwo\nb: permission denied\n\n10%\rc: Permission denied";
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut denials = Denials::default();
            text.chunks(random.usize(1..=text.len())).for_each(|chunk| denials.push(chunk));
            assert_eq!(denials.take_lines(), ["a: Permission denied", "b: permission denied", "c: Permission denied"]);
        }
    }
}
