//! Writes the new text of a file, with the layout and the comments of each match where they still fit.

use std::ops::Range;

use natives_base::{CancelToken, Error, Result};

use super::{
    output::{Output, Shift},
    target::{Capture, Target},
    template::Template,
    verify::{Piece, Written},
};
use crate::word::is_in_word;

/// Each level of matches inside matches takes frames of the stack.
const MAX_DEPTH: usize = 200;
const SPACES: [char; 2] = [' ', '\t'];

pub struct Writer<'a> {
    pub text: &'a str,
    pub template: &'a Template,
    /// By where they start, each before those inside it.
    pub targets: &'a [Target],
    pub output: Output<'a>,
    pub token: &'a CancelToken,
}

/// The state of one replacement.
struct Replacing {
    index: usize,
    depth: usize,
    /// Of the line on which it starts.
    indent: String,
    /// From the line on which the match starts.
    shift: Option<Shift>,
    /// From the line on which the latest capture starts.
    capture_shift: Option<Shift>,
    unwritten_comments: Vec<Range<usize>>,
    /// The delimiter of the string of several lines in which the template is.
    open_string: Option<&'static str>,
}

impl Replacing {
    fn take_comments(&mut self, gap: &Range<usize>) -> Vec<Range<usize>> {
        self.unwritten_comments.extract_if(.., |comment| gap.contains(&comment.start)).collect()
    }
}

impl Writer<'_> {
    /// Writes `range` with the targets in it, of those from `first` on, replaced.
    pub fn copy(&mut self, range: Range<usize>, first: usize, shift: Option<&Shift>, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("The matches are nested more than {MAX_DEPTH} levels deep")));
        }
        let (targets, mut at, mut next) = (self.targets, range.start, first);
        loop {
            self.token.heartbeat()?;
            next += targets[next..].partition_point(|target| target.range.start < at);
            let Some(target) = targets.get(next).filter(|target| target.range.start < range.end) else { break };
            next += 1;
            if target.range.end <= range.end && target.refusal.is_none() {
                self.output.keep(at..target.range.start, shift)?;
                self.replace(next - 1, depth)?;
                at = target.range.end;
            }
        }
        self.output.keep(at..range.end, shift)
    }

    fn replace(&mut self, index: usize, depth: usize) -> Result<()> {
        let (target, texts, start) = (&self.targets[index], &self.template.texts, self.output.length());
        let mut this = Replacing {
            index,
            depth,
            indent: self.output.indent(),
            shift: self.output.shift_from(target.range.start),
            capture_shift: None,
            unwritten_comments: target.comments.clone(),
            open_string: None,
        };
        self.output.add(if target.needs_brackets { "(" } else { "" })?;
        let mut before = &*texts[0];
        for (place, (capture, after)) in target.captures.iter().zip(&texts[1..]).enumerate() {
            let mut after = &**after;
            if capture.as_ref().is_none_or(|capture| capture.code.is_empty()) {
                match after.trim_start().strip_prefix(',') {
                    Some(rest) => after = rest.trim_start(),
                    None => before = before.trim_end().strip_suffix(',').unwrap_or(before),
                }
            }
            let Some(capture) = capture else {
                self.write(std::mem::replace(&mut before, after), &mut this)?;
                continue;
            };
            self.write_lead(before, capture, &mut this)?;
            self.write_capture(capture, place, &mut this)?;
            before = self.write_trail(before, after, capture, &mut this)?;
        }
        self.write(before, &mut this)?;
        self.output.add(if target.needs_brackets { ")" } else { "" })?;
        self.output.written.push(Written { target: index, piece: Piece::Whole, range: start..self.output.length() });
        if !self.template.is_empty() {
            this.unwritten_comments.into_iter().for_each(|comment| self.output.put_at_line_end(index, comment));
        }
        Ok(())
    }

    /// Text of the template. Its later lines are indented, except inside a string.
    fn write(&mut self, text: &str, this: &mut Replacing) -> Result<()> {
        for (number, line) in text.split('\n').enumerate() {
            match this.open_string {
                _ if number == 0 => {}
                Some(_) => self.output.add("\n")?,
                None => self.output.break_line(&this.indent)?,
            }
            for delimiter in ["\"\"\"", "'''", "`"] {
                if line.matches(delimiter).count() % 2 == 1 && this.open_string.is_none_or(|open| open == delimiter) {
                    this.open_string = this.open_string.xor(Some(delimiter));
                }
            }
            self.output.add(line)?;
        }
        Ok(())
    }

    /// After the same token as in the match, a capture keeps its line break and its comments.
    fn write_lead(&mut self, before: &str, Capture { lead, .. }: &Capture, this: &mut Replacing) -> Result<()> {
        let (head, text) = (before.trim_end_matches(SPACES), self.text);
        let is_same_place = !head.is_empty() && last_token(head) == last_token(&text[..lead.start]);
        if is_same_place && !text[lead.clone()].trim_matches(SPACES).is_empty() && this.open_string.is_none() {
            self.write(head, this)?;
            this.take_comments(lead);
            return self.output.keep(lead.clone(), this.shift.as_ref());
        }
        self.write(before, this)?;
        let (is_inline, indent) = (!text[lead.clone()].contains('\n'), self.output.indent());
        if is_inline || self.output.is_at_line_start() {
            for comment in this.take_comments(lead) {
                self.output.keep(comment, None)?;
                if is_inline { self.output.add(" ")? } else { self.output.break_line(&indent)? }
            }
        }
        Ok(())
    }

    fn write_capture(&mut self, capture: &Capture, place: usize, this: &mut Replacing) -> Result<()> {
        // The items of a list stay under one another when the first is drawn up to the line before.
        let is_drawn_up =
            capture.is_list && self.text[capture.lead.clone()].contains('\n') && !self.output.is_at_line_start();
        this.capture_shift = if is_drawn_up { this.shift.clone() } else { self.output.shift_from(capture.code.start) };
        let start = self.output.length();
        self.output.add(if capture.needs_brackets { "(" } else { "" })?;
        self.copy(capture.code.clone(), this.index + 1, this.capture_shift.as_ref(), this.depth + 1)?;
        self.output.add(if capture.needs_brackets { ")" } else { "" })?;
        let range = start..self.output.length();
        self.output.written.push(Written { target: this.index, piece: Piece::Capture(place), range });
        Ok(())
    }

    /// Before the same closing token as in the match, a capture keeps all that lay between. Returns what is left of `after`.
    fn write_trail<'b>(
        &mut self,
        before: &str,
        after: &'b str,
        capture: &Capture,
        this: &mut Replacing,
    ) -> Result<&'b str> {
        let (trail, text) = (&capture.trail, self.text);
        let (gap, mut rest) = (text[trail.clone()].trim_matches(SPACES), after.trim_start_matches(SPACES));
        if capture.is_list && rest.starts_with(';') || rest.starts_with(',') && gap.starts_with(',') {
            rest = rest[1..].trim_start_matches(SPACES);
        }
        let closer = first_token(rest);
        let is_closed =
            matches!(closer, ")" | "]" | "}" | "fi" | "done" | "end") && closer == first_token(&text[trail.end..]);
        // In brackets of its own, a comma would make a tuple.
        let is_alone =
            before.trim_end().strip_suffix(['(', '[']).is_some_and(|head| closer == "]" || !head.ends_with(is_in_word));
        // The last command of a branch brings its own end.
        let is_ended = after.starts_with(';') && text[capture.code.clone()].ends_with([';', '&']);
        if is_closed && (!gap.is_empty() || is_ended) && (capture.is_list || !is_alone || !gap.starts_with(',')) {
            this.take_comments(trail);
            self.output.keep(trail.clone(), this.shift.as_ref())?;
            return Ok(rest);
        }
        // Any other comment waits for the end of the line.
        let is_inline = gap.starts_with("/*") && gap.ends_with("*/") && !gap.contains([',', ';', '\n']);
        if is_inline || after.starts_with('\n') && capture.is_list && !gap.starts_with([',', ';']) {
            let end = this.take_comments(trail).last().map_or(trail.start, |last| last.end);
            self.output.keep(trail.start..end, this.capture_shift.as_ref())?;
        }
        Ok(after)
    }
}

/// A word, or else one character.
fn first_token(text: &str) -> &str {
    let word = &text[..text.len() - text.trim_start_matches(is_in_word).len()];
    if word.is_empty() { &text[..text.ceil_char_boundary(1)] } else { word }
}

fn last_token(text: &str) -> &str {
    let word = &text[text.trim_end_matches(is_in_word).len()..];
    if word.is_empty() { &text[text.floor_char_boundary(text.len().saturating_sub(1))..] } else { word }
}
