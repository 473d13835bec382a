//! A patch, whichever format it came in.

mod anchors;
mod apply;
mod envelope;
mod hunks;
mod locations;
mod marks;
mod names;
mod place;
mod prose;
mod rewrite;
mod sides;
mod splices;
mod unified;
mod unified_hunk;

use natives_base::{CancelToken, Error, Result};
use serde_json::json;

pub use self::{
    apply::{Applied, Settings, apply},
    locations::targets,
    rewrite::{Changes, Rewritten, rewrite},
    sides::{ChangedFile, changed_files},
    splices::patched,
};
use crate::diff::split_lines;

const MAX_FILES: usize = 10_000;

#[derive(Debug, PartialEq, Eq)]
pub enum Operation {
    Add(String),
    /// The file is the first of these that exists: a plain diff may name a backup, or a folder above the tree.
    Modify(Vec<String>),
    /// As `Add`, unless the file is there and empty.
    Fill(Vec<String>),
    /// With `verify`, the hunks must remove all of its content.
    Delete {
        path: String,
        verify: bool,
    },
    Rename {
        from: String,
        to: String,
    },
    Copy {
        from: String,
        to: String,
    },
}

#[derive(Debug)]
pub struct FilePatch<'a> {
    pub operation: Operation,
    pub executable: Option<bool>,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// The line, from 0, at which the hunk says that it starts.
    pub start: Option<usize>,
    /// The same for the new text.
    pub new_start: Option<usize>,
    /// Lines that come before the hunk, from the outermost.
    pub anchors: Vec<&'a str>,
    /// What git prints after the numbers. Unlike an anchor, it need not be in the file.
    pub heading: Option<&'a str>,
    pub at_end: bool,
    pub lines: Vec<HunkLine<'a>>,
    pub shortfall: Option<Shortfall>,
}

/// The patch ends before its last hunk has the lines that its header counts. Only the file can show that none is lost.
#[derive(Debug)]
pub struct Shortfall {
    pub old_lines: usize,
    pub new_lines: usize,
    /// The patch ends with a line break.
    pub is_line_whole: bool,
    pub error: Error,
}

impl<'a> Hunk<'a> {
    pub fn old_lines(&self) -> impl Iterator<Item = &HunkLine<'a>> {
        self.lines.iter().filter(|line| line.sign != Sign::Added)
    }

    pub fn old_texts(&self) -> Vec<&'a str> {
        self.old_lines().map(|line| line.text).collect()
    }

    pub fn count(&self, sign: Sign) -> usize {
        self.lines.iter().filter(|line| line.sign == sign).count()
    }

    /// The lines of context before its first change and after its last. A hunk of context alone has none after.
    pub fn context(&self) -> (usize, usize) {
        let is_change = |line: &HunkLine| line.sign != Sign::Context;
        let before = self.lines.iter().position(is_change).unwrap_or(self.lines.len());
        (before, self.lines.iter().rev().position(is_change).unwrap_or(0))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

#[derive(Debug)]
pub struct HunkLine<'a> {
    pub sign: Sign,
    pub text: &'a str,
    /// Empty for a line that is marked as having no newline.
    pub ending: &'static str,
}

pub fn parse<'a>(patch: &'a str, token: &CancelToken) -> Result<Vec<FilePatch<'a>>> {
    let lines = split_lines(patch.strip_prefix(super::document::BOM).unwrap_or(patch), token)?;
    let lines: Vec<_> = lines.into_iter().map(|line| line.strip_suffix('\n').unwrap_or(line)).collect();
    // A commit's message may quote the other format.
    let is_commit = lines.first().is_some_and(|line| prose::starts_commit(line));
    let is_start = |at: &usize| !is_commit && marks::starts_envelope(lines[*at]) || marks::starts_diff(&lines[*at..]);
    let Some(start) = (0..lines.len()).find(is_start) else {
        let expected = "`--- a/name` and `+++ b/name`, `diff --git`, or `*** Begin Patch`";
        let cause = if lines.len() == 1 { ". It is all one line: lines must end in LF or CRLF" } else { "" };
        return Err(Error::new("ERR_INVALID_PATCH", format!("The patch names no file: expected {expected}{cause}")));
    };
    // Only a patch that was saved with CRLF as a whole has it on its headers.
    let is_crlf = lines[start].ends_with('\r');
    let lines = lines.into_iter().map(|line| line.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(line)).collect();
    let mut reader = Reader { lines, at: 0, is_line_whole: patch.ends_with('\n'), opener: None, token };
    prose::skip_preamble(&mut reader, start)?;
    let files = if marks::starts_envelope(reader.lines[start]) {
        envelope::parse(&mut reader)?
    } else {
        unified::parse(&mut reader)?
    };
    match files.len() {
        0 => Err(reader.invalid("the patch changes no file")),
        1..=MAX_FILES => Ok(files),
        count => Err(Error::limit(format!("The patch has {count} files, more than the limit of {MAX_FILES}"))),
    }
}

/// The lines of a patch, without their `\n`.
struct Reader<'a, 'token> {
    lines: Vec<&'a str>,
    at: usize,
    /// The last line has its line break.
    is_line_whole: bool,
    /// The line that has opened a fence, a here-document or a tag which is still open.
    opener: Option<&'a str>,
    token: &'token CancelToken,
}

impl<'a> Reader<'a, '_> {
    fn peek(&self) -> Option<&'a str> {
        self.lines.get(self.at).copied()
    }

    fn rest(&self) -> &[&'a str] {
        &self.lines[self.at..]
    }

    fn advance(&mut self) -> Result<()> {
        self.at += 1;
        if self.at.is_multiple_of(1024) { self.token.heartbeat() } else { Ok(()) }
    }

    /// An error about the current line.
    fn invalid(&self, problem: &str) -> Error {
        self.invalid_at(self.at, problem)
    }

    fn invalid_at(&self, line: usize, problem: &str) -> Error {
        let line = line.min(self.lines.len() - 1);
        let text: String = self.lines[line].chars().take(100).collect();
        Error::new("ERR_INVALID_PATCH", format!("Invalid patch at line {} ({text:?}): {problem}", line + 1))
            .with(json!({ "line": line + 1 }))
    }
}
