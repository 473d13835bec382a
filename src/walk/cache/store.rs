//! The cache of one root.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{
    contents::{Contents, Node},
    index::{Index, Ticket},
    make_room,
    watcher::Watcher,
};
use crate::{
    task::{AbortReason, CancelToken},
    walk::{
        catalog::Catalog,
        listing::{Kind, Listing},
        rules::{self, Memo},
        sys::{Dir, DirId, File},
    },
};

/// What one watch and its slot cost us, besides the kernel's share.
const WATCH_BYTES: usize = 128;

/// What a watch vouches for.
enum Subject {
    Listing(Arc<AtomicBool>),
    File(Ticket),
}

pub struct State {
    watcher: Watcher,
    subjects: HashMap<i32, Vec<Subject>>,
    nodes: HashMap<DirId, Arc<Node>>,
    listing_bytes: usize,
    /// A folder may have left the tree, taking its watches with it.
    needs_sweep: bool,
    pub(super) index: Index,
    /// Of the latest scope that asked for one, with its size.
    catalog: Option<(Arc<Catalog>, usize)>,
}

impl State {
    fn subscribe(&mut self, watch: i32, subject: Subject) {
        let subjects = self.subjects.entry(watch).or_insert_with(|| Vec::with_capacity(1));
        subjects.retain(|subject| is_current(subject, &self.index));
        subjects.push(subject);
    }

    /// Frees the directories that no listing leads to.
    fn sweep(&mut self, root: Option<DirId>) {
        loop {
            let lost = self.nodes.extract_if(|id, node| Arc::strong_count(node) == 1 && Some(id) != root.as_ref());
            let lost: Vec<_> = lost.filter_map(|(_, node)| node.0.lock().take()).collect();
            if lost.is_empty() {
                break;
            }
            for contents in lost {
                contents.fresh.store(false, Relaxed);
                contents.tickets().for_each(|ticket| self.index.release(ticket));
                self.listing_bytes -= contents.bytes();
            }
        }
        let unused =
            self.subjects.extract_if(|_, subjects| !subjects.iter().any(|subject| is_current(subject, &self.index)));
        unused.for_each(|(watch, _)| self.watcher.remove(watch));
    }
}

fn is_current(subject: &Subject, index: &Index) -> bool {
    match subject {
        Subject::Listing(fresh) => fresh.load(Relaxed),
        Subject::File(ticket) => index.size(*ticket).is_some(),
    }
}

pub struct Store {
    pub(super) root: PathBuf,
    pub memo: Memo,
    /// A watch is added and subscribed to under this lock, so that its event cannot be drained in between.
    pub(super) state: Mutex<State>,
    pub(super) watch_budget: usize,
    /// Stops when the store is discarded.
    pub(super) token: CancelToken,
    /// The background builds that are waiting or running, by their path and `gitignore`.
    pub(super) builds: Mutex<Vec<(PathBuf, bool)>>,
    bytes: AtomicUsize,
    watches: AtomicUsize,
    /// How often something could not be watched.
    unwatched: AtomicUsize,
}

impl Store {
    pub(super) fn new(root: PathBuf) -> Option<Self> {
        let (watcher, subjects, nodes) = (Watcher::new(&root)?, HashMap::new(), HashMap::new());
        Some(Self {
            root,
            memo: Memo::default(),
            state: Mutex::new(State {
                watcher,
                subjects,
                nodes,
                listing_bytes: 0,
                needs_sweep: false,
                index: Index::default(),
                catalog: None,
            }),
            watch_budget: Watcher::budget(),
            token: CancelToken::default(),
            builds: Mutex::default(),
            bytes: AtomicUsize::new(0),
            watches: AtomicUsize::new(0),
            unwatched: AtomicUsize::new(0),
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub(super) fn watches(&self) -> usize {
        self.watches.load(Relaxed)
    }

    pub(super) fn unwatched(&self) -> usize {
        self.unwatched.load(Relaxed)
    }

    pub(super) fn note_unwatched(&self) {
        self.unwatched.fetch_add(1, Relaxed);
    }

    pub(super) fn stop_building(&self) {
        self.token.abort_token().abort(AbortReason::User);
    }

    /// Changes the state, and publishes its size for `make_room`, which must not wait for this lock.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let value = change(&mut state);
        self.watches.store(state.subjects.len(), Relaxed);
        let held = state.listing_bytes + state.index.bytes + state.catalog.as_ref().map_or(0, |(_, bytes)| *bytes);
        self.bytes.store(held + state.subjects.len() * WATCH_BYTES, Relaxed);
        value
    }

    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.state.lock().catalog.as_ref().map(|(catalog, _)| catalog.clone())
    }

    /// Drops the former catalog, and keeps this one if there is room.
    pub fn keep_catalog(&self, catalog: Option<Arc<Catalog>>) {
        self.update(|state| state.catalog.take());
        let bytes = catalog.as_ref().map_or(0, |catalog| catalog.bytes());
        if make_room(self, bytes, 0) {
            self.update(|state| state.catalog = catalog.zip(Some(bytes)));
        }
    }

    /// Forgets whatever has changed. Returns false if events were lost, and nothing in the store can be trusted.
    pub(super) fn synchronize(&self) -> bool {
        self.update(|state| {
            let is_complete = state.watcher.drain(&mut |watch| {
                for subject in state.subjects.remove(&watch).into_iter().flatten() {
                    match subject {
                        Subject::Listing(fresh) => fresh.store(false, Relaxed),
                        Subject::File(ticket) => state.index.release(ticket),
                    }
                }
            });
            if std::mem::take(&mut state.needs_sweep) {
                state.sweep(Dir::open(&self.root, false).and_then(|root| root.id()).ok());
            }
            is_complete
        })
    }

    fn watch(
        &self,
        add: impl FnOnce(&Watcher) -> io::Result<i32>,
        subject: impl FnOnce(&mut Index) -> Subject,
    ) -> Option<()> {
        make_room(self, WATCH_BYTES, 1).then_some(())?;
        self.update(|state| {
            let watch = add(&state.watcher).inspect_err(|_| self.note_unwatched()).ok()?;
            let subject = subject(&mut state.index);
            state.subscribe(watch, subject);
            Some(())
        })
    }

    /// Watches `file`, which was opened as `name`. Anything read from it afterwards is covered.
    pub(super) fn watch_file(&self, dir: &Dir, name: &str, file: &File) -> Option<(Ticket, u64)> {
        let mut ticket = Ticket::NONE;
        self.watch(
            |watcher| watcher.add(file, false),
            |index| {
                ticket = index.reserve();
                Subject::File(ticket)
            },
        )?;
        // A file that lost its name before the watch began would never report that.
        let size = dir.size_if_same(name, file);
        self.update(|state| match size {
            Some(size) => state.index.set_size(ticket, size),
            None => state.index.release(ticket),
        });
        Some((ticket, size?))
    }

    /// The directory's node and its current contents, which are read now if need be. `None` if it cannot be cached,
    /// and it has then not been read from.
    pub fn look_up(&self, dir: &Dir, token: &CancelToken) -> io::Result<Option<(Arc<Node>, Arc<Contents>)>> {
        // Without leave to enter it, its entries fail in ways that have to be reported each time.
        if dir.stat(".", false).is_err() {
            return Ok(None);
        }
        if !dir.is_local() {
            self.note_unwatched();
            return Ok(None);
        }
        let id = dir.id()?;
        let known = self.state.lock().nodes.get(&id).cloned();
        if let Some((node, contents)) = known.as_ref().and_then(|node| Some((node.clone(), node.fresh()?))) {
            return Ok(Some((node, contents)));
        }
        let fresh = Arc::new(AtomicBool::new(true));
        if self.watch(|watcher| watcher.add(dir, true), |_| Subject::Listing(fresh.clone())).is_none() {
            return Ok(None);
        }
        let listing = Listing::of(dir, token)?;
        let former = known.and_then(|node| node.0.lock().clone());
        let mut contents = Contents::new(dir.id()?, listing, fresh.clone(), former.as_deref());
        for name in rules::FILES.into_iter().filter(|name| contents.listing.kind_of(name) == Some(Kind::File)) {
            let read = dir.open_file(name).ok().and_then(|file| {
                self.watch(|watcher| watcher.add(&file, false), |_| Subject::Listing(fresh.clone()))?;
                rules::read_source(Ok(file)).ok()
            });
            contents.sources.extend(read.map(|bytes| (name, bytes)));
        }
        let contents = Arc::new(contents);
        // A listing that a stop cut short, or that has no room, serves this walk alone.
        let may_stay = token.reason().is_none() && make_room(self, contents.bytes(), 0);
        let node = self.update(|state| {
            let node = state.nodes.entry(id).or_default().clone();
            if !may_stay {
                fresh.store(false, Relaxed);
                return node;
            }
            state.listing_bytes += contents.bytes();
            if let Some(replaced) = node.0.lock().replace(contents.clone()) {
                replaced.fresh.store(false, Relaxed);
                state.listing_bytes -= replaced.bytes();
                state.needs_sweep |= replaced.folder_count() > contents.folder_count();
            }
            node
        });
        Ok(Some((node, contents)))
    }
}
