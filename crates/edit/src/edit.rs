//! Turns edits into splices of a document.

use std::ops::Range;

use natives_base::{CancelToken, Error, Result, check::check_size};
use serde::Serialize;
use serde_json::json;

use super::{
    blocks::is_blank,
    document::{BOM, Document, Splice},
    endings::LineEnding,
    margin,
    matcher::Lines,
    needles,
    refusal::{self, MAX_PLACES_LISTED},
};
use crate::diff::{Change, MAX_LINES, changes, split_lines};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<usize>,
    #[serde(skip)]
    pub edit: usize,
    #[serde(skip)]
    pub range: Range<usize>,
}

/// An edit with its place in the call's list, by which errors name it.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub edit: &'a Edit,
    pub index: usize,
    is_alone: bool,
}

impl<'a> Numbered<'a> {
    pub fn all(edits: impl ExactSizeIterator<Item = &'a Edit>) -> Vec<Self> {
        let is_alone = edits.len() == 1;
        edits.enumerate().map(|(index, edit)| Self { edit, index, is_alone }).collect()
    }

    pub fn subject(&self) -> String {
        if self.is_alone { "oldText".into() } else { format!("edits[{}].oldText", self.index) }
    }

    pub fn check_old_text(&self, old: &str) -> Result<()> {
        if old.is_empty() {
            let advice = "Use writeText to write a whole file";
            return Err(Error::invalid(format!("Invalid {}: it is empty. {advice}", self.subject())));
        }
        Ok(())
    }
}

struct Match {
    range: Range<usize>,
    edit: usize,
    kind: &'static str,
}

struct Planner<'a> {
    document: &'a Document<'a>,
    matches: Vec<Match>,
    /// Each with the start of its match.
    splices: Vec<(usize, Splice)>,
    new_bytes: usize,
    token: &'a CancelToken,
}

/// Most edits match exactly, and need no index of the lines.
struct LazyLines<'a> {
    text: &'a str,
    token: &'a CancelToken,
    lines: Option<Lines<'a>>,
}

impl<'a> LazyLines<'a> {
    fn get(&mut self) -> Result<&mut Lines<'a>> {
        let lines = self.lines.take().map_or_else(|| Lines::new(self.text, self.token), Ok)?;
        Ok(self.lines.insert(lines))
    }
}

/// An edit with `\n` for its line endings.
struct Prepared<'a> {
    index: usize,
    subject: String,
    old: &'a str,
    new: &'a str,
    old_lines: Vec<&'a str>,
    /// The lines that the old and the new text share are not written, so they keep their bytes.
    changes: Vec<(Range<usize>, String)>,
    replace_all: bool,
}

/// The splices and the replacements, both in the order of the file.
pub fn plan(document: &Document, edits: &[Edit], token: &CancelToken) -> Result<(Vec<Splice>, Vec<Replacement>)> {
    plan_numbered(document, &Numbered::all(edits.iter()), token)
}

pub fn plan_numbered(
    document: &Document,
    edits: &[Numbered],
    token: &CancelToken,
) -> Result<(Vec<Splice>, Vec<Replacement>)> {
    let mut texts = Vec::with_capacity(edits.len());
    for numbered in edits {
        token.heartbeat()?;
        let [old, new] = plain_texts(document, numbered.edit);
        numbered.check_old_text(&old)?;
        document.check_new_text(&new)?;
        texts.push([old, new]);
    }
    let olds: Vec<_> = texts.iter().map(|[old, _]| old.as_str()).collect();
    let places = exact_places(document.plain(), &olds, edits, token)?;

    let mut planner = Planner { document, matches: Vec::new(), splices: Vec::new(), new_bytes: 0, token };
    let mut lines = LazyLines { text: document.plain(), token, lines: None };
    for (([old, new], places), numbered) in texts.iter().zip(places).zip(edits) {
        token.heartbeat()?;
        let (old_lines, new_lines) = (split_lines(old, token)?, split_lines(new, token)?);
        let with_text = |change: Change| (change.old, new_lines[change.new].concat());
        let changes = changes(&old_lines, &new_lines, token)?.into_iter().map(with_text).collect();
        let (index, replace_all) = (numbered.index, numbered.edit.replace_all);
        let edit = Prepared { index, subject: numbered.subject(), old, new, old_lines, changes, replace_all };
        planner.place(&edit, &places, &mut lines).map_err(|error| error.with(json!({ "edit": index })))?;
    }
    planner.finish()
}

/// For each old text, where it starts. Without `replace_all` there are at most two, which may overlap.
fn exact_places(text: &str, olds: &[&str], edits: &[Numbered], token: &CancelToken) -> Result<Vec<Vec<usize>>> {
    let (mut places, mut total) = (vec![Vec::new(); olds.len()], 0);
    needles::find_all(text, olds, token, |index, start| {
        total += 1;
        check_count(total)?;
        places[index].push(start);
        Ok(match edits[index].edit.replace_all {
            true => Some(start + olds[index].len()),
            false => (places[index].len() == 1).then_some(start + 1),
        })
    })?;
    Ok(places)
}

pub fn check_count(places: usize) -> Result<()> {
    if places > MAX_LINES {
        return Err(Error::limit(format!("The edits match in more than {MAX_LINES} places")));
    }
    Ok(())
}

fn plain_texts(document: &Document, edit: &Edit) -> [String; 2] {
    let mut texts = [&edit.old_text, &edit.new_text].map(|text| text.replace("\r\n", "\n"));
    let breaks_at_cr = document.ending == Some(LineEnding::Cr)
        || texts[0].trim_end_matches('\r').contains('\r') && !document.plain().contains('\r');
    // `fs.readFile` leaves the mark in the text.
    let has_mark =
        document.format.bom_bytes > 0 && (texts[0].starts_with(BOM) || document.plain().starts_with(&texts[0]));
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

fn ends_line(rest: &str) -> bool {
    rest.chars().find(|next| !matches!(next, ' ' | '\t')).is_none_or(|next| next == '\n')
}

/// The lines, from 0, of rising offsets.
pub fn lines_at(text: &str, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    offsets.scan((0, 0), |(counted, line), offset| {
        *line += memchr::memchr_iter(b'\n', &text.as_bytes()[*counted..offset]).count();
        *counted = offset;
        Some(*line)
    })
}

impl Planner<'_> {
    fn place(&mut self, edit: &Prepared, places: &[usize], lines: &mut LazyLines) -> Result<()> {
        let plain = self.document.plain();
        if places.is_empty() {
            return self.place_tolerantly(edit, lines.get()?);
        }
        if places.len() > 1 && !edit.replace_all {
            let mut places = Vec::new();
            needles::find_all(plain, &[edit.old], self.token, |_, start| {
                places.push(start);
                Ok((places.len() < MAX_PLACES_LISTED).then_some(start + 1))
            })?;
            let starts = lines_at(plain, places.into_iter());
            return Err(refusal::ambiguous(&edit.subject, self.document, starts, REMEDY));
        }
        let offset = |line: usize| {
            edit.old_lines.get(line).map_or(edit.old.len(), |line| line.as_ptr() as usize - edit.old.as_ptr() as usize)
        };
        for &start in places {
            let stranded = self.stranded_indentation(edit, start, lines)?;
            if stranded > 0 {
                let text = self.document.with_endings(edit.new, start).into();
                self.add_splice(start - stranded, Splice { text, range: start - stranded..start + edit.old.len() })?;
            }
            for (lines, text) in edit.changes.iter().filter(|_| stranded == 0) {
                let range = start + offset(lines.start)..start + offset(lines.end);
                let place = if range.is_empty() { start.max(range.start.saturating_sub(1)) } else { range.start };
                self.add_splice(start, Splice { text: self.document.with_endings(text, place).into(), range })?;
            }
            let kind = if stranded > 0 { "tolerant" } else { "exact" };
            self.add_match(edit, Match { range: start - stranded..start + edit.old.len(), edit: edit.index, kind })?;
        }
        Ok(())
    }

    /// For text that matches inside the indentation of its first line: how much of it has to go with them, since it would
    /// pass to another line. It refuses new text that may be meant for another margin.
    fn stranded_indentation(&self, edit: &Prepared, start: usize, lines: &mut LazyLines) -> Result<usize> {
        let plain = self.document.plain();
        if is_blank(edit.old_lines[0]) {
            return Ok(0);
        }
        let before = plain[..start].trim_end_matches([' ', '\t']);
        let missing = &plain[before.len()..start];
        if missing.is_empty() || !(before.is_empty() || before.ends_with('\n')) {
            return Ok(0);
        }
        let is_whole = edit.old.contains('\n') || ends_line(&plain[start + edit.old.len()..]);
        if edit.new.trim_end().contains('\n')
            || edit.old_lines.len() > 1
            || is_whole && edit.new.starts_with(char::is_whitespace)
        {
            let lines = lines.get()?;
            let at = lines.line_at(start);
            if !margin::is_literal(lines, at, missing, edit.old, edit.new) {
                return Err(refusal::cannot_reindent(&edit.subject, self.document, lines, at, &edit.old_lines));
            }
        }
        let is_line_gone = is_whole && edit.new.starts_with('\n') || edit.new.is_empty() && edit.old.ends_with('\n');
        Ok(if is_line_gone { missing.len() } else { 0 })
    }

    fn place_tolerantly(&mut self, edit: &Prepared, lines: &mut Lines) -> Result<()> {
        let (document, plain) = (self.document, self.document.plain());
        let wanted: Vec<_> = edit.old_lines.iter().map(|line| line.strip_suffix('\n').unwrap_or(line)).collect();
        let places = if is_blank(edit.old) { Vec::new() } else { lines.find(&wanted)? };
        if places.is_empty() {
            return Err(refusal::no_match(&edit.subject, document, lines, &wanted));
        }
        if places.len() > 1 && !edit.replace_all {
            return Err(refusal::ambiguous(&edit.subject, document, places.into_iter(), REMEDY));
        }
        let mut free_from = 0;
        for place in places {
            if place < free_from {
                continue;
            }
            free_from = place + wanted.len();
            let mut range = lines.span(place..free_from);
            if !edit.old.ends_with('\n') && plain[range.clone()].ends_with('\n') {
                range.end -= 1;
            }
            let changes = edit.changes.iter().map(|(old, text)| (place + old.start..place + old.end, text.as_str()));
            let changes: Vec<_> = changes.collect();
            let texts = margin::reindented(lines, place, &wanted, &changes)
                .ok_or_else(|| refusal::cannot_reindent(&edit.subject, document, lines, place, &wanted))?;
            for ((changed, _), text) in changes.into_iter().zip(texts) {
                let span = lines.span(changed);
                let span = span.start.min(range.end)..span.end.min(range.end);
                self.add_splice(
                    range.start,
                    match edit.old.ends_with('\n') {
                        true => document.splice_lines(span, &text),
                        false => Splice { text: document.with_endings(&text, span.start).into(), range: span },
                    },
                )?;
            }
            self.add_match(edit, Match { range, edit: edit.index, kind: "tolerant" })?;
        }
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

    fn add_match(&mut self, edit: &Prepared, found: Match) -> Result<()> {
        let (before, after) = (&self.document.plain()[..found.range.start], &self.document.plain()[found.range.end..]);
        let drops_break = edit.old.strip_suffix('\n').is_some_and(|old| !is_blank(old) && old != edit.new)
            && edit.new.ends_with(|last: char| !last.is_whitespace());
        if drops_break
            && !ends_line(after)
            && before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
        {
            let line = before.matches('\n').count() + edit.old_lines.len() + 1;
            let problem = format!(
                "{} ends with a line break and the new text does not, so line {line} would join it",
                edit.subject
            );
            return Err(Error::invalid(format!("{problem}. End both with one, or take that line into both")));
        }
        self.matches.push(found);
        check_count(self.matches.len())?;
        self.token.heartbeat()
    }

    fn finish(mut self) -> Result<(Vec<Splice>, Vec<Replacement>)> {
        self.matches.sort_by_key(|found| found.range.start);
        let lines = lines_at(self.document.plain(), self.matches.iter().map(|found| found.range.start));
        let replacement = |(line, Match { range, edit, kind }): (usize, &Match)| Replacement {
            line: line + 1,
            kind,
            cell: None,
            edit: *edit,
            range: range.clone(),
        };
        let replacements: Vec<_> = lines.zip(&self.matches).map(replacement).collect();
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
