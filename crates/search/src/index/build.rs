//! Fills the index, by walking as a search would.

use std::{
    collections::HashSet,
    ops::ControlFlow,
    path::Path,
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    time::Duration,
};

use natives_base::{CancelToken, Error, Fence, Result, released_later, task};

use super::{
    Freshness,
    chunker::Chunker,
    file::Content,
    folder::IndexedListing,
    lookup::Lookup,
    mapped::writably_mapped,
    root::{BuildRequest, IndexRoot},
    store::IndexStore,
    watcher,
};
use crate::walk::{Entry, Plan, Scope, Sink, SkipCounts, Visitor, walk};

/// Lets a burst of edits and searches pass before the index catches up.
const BUILD_DELAY: Duration = Duration::from_millis(200);
/// A file that has just changed is waited for, unless its file system keeps times too coarsely.
const MAX_WAIT_FOR_FINGERPRINT: Duration = Duration::from_millis(50);

#[derive(Default, Clone, Copy)]
pub struct Coverage {
    pub files: u64,
    pub bytes: u64,
    pub reused_files: u64,
    pub memory_bytes: usize,
    pub is_watched: bool,
}

type Report<'a> = dyn FnMut(Coverage) + Send + 'a;

/// Indexes the files that a `grep` of `path` would read, with the help of the folder `store`. `report` follows along.
pub fn warm(
    path: &Path,
    freshness: Freshness,
    store: Option<&Path>,
    token: &CancelToken,
    report: &mut Report,
) -> Result<Coverage> {
    let scope = scope_of(path, true);
    let plan = Plan::new(&scope, token)?;
    let store = store.map(|folder| IndexStore::open(folder, &plan.base)).transpose()?;
    let root = match &store {
        Some(store) => store.load(token)?,
        None => IndexRoot::covering(&plan.base),
    };
    let mut coverage = build(&root, &plan, freshness, token, report)?;
    if !coverage.is_watched && root.take_watches_of_others() {
        coverage.is_watched = build(&root, &plan, freshness, token, &mut |_| ())?.is_watched;
    }
    if let Some(store) = store {
        store.save(&root, coverage.reused_files < coverage.files, token)?;
    }
    Ok(coverage)
}

/// The files of a `grep` with no filter.
fn scope_of(path: &Path, gitignore: bool) -> Scope {
    Scope { path: path.into(), gitignore, hidden: true, files_only: true, max_depth: usize::MAX, ..Scope::default() }
}

fn build(
    root: &Arc<IndexRoot>,
    plan: &Plan,
    freshness: Freshness,
    token: &CancelToken,
    report: &mut Report,
) -> Result<Coverage> {
    let lookup = Lookup::new(root.clone(), freshness);
    let (mut coverage, mapped) = (Coverage::default(), OnceLock::new());
    let work = || {
        watcher::lower_thread_priority();
        let new_indexer = || Indexer { lookup: &lookup, mapped: &mapped, chunker: Chunker::default() };
        walk(plan, &lookup, token, &mut SkipCounts::default(), new_indexer, &mut |(size, is_reused)| {
            coverage.files += 1;
            coverage.bytes += size;
            coverage.reused_files += u64::from(is_reused);
            report(coverage);
            Ok(ControlFlow::Continue(()))
        })
    };
    let fence = Fence::current();
    let work = || released_later(|| Fence::within(fence, work));
    // On a thread of its own, because a thread's priority cannot be raised again.
    std::thread::scope(|threads| {
        let builder = std::thread::Builder::new().name("agent-index".into()).spawn_scoped(threads, work);
        let ended = builder.map_err(|cause| Error::io("start a thread", cause))?.join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    let is_watched = !lookup.lacks_watch.load(Relaxed) && root.token.reason().is_none();
    Ok(Coverage { memory_bytes: root.usage.bytes(), is_watched, ..coverage })
}

/// One build runs at a time for each root, on a thread that does not keep the host alive.
pub fn in_background(root: &Arc<IndexRoot>, request: BuildRequest) {
    let mut builds = root.builds.lock();
    if builds.contains(&request) {
        return;
    }
    builds.push(request);
    if builds.len() > 1 {
        return;
    }
    let shared = root.clone();
    let work = task::Task::new("fsCache.build", root.token.clone(), move |token| {
        let mut next = shared.builds.lock().first().cloned();
        while let Some(BuildRequest { path, gitignore, freshness, fence }) = next {
            task::runtime()?.block_on(token.race(async { tokio::time::sleep(BUILD_DELAY).await }))?;
            // A folder that has gone since needs no index.
            let _ = Plan::new(&scope_of(&path, gitignore), token)
                .and_then(|plan| Fence::within(fence, || build(&shared, &plan, freshness, token, &mut |_| ())));
            let mut builds = shared.builds.lock();
            builds.remove(0);
            next = builds.first().cloned();
        }
        Ok(())
    });
    if work.detach(drop).is_err() {
        builds.clear();
    }
}

struct Indexer<'a> {
    lookup: &'a Lookup,
    /// Looked up once in a build, and only if a file has to be read.
    mapped: &'a OnceLock<HashSet<u64>>,
    chunker: Chunker,
}

impl Visitor for Indexer<'_> {
    /// The file's size, and whether the index had it.
    type Item = (u64, bool);
    const COST: usize = 32;

    fn visit(&mut self, entry: &Entry, out: &mut Sink<Self::Item>, token: &CancelToken) -> Result<()> {
        if let Some((size, is_reused)) = self.index(entry, token).or_else(|| Some((entry.stat().ok()?.size, false))) {
            out.cost += if is_reused { 0 } else { Self::COST };
            out.push((size, is_reused), 0);
        }
        Ok(())
    }
}

impl Indexer<'_> {
    /// Such a file stays out of the index, so each search reads it. Closing it sends an event.
    fn may_change_unseen(&self, entry: &Entry, snapshot: &IndexedListing, token: &CancelToken) -> bool {
        if snapshot.node.upgrade().is_some_and(|node| node.lock().unclosed.contains(entry.name())) {
            return true;
        }
        // No event tells of a writer that came before the watch, or that is left when another closes the file.
        let mapped = self.mapped.get_or_init(|| writably_mapped(token));
        let stamp = || entry.folder.dir()?.stamp(entry.name());
        !mapped.is_empty() && stamp().is_ok_and(|stamp| mapped.contains(&stamp.id.1))
    }

    fn index(&mut self, entry: &Entry, token: &CancelToken) -> Option<(u64, bool)> {
        let (lookup, Entry { folder, index, .. }) = (self.lookup, entry);
        let (snapshot, slot) = Lookup::entry(folder, *index)?;
        let mut file = slot.lock();
        lookup.watch_and_refresh(folder, *index, snapshot, &mut file).then_some(())?;
        if file.version.fingerprint.is_none() {
            let wait = folder.dir().ok()?.stamp(entry.name()).ok()?.racy_for();
            if wait <= MAX_WAIT_FOR_FINGERPRINT {
                parking_lot::MutexGuard::unlocked(&mut file, || std::thread::sleep(wait));
                lookup.check(folder, *index, snapshot, &mut file).then_some(())?;
            }
        }
        let (size, changes) = (file.version.size, file.changes);
        if !matches!(file.content, Content::Unread | Content::Declined) {
            return Some((size, true));
        }
        // A search must not wait while the file is read.
        drop(file);
        let text = if self.may_change_unseen(entry, snapshot, token) { None } else { entry.open().ok() };
        let content = text.and_then(|text| self.chunker.describe(text, size, &lookup.root, token));
        let mut file = snapshot.lock_to_change(slot);
        if file.changes == changes && token.reason().is_none() {
            file.content = content.unwrap_or(Content::Declined);
        }
        Some((size, false))
    }
}
