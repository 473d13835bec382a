//! Keeps the best-ranked entries of a walk.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde::Serialize;

use super::rank::Ranker;
use crate::{
    bridge::Sender,
    error::Result,
    task::CancelToken,
    walk::{Kind, PathReader, Scope, Tally, read_paths},
};

const SORTS_FIRST: &str = "\0";

/// The best candidate sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    score: Reverse<u32>,
    length: usize,
    /// With `SORTS_FIRST` between its names, which gives path order.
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
    let best = Best { most: max_results, candidates: Mutex::default(), floor: AtomicU32::new(0) };
    let tally = read_paths(scope, token, || Scorer { ranker: Ranker::new(query), best: &best })?;
    let mut ranker = Ranker::new(query);
    for Candidate { score: Reverse(score), path, is_directory, .. } in best.candidates.into_inner().into_sorted_vec() {
        token.heartbeat()?;
        let path = path.replace(SORTS_FIRST, "/");
        let record = Record { path: &path, is_directory, score, positions: ranker.positions(&path) };
        matches.send(&(serde_json::to_string(&record).expect("a record is plain data") + ","), token)?;
    }
    Ok(tally)
}

struct Best {
    most: usize,
    candidates: Mutex<BinaryHeap<Candidate>>,
    /// A lower score can no longer make the list.
    floor: AtomicU32,
}

impl Best {
    fn offer(&self, path: &str, score: u32, is_directory: bool) {
        if score < self.floor.load(Relaxed) {
            return;
        }
        let (length, path) = (path.chars().count(), path.replace('/', SORTS_FIRST));
        let mut candidates = self.candidates.lock();
        let candidate = Candidate { score: Reverse(score), length, path, is_directory };
        if candidates.len() < self.most {
            candidates.push(candidate);
        } else if let Some(mut worst) = candidates.peek_mut() {
            self.floor.store(worst.score.0, Relaxed);
            if candidate < *worst {
                *worst = candidate;
            }
        }
    }
}

struct Scorer<'a> {
    ranker: Ranker,
    best: &'a Best,
}

impl PathReader for Scorer<'_> {
    fn needed_letters(&self, prefix: &str) -> u32 {
        self.ranker.letters_beyond(prefix)
    }

    fn read(&mut self, path: &str, kind: Kind) -> bool {
        self.ranker.score(path).inspect(|score| self.best.offer(path, *score, kind == Kind::Dir)).is_some()
    }
}
