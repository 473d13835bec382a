//! The search cache: listings, ignore verdicts and a content index, each valid until the watcher says otherwise.
//!
//! It changes no decision of the walker. It only answers what the walker would have asked the file system.

mod basis;
mod build;
mod contents;
mod grams;
mod index;
mod store;
#[cfg_attr(target_os = "linux", path = "cache/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "cache/unwatched.rs")]
mod watcher;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use regex_syntax::hir::Hir;

pub use self::{
    basis::Basis,
    build::{Coverage, warm},
    contents::{Contents, Link},
    index::Known,
    store::Store,
};
use self::{grams::Required, index::Verdicts};
use crate::{
    error::Result,
    task::{CancelToken, runtime},
};

pub const DEFAULT_MEMORY_BYTES: usize = 256 << 20;
/// Each takes an inotify instance, of which a user has 128 by default.
const MOST_ROOTS: usize = 16;

/// The least recently used comes first.
static STORES: Mutex<Vec<Arc<Store>>> = Mutex::new(Vec::new());
static MEMORY_LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_MEMORY_BYTES);

/// What a content search wants of a file, so that the index can rule files out.
#[derive(Clone, Copy)]
pub struct Needle<'a> {
    /// Matches in every file that gives a result. `None` if any file may.
    pub pattern: Option<&'a Hir>,
    pub skips_binary: bool,
    pub max_file_size: usize,
}

/// The cache as one walk sees it.
pub struct View {
    pub store: Arc<Store>,
    /// Collected only for a walk whose outcome is to be kept.
    pub basis: Option<Mutex<Basis>>,
    verdicts: Option<Verdicts>,
    /// The walk met a file that could be indexed and is not.
    missed: AtomicBool,
}

impl View {
    /// Every change that completed before this call is reflected. `None` where nothing can be watched.
    pub fn open(base: &Path, needle: Option<Needle>, token: &CancelToken) -> Result<Option<Self>> {
        let Some(store) = store_for(base) else { return Ok(None) };
        let verdicts = needle.map(|needle| {
            let required = needle.pattern.map_or(Required::Nothing, Required::by);
            store.state.lock().index.verdicts(&required, needle, token)
        });
        Ok(Some(Self { verdicts: verdicts.transpose()?, store, basis: None, missed: AtomicBool::new(false) }))
    }

    pub fn with_basis(self) -> Self {
        Self { basis: Some(Mutex::default()), ..self }
    }

    /// What the index says of a regular file in `contents`.
    #[inline]
    pub fn known(&self, contents: &Contents, child: usize) -> Known {
        let known = self.verdicts.as_ref().map_or(Known::Candidate, |verdicts| verdicts.of(contents.ticket(child)));
        if known == Known::Unindexed && !self.missed.load(Relaxed) {
            self.missed.store(true, Relaxed);
        }
        known
    }

    /// Has the files that this walk missed indexed behind it.
    pub fn catch_up(&self, base: &Path, gitignore: bool) {
        if self.missed.load(Relaxed) {
            build::in_background(&self.store, base, gitignore);
        }
    }
}

/// The store that covers `base`, brought up to date.
fn store_for(base: &Path) -> Option<Arc<Store>> {
    let mut stores = STORES.lock();
    let found = stores.iter().position(|store| base.starts_with(&store.root)).map(|index| stores.remove(index));
    let store = match found {
        Some(store) if store.synchronize() => store,
        lost => {
            let root = lost.as_ref().map_or(base, |store| &store.root).to_owned();
            lost.into_iter().for_each(discard);
            stores.extract_if(.., |store| store.root.starts_with(&root)).for_each(discard);
            if stores.len() == MOST_ROOTS {
                discard(stores.remove(0));
            }
            Arc::new(Store::new(root)?)
        }
    };
    stores.push(store.clone());
    Some(store)
}

/// Drops older roots until `store` may grow by `bytes` and `watches`. Returns whether it may.
fn make_room(store: &Store, bytes: usize, watches: usize) -> bool {
    let mut stores = STORES.lock();
    loop {
        let (used, watched) =
            stores.iter().fold((bytes, watches), |(b, w), store| (b + store.bytes(), w + store.watches()));
        let Some(position) = stores.iter().position(|other| std::ptr::eq(&**other, store)) else { return false };
        if used <= MEMORY_LIMIT.load(Relaxed) && watched <= store.watch_budget {
            return true;
        }
        if position == 0 {
            if watched > store.watch_budget {
                store.note_unwatched();
            }
            return false;
        }
        discard(stores.remove(0));
    }
}

/// Applies to all roots together. If they are over it, the least recently used go.
pub fn set_memory_limit(bytes: usize) {
    MEMORY_LIMIT.store(bytes, Relaxed);
    let mut stores = STORES.lock();
    while stores.iter().map(|store| store.bytes()).sum::<usize>() > bytes {
        discard(stores.remove(0));
    }
}

/// Frees the roots above and below `path`, or all of them.
pub fn invalidate(path: Option<&Path>) {
    let overlaps = |root: &Path| path.is_none_or(|path| path.starts_with(root) || root.starts_with(path));
    STORES.lock().extract_if(.., |store| overlaps(&store.root)).for_each(discard);
}

/// Closing thousands of watches takes tens of milliseconds, so it is left to another thread.
fn discard(store: Arc<Store>) {
    store.stop_building();
    if let Ok(runtime) = runtime() {
        runtime.spawn_blocking(move || drop(store));
    }
}
