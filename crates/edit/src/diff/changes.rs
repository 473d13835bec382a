//! Finds the lines that differ. `imara-diff` cannot be interrupted, so it is given pieces of a bounded size.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, IndentHeuristic, IndentLevel, Interner, Token};
use natives_base::{CancelToken, Result};

use super::unrelated::Pairing;

/// The most lines of each side in one piece. The worst piece takes about 20 ms.
const MAX_PIECE_LINES: usize = 4096;
const HEARTBEAT_LINES: usize = 1024;
const TAB_WIDTH: u8 = 8;

/// The lines `old` give way to the lines `new`. One of the two may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A line of the old text and one of the new.
type Position = (usize, usize);

pub fn changes(old: &[&str], new: &[&str], token: &CancelToken) -> Result<Vec<Change>> {
    let mut lines = Interner::new(old.len().max(new.len()));
    let (old, new) = (intern(&mut lines, old, token)?, intern(&mut lines, new, token)?);
    let renumbered = vec![None; lines.num_tokens() as usize];
    let mut differ = Differ {
        old: &old,
        new: &new,
        lines: &lines,
        renumbered,
        pairing: Pairing::default(),
        changes: Vec::new(),
        token,
    };

    let end = (old.len(), new.len());
    let mut cuts = if fits((0, 0), end) { Vec::new() } else { anchors(&old, &new, lines.num_tokens(), token)? };
    cuts.push(end);
    let mut start = (0, 0);
    for (index, &cut) in cuts.iter().enumerate() {
        if cuts.get(index + 1).is_none_or(|&next| !fits(start, next)) {
            differ.compare(start, cut)?;
            start = cut;
        }
    }
    Ok(differ.changes)
}

fn intern<'a>(interner: &mut Interner<&'a str>, lines: &[&'a str], token: &CancelToken) -> Result<Vec<Token>> {
    let mut tokens = Vec::with_capacity(lines.len());
    for run in lines.chunks(HEARTBEAT_LINES) {
        token.heartbeat()?;
        tokens.extend(run.iter().map(|line| interner.intern(line)));
    }
    Ok(tokens)
}

fn fits(start: Position, end: Position) -> bool {
    (end.0 - start.0).max(end.1 - start.1) <= MAX_PIECE_LINES
}

/// Safe places to cut. A line that occurs equally often on both sides pairs up with its copies in order, and a pair
/// counts if its neighbours agree too.
fn anchors(old: &[Token], new: &[Token], distinct: u32, token: &CancelToken) -> Result<Vec<Position>> {
    let mut surplus = vec![0i32; distinct as usize];
    let mut first_in_new = vec![0u32; distinct as usize];
    let mut next_in_new = vec![0u32; new.len()];
    for line in old {
        surplus[line.0 as usize] += 1;
    }
    token.heartbeat()?;
    for (index, line) in new.iter().enumerate().rev() {
        surplus[line.0 as usize] -= 1;
        next_in_new[index] = std::mem::replace(&mut first_in_new[line.0 as usize], index as u32);
    }
    token.heartbeat()?;
    let mut pairs = Vec::new();
    for (in_old, line) in old.iter().enumerate().filter(|(_, line)| surplus[line.0 as usize] == 0) {
        let first = &mut first_in_new[line.0 as usize];
        let in_new = std::mem::replace(first, next_in_new[*first as usize]) as usize;
        if in_old > 0 && in_new > 0 && old[in_old - 1] == new[in_new - 1] && old.get(in_old + 1) == new.get(in_new + 1)
        {
            pairs.push((in_old, in_new));
        }
    }
    longest_rising_run(&pairs, token)
}

/// The longest subsequence of `pairs` that rises on the new side too, by patience sorting.
fn longest_rising_run(pairs: &[Position], token: &CancelToken) -> Result<Vec<Position>> {
    let mut tops: Vec<u32> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        if index % HEARTBEAT_LINES == 0 {
            token.heartbeat()?;
        }
        let is_below = |top: &u32| pairs[*top as usize].1 < pair.1;
        let pile = if tops.last().is_none_or(is_below) { tops.len() } else { tops.partition_point(is_below) };
        previous.push(pile.checked_sub(1).map(|below| tops[below]));
        match tops.get_mut(pile) {
            Some(top) => *top = index as u32,
            None => tops.push(index as u32),
        }
    }
    let chain = std::iter::successors(tops.last().copied(), |index| previous[*index as usize]);
    let mut run: Vec<_> = chain.map(|index| pairs[index as usize]).collect();
    run.reverse();
    Ok(run)
}

struct Differ<'a> {
    old: &'a [Token],
    new: &'a [Token],
    lines: &'a Interner<&'a str>,
    /// Each line's number within the current piece: the library's tables are as large as the highest number.
    renumbered: Vec<Option<u32>>,
    pairing: Pairing,
    changes: Vec<Change>,
    token: &'a CancelToken,
}

impl Differ<'_> {
    /// A stretch that is longer than a piece has no anchor, and is compared through a window that slides along it.
    fn compare(&mut self, mut start: Position, mut end: Position) -> Result<()> {
        if !fits(start, end) {
            while end.0 > start.0 && end.1 > start.1 && self.old[end.0 - 1] == self.new[end.1 - 1] {
                end = (end.0 - 1, end.1 - 1);
            }
        }
        while !fits(start, end) {
            let edge = (end.0.min(start.0 + MAX_PIECE_LINES), end.1.min(start.1 + MAX_PIECE_LINES));
            let mut found = self.compare_piece(start, edge)?;
            // Changes near the window's edge may be due to it, and are found again from the next window.
            let is_late = |old: usize, new: usize| (old - start.0).max(new - start.1) > MAX_PIECE_LINES * 7 / 8;
            let late = found.iter().position(|change| is_late(change.old.end, change.new.end));
            let resume = late.map(|late| (late, (found[late].old.start, found[late].new.start)));
            start = match resume.filter(|(_, at)| (at.0 - start.0).max(at.1 - start.1) > MAX_PIECE_LINES / 8) {
                Some((late, at)) => {
                    found.truncate(late);
                    at
                }
                None => edge,
            };
            self.record(found);
        }
        let found = self.compare_piece(start, end)?;
        self.record(found);
        Ok(())
    }

    fn compare_piece(&mut self, start: Position, end: Position) -> Result<Vec<Change>> {
        self.token.heartbeat()?;
        let mut originals = Vec::new();
        let [old, new] = [&self.old[start.0..end.0], &self.new[start.1..end.1]].map(|side| {
            let renumber = |line: &Token| {
                Token(*self.renumbered[line.0 as usize].get_or_insert_with(|| {
                    originals.push(*line);
                    originals.len() as u32 - 1
                }))
            };
            side.iter().map(renumber).collect::<Vec<_>>()
        });
        for line in &originals {
            self.renumbered[line.0 as usize] = None;
        }

        let mut diff = Diff::default();
        match self.pairing.relabel(&old, &new, originals.len()) {
            // Nothing is left to search for, but only the library can fill in a `Diff`.
            Some([old, new]) => diff.compute_with(Algorithm::Myers, &old, &new, old.len() as u32 + 2),
            None => diff.compute_with(Algorithm::Myers, &old, &new, originals.len() as u32),
        }
        let indent = |line: Token| {
            IndentLevel::for_ascii_line(self.lines[originals[line.0 as usize]].bytes().take(256), TAB_WIDTH)
        };
        diff.postprocess_with(&old, &new, IndentHeuristic::new(indent));
        let shifted = |lines: Range<u32>, by: usize| by + lines.start as usize..by + lines.end as usize;
        let found =
            diff.hunks().map(|hunk| Change { old: shifted(hunk.before, start.0), new: shifted(hunk.after, start.1) });
        Ok(found.collect())
    }

    fn record(&mut self, found: Vec<Change>) {
        for change in found {
            match self.changes.last_mut() {
                Some(last) if last.old.end == change.old.start => {
                    (last.old.end, last.new.end) = (change.old.end, change.new.end);
                }
                _ => self.changes.push(change),
            }
        }
    }
}
