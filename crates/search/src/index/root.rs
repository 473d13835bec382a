//! The index of one folder and all below it, and the list of those in this process.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use natives_base::{AbortReason, CancelToken, task::runtime};
use natives_fs::Fingerprint;
use parking_lot::Mutex;

use super::{
    Freshness,
    filters::Filters,
    folder::FolderNode,
    invalidation::{self, Drained},
    memory::MemoryUsage,
    watcher::Watcher,
};
use crate::walk::{Dir, RuleCache};

pub const DEFAULT_MEMORY_BYTES: usize = 256 << 20;
/// Each takes an inotify instance, of which a user has 128 by default.
const MAX_ROOTS: usize = 16;

/// The least recently used comes first.
static ROOTS: Mutex<Vec<Arc<IndexRoot>>> = Mutex::new(Vec::new());
static MEMORY_LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_MEMORY_BYTES);

/// What vouches for a root's entries, from one search on.
#[derive(Clone, Default)]
pub struct Watching {
    pub watcher: Option<Arc<Watcher>>,
    /// Grows whenever all files have to be checked again. A watcher's generation is the epoch in which it began.
    pub epoch: u32,
}

#[derive(Clone, PartialEq)]
pub struct BuildRequest {
    pub path: PathBuf,
    pub gitignore: bool,
    pub freshness: Freshness,
    /// That of the search which asks for it, so that no secret gets into the index.
    pub fence: Option<Arc<natives_base::Fence>>,
}

pub struct IndexRoot {
    pub path: PathBuf,
    /// Its field comes before the tree's, so that the watches end all at once.
    watching: Mutex<Watching>,
    pub filters: Filters,
    pub top: Arc<FolderNode>,
    /// The folders for which there was no watch, by their paths, as they were then or at the last fast search.
    pub unwatched: Mutex<HashMap<String, Option<Fingerprint>>>,
    /// One of those had changed by the time that it got a watch.
    pub has_unseen_change: AtomicBool,
    pub usage: MemoryUsage,
    pub rule_cache: RuleCache,
    /// Stops when the root is discarded.
    pub token: CancelToken,
    /// The background builds that are waiting or running.
    pub builds: Mutex<Vec<BuildRequest>>,
    /// The file that it was last loaded from or saved to, and `Filters::additions` then.
    pub stored: Mutex<Option<(PathBuf, u64)>>,
}

impl IndexRoot {
    pub fn new(path: PathBuf) -> Self {
        let usage = MemoryUsage::default();
        Self {
            path,
            watching: Mutex::default(),
            filters: Filters::new(usage.clone()),
            top: Arc::default(),
            unwatched: Mutex::default(),
            has_unseen_change: AtomicBool::new(false),
            usage,
            rule_cache: RuleCache::default(),
            token: CancelToken::default(),
            builds: Mutex::default(),
            stored: Mutex::default(),
        }
    }

    /// The nearest root at or above `path`, or a new one.
    pub fn covering(path: &Path) -> Arc<Self> {
        let mut roots = ROOTS.lock();
        let above = roots.iter().enumerate().filter(|(_, root)| path.starts_with(&root.path));
        let root = match above.max_by_key(|(_, root)| root.path.as_os_str().len()) {
            Some((index, _)) => roots.remove(index),
            None => return Self::new(path.into()).register_in(&mut roots),
        };
        roots.push(root.clone());
        root
    }

    /// Takes the place of the roots at and below its path.
    pub fn register(self) -> Arc<Self> {
        self.register_in(&mut ROOTS.lock())
    }

    fn register_in(self, roots: &mut Vec<Arc<Self>>) -> Arc<Self> {
        roots.extract_if(.., |root| root.path.starts_with(&self.path)).for_each(discard);
        if roots.len() == MAX_ROOTS {
            discard(roots.remove(0));
        }
        let root = Arc::new(self);
        roots.push(root.clone());
        root
    }

    /// Forgets every change that was complete before this call.
    pub fn synchronize(&self, freshness: Freshness) -> Watching {
        let mut watching = self.watching.lock();
        let drained = watching.watcher.as_deref().map_or(Drained::EventsLost, invalidation::drain);
        if drained != Drained::Complete || (freshness == Freshness::Fast && self.may_have_unseen_links()) {
            watching.epoch += 1;
        }
        if drained == Drained::EventsLost {
            // The old watches have to end before the new ones can have their quota.
            watching.watcher = None;
            watching.watcher = Watcher::new(&self.path, watching.epoch);
        }
        watching.clone()
    }

    /// Whether a folder that has no watch has changed, and so may have gained a hard link to a trusted file.
    fn may_have_unseen_links(&self) -> bool {
        let mut has_changed = self.has_unseen_change.swap(false, Relaxed);
        self.unwatched.lock().retain(|path, known| {
            let now = Dir::open(Path::new(path), false).and_then(|dir| dir.stamp(".")).map(|stamp| stamp.fingerprint());
            has_changed |= known.is_none() || now.as_ref().ok() != Some(known);
            now.map(|now| *known = now).is_ok()
        });
        has_changed
    }

    /// Leaves the other roots to `stat`. Returns whether that has freed any watch.
    pub fn take_watches_of_others(&self) -> bool {
        let roots = ROOTS.lock().clone();
        let others = roots.iter().filter(|root| !std::ptr::eq(&***root, self));
        others.filter_map(|root| root.watching.lock().watcher.take()).map(|watcher| watcher.watches()).sum::<usize>()
            > 0
    }

    /// Drops older roots until this one may grow by `bytes`. Returns whether it may.
    pub fn make_room(&self, bytes: usize) -> bool {
        let mut roots = ROOTS.lock();
        loop {
            let Some(position) = roots.iter().position(|other| std::ptr::eq(&**other, self)) else { return false };
            if used(&roots) + bytes <= memory_limit() {
                return true;
            }
            if position == 0 {
                return false;
            }
            discard(roots.remove(0));
        }
    }
}

fn used(roots: &[Arc<IndexRoot>]) -> usize {
    roots.iter().map(|root| root.usage.bytes()).sum()
}

pub fn memory_limit() -> usize {
    MEMORY_LIMIT.load(Relaxed)
}

/// Applies to all roots together. If they are over it, the least recently used go.
pub fn set_memory_limit(bytes: usize) {
    MEMORY_LIMIT.store(bytes, Relaxed);
    let mut roots = ROOTS.lock();
    while used(&roots) > bytes {
        discard(roots.remove(0));
    }
}

/// Frees the roots above and below `path`, or all of them.
pub fn invalidate(path: Option<&Path>) {
    let overlaps = |root: &Path| path.is_none_or(|path| path.starts_with(root) || root.starts_with(path));
    ROOTS.lock().extract_if(.., |root| overlaps(&root.path)).for_each(discard);
}

/// Closing thousands of watches takes tens of milliseconds, so it is left to another thread.
fn discard(root: Arc<IndexRoot>) {
    root.token.abort_token().abort(AbortReason::User);
    if let Ok(runtime) = runtime() {
        runtime.spawn_blocking(move || drop(root));
    }
}
