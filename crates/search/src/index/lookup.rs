//! Brings one folder or file of the index up to date, as a walk reaches it.

use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use natives_base::CancelToken;
use natives_fs::Kind;
use parking_lot::{Mutex, MutexGuard};

use super::{
    Freshness,
    file::FileEntry,
    folder::{FolderEntry, FolderNode, IndexedListing},
    root::{IndexRoot, Watching},
    watcher::{Watch, Watcher},
};
use crate::walk::{Dir, Disk, FileSystem, Folder, Listed, Listing, Origin, RuleCache, Source, Verdict};

/// A folder of the index is opened by its whole path, which the system limits.
pub const MAX_PATH_BYTES: usize = 3000;

/// A root as one walk sees it: with every change that was complete when the walk began.
pub struct Lookup {
    pub root: Arc<IndexRoot>,
    pub freshness: Freshness,
    watching: Watching,
    /// A folder was met that has no watch.
    pub lacks_watch: AtomicBool,
}

impl Lookup {
    pub fn new(root: Arc<IndexRoot>, freshness: Freshness) -> Self {
        Self { watching: root.synchronize(freshness), root, freshness, lacks_watch: AtomicBool::new(false) }
    }

    pub fn watcher(&self) -> Option<&Arc<Watcher>> {
        self.watching.watcher.as_ref()
    }

    /// A newer watcher's watch counts too: it was set after this walk began.
    fn is_current(&self, generation: u32) -> bool {
        self.watcher().is_some_and(|watcher| generation >= watcher.generation)
    }

    pub fn is_live(&self, watch: &Option<Watch>) -> bool {
        watch.as_ref().is_some_and(|watch| self.is_current(watch.generation))
    }

    pub fn is_watched(&self, snapshot: &IndexedListing) -> bool {
        self.is_current(snapshot.watched_in.load(Relaxed))
    }

    /// The entry of a regular file in a folder of the index, as it stands.
    #[inline]
    pub fn entry(folder: &Folder, index: usize) -> Option<(&IndexedListing, &Mutex<FileEntry>)> {
        let snapshot = IndexedListing::of(folder)?;
        Some((snapshot, snapshot.children[index].file()?))
    }

    /// Makes `file` true of the entry at `index`. Returns false if that is no longer a file that can be reached.
    #[inline]
    pub fn refresh(
        &self,
        folder: &Folder,
        index: usize,
        snapshot: &IndexedListing,
        file: &mut MutexGuard<FileEntry>,
    ) -> bool {
        self.is_trusted(file) || self.check(folder, index, snapshot, file)
    }

    /// The same, after giving it a watch of its own if it needs one.
    pub fn watch_and_refresh(
        &self,
        folder: &Folder,
        index: usize,
        snapshot: &IndexedListing,
        file: &mut MutexGuard<FileEntry>,
    ) -> bool {
        if self.freshness == Freshness::Fast || self.is_live(&file.watch) || file.is_linked {
            return self.refresh(folder, index, snapshot, file);
        }
        let name = folder.listing.name(&folder.listing.children[index]);
        let watcher = self.watcher().filter(|_| self.is_watched(snapshot)).zip(folder.dir().ok());
        file.watch = watcher.and_then(|(watcher, dir)| watcher.watch_file(dir, name, snapshot.node.clone()));
        match file.watch {
            Some(_) => snapshot.note_change(file),
            None => self.lacks_watch.store(true, Relaxed),
        }
        self.check(folder, index, snapshot, file)
    }

    /// Whether a watch vouches for it.
    #[inline]
    pub fn is_trusted(&self, file: &FileEntry) -> bool {
        (self.freshness == Freshness::Fast && file.checked_in >= self.epoch()) || self.is_live(&file.watch)
    }

    pub fn epoch(&self) -> u32 {
        self.watching.epoch
    }

    /// The lock is held over the `stat`, so that the event of a later write is applied after its result.
    pub fn check(
        &self,
        folder: &Folder,
        index: usize,
        snapshot: &IndexedListing,
        file: &mut MutexGuard<FileEntry>,
    ) -> bool {
        let epoch = if self.is_watched(snapshot) { self.epoch() } else { 0 };
        let stamp = folder.dir().and_then(|dir| dir.stamp(folder.listing.name(&folder.listing.children[index])));
        let (stamp, before) =
            (stamp.ok().filter(|stamp| stamp.kind == Kind::File), (file.changes, file.checked_in, file.is_linked));
        match stamp {
            Some(stamp) => file.check(stamp, epoch),
            None => drop(file.forget()),
        }
        if (file.changes, file.checked_in, file.is_linked) != before {
            snapshot.note_change(file);
        }
        stamp.is_some()
    }

    /// The listing of `folder`, if a watch vouches for it.
    pub fn trusted_listing(&self, folder: &FolderEntry) -> Option<Arc<IndexedListing>> {
        folder.snapshot.clone().filter(|_| folder.is_trusted && self.is_live(&folder.watch))
    }

    /// The permissions of the folder at `index`, if a watch vouches for them.
    pub fn folder_mode(&self, parent: &Folder, index: usize) -> Option<u16> {
        let folder = IndexedListing::of(parent)?.children[index].folder()?.lock();
        folder.mode.filter(|_| folder.is_trusted && self.is_live(&folder.watch))
    }

    /// Follows `path` down from the top.
    fn find(&self, path: &Path, token: &CancelToken) -> Option<Arc<FolderNode>> {
        let (mut node, mut at) = (self.root.top.clone(), self.root.path.clone());
        for name in path.strip_prefix(&self.root.path).ok()? {
            let listed = self.list_node(&node, &format!("{}/", at.display()), &|| Dir::open(&at, true), token).ok()?;
            node = listed.state?.downcast_ref::<IndexedListing>()?.child(name.to_str()?)?.folder()?.clone();
            at.push(name);
        }
        Some(node)
    }

    fn list_node(
        &self,
        node: &Arc<FolderNode>,
        path: &str,
        open: &dyn Fn() -> io::Result<Dir>,
        token: &CancelToken,
    ) -> io::Result<Listed> {
        let listed = |snapshot: Arc<IndexedListing>, dir| Listed {
            listing: snapshot.listing.clone(),
            dir,
            state: Some(snapshot),
        };
        let mut folder = node.lock();
        // No parent tells when another folder takes the path of the top.
        if let Some(snapshot) = self.trusted_listing(&folder).filter(|_| !Arc::ptr_eq(node, &self.root.top)) {
            return Ok(listed(snapshot, None));
        }
        node.note_change(&folder);
        let dir = open()?;
        if self.update(node, &mut folder, &dir, path, token)?.is_none() {
            *folder = FolderEntry::default();
        }
        if !folder.is_trusted {
            self.lacks_watch.store(true, Relaxed);
        }
        match folder.snapshot.clone() {
            Some(snapshot) => Ok(listed(snapshot, Some(dir))),
            None => {
                drop((folder, dir));
                Disk.list(Origin::Path, path, open, token)
            }
        }
    }

    /// `None` if the folder cannot be in the index.
    fn update(
        &self,
        node: &Arc<FolderNode>,
        folder: &mut FolderEntry,
        dir: &Dir,
        path: &str,
        token: &CancelToken,
    ) -> io::Result<Option<()>> {
        // In a folder that may not be entered, each search has to report every entry.
        let Ok(mut stamp) = dir.stamp(".") else { return Ok(None) };
        if folder.id.replace(stamp.id).is_some_and(|id| id != stamp.id) {
            *folder = FolderEntry { id: Some(stamp.id), ..FolderEntry::default() };
        }
        if !self.is_live(&folder.watch) {
            let watcher = self.watcher().filter(|_| dir.file_system() == FileSystem::Local);
            folder.is_trusted = false;
            folder.watch =
                watcher.and_then(|watcher| watcher.watch_folder(dir, path, Arc::<FolderNode>::downgrade(node)));
            if folder.watch.is_some() {
                stamp = dir.stamp(".")?;
                if self
                    .root
                    .unwatched
                    .lock()
                    .remove(path)
                    .is_some_and(|known| known.is_none() || known != stamp.fingerprint())
                {
                    self.root.has_unseen_change.store(true, Relaxed);
                }
            } else if watcher.is_some() {
                self.root.unwatched.lock().entry(path.into()).or_insert(stamp.fingerprint());
            }
        }
        folder.mode = stamp.mode;
        let fingerprint = stamp.fingerprint();
        let is_unchanged = |snapshot: &Arc<IndexedListing>| {
            folder.is_trusted || (fingerprint.is_some() && snapshot.fingerprint == fingerprint)
        };
        if !folder.snapshot.as_ref().is_some_and(is_unchanged) {
            let listing = Listing::of(dir, token)?;
            // A listing that a stop cut short is not kept.
            token.heartbeat().map_err(io::Error::other)?;
            let former = folder.snapshot.as_deref();
            let growth = IndexedListing::bytes_for(&listing)
                .saturating_sub(former.map_or(0, |former| IndexedListing::bytes_for(&former.listing)));
            if dir.file_system() == FileSystem::Virtual || !self.root.make_room(growth) {
                return Ok(None);
            }
            let children = IndexedListing::children_of(&listing, former);
            folder.snapshot = Some(IndexedListing::new(node, fingerprint, listing, children, &self.root.usage));
        }
        folder.is_trusted = folder.watch.is_some();
        if let Some(snapshot) = &folder.snapshot {
            snapshot.watched_in.store(folder.watch.as_ref().map_or(0, |watch| watch.generation), Relaxed);
        }
        Ok(Some(()))
    }
}

impl Source for Lookup {
    fn list(
        &self,
        origin: Origin,
        path: &str,
        open: &dyn Fn() -> io::Result<Dir>,
        token: &CancelToken,
    ) -> io::Result<Listed> {
        let found;
        let node = match origin {
            _ if path.len() > MAX_PATH_BYTES => None,
            Origin::Path => {
                found = self.find(Path::new(path), token);
                found.as_ref()
            }
            Origin::Child(parent, index) => {
                IndexedListing::of(parent).and_then(|parent| parent.children[index].folder())
            }
        };
        match node {
            Some(node) => self.list_node(node, path, open, token),
            None => {
                self.lacks_watch.store(true, Relaxed);
                Disk.list(origin, path, open, token)
            }
        }
    }

    fn read_rules(&self, folder: &Folder, name: &str) -> io::Result<Arc<Vec<u8>>> {
        let found = folder.listing.index_of(name).and_then(|index| Some((index, Self::entry(folder, index)?)));
        let Some((index, (snapshot, file))) = found else { return Disk.read_rules(folder, name) };
        let mut file = file.lock();
        if !self.watch_and_refresh(folder, index, snapshot, &mut file) {
            return Disk.read_rules(folder, name);
        }
        if let Some(text) = &file.rules {
            return Ok(text.clone());
        }
        snapshot.note_change(&file);
        Ok(file.rules.insert(Disk.read_rules(folder, name)?).clone())
    }

    fn verdicts(&self, folder: &Folder, token: &CancelToken) -> Option<Arc<[Verdict]>> {
        IndexedListing::of(folder)?.verdicts(&folder.place.rules, &folder.place.path, token)
    }

    fn rule_cache(&self) -> Option<&RuleCache> {
        Some(&self.root.rule_cache)
    }
}
