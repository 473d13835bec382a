//! Replaces the matches of a pattern in one file.
//!
//! A match inside a capture of another is replaced there. One in a part that the outer match does not keep goes with it.

mod output;
mod target;
mod template;

use std::ops::Range;

use natives_base::{CancelToken, Error, Result};
use natives_edit::patch::Changes;

use self::{output::Output, target::Target, template::Part};
use crate::{Lines, Source, language::Selection, outline::signature, parse::parse, pattern::Pattern};

/// Each level of matches inside matches takes a frame of the stack.
const MAX_DEPTH: usize = 500;

pub struct Rewrite {
    pattern: Pattern,
    selection: Selection,
    replacement: String,
    parts: Vec<Part>,
}

impl Rewrite {
    pub fn new(pattern: &str, replacement: &str, selection: Selection, token: &CancelToken) -> Result<Self> {
        let (pattern, parts) = (Pattern::new(pattern, selection, token)?, template::parse(replacement)?);
        if pattern.all_readings().all(|reading| reading.kind.is_none()) {
            return Err(Error::pattern(
                "Invalid pattern: one variable alone matches all code. Put it in what is to change",
            ));
        }
        let fullest = pattern.all_readings().max_by_key(|reading| reading.names().flatten().count());
        for (part, reading) in parts.iter().zip(fullest.into_iter().cycle()) {
            if let Part::Capture(name) = part {
                template::place_of(name, reading)?;
            }
        }
        Ok(Self { pattern, selection, replacement: replacement.into(), parts })
    }

    pub fn apply(&self, changes: &mut Changes, token: &CancelToken) -> Result<()> {
        let document = changes.document;
        let source = Source::of(document, Some(self.selection.of_named_file(document.path, document.plain())?))?;
        let (tree, lines) = (parse(source.text, source.language, token)?, Lines::new(source.text));
        let mut targets = Vec::new();
        self.pattern.find(source, &tree, token, |found| {
            let target = Target::of(found, source.text, token)?;
            let mut unmatched = target.unmatched.iter().map(|range| &source.text[range.clone()]);
            match unmatched.find(|text| !self.replacement.trim().is_empty() && !has_token(&self.replacement, text)) {
                Some(lost) => changes.untouched.push((lines.line(target.range.start), signature(lost))),
                None => targets.push(target),
            }
            Ok(true)
        })?;
        let output = Output::new(source, &tree, &lines, token)?;
        let mut writer =
            Writer { parts: &self.parts, replaced: vec![false; targets.len()], targets: &targets, output, token };
        writer.copy(0..source.text.len(), 0, None, 0)?;
        changes.replacements = writer.replaced.iter().filter(|is_replaced| **is_replaced).count();
        writer.output.finish(changes)
    }
}

/// A word has to stand whole.
fn has_token(text: &str, token: &str) -> bool {
    match token.chars().all(char::is_alphabetic) {
        true => text.split(|sign: char| !sign.is_alphanumeric() && sign != '_').any(|word| word == token),
        false => text.contains(token),
    }
}

struct Writer<'a> {
    parts: &'a [Part],
    /// By where they start, each before those inside it.
    targets: &'a [Target<'a>],
    replaced: Vec<bool>,
    output: Output<'a>,
    token: &'a CancelToken,
}

impl Writer<'_> {
    /// Writes `range` with the targets in it, of those from `first` on, replaced.
    fn copy(&mut self, range: Range<usize>, first: usize, shift: Option<&output::Shift>, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("The matches are nested more than {MAX_DEPTH} levels deep")));
        }
        let (targets, mut at, mut next) = (self.targets, range.start, first);
        loop {
            self.token.heartbeat()?;
            next += targets[next..].partition_point(|target| target.range.start < at);
            let Some(target) = targets.get(next).filter(|target| target.range.start < range.end) else { break };
            next += 1;
            if target.range.end <= range.end {
                self.output.keep(at..target.range.start, shift)?;
                self.replace(next - 1, depth)?;
                at = target.range.end;
            }
        }
        self.output.keep(at..range.end, shift)
    }

    fn replace(&mut self, index: usize, depth: usize) -> Result<()> {
        let (target, indent) = (&self.targets[index], self.output.indent());
        self.replaced[index] = true;
        for part in self.parts {
            match part {
                Part::Text(text) => self.output.add(text)?,
                Part::LineBreak => self.output.break_line(&indent)?,
                Part::Capture(name) => {
                    if let Some(range) = &target.captures[template::place_of(name, target.reading)?] {
                        let shift = self.output.shift_from(range.start);
                        self.copy(range.clone(), index + 1, shift.as_ref(), depth + 1)?;
                    }
                }
            }
        }
        Ok(())
    }
}
