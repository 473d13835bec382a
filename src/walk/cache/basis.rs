//! All that the outcome of a cached walk depends on, so that a later call can tell whether it still holds.

use std::{
    io,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::Contents;
use crate::walk::{
    folder::Place,
    rules::{self, Memo, Rules},
};

#[derive(Default)]
pub struct Basis {
    /// The `fresh` flag of each folder that was read, the root's first.
    listings: Vec<Arc<AtomicBool>>,
    unwatched: Vec<UnwatchedRules>,
    /// Some folder is not in the cache.
    has_gap: bool,
}

/// A folder with an ignore source that no watch covers, as a repository's settings and exclude files are not.
struct UnwatchedRules {
    path: String,
    /// A strong reference would keep the folders below it from being swept.
    contents: Weak<Contents>,
    outside: Rules,
    inside: Rules,
}

impl Basis {
    /// `outside` are the rules before the folder's own, if it was searched for any.
    pub fn add(&mut self, place: &Place, contents: Option<&Arc<Contents>>, outside: Option<Rules>) {
        let Some(contents) = contents.filter(|contents| contents.fresh.load(Relaxed)) else {
            self.has_gap = true;
            return;
        };
        self.listings.push(contents.fresh.clone());
        let is_unwatched = |name: &&str| contents.listing.kind_of(name).is_some() && contents.source(name).is_none();
        if let Some(outside) = outside.filter(|_| place.depth() > 0 && rules::SOURCES.iter().any(is_unwatched)) {
            let (path, inside) = (place.path.clone(), place.rules.clone());
            self.unwatched.push(UnwatchedRules { path, contents: Arc::downgrade(contents), outside, inside });
        }
    }

    pub fn has_gap(&self) -> bool {
        self.has_gap
    }

    /// `root` is the basis of a new walk that has read its root and nothing else.
    pub fn holds(&self, root: &Self, memo: &Memo) -> bool {
        self.listings.first().zip(root.listings.first()).is_some_and(|(then, now)| Arc::ptr_eq(then, now))
            && self.listings.iter().all(|fresh| fresh.load(Relaxed))
            && self.unwatched.iter().all(|folder| folder.is_unchanged(memo))
    }
}

impl UnwatchedRules {
    fn is_unchanged(&self, memo: &Memo) -> bool {
        let Some(contents) = self.contents.upgrade() else { return false };
        let read = |name: &str| contents.source(name).map(Into::into).ok_or(io::ErrorKind::NotFound.into());
        let mut has_failed = false;
        let now = self.outside.enter(&self.path, &contents.listing, read, Some(memo), &mut |_, _| has_failed = true);
        !has_failed && now.is_same(&self.inside)
    }
}
