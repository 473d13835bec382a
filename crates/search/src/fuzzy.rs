//! Keeps the best-ranked entries of a walk.

mod rank;

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::ControlFlow,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use natives_base::{CancelToken, Result, bridge::Sender};
use natives_fs::Kind;
use parking_lot::Mutex;
use serde::Serialize;

use self::rank::Ranker;
use crate::{
    index::{Freshness, View},
    walk::{Entry, Scope, Sink, SkipCounts, Visitor},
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

/// Sends the best matches, best first. In the counts, `searched` is the number of all matches.
pub fn fuzzy_find(
    scope: &Scope,
    cache: Option<Freshness>,
    query: &str,
    max_results: usize,
    token: &CancelToken,
    matches: &Sender,
) -> Result<SkipCounts> {
    let best = Best { most: max_results, candidates: Mutex::default(), floor: AtomicU32::new(0) };
    let mut counts = SkipCounts::default();
    let new_scorer = || Scorer { ranker: Ranker::new(query), best: &best, path: String::new(), prefix: None };
    let view = View::open(scope, cache, token)?;
    view.walk(token, &mut counts, new_scorer, &mut |()| Ok(ControlFlow::Continue(())))?;
    let mut ranker = Ranker::new(query);
    for Candidate { score: Reverse(score), path, is_directory, .. } in best.candidates.into_inner().into_sorted_vec() {
        token.heartbeat()?;
        let path = path.replace(SORTS_FIRST, "/");
        let shown = view.for_result(path.clone());
        let record =
            Record { path: &shown, is_directory, score, positions: moved(ranker.positions(&path), &path, &shown) };
        matches.send(&(serde_json::to_string(&record).expect("a record is plain data") + ","), token)?;
    }
    Ok(counts)
}

/// Takes positions in `path` to `shown`, which ends as it does.
fn moved(positions: Vec<u32>, path: &str, shown: &str) -> Vec<u32> {
    let (path, shown): (Vec<u16>, Vec<u16>) = (path.encode_utf16().collect(), shown.encode_utf16().collect());
    let shared = path.iter().rev().zip(shown.iter().rev()).take_while(|(a, b)| a == b).count();
    let from_end = positions.into_iter().map(|position| path.len() - position as usize);
    from_end.filter(|back| *back <= shared).map(|back| (shown.len() - back) as u32).collect()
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
    path: String,
    /// The length of the last folder's prefix in `path`, and the letters that a name in that folder must have.
    prefix: Option<(usize, u32)>,
}

impl Visitor for Scorer<'_> {
    type Item = ();

    fn visit(&mut self, entry: &Entry, out: &mut Sink<()>, _: &CancelToken) -> Result<()> {
        let prefix = entry.prefix();
        let needed = match self.prefix {
            Some((length, needed)) if self.path[..length] == *prefix => needed,
            _ => {
                prefix.clone_into(&mut self.path);
                self.prefix.insert((prefix.len(), self.ranker.letters_beyond(prefix))).1
            }
        };
        if entry.letters() & needed == needed {
            self.path.truncate(prefix.len());
            self.path.push_str(entry.name());
            if let Some(score) = self.ranker.score(&self.path) {
                self.best.offer(&self.path, score, entry.kind == Kind::Dir);
                out.counts.searched += 1;
            }
        }
        Ok(())
    }
}
