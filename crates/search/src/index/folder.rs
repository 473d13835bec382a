//! What is remembered of one folder.

use std::{
    collections::HashSet,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{
            AtomicU32,
            Ordering::{Relaxed, SeqCst},
        },
    },
};

use natives_base::CancelToken;
use natives_fs::{Fingerprint, Kind};
use parking_lot::{Mutex, MutexGuard};

use super::{
    file::FileEntry,
    memory::{Charge, MemoryUsage},
    subtree::KnownSubtree,
    watcher::Watch,
};
use crate::walk::{Folder, FolderState, Listing, Rules, Verdict};

/// A folder, by its path.
#[derive(Default)]
pub struct FolderNode {
    entry: Mutex<FolderEntry>,
    changes: Arc<Changes>,
}

impl FolderNode {
    /// Its lock comes before those of its entries.
    pub fn lock(&self) -> MutexGuard<'_, FolderEntry> {
        self.entry.lock()
    }

    pub fn lock_to_change(&self) -> MutexGuard<'_, FolderEntry> {
        let folder = self.lock();
        self.note_change(&folder);
        folder
    }

    pub fn note_change(&self, _locked: &FolderEntry) {
        self.changes.note();
    }

    /// Grows with each change to what is known of it, or of anything below it.
    pub fn changes_below(&self) -> u32 {
        self.changes.count.load(SeqCst)
    }
}

#[derive(Default)]
struct Changes {
    count: AtomicU32,
    above: OnceLock<Arc<Changes>>,
}

impl Changes {
    /// From the bottom up, so that whoever sees a new count also sees those below it.
    fn note(&self) {
        for changes in std::iter::successors(Some(self), |changes| changes.above.get().map(Arc::as_ref)) {
            changes.count.fetch_add(1, SeqCst);
        }
    }
}

#[derive(Default)]
pub struct FolderEntry {
    pub snapshot: Option<Arc<IndexedListing>>,
    /// The device and the inode, once this process has seen them.
    pub id: Option<(u64, u64)>,
    /// Its permissions when it was last checked.
    pub mode: Option<u16>,
    pub watch: Option<Watch>,
    /// It was checked under `watch`, and neither that nor its parent has reported a change to its entries since.
    pub is_trusted: bool,
    /// The files that were modified and not yet closed. Their writer may go on through a mapping, which sends no event.
    pub unclosed: HashSet<String>,
}

pub enum Child {
    Folder(Arc<FolderNode>),
    File(Mutex<FileEntry>),
    Other,
}

impl Child {
    pub fn file(&self) -> Option<&Mutex<FileEntry>> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn folder(&self) -> Option<&Arc<FolderNode>> {
        if let Self::Folder(node) = self { Some(node) } else { None }
    }
}

/// One listing of a folder.
pub struct IndexedListing {
    pub node: Weak<FolderNode>,
    pub fingerprint: Option<Fingerprint>,
    pub listing: Arc<Listing>,
    /// One for each entry of the listing.
    pub children: Box<[Child]>,
    /// The generation of the watcher that covers it, or 0.
    pub watched_in: AtomicU32,
    /// Grows with each change to a file's entry, under that entry's lock.
    pub changes: AtomicU32,
    /// The last `Summary`. Its lock comes before those of the entries.
    pub summary: Mutex<Option<FolderState>>,
    pub subtree: Mutex<Option<KnownSubtree>>,
    node_changes: Arc<Changes>,
    verdicts: Mutex<Option<(Rules, Arc<[Verdict]>)>>,
    _memory: Charge,
}

impl IndexedListing {
    /// An estimate.
    pub fn bytes_for(listing: &Listing) -> usize {
        768 + listing.heap_bytes() + listing.children.len() * (size_of::<Child>() + 16)
    }

    pub fn new(
        node: &Arc<FolderNode>,
        fingerprint: Option<Fingerprint>,
        listing: Listing,
        children: Box<[Child]>,
        usage: &MemoryUsage,
    ) -> Arc<Self> {
        for child in children.iter().filter_map(Child::folder) {
            child.changes.above.get_or_init(|| node.changes.clone());
        }
        Arc::new(Self {
            node: Arc::downgrade(node),
            fingerprint,
            _memory: usage.charge(Self::bytes_for(&listing)),
            listing: listing.into(),
            children,
            watched_in: AtomicU32::new(0),
            changes: AtomicU32::new(0),
            summary: Mutex::default(),
            subtree: Mutex::default(),
            node_changes: node.changes.clone(),
            verdicts: Mutex::default(),
        })
    }

    /// The children of a new listing. They take over what `former` knew under the same names.
    pub fn children_of(listing: &Listing, former: Option<&Self>) -> Box<[Child]> {
        let children = listing.children.iter().map(|child| {
            match (child.kind, former.and_then(|former| former.child(listing.name(child)))) {
                _ if child.misnamed => Child::Other,
                (Kind::Dir, Some(Child::Folder(node))) => {
                    // Another folder may have taken the name.
                    node.lock_to_change().is_trusted = false;
                    Child::Folder(node.clone())
                }
                (Kind::Dir, _) => Child::Folder(Arc::default()),
                (Kind::File, Some(Child::File(file))) => Child::File(file.lock().forget().into()),
                (Kind::File, _) => Child::File(Mutex::default()),
                _ => Child::Other,
            }
        });
        children.collect()
    }

    /// Of a folder that the index has listed.
    #[inline]
    pub fn of(folder: &Folder) -> Option<&Self> {
        folder.state.as_ref()?.downcast_ref()
    }

    pub fn child(&self, name: &str) -> Option<&Child> {
        Some(&self.children[self.listing.index_of(name)?])
    }

    pub fn files(&self) -> impl Iterator<Item = &Mutex<FileEntry>> {
        self.children.iter().filter_map(Child::file)
    }

    /// Call it for each change to a file's entry.
    pub fn note_change(&self, _locked: &MutexGuard<FileEntry>) {
        self.changes.fetch_add(1, Relaxed);
        self.node_changes.note();
    }

    pub fn lock_to_change<'a>(&self, file: &'a Mutex<FileEntry>) -> MutexGuard<'a, FileEntry> {
        let file = file.lock();
        self.note_change(&file);
        file
    }

    /// What `rules` say of each entry, unless `token` stops. `path` is the folder's, and ends in `/`.
    pub fn verdicts(&self, rules: &Rules, path: &str, token: &CancelToken) -> Option<Arc<[Verdict]>> {
        let mut known = self.verdicts.lock();
        if let Some((_, verdicts)) = known.as_ref().filter(|(known, _)| known.is_same(rules)) {
            return Some(verdicts.clone());
        }
        let mut child_path = path.to_owned();
        let verdicts = self.listing.children.iter().map(|child| {
            child_path.truncate(path.len());
            child_path.push_str(self.listing.name(child));
            token.reason().is_none().then(|| rules.verdict(&child_path, child.kind == Kind::Dir))
        });
        Some(known.insert((rules.clone(), verdicts.collect::<Option<_>>()?)).1.clone())
    }
}
