//! Writes a unified diff as git does.

use std::{fmt::Write, ops::Range};

use natives_base::{CancelToken, Result};

use super::{Change, changes, split_lines};

pub const DEFAULT_CONTEXT: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Link,
}

impl Mode {
    fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
        }
    }
}

/// One version of a file.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a str,
    pub mode: Mode,
    /// `None` for a binary file.
    pub text: Option<&'a str>,
}

impl<'a> Side<'a> {
    pub fn text(path: &'a str, text: &'a str) -> Self {
        Self { path, mode: Mode::File, text: Some(text) }
    }
}

/// A patch in the making, for any number of files.
#[derive(Default)]
pub struct Patch {
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

impl Patch {
    /// Adds one file in git's format, which also carries renames, modes and empty files. An absent side is no file.
    pub fn push_file(
        &mut self,
        old: Option<Side>,
        new: Option<Side>,
        context: usize,
        token: &CancelToken,
    ) -> Result<()> {
        let (Some(from), Some(to)) = (old.or(new), new.or(old)) else { return Ok(()) };
        if (from.mode == Mode::Link) != (to.mode == Mode::Link) {
            self.push_file(old, None, context, token)?;
            return self.push_file(None, new, context, token);
        }
        let text = &mut self.text;
        let _ = writeln!(text, "diff --git {} {}", quoted("a/", from.path), quoted("b/", to.path));
        let _ = match (old, new) {
            (None, _) => writeln!(text, "new file mode {}", to.mode.octal()),
            (_, None) => writeln!(text, "deleted file mode {}", from.mode.octal()),
            _ if from.mode != to.mode => writeln!(text, "old mode {}\nnew mode {}", from.mode.octal(), to.mode.octal()),
            _ => Ok(()),
        };
        if from.path != to.path {
            let _ = writeln!(text, "rename from {}\nrename to {}", quoted("", from.path), quoted("", to.path));
        }
        self.push_contents(old, new, context, token)
    }

    /// Adds the two file names and the hunks, or nothing if the texts are equal.
    pub fn push_contents(
        &mut self,
        old: Option<Side>,
        new: Option<Side>,
        context: usize,
        token: &CancelToken,
    ) -> Result<()> {
        let name = |prefix, side: Option<Side>| side.map_or("/dev/null".into(), |side| quoted(prefix, side.path));
        let names = [name("a/", old), name("b/", new)];
        let [Some(old), Some(new)] = [old, new].map(|side| side.map_or(Some(""), |side| side.text)) else {
            let _ = writeln!(self.text, "Binary files {} and {} differ", names[0], names[1]);
            return Ok(());
        };
        if old == new {
            return Ok(());
        }
        for (marker, name) in ["---", "+++"].into_iter().zip(names) {
            // The tab tells `patch` where a name with spaces ends.
            let _ = writeln!(self.text, "{marker} {name}{}", if name.contains(' ') { "\t" } else { "" });
        }
        let (old, new) = (split_lines(old, token)?, split_lines(new, token)?);
        let context = context.min(old.len());
        for hunk in changes(&old, &new, token)?.chunk_by(|one, next| next.old.start - one.old.end <= 2 * context) {
            self.push_hunk(hunk, &old, &new, context, token)?;
        }
        Ok(())
    }

    fn push_hunk(
        &mut self,
        hunk: &[Change],
        old: &[&str],
        new: &[&str],
        context: usize,
        token: &CancelToken,
    ) -> Result<()> {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) = (context.min(first.old.start), context.min(old.len() - last.old.end));
        let old_span = span(first.old.start - before..last.old.end + after);
        let new_span = span(first.new.start - before..last.new.end + after);
        let _ = writeln!(self.text, "@@ -{old_span} +{new_span} @@");
        let mut at = first.old.start - before;
        for change in hunk {
            self.push_lines(' ', &old[at..change.old.start], token)?;
            self.push_lines('-', &old[change.old.clone()], token)?;
            self.push_lines('+', &new[change.new.clone()], token)?;
            self.removed += change.old.len();
            self.added += change.new.len();
            at = change.old.end;
        }
        self.push_lines(' ', &old[at..at + after], token)
    }

    fn push_lines(&mut self, sign: char, lines: &[&str], token: &CancelToken) -> Result<()> {
        for run in lines.chunks(4096) {
            token.heartbeat()?;
            for line in run {
                self.text.push(sign);
                self.text.push_str(line);
            }
        }
        if lines.last().is_some_and(|line| !line.ends_with('\n')) {
            self.text.push_str("\n\\ No newline at end of file\n");
        }
        Ok(())
    }
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// A name that could break out of its header line goes in C's quotes.
fn quoted(prefix: &str, path: &str) -> String {
    let needs_escape = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !path.contains(needs_escape) && path.trim() == path {
        return format!("{prefix}{path}");
    }
    let mut name = format!("\"{prefix}");
    for c in path.chars() {
        match c {
            '"' | '\\' => name.extend(['\\', c]),
            '\t' => name.push_str("\\t"),
            '\n' => name.push_str("\\n"),
            _ if needs_escape(c) => name.push_str(&format!("\\{:03o}", c as u8)),
            _ => name.push(c),
        }
    }
    name + "\""
}
