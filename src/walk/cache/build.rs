//! Fills the index, by walking as a search would.

use std::{io::Read, ops::ControlFlow, path::Path, sync::Arc, time::Duration};

use super::{contents::Contents, grams::Filter, index::Ticket, make_room, store::Store, store_for, watcher};
use crate::{
    error::{Error, Result},
    task::{self, CancelToken},
    walk::{BINARY_PROBE_BYTES, Entry, Outbox, Scope, Tally, Visitor, has_utf16_mark, read_up_to, walk},
};

/// A larger file would fill its filter.
const LARGEST_FILE_BYTES: u64 = 64 << 20;
/// Lets a burst of edits and searches pass before the index catches up.
const BUILD_DELAY: Duration = Duration::from_millis(200);

#[derive(Default, Clone, Copy)]
pub struct Coverage {
    pub files: u64,
    pub bytes: u64,
    pub memory_bytes: usize,
    pub watching: bool,
}

/// Indexes the files that a `grep` of `scope` would read. `report` is called after each.
pub fn warm(scope: &Scope, token: &CancelToken, report: &mut (dyn FnMut(Coverage) + Send)) -> Result<Coverage> {
    // On a thread of its own, because a thread's priority cannot be raised again.
    std::thread::scope(|threads| {
        let builder = std::thread::Builder::new().name("agent-index".into()).spawn_scoped(threads, || {
            watcher::lower_thread_priority();
            build(scope, token, report)
        });
        let ended = builder.map_err(|cause| Error::io("start a thread", cause))?.join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn build(scope: &Scope, token: &CancelToken, report: &mut (dyn FnMut(Coverage) + Send)) -> Result<Coverage> {
    let base = dunce::canonicalize(&scope.path).ok().filter(|base| base.is_dir());
    let store = base.and_then(|base| store_for(&base));
    let unwatched_before = store.as_ref().map(|store| store.unwatched());
    let mut coverage = Coverage::default();
    walk(scope, None, token, &mut Tally::default(), Indexer::default, &mut |size| {
        coverage.files += 1;
        coverage.bytes += size;
        report(coverage);
        Ok(ControlFlow::Continue(()))
    })?;
    if let Some(store) = store {
        coverage.memory_bytes = store.bytes();
        coverage.watching = Some(store.unwatched()) == unwatched_before && store.token.reason().is_none();
    }
    Ok(coverage)
}

/// One build runs at a time for each store, on a thread that does not keep the host alive.
pub fn in_background(store: &Arc<Store>, base: &Path, gitignore: bool) {
    let mut builds = store.builds.lock();
    let request = (base.to_owned(), gitignore);
    if builds.contains(&request) {
        return;
    }
    builds.push(request);
    if builds.len() > 1 {
        return;
    }
    let shared = store.clone();
    let work = task::blocking("fsCache.build", store.token.clone(), move |token| {
        let mut next = shared.builds.lock().first().cloned();
        while let Some((path, gitignore)) = next {
            task::runtime()?.block_on(token.race(async { tokio::time::sleep(BUILD_DELAY).await }))?;
            // A folder that has gone since needs no index.
            let _ = warm(&Scope::of_index(path, gitignore), token, &mut |_| ());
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

#[derive(Default)]
struct Indexer {
    buffer: Vec<u8>,
    filter: Filter,
}

impl Visitor for Indexer {
    /// The file's size.
    type Item = u64;
    const COST: usize = 32;

    fn visit(&mut self, entry: &Entry, out: &mut Outbox<u64>, token: &CancelToken) -> Result<()> {
        let indexed = entry.cached().and_then(|(store, contents, child)| {
            let size = store.state.lock().index.size(contents.ticket(child));
            size.or_else(|| self.index(store, (contents, child), entry, token))
        });
        if let Some(size) = indexed.or_else(|| Some(entry.stat().ok()?.size)) {
            out.push(size, 0);
        }
        Ok(())
    }
}

impl Indexer {
    fn index(
        &mut self,
        store: &Store,
        (contents, child): (&Contents, usize),
        entry: &Entry,
        token: &CancelToken,
    ) -> Option<u64> {
        let watched = entry
            .dir()
            .ok()
            .zip(entry.open().ok())
            .and_then(|(dir, file)| Some((store.watch_file(dir, entry.name(), &file)?, file)));
        let Some(((ticket, size), file)) = watched else {
            let replaced = contents.set_ticket(child, Ticket::DECLINED);
            store.update(|state| state.index.release(replaced));
            return None;
        };
        if size <= LARGEST_FILE_BYTES {
            self.describe(store, ticket, file.take(LARGEST_FILE_BYTES + 1), size, token);
        }
        // After a stop the file is left for the next build. Otherwise the loser is a ticket from a build beside this one.
        let unused = if token.reason().is_some() { ticket } else { contents.set_ticket(child, ticket) };
        store.update(|state| state.index.release(unused));
        Some(size)
    }

    /// Leaves the slot opaque unless the file is binary, or is text that a search reads byte for byte.
    fn describe(
        &mut self,
        store: &Store,
        ticket: Ticket,
        mut file: impl Read,
        size: u64,
        token: &CancelToken,
    ) -> Option<()> {
        self.buffer.resize(BINARY_PROBE_BYTES, 0);
        self.filter.reset(size as usize);
        for piece in 0.. {
            let length = read_up_to(&mut file, &mut self.buffer).ok().filter(|_| token.reason().is_none())?;
            let bytes = &mut self.buffer[..length];
            if piece == 0 && has_utf16_mark(bytes) {
                return None;
            }
            if memchr::memchr(0, bytes).is_some() {
                return (piece == 0).then(|| store.update(|state| state.index.mark_binary(ticket)));
            }
            self.filter.add(bytes);
            if length < BINARY_PROBE_BYTES {
                break;
            }
        }
        self.filter.shrink();
        let cost = store.state.lock().index.cost(&self.filter);
        (cost == 0 || make_room(store, cost, 0)).then(|| store.update(|state| state.index.add(ticket, &self.filter)))
    }
}
