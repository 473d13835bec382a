//! Turns edits into splices of a document.

use std::ops::Range;

use memchr::memmem::Finder;
use serde::Serialize;
use serde_json::json;

use super::{
    document::{BOM, Document, Splice},
    endings::LineEnding,
    matcher::{Lines, Strictness},
    refusal::{self, MAX_PLACES_LISTED},
};
use crate::{
    diff::{Change, MAX_LINES, changes, check_size, split_lines},
    error::{Error, Result},
    task::CancelToken,
};

const REMEDY: &str = "Include more of the lines around it, or set replaceAll";

pub struct Edit {
    pub old_text: String,
    pub new_text: String,
    pub replace_all: bool,
}

#[derive(Serialize)]
pub struct Replacement {
    pub line: usize,
    #[serde(rename = "match")]
    pub kind: &'static str,
}

struct Match {
    range: Range<usize>,
    edit: usize,
    kind: &'static str,
}

struct Planner<'a> {
    document: &'a Document<'a>,
    /// Made when an edit first has no exact match.
    lines: Option<Lines<'a>>,
    matches: Vec<Match>,
    /// Each with the start of its match.
    splices: Vec<(usize, Splice)>,
    new_bytes: usize,
    token: &'a CancelToken,
}

/// An edit with `\n` for its line endings.
struct Prepared<'a> {
    index: usize,
    subject: String,
    old: &'a str,
    old_lines: Vec<&'a str>,
    /// The lines that the old and the new text share are not written, so they keep their bytes.
    changes: Vec<(Range<usize>, String)>,
    replace_all: bool,
}

/// The splices and the replacements, both in the order of the file.
pub fn plan(document: &Document, edits: &[Edit], token: &CancelToken) -> Result<(Vec<Splice>, Vec<Replacement>)> {
    let mut planner = Planner { document, lines: None, matches: Vec::new(), splices: Vec::new(), new_bytes: 0, token };
    for (index, edit) in edits.iter().enumerate() {
        token.heartbeat()?;
        let subject = if edits.len() == 1 { "oldText".into() } else { format!("edits[{index}].oldText") };
        let [old, new] = plain_texts(document, edit);
        if old.is_empty() {
            return Err(Error::invalid(format!("Invalid {subject}: it is empty. Use writeText to write a whole file")));
        }
        document.check_new_text(&new)?;
        let (old_lines, new_lines) = (split_lines(&old, token)?, split_lines(&new, token)?);
        let with_text = |change: Change| (change.old, new_lines[change.new].concat());
        let changes = changes(&old_lines, &new_lines, token)?.into_iter().map(with_text).collect();
        let edit = Prepared { index, subject, old: &old, old_lines, changes, replace_all: edit.replace_all };
        planner.place(&edit).map_err(|error| error.with(json!({ "edit": index })))?;
    }
    planner.finish()
}

fn plain_texts(document: &Document, edit: &Edit) -> [String; 2] {
    let mut texts = [&edit.old_text, &edit.new_text].map(|text| text.replace("\r\n", "\n"));
    let breaks_at_cr = document.ending == Some(LineEnding::Cr)
        || texts[0].trim_end_matches('\r').contains('\r') && !document.plain().contains('\r');
    // `fs.readFile` leaves the mark in the text.
    let has_mark = document.format.bom_bytes > 0 && texts[0].starts_with(BOM);
    for text in &mut texts {
        if breaks_at_cr {
            *text = text.replace('\r', "\n");
        }
        if has_mark && text.starts_with(BOM) {
            text.remove(0);
        }
    }
    texts
}

/// The lines, from 0, of rising offsets.
fn lines_at(text: &str, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    offsets.scan((0, 0), |(counted, line), offset| {
        *line += memchr::memchr_iter(b'\n', &text.as_bytes()[*counted..offset]).count();
        *counted = offset;
        Some(*line)
    })
}

impl<'a> Planner<'a> {
    fn place(&mut self, edit: &Prepared) -> Result<()> {
        let plain = self.document.plain();
        let finder = Finder::new(edit.old);
        let Some(first) = finder.find(plain.as_bytes()) else { return self.place_tolerantly(edit) };
        if !edit.replace_all {
            // Places that overlap are two places as well.
            let next = |at: &usize| finder.find(&plain.as_bytes()[at + 1..]).map(|found| at + 1 + found);
            let places = std::iter::successors(Some(first), next).take_while(|_| self.token.reason().is_none());
            let places: Vec<_> = places.take(MAX_PLACES_LISTED).collect();
            self.token.heartbeat()?;
            if places.len() > 1 {
                return Err(refusal::ambiguous(
                    &edit.subject,
                    self.document,
                    lines_at(plain, places.into_iter()),
                    REMEDY,
                ));
            }
        }
        let offset = |line: usize| {
            edit.old_lines.get(line).map_or(edit.old.len(), |line| line.as_ptr() as usize - edit.old.as_ptr() as usize)
        };
        for start in finder.find_iter(plain.as_bytes()).take(if edit.replace_all { usize::MAX } else { 1 }) {
            for (lines, text) in &edit.changes {
                let range = start + offset(lines.start)..start + offset(lines.end);
                let place = if range.is_empty() { start.max(range.start.saturating_sub(1)) } else { range.start };
                self.add_splice(start, Splice { text: self.document.with_endings(text, place).into(), range })?;
            }
            self.add_match(Match { range: start..start + edit.old.len(), edit: edit.index, kind: "exact" })?;
        }
        Ok(())
    }

    fn place_tolerantly(&mut self, edit: &Prepared) -> Result<()> {
        let (document, plain) = (self.document, self.document.plain());
        let mut lines = self.lines.take().map_or_else(|| Lines::new(plain, self.token), Ok)?;
        let wanted: Vec<_> = edit.old_lines.iter().map(|line| line.strip_suffix('\n').unwrap_or(line)).collect();
        let places = if edit.old.trim().is_empty() { Vec::new() } else { lines.find(&wanted, Strictness::Tolerant)? };
        if places.is_empty() {
            return Err(refusal::no_match(&edit.subject, document, &mut lines, &wanted));
        }
        if places.len() > 1 && !edit.replace_all {
            return Err(refusal::ambiguous(&edit.subject, document, places.iter().map(|place| place.line), REMEDY));
        }
        let mut free_from = 0;
        for place in places {
            if place.line < free_from {
                continue;
            }
            free_from = place.line + wanted.len();
            let mut range = lines.span(place.line..free_from);
            if !edit.old.ends_with('\n') && plain[range.clone()].ends_with('\n') {
                range.end -= 1;
            }
            for (changed, text) in &edit.changes {
                let text = place.reindent.as_ref().and_then(|reindent| reindent.apply(text));
                let text =
                    text.ok_or_else(|| refusal::cannot_reindent(&edit.subject, document, &lines, place.line, &wanted))?;
                let span = lines.span(place.line + changed.start..place.line + changed.end);
                let span = span.start.min(range.end)..span.end.min(range.end);
                self.add_splice(
                    range.start,
                    match edit.old.ends_with('\n') {
                        true => document.splice_lines(span, &text),
                        false => Splice { text: document.with_endings(&text, span.start).into(), range: span },
                    },
                )?;
            }
            self.add_match(Match { range, edit: edit.index, kind: "tolerant" })?;
        }
        self.lines = Some(lines);
        Ok(())
    }

    fn add_splice(&mut self, match_start: usize, mut splice: Splice) -> Result<()> {
        // `replaceAll` may write one text in a million places.
        if let Some((_, last)) = self.splices.last().filter(|(_, last)| last.text == splice.text) {
            splice.text = last.text.clone();
        }
        self.new_bytes += splice.text.len();
        self.splices.push((match_start, splice));
        check_size("The new text", self.new_bytes)
    }

    fn add_match(&mut self, found: Match) -> Result<()> {
        if self.matches.len() == MAX_LINES {
            return Err(Error::limit(format!("The edits match in more than {MAX_LINES} places")));
        }
        self.matches.push(found);
        self.token.heartbeat()
    }

    fn finish(mut self) -> Result<(Vec<Splice>, Vec<Replacement>)> {
        self.matches.sort_by_key(|found| found.range.start);
        let lines = lines_at(self.document.plain(), self.matches.iter().map(|found| found.range.start));
        let replacements: Vec<_> =
            lines.zip(&self.matches).map(|(line, found)| Replacement { line: line + 1, kind: found.kind }).collect();
        if let Some(at) = self.matches.windows(2).position(|pair| pair[0].range.end > pair[1].range.start) {
            let (one, other, line) = (self.matches[at].edit, self.matches[at + 1].edit, replacements[at + 1].line);
            let path = self.document.path.display();
            let message =
                format!("edits[{one}] and edits[{other}] overlap at line {line} of {path}. Make them one edit");
            return Err(Error::invalid(message).with(json!({ "lines": [replacements[at].line, line] })));
        }
        // Two neighbouring edits may both insert at the offset between them, so the matches give the order.
        self.splices.sort_by_key(|(match_start, _)| *match_start);
        Ok((self.splices.into_iter().map(|(_, splice)| splice).collect(), replacements))
    }
}
