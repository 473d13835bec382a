//! Keeps the best-ranked entries of a walk.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::ControlFlow,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use serde::Serialize;

use super::rank::Ranker;
use crate::{
    bridge::Sender,
    error::Result,
    task::CancelToken,
    walk::{Entry, Kind, Outbox, Scope, Tally, Visitor, walk},
};

/// The best candidate sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    score: Reverse<u32>,
    length: usize,
    /// Its place in path order.
    arrival: usize,
    path: String,
    is_directory: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    path: &'a str,
    is_directory: bool,
    score: u32,
    positions: Vec<u32>,
}

/// Sends the best matches, best first. The tally's `searched` counts all matches.
pub fn send_best(
    scope: &Scope,
    query: &str,
    max_results: usize,
    token: &CancelToken,
    matches: &Sender,
) -> Result<Tally> {
    let (mut ranker, mut tally) = (Ranker::new(query), Tally::default());
    let (mut best, mut arrival, floor) = (BinaryHeap::new(), 0, AtomicU32::new(0));
    walk(scope, None, token, &mut tally, || Scorer { ranker: Ranker::new(query), floor: &floor }, &mut |candidate| {
        arrival += 1;
        best.push(Candidate { arrival, ..candidate });
        if best.len() > max_results {
            floor.store(best.pop().map_or(0, |worst| worst.score.0), Relaxed);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    for Candidate { score: Reverse(score), path, is_directory, .. } in best.into_sorted_vec() {
        token.heartbeat()?;
        let record = Record { path: &path, is_directory, score, positions: ranker.positions(&path) };
        matches.send(&(serde_json::to_string(&record).expect("a record is plain data") + ","), token)?;
    }
    Ok(tally)
}

struct Scorer<'a> {
    ranker: Ranker,
    /// A lower score can no longer make the list.
    floor: &'a AtomicU32,
}

impl Visitor for Scorer<'_> {
    type Item = Candidate;

    fn needed_letters(&self, prefix: &str) -> u32 {
        self.ranker.letters_beyond(prefix)
    }

    fn visit(&mut self, entry: &Entry, out: &mut Outbox<Candidate>, _: &CancelToken) -> Result<()> {
        let Some(score) = self.ranker.score(entry.path) else { return Ok(()) };
        out.tally.searched += 1;
        if score >= self.floor.load(Relaxed) {
            let candidate = Candidate {
                score: Reverse(score),
                length: entry.path.chars().count(),
                arrival: 0,
                path: entry.path.to_owned(),
                is_directory: entry.kind == Kind::Dir,
            };
            out.push(candidate, entry.path.len());
        }
        Ok(())
    }
}
