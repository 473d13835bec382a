//! The new text of a rewritten file, as changes to the old. What stays in its order keeps its bytes.

use std::ops::Range;

use natives_base::{CancelToken, Result, check::check_size};

use super::verify::{Piece, Written};
use crate::{
    Lines,
    parse::{Step, Tree, walk},
};

/// A capture has moved to a line of another indentation, and its later lines move with it.
#[derive(Clone)]
pub struct Shift {
    from: String,
    to: String,
}

pub struct Output<'a> {
    text: &'a str,
    lines: &'a Lines<'a>,
    strings: &'a [Range<usize>],
    splices: Splices,
    /// The old text is settled up to here, and `pending` follows.
    kept: usize,
    pending: String,
    length: usize,
    /// That of the line being written, and whether more may still be added to it.
    indent: (String, bool),
    /// The indentation of a new line of the replacement, which is written once that line has text.
    owed: String,
    /// For the end of this line, each with its target.
    comments: Vec<(usize, Range<usize>)>,
    pub written: Vec<Written>,
}

/// The strings of several lines, in order. Their spaces are content.
pub fn strings_of(tree: &Tree, lines: &Lines, token: &CancelToken) -> Result<Vec<Range<usize>>> {
    let mut strings = Vec::new();
    walk(tree.root(), token, |node, _| {
        if node.start_position().row == node.end_position().row {
            return Ok(Step::PassOver);
        }
        let is_string =
            ["string", "heredoc", "nowdoc", "regex", "text_block"].iter().any(|part| node.kind().contains(part));
        if !is_string {
            return Ok(Step::Enter);
        }
        // The body of a here-document starts on a line of its own, and its end has to stay in its column.
        let is_document = node.kind().contains("doc");
        let start = if is_document { lines.line_start(node.start_byte()).saturating_sub(1) } else { node.start_byte() };
        let is_body = node.kind().ends_with("_body");
        strings.push(if is_body { start } else { node.start_byte() }..node.end_byte());
        Ok(Step::PassOver)
    })?;
    Ok(strings)
}

pub type Splices = Vec<(Range<usize>, String)>;

pub fn spliced(text: &str, splices: &Splices) -> String {
    let (mut new, mut kept) = (String::with_capacity(text.len()), 0);
    for (range, added) in splices {
        new.extend([&text[std::mem::replace(&mut kept, range.end)..range.start], added]);
    }
    new + &text[kept..]
}

impl<'a> Output<'a> {
    pub fn new(text: &'a str, lines: &'a Lines, strings: &'a [Range<usize>]) -> Self {
        let (splices, pending, owed, written, comments) = Default::default();
        let indent = (String::new(), true);
        Self { text, lines, strings, splices, kept: 0, pending, length: 0, indent, owed, written, comments }
    }

    /// Of the new text so far.
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_at_line_start(&self) -> bool {
        self.indent.1
    }

    /// `comment` is in the match of `target`.
    pub fn put_at_line_end(&mut self, target: usize, comment: Range<usize>) {
        self.comments.push((target, comment));
    }

    fn end_line(&mut self) -> Result<()> {
        for (target, comment) in std::mem::take(&mut self.comments) {
            self.add(" ")?;
            self.written.push(Written {
                target,
                piece: Piece::Comment,
                range: self.length..self.length + comment.len(),
            });
            self.add(&self.text[comment])?;
        }
        Ok(())
    }

    /// That of the line being written.
    pub fn indent(&self) -> String {
        [&*self.indent.0, &self.owed].concat()
    }

    /// For old text that starts at `offset` and is written next.
    pub fn shift_from(&self, offset: usize) -> Option<Shift> {
        let (from, to) = (indent_of(&self.text[self.lines.line_start(offset)..]), self.indent());
        (from != to).then(|| Shift { from: from.into(), to })
    }

    pub fn break_line(&mut self, indent: &str) -> Result<()> {
        self.end_line()?;
        self.owed.clear();
        self.add("\n")?;
        self.owed = indent.into();
        Ok(())
    }

    pub fn add(&mut self, text: &str) -> Result<()> {
        self.note(text)?;
        self.pending.push_str(text);
        Ok(())
    }

    pub fn keep(&mut self, mut range: Range<usize>, shift: Option<&Shift>) -> Result<()> {
        if let Some(Shift { from, to }) = shift {
            let (text, first) = (self.text, range.start);
            for start in memchr::memchr_iter(b'\n', text[range.clone()].as_bytes()).map(|at| first + at + 1) {
                let line = &text[start..range.end];
                let around = self.strings.get(self.strings.partition_point(|string| string.end <= start));
                if line.starts_with(from)
                    && !line.starts_with('\n')
                    && around.is_none_or(|string| string.start >= start)
                {
                    self.keep(range.start..start, None)?;
                    self.add(to)?;
                    range.start = start + from.len();
                }
            }
        }
        if let Some(at) = (!self.comments.is_empty()).then(|| self.text[range.clone()].find('\n')).flatten() {
            self.keep(range.start..range.start + at, None)?;
            self.end_line()?;
            range.start += at;
        }
        let text = &self.text[range.clone()];
        if range.start < self.kept {
            return self.add(text);
        }
        self.note(text)?;
        if range.start > self.kept || !self.pending.is_empty() {
            self.splices.push((self.kept..range.start, std::mem::take(&mut self.pending)));
        }
        self.kept = range.end;
        Ok(())
    }

    /// Before `text` is written.
    fn note(&mut self, text: &str) -> Result<()> {
        if !text.is_empty() && !self.owed.is_empty() {
            let owed = std::mem::take(&mut self.owed);
            self.add(&owed)?;
        }
        let (indent, is_open) = &mut self.indent;
        let last_line = text.rsplit_once('\n').map_or(text, |(_, last)| {
            indent.clear();
            *is_open = true;
            last
        });
        if *is_open {
            indent.push_str(indent_of(last_line));
            *is_open = indent_of(last_line) == last_line;
        }
        self.length += text.len();
        check_size("The new text", self.length + self.written.len() * size_of::<Written>())
    }

    /// After all of the old text has been kept or replaced.
    pub fn finish(mut self) -> Result<(Splices, Vec<Written>)> {
        self.end_line()?;
        self.keep(self.text.len()..self.text.len(), None)?;
        Ok((self.splices, self.written))
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
