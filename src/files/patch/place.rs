//! Finds where each hunk of a file goes, and applies them.

use std::path::Path;

use encoding_rs::Encoding;
use serde_json::json;

use super::{Hunk, HunkLine, Sign};
use crate::{
    error::{Error, Result},
    files::{
        document::{BOM, Document, Literally, Splice},
        matcher::{Lines, Place, Strictness, key},
        refusal,
    },
    task::CancelToken,
};

const REMEDY: &str = "Give it more lines of context, or the right line number";
/// A line number chooses a place that is this many times nearer to it than any other.
const DECISIVE_RATIO: usize = 4;

/// The bytes of the file at `path` after `hunks`.
pub fn patched(
    path: &Path,
    bytes: &[u8],
    hunks: &[Hunk],
    encoding: Option<&'static Encoding>,
    token: &CancelToken,
) -> Result<Vec<u8>> {
    let all_lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
    let literally = Literally {
        bom: hunks.iter().filter_map(|hunk| old_lines(hunk).next()).any(|line| line.text.starts_with(BOM)),
        lone_cr: all_lines().any(|line| line.sign != Sign::Added && line.text.contains('\r')),
    };
    let document = Document::new(path, bytes, encoding, literally, token)?;
    let mut placer = Placer { document: &document, lines: Lines::new(document.plain(), token)?, cursor: 0, drift: 0 };
    let numbered = |index: usize| move |error: Error| error.with(json!({ "hunk": index }));
    let mut places = Vec::with_capacity(hunks.len());
    for (index, hunk) in hunks.iter().enumerate() {
        token.heartbeat()?;
        places.push(placer.place(&subject(index), hunk).map_err(numbered(index))?);
    }

    // A patch that has the file's own line endings, as git's does, is believed about the new ones too.
    let mut evidence = hunks.iter().zip(&places).flat_map(|(hunk, place)| placer.endings_agree(hunk, place)).peekable();
    let knows_endings = match evidence.peek() {
        Some(_) => evidence.all(|agrees| agrees),
        None => document.ending.is_none() || all_lines().any(|line| line.ending == "\r\n"),
    };
    let mut splices = Vec::new();
    for (index, (hunk, place)) in hunks.iter().zip(&places).enumerate() {
        token.heartbeat()?;
        let found = placer.splices(&subject(index), hunk, place, knows_endings).map_err(numbered(index))?;
        splices.extend(found.into_iter().map(|splice| (index, splice)));
    }
    splices.sort_by_key(|(_, splice)| (splice.range.start, splice.range.end));
    for pair in splices.windows(2) {
        let [(one, first), (other, second)] = pair else { continue };
        if first.range.end > second.range.start || first.range == second.range {
            let message = format!("Hunks {} and {} change the same lines of {}", one + 1, other + 1, path.display());
            return Err(Error::new("ERR_INVALID_PATCH", message));
        }
    }
    let splices: Vec<_> = splices.into_iter().map(|(_, splice)| splice).collect();
    Ok(document.apply(&splices, token)?.0)
}

fn subject(index: usize) -> String {
    format!("Hunk {}", index + 1)
}

fn old_lines<'a>(hunk: &'a Hunk) -> impl Iterator<Item = &'a HunkLine<'a>> {
    hunk.lines.iter().filter(|line| line.sign != Sign::Added)
}

struct Placer<'a> {
    document: &'a Document<'a>,
    lines: Lines<'a>,
    /// The line after the last one that the previous hunk changed.
    cursor: usize,
    /// How far the previous hunk was from where it said.
    drift: isize,
}

impl Placer<'_> {
    fn place(&mut self, subject: &str, hunk: &Hunk) -> Result<Place> {
        let wanted: Vec<_> = old_lines(hunk).map(|line| line.text).collect();
        let place =
            if wanted.is_empty() { self.place_insertion(subject, hunk)? } else { self.search(subject, hunk, &wanted)? };
        let context_after = hunk.lines.iter().rev().take_while(|line| line.sign == Sign::Context).count();
        // A hunk of context alone serves to move past a place.
        self.cursor = place.line + wanted.len() - if context_after == hunk.lines.len() { 0 } else { context_after };
        self.drift = hunk.start.map_or(0, |start| place.line as isize - start as isize);
        Ok(place)
    }

    fn place_insertion(&mut self, subject: &str, hunk: &Hunk) -> Result<Place> {
        let (total, path) = (self.lines.lines.len(), self.document.path.display());
        let line = match (hunk.start, &self.anchor_lines(subject, hunk)?[..]) {
            _ if total == 0 || hunk.at_end => total,
            (Some(start), _) if start > total => {
                let problem = format!("{subject} has no context, and starts after the last line of {path}");
                return Err(refusal::no_match_at(&problem, &self.lines, total - 1, &[""]));
            }
            (Some(start), _) => start,
            (None, [anchor]) => anchor + 1,
            // The `*** Begin Patch` format appends.
            (None, []) if hunk.heading.is_none() => total,
            (None, []) => return Err(refusal::ambiguous(subject, self.document, 0..=total, REMEDY)),
            (None, anchors) => return Err(refusal::ambiguous(subject, self.document, anchors.iter().copied(), REMEDY)),
        };
        Ok(Place { line, reindent: None })
    }

    fn search(&mut self, subject: &str, hunk: &Hunk, wanted: &[&str]) -> Result<Place> {
        let total = self.lines.lines.len();
        let can_start_at = |line: usize| !hunk.at_end || line + wanted.len() == total;
        let expected = hunk.start.map(|start| start.saturating_add_signed(self.drift));
        let is_there = |line: &usize| can_start_at(*line) && self.lines.has_at(*line, wanted);
        if let Some(line) = [expected, hunk.start].into_iter().flatten().find(is_there) {
            return Ok(Place { line, reindent: None });
        }

        let anchors = self.anchor_lines(subject, hunk)?;
        let mut places = Vec::new();
        for strictness in [Strictness::Exact, Strictness::Tolerant] {
            places = self.lines.find(wanted, strictness)?;
            // The anchor may be one of the hunk's own lines.
            places.retain(|place| {
                can_start_at(place.line) && anchors.first().is_none_or(|anchor| place.line + wanted.len() > *anchor)
            });
            if !places.is_empty() {
                break;
            }
        }
        if places.is_empty() {
            let whereabouts = match (hunk.at_end, hunk.anchors.last()) {
                (true, _) => ", which must end the file,".into(),
                (_, Some(anchor)) => format!(", which must follow {anchor:?},"),
                _ => String::new(),
            };
            return Err(refusal::no_match(&format!("{subject}{whereabouts}"), self.document, &mut self.lines, wanted));
        }
        if places.last().is_some_and(|last| last.line >= self.cursor) {
            places.retain(|place| place.line >= self.cursor);
        }
        if let [only] = &places[..] {
            return Ok(only.clone());
        }
        if let Some(place) = expected.and_then(|expected| clearly_nearest(&places, expected)) {
            return Ok(place.clone());
        }
        let anchors = match hunk.heading.filter(|heading| !heading.is_empty()) {
            Some(heading) if anchors.is_empty() => self.lines_like(heading, 0)?,
            _ => anchors,
        };
        let first_after =
            |anchor: &usize| places.get(places.partition_point(|place| place.line + wanted.len() <= *anchor));
        let mut chosen: Vec<_> = anchors.iter().filter_map(first_after).collect();
        chosen.dedup_by_key(|place| place.line);
        match chosen[..] {
            [only] => Ok(only.clone()),
            _ => Err(refusal::ambiguous(subject, self.document, places.iter().map(|place| place.line), REMEDY)),
        }
    }

    /// The lines that the hunk's innermost anchor may mean: the first of its kind after each of the one before.
    fn anchor_lines(&mut self, subject: &str, hunk: &Hunk) -> Result<Vec<usize>> {
        let mut found: Vec<usize> = Vec::new();
        for anchor in &hunk.anchors {
            let mut lines = self.lines_like(anchor, found.first().map_or(0, |outer| outer + 1))?;
            if lines.is_empty() {
                let subject = format!("{subject}'s anchor {anchor:?}");
                return Err(refusal::no_match(&subject, self.document, &mut self.lines, &[anchor]));
            }
            if !found.is_empty() {
                let first_after = |outer: &usize| lines.get(lines.partition_point(|line| line <= outer)).copied();
                lines = found.iter().filter_map(first_after).collect();
                lines.dedup();
            }
            found = lines;
        }
        // Of those that the earlier hunks have passed, only the last can still be meant.
        found.drain(..found.partition_point(|line| *line < self.cursor).saturating_sub(1));
        Ok(found)
    }

    /// The lines from `from` on that are `text` or, if none is, that hold it.
    fn lines_like(&mut self, text: &str, from: usize) -> Result<Vec<usize>> {
        let id = self.lines.key_id(text);
        let mut found: Vec<_> = self.lines.with_key(id).filter(|line| *line >= from).collect();
        if found.is_empty() {
            let text = key(text);
            for (index, line) in self.lines.lines.iter().enumerate().skip(from) {
                if index % 1024 == 0 {
                    self.lines.token.heartbeat()?;
                }
                if key(line).contains(&*text) {
                    found.push(index);
                }
            }
        }
        Ok(found)
    }

    /// For each old line with an ending on both sides, whether it is the same.
    fn endings_agree(&self, hunk: &Hunk, place: &Place) -> impl Iterator<Item = bool> {
        let ended = old_lines(hunk)
            .zip(place.line..)
            .filter(|(line, at)| !line.ending.is_empty() && self.lines.lines[*at].ends_with('\n'));
        ended.map(|(line, at)| line.ending == self.document.ending_at(self.lines.offset(at + 1) - 1))
    }

    /// One for each run of removed and added lines. Context keeps the file's own bytes.
    fn splices(&self, subject: &str, hunk: &Hunk, place: &Place, knows_endings: bool) -> Result<Vec<Splice>> {
        let (mut splices, mut at) = (Vec::new(), place.line);
        let plain = self.document.plain();
        for run in hunk.lines.chunk_by(|one, next| (one.sign == Sign::Context) == (next.sign == Sign::Context)) {
            let start = at;
            at += run.iter().filter(|line| line.sign != Sign::Added).count();
            if run[0].sign == Sign::Context {
                continue;
            }
            let added = run.iter().filter(|line| line.sign == Sign::Added);
            let ending = |line: &HunkLine| if knows_endings || line.ending.is_empty() { line.ending } else { "\n" };
            let mut text: String = added.flat_map(|line| [line.text, ending(line)]).collect();
            self.document.check_new_text(&text)?;
            if let Some(reindent) = &place.reindent {
                let wanted = || old_lines(hunk).map(|line| line.text).collect::<Vec<_>>();
                text = reindent.apply(&text).ok_or_else(|| {
                    refusal::cannot_reindent(subject, self.document, &self.lines, place.line, &wanted())
                })?;
            }
            let range = self.lines.span(start..at);
            let follows_open_line = range.start == plain.len() && !plain.is_empty() && !plain.ends_with('\n');
            let ends_open_line = range.end == plain.len() && !plain.is_empty() && !plain.ends_with('\n');
            let is_marked = run.iter().any(|line| line.ending.is_empty());
            splices.push(if ends_open_line && !is_marked {
                self.document.splice_lines(range, &text.replace("\r\n", "\n"))
            } else {
                if follows_open_line {
                    text.insert(0, '\n');
                }
                let place = if range.is_empty() { range.start.saturating_sub(1) } else { range.start };
                let text = if knows_endings { text } else { self.document.with_endings(&text, place) };
                Splice { text: text.into(), range }
            });
        }
        Ok(splices)
    }
}

/// Of two or more places.
fn clearly_nearest(places: &[Place], line: usize) -> Option<&Place> {
    let after = places.partition_point(|place| place.line < line);
    let mut near: Vec<_> = places[after.saturating_sub(2)..places.len().min(after + 2)].iter().collect();
    near.sort_by_key(|place| place.line.abs_diff(line));
    (near[0].line.abs_diff(line) * DECISIVE_RATIO <= near[1].line.abs_diff(line)).then_some(near[0])
}
