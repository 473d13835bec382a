//! Finds where each hunk of a file goes. Its text, its line number, its heading and the order of the hunks must agree.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use natives_base::{Error, Result};
use serde_json::json;

use super::{
    Hunk, Sign,
    anchors::{self, Anchors, Block},
};
use crate::{document::Document, matcher::Lines, refusal};

const MORE_CONTEXT: &str = "Give it more lines of context, or the right line number";
const DISAGREEMENT: &str = "Its line number, the text after `@@` and the order of the hunks do not agree on one. Correct them, \
                            or give it more lines of context";
/// A line number chooses a place that is this many times nearer to it than any other.
const DECISIVE_RATIO: usize = 4;

pub fn subject(index: usize) -> String {
    format!("Hunk {}", index + 1)
}

pub fn about_hunk(index: usize) -> impl Fn(Error) -> Error {
    move |error| error.with(json!({ "hunk": index }))
}

/// The line, from 0, at which each hunk starts.
pub fn place_all<'a>(document: &'a Document<'a>, lines: &mut Lines<'a>, hunks: &'a [Hunk<'a>]) -> Result<Vec<usize>> {
    let mut placer = Placer {
        document,
        lines,
        hunks,
        anchors: Anchors::new(document, hunks),
        found: HashMap::new(),
        latest: None,
        is_ordered: hunks.iter().filter_map(|hunk| hunk.start).is_sorted(),
        taken: HashSet::new(),
        cursor: 0,
        drift: 0,
        growth: 0,
    };
    let mut places = Vec::with_capacity(hunks.len());
    for index in 0..hunks.len() {
        placer.lines.token.heartbeat()?;
        places.push(placer.place(index).map_err(about_hunk(index))?);
    }
    placer.check_numbers(&places)?;
    Ok(places)
}

/// Where a hunk's old lines are, in order.
struct Places {
    exact: Vec<usize>,
    all: Vec<usize>,
}

impl Places {
    fn best(&self) -> &[usize] {
        if self.exact.is_empty() { &self.all } else { &self.exact }
    }
}

struct Placer<'a, 'b> {
    document: &'a Document<'a>,
    lines: &'b mut Lines<'a>,
    hunks: &'a [Hunk<'a>],
    anchors: Anchors<'a>,
    /// By old lines, and whether they end the file. Many hunks may have the same.
    found: HashMap<(Vec<&'a str>, bool), Rc<Places>>,
    /// For each hunk, the last line at which it can start and leave room for those after it.
    latest: Option<Vec<usize>>,
    /// No line number is lower than the one before.
    is_ordered: bool,
    taken: HashSet<usize>,
    /// The line after the last one that the previous hunk changed.
    cursor: usize,
    /// How far the previous hunk was from where it said.
    drift: isize,
    /// How many lines the hunks so far add to the file.
    growth: isize,
}

/// From a hunk's first line to the end of its last change. A hunk of context alone serves to move past all of it.
fn reach(hunk: &Hunk) -> usize {
    hunk.old_lines().count() - hunk.context().1
}

/// How far `place` is from where the hunk says that it starts.
fn drift(hunk: &Hunk, place: usize) -> isize {
    hunk.start.map_or(0, |start| place as isize - start as isize)
}

/// Two are enough to tell one place from several. Without `blocks`, every place counts.
fn first_two_in(blocks: Option<&[Block]>, places: &[usize], length: usize, only_first: bool) -> Vec<usize> {
    match blocks {
        Some(blocks) => anchors::places_in(blocks, places, length, only_first).take(2).collect(),
        None => places.iter().copied().take(2).collect(),
    }
}

impl<'a> Placer<'a, '_> {
    fn place(&mut self, index: usize) -> Result<usize> {
        let (hunk, subject) = (&self.hunks[index], subject(index));
        let scope = self.anchors.scope(self.lines, &subject, hunk)?;
        let place = match hunk.old_lines().next() {
            None => self.place_insertion(index, scope.as_deref())?,
            Some(_) => self.search(index, scope.as_deref())?,
        };
        self.taken.insert(place);
        self.cursor = place + reach(hunk);
        self.drift = drift(hunk, place);
        self.growth += hunk.count(Sign::Added) as isize - hunk.count(Sign::Removed) as isize;
        Ok(place)
    }

    fn ambiguous(&self, index: usize, places: impl IntoIterator<Item = usize>, remedy: &str) -> Error {
        refusal::ambiguous(&subject(index), self.document, places.into_iter(), remedy)
    }

    fn place_insertion(&self, index: usize, scope: Option<&[Block]>) -> Result<usize> {
        let (hunk, total) = (&self.hunks[index], self.lines.lines.len());
        // Of the blocks that the earlier hunks have passed, only the last can still be meant.
        let scope = scope.unwrap_or_default();
        let ahead = &scope[scope.partition_point(|block| block.line < self.cursor).saturating_sub(1)..];
        let mut readings = Vec::new();
        match (hunk.start, hunk.new_start) {
            _ if total == 0 => return Ok(0),
            (Some(start), _) if start > total && !hunk.at_end => {
                let path = self.document.path.display();
                let problem = format!("{} has no context, and starts after the last line of {path}", subject(index));
                return Err(refusal::no_match_at(&problem, self.lines, total - 1, &[""]));
            }
            (Some(start), Some(new_start)) => {
                readings.push(start.min(total));
                let is_confirmed = [start, start.saturating_add_signed(self.growth)].contains(&new_start);
                if !is_confirmed && self.is_ordered && start < total {
                    readings.push(new_start.saturating_add_signed(-self.growth).min(total));
                }
                if !anchors::holds(scope, start, 0) {
                    readings.extend(scope.first().map(|block| block.line + 1));
                }
            }
            _ if hunk.at_end => readings.extend(ahead.last().map(|block| block.end)),
            _ if !ahead.is_empty() => {
                readings.extend(ahead.iter().take(refusal::MAX_PLACES_LISTED).map(|block| block.line + 1))
            }
            _ if hunk.heading.is_some() => readings.extend([self.cursor, 0, total]),
            // The `*** Begin Patch` format appends, so no hunk can follow. After one that adds no line, the `@@` may be a slip.
            _ => {
                let previous = self.hunks[..index].last().filter(|previous| previous.count(Sign::Added) == 0);
                let is_doubtful = previous.is_some() || index + 1 < self.hunks.len();
                readings.extend(is_doubtful.then_some(self.cursor).into_iter().chain([total]));
            }
        }
        readings.extend(hunk.at_end.then_some(total));
        readings.sort_unstable();
        readings.dedup();
        match readings[..] {
            [only] => Ok(only),
            _ => Err(self.unplaced_insertion(index, readings)),
        }
    }

    fn unplaced_insertion(&self, index: usize, readings: Vec<usize>) -> Error {
        self.ambiguous(index, readings, "It only adds lines, which would go before that line. Give it lines of context")
    }

    fn places(&mut self, hunk: &Hunk<'a>) -> Result<Rc<Places>> {
        let key = (hunk.old_texts(), hunk.at_end);
        if let Some(known) = self.found.get(&key) {
            return Ok(known.clone());
        }
        let (wanted, total) = (&key.0[..], self.lines.lines.len());
        let mut all = self.lines.find(wanted)?;
        all.retain(|line| !hunk.at_end || line + wanted.len() == total);
        let exact = all.iter().copied().filter(|line| self.lines.has_at(*line, wanted)).collect();
        // An editor shows an empty line after a file's last line break.
        if let [rest @ .., ""] = wanted
            && hunk.context().1 > 0
            && let Some(line) = total.checked_sub(rest.len()).filter(|_| !rest.is_empty())
            && self.lines.reindent_at(line, rest).is_some()
        {
            all.push(line);
        }
        Ok(self.found.entry(key).or_insert(Rc::new(Places { exact, all })).clone())
    }

    fn is_at(&self, hunk: &Hunk, line: usize) -> bool {
        let wanted = hunk.old_texts();
        self.lines.has_at(line, &wanted) && (!hunk.at_end || line + wanted.len() == self.lines.lines.len())
    }

    fn search(&mut self, index: usize, scope: Option<&[Block]>) -> Result<usize> {
        let hunk = &self.hunks[index];
        let (wanted, blocks) = (hunk.old_texts(), scope.filter(|scope| !scope.is_empty()));
        let length = wanted.len();
        let is_held = |line: usize| blocks.is_none_or(|blocks| anchors::holds(blocks, line, length));
        // A patch that is right needs no search, however often its lines occur.
        if let Some(start) = hunk.start.filter(|start| self.drift == 0 && self.is_at(hunk, *start))
            && (is_held(start) || blocks.is_some_and(|blocks| anchors::may_head(self.lines, blocks, start)))
        {
            return Ok(start);
        }

        let places = self.places(hunk)?;
        let held_of = |places| first_two_in(blocks, places, length, false);
        let best = if held_of(&places.exact).is_empty() { &places.all } else { &places.exact };
        let held = held_of(best);
        if held.is_empty() {
            return self.place_outside(index, blocks);
        }
        let named = self.named_by_number(hunk, &places);
        let is_in_order = |line: usize| !self.is_ordered || line + hunk.context().0 >= self.cursor;
        match Vec::from_iter(named.iter().copied().filter(|line| is_held(*line)))[..] {
            _ if named.is_empty() => {}
            [only] if best.binary_search(&only).is_ok() && is_in_order(only) => return Ok(only),
            _ => return Err(self.ambiguous(index, places.all.iter().copied(), DISAGREEMENT)),
        }

        // A heading that is not in the file may be meant for any of the places.
        let may_follow_order = self.is_ordered && (blocks.is_some() || scope.is_none());
        if may_follow_order && let Some(next) = self.next_in_order(index, blocks, best)? {
            return Ok(next);
        }
        match held[..] {
            [only] if scope.is_some() || hunk.start.is_some() || only + hunk.context().0 >= self.cursor => Ok(only),
            [only] => {
                let (subject, path) = (subject(index), self.document.path.display());
                let problem = format!(
                    "{subject} matches {path} only at line {}, above the hunk before it. If that place is meant, put the hunks \
                     in the order of the file. After that hunk, it was not found",
                    only + 1
                );
                Err(refusal::no_match_in(&problem, self.lines, &wanted, self.cursor..usize::MAX))
            }
            _ => Err(self.ambiguous(index, best.iter().copied(), MORE_CONTEXT)),
        }
    }

    /// Of several places, those that the hunk's number may mean: it may be right, or as far off as the one before.
    fn named_by_number(&self, hunk: &Hunk, places: &Places) -> Vec<usize> {
        let Some(start) = hunk.start else { return Vec::new() };
        let nearest = |line| clearly_nearest(&places.all, line).or_else(|| clearly_nearest(places.best(), line));
        let mut named =
            Vec::from_iter([start, start.saturating_add_signed(self.drift)].into_iter().filter_map(nearest));
        // An earlier hunk with the same lines has used a place up, unless this one names it exactly.
        named.retain(|line| *line == start || !self.taken.contains(line));
        named.dedup();
        named
    }

    /// The one place after the previous hunk that leaves room for the later ones. An anchor means the first place after it.
    fn next_in_order(&mut self, index: usize, blocks: Option<&[Block]>, places: &[usize]) -> Result<Option<usize>> {
        let hunk = &self.hunks[index];
        let (length, only_first) = (hunk.old_lines().count(), hunk.start.is_none());
        let (behind, ahead) = places.split_at(places.partition_point(|line| *line < self.cursor));
        let next = first_two_in(blocks, ahead, length, only_first);
        let Some(&first) = next.first() else { return Ok(None) };
        let block_of =
            |line| blocks.and_then(|blocks| anchors::block_above(blocks, line, length)).map(|block| block.line);
        let is_passed_over = |line: &usize| {
            block_of(first).is_some() && block_of(*line) == block_of(first) && !self.taken.contains(line)
        };
        if behind.last().is_some_and(is_passed_over) {
            return Ok(None);
        }
        Ok(match next.get(1) {
            None => Some(first),
            Some(second) => (first..*second).contains(&self.latest(index)?).then_some(first),
        })
    }

    fn latest(&mut self, index: usize) -> Result<usize> {
        if self.latest.is_none() {
            let (mut latest, mut limit) = (vec![usize::MAX; self.hunks.len()], usize::MAX);
            for (index, hunk) in self.hunks.iter().enumerate().skip(index).rev() {
                self.lines.token.heartbeat()?;
                if hunk.old_lines().next().is_some() {
                    let (places, reach) = (self.places(hunk)?, reach(hunk));
                    let fitting = places.best().partition_point(|line| line + reach <= limit && *line < limit);
                    limit = places.best()[..fitting].last().copied().unwrap_or(usize::MAX);
                    latest[index] = limit;
                }
            }
            self.latest = Some(latest);
        }
        Ok(self.latest.as_ref().map_or(usize::MAX, |latest| latest[index]))
    }

    /// For a hunk that matches nowhere, or only outside the blocks that it names.
    fn place_outside(&mut self, index: usize, blocks: Option<&[Block]>) -> Result<usize> {
        let hunk = &self.hunks[index];
        let wanted = hunk.old_texts();
        let Some(blocks) = blocks else {
            let subject = subject(index) + if hunk.at_end { ", which must end the file," } else { "" };
            return Err(refusal::no_match(&subject, self.document, self.lines, &wanted));
        };
        let block = blocks[blocks.partition_point(|block| block.end < self.cursor).min(blocks.len() - 1)];
        let name = hunk.anchors.last().copied().or(hunk.heading).unwrap_or("");
        let end = if hunk.at_end { " and end the file" } else { "" };
        let path = self.document.path.display();
        let mut problem =
            format!("{}, which must follow {name:?}{end}, was not found in that part of {path}", subject(index));
        if let Some(elsewhere) = self.places(hunk)?.best().first() {
            problem += &format!(". If its match at line {} is meant, correct the text after `@@`", elsewhere + 1);
        }
        let starts = (block.line + 2).saturating_sub(wanted.len())..block.end;
        Err(refusal::no_match_in(&problem, self.lines, &wanted, starts))
    }

    /// A hunk that has moved puts in doubt what only a number has placed: the hunks before it may have moved as far.
    fn check_numbers(&mut self, places: &[usize]) -> Result<()> {
        let drift = |index: usize| drift(&self.hunks[index], places[index]);
        let any_drift = (0..places.len()).map(drift).find(|drift| *drift != 0);
        let mut later_drift = None;
        for (index, hunk) in self.hunks.iter().enumerate().rev() {
            self.lines.token.heartbeat()?;
            let (Some(start), length) = (hunk.start, hunk.old_lines().count()) else { continue };
            let scope = self.anchors.scope(self.lines, "", hunk)?.filter(|scope| !scope.is_empty());
            let rival = if length == 0 { any_drift.filter(|_| !hunk.at_end) } else { later_drift };
            let rival = rival.map(|drift| start.saturating_add_signed(drift)).filter(|rival| *rival != places[index]);
            let is_held = |line: usize| scope.as_ref().is_none_or(|scope| anchors::holds(scope, line, length));
            let both = |rival: usize| vec![rival.min(places[index]), rival.max(places[index])];
            match rival {
                Some(rival) if length == 0 => {
                    return Err(about_hunk(index)(self.unplaced_insertion(index, both(rival))));
                }
                Some(rival) if self.is_at(hunk, rival) && is_held(rival) && !self.taken.contains(&rival) => {
                    return Err(about_hunk(index)(self.ambiguous(index, both(rival), DISAGREEMENT)));
                }
                _ => later_drift = Some(drift(index)).filter(|drift| *drift != 0).or(later_drift),
            }
        }
        Ok(())
    }
}

fn clearly_nearest(places: &[usize], line: usize) -> Option<usize> {
    let after = places.partition_point(|place| *place < line);
    let mut near = places[after.saturating_sub(2)..places.len().min(after + 2)].to_vec();
    near.sort_by_key(|place| place.abs_diff(line));
    match near[..] {
        [nearest, second, ..] => (nearest.abs_diff(line) * DECISIVE_RATIO <= second.abs_diff(line)).then_some(nearest),
        _ => None,
    }
}
