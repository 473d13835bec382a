//! Turns the hunks of a file into its new bytes.

use std::{ops::Range, path::Path};

use encoding_rs::Encoding;
use natives_base::{CancelToken, Error, Result};

use super::{
    Hunk, HunkLine, Shortfall, Sign,
    place::{about_hunk, place_all, subject},
};
use crate::{
    blocks::is_blank,
    document::{BOM, Document, Literally, Splice},
    indent::Reindent,
    margin,
    matcher::Lines,
    refusal,
};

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
        bom: hunks.iter().filter_map(|hunk| hunk.old_lines().next()).any(|line| line.text.starts_with(BOM)),
        lone_cr: all_lines().any(|line| line.sign != Sign::Added && line.text.contains('\r')),
    };
    let document = Document::new(path, bytes, encoding, literally, token)?;
    let mut lines = Lines::new(document.plain(), token)?;
    let places = place_all(&document, &mut lines, hunks).map_err(|error| match hunks.last() {
        // Half a line matches nothing.
        Some(Hunk { shortfall: Some(Shortfall { is_line_whole: false, error: cut, .. }), .. })
            if error.code == "ERR_NO_MATCH" =>
        {
            Error { message: format!("{error}\n{cut}"), ..error }
        }
        _ => error,
    })?;
    let splicer = Splicer { document: &document, lines: &lines };

    // A patch that has the file's own line endings, as git's does, is believed about the new ones too.
    let mut evidence =
        hunks.iter().zip(&places).flat_map(|(hunk, place)| splicer.endings_agree(hunk, *place)).peekable();
    let knows_endings = match evidence.peek() {
        Some(_) => evidence.all(|agrees| agrees),
        None => document.ending.is_none() || all_lines().any(|line| line.ending == "\r\n"),
    };
    let mut splices = Vec::new();
    for (index, (hunk, place)) in hunks.iter().zip(&places).enumerate() {
        token.heartbeat()?;
        let found =
            splicer.check_whole(hunk, *place).and_then(|()| splicer.splices(index, hunk, *place, knows_endings));
        splices.extend(found.map_err(about_hunk(index))?.into_iter().map(|splice| (index, splice)));
    }
    splices.sort_by_key(|(_, splice)| (splice.range.start, splice.range.end));
    for pair in splices.windows(2) {
        let [(one, first), (other, second)] = pair else { continue };
        if first.range.end > second.range.start || first.range == second.range {
            let line = document.plain()[..second.range.start].matches('\n').count() + 1;
            let (one, other, path) = (one + 1, other + 1, path.display());
            let message =
                format!("Hunks {one} and {other} change the same lines of {path}, at line {line}. Make them one hunk");
            return Err(Error::new("ERR_INVALID_PATCH", message));
        }
    }
    let splices: Vec<_> = splices.into_iter().map(|(_, splice)| splice).collect();
    Ok(document.apply(&splices, token)?.0)
}

struct Splicer<'a> {
    document: &'a Document<'a>,
    lines: &'a Lines<'a>,
}

/// Removed and added lines between two stretches of context.
struct Run {
    replaced: Range<usize>,
    text: String,
    /// One of them is marked as having no newline.
    is_marked: bool,
}

impl Splicer<'_> {
    /// Refuses a hunk whose missing lines may have held a change.
    fn check_whole(&self, hunk: &Hunk, place: usize) -> Result<()> {
        let Some(Shortfall { old_lines: old, new_lines: new, is_line_whole, error }) = &hunk.shortfall else {
            return Ok(());
        };
        let rest = self.lines.lines.get(place + hunk.old_lines().count()..).unwrap_or_default();
        let (before, after) = hunk.context();
        let is_whole = match rest.get(..*old) {
            _ if before == hunk.lines.len() => false,
            // Blank context is lost with the white space at the end of a text.
            Some(missing)
                if old == new
                    && missing.iter().all(|line| is_blank(line))
                    && (*is_line_whole || *old < rest.len() || after > 0) =>
            {
                true
            }
            _ if after == 0 && !is_line_whole => false,
            // The file is too short for the counts, so they are wrong.
            None => true,
            // Another change would be followed by as much context as the first has before it, unless it ends the file.
            Some(_) if *old == rest.len() => false,
            Some(_) if after == 0 => old == new && *old <= before,
            Some(_) => *old.min(new) < before || *old.max(new) <= before,
        };
        if is_whole { Ok(()) } else { Err(error.clone()) }
    }

    /// For each old line with an ending on both sides, whether it is the same.
    fn endings_agree(&self, hunk: &Hunk, place: usize) -> impl Iterator<Item = bool> {
        let has_ending = |at: usize| self.lines.lines.get(at).is_some_and(|line| line.ends_with('\n'));
        let ended = hunk.old_lines().zip(place..).filter(move |(line, at)| !line.ending.is_empty() && has_ending(*at));
        ended.map(|(line, at)| line.ending == self.document.ending_at(self.lines.offset(at + 1) - 1))
    }

    /// One for each run. Context keeps the file's own bytes.
    fn splices(&self, index: usize, hunk: &Hunk, place: usize, knows_endings: bool) -> Result<Vec<Splice>> {
        let (mut runs, mut at) = (Vec::new(), place);
        for run in hunk.lines.chunk_by(|one, next| (one.sign == Sign::Context) == (next.sign == Sign::Context)) {
            let start = at;
            at += run.iter().filter(|line| line.sign != Sign::Added).count();
            if run[0].sign != Sign::Context {
                let added = run.iter().filter(|line| line.sign == Sign::Added);
                let ending = |line: &HunkLine| if knows_endings || line.ending.is_empty() { line.ending } else { "\n" };
                let text: String = added.flat_map(|line| [line.text, ending(line)]).collect();
                self.document.check_new_text(&text)?;
                runs.push(Run { replaced: start..at, text, is_marked: run.iter().any(|line| line.ending.is_empty()) });
            }
        }
        let mut wanted = hunk.old_texts();
        wanted.truncate(self.lines.lines.len() - place);
        let texts = self.reindented(hunk, place, &wanted, &runs);
        let texts = texts
            .ok_or_else(|| refusal::cannot_reindent(&subject(index), self.document, self.lines, place, &wanted))?;
        Ok(runs.into_iter().zip(texts).map(|(run, text)| self.splice(Run { text, ..run }, knows_endings)).collect())
    }

    fn reindented(&self, hunk: &Hunk, place: usize, wanted: &[&str], runs: &[Run]) -> Option<Vec<String>> {
        let changes: Vec<_> = runs.iter().map(|run| (run.replaced.clone(), run.text.as_str())).collect();
        let one_space = Reindent::Shift(String::new(), " ".into());
        if hunk.count(Sign::Removed) > 0 || self.lines.reindent_at(place, wanted).as_ref() != Some(&one_space) {
            return margin::reindented(self.lines, place, wanted, &changes);
        }
        // The context has lost its sign, and given a space for it. Lines after the added ones alone may have lost a `+`.
        let starts_with_context =
            hunk.lines.iter().find(|line| !is_blank(line.text)).is_some_and(|line| line.sign == Sign::Context);
        let is_right = changes.iter().all(|(_, text)| is_blank(text))
            || margin::is_right_as_typed(self.lines, &one_space, &changes);
        (starts_with_context && is_right && !runs.is_empty()).then(|| runs.iter().map(|run| run.text.clone()).collect())
    }

    fn splice(&self, Run { replaced, mut text, is_marked }: Run, knows_endings: bool) -> Splice {
        let (plain, range) = (self.document.plain(), self.lines.span(replaced));
        let ends_open_line = range.end == plain.len() && !plain.is_empty() && !plain.ends_with('\n');
        if ends_open_line && !is_marked {
            return self.document.splice_lines(range, &text.replace("\r\n", "\n"));
        }
        if ends_open_line && range.is_empty() {
            text.insert(0, '\n');
        }
        let place = if range.is_empty() { range.start.saturating_sub(1) } else { range.start };
        let text = if knows_endings { text } else { self.document.with_endings(&text, place) };
        Splice { text: text.into(), range }
    }
}
