//! The tree at one moment, as a command's step needs it: a checkpoint, the small ignored files, and a look at the rest.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    fs::{self, Metadata},
    sync::Arc,
    time::SystemTime,
};

use natives_base::Result;
use natives_fs::Stamp;

use super::{
    generated::{is_cache, is_env_file, is_output_folder},
    git::Repository,
};
use crate::{
    manifest::{Content, Entry, Item, Manifest},
    nodes,
    objects::Packer,
    record::{Kind, Record, epoch_ms},
    scan::{Destination, Progress, Scanned},
    session::Session,
    store::Store,
    system,
    worktree::Worktree,
};

const MAX_IGNORED_FILE_BYTES: u64 = 1 << 20;
const MAX_IGNORED_FILES: usize = 2000;
const MAX_IGNORED_BYTES: u64 = 64 << 20;
/// How many names are noted inside one ignored folder, and inside all of them.
const MAX_NAMES_IN_FOLDER: usize = 256;
const MAX_NAMES: usize = 4096;
/// A checkpoint of an unchanged tree is used again for this long, which keeps it far from expiring.
const REUSE_MS: i64 = 24 * 3600 * 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Folder,
    File,
    /// A `.git`, as a folder or as a file.
    Git,
    /// Its name is not UTF-8, so only that it is there is known.
    Misnamed,
    /// A FIFO, a socket or a device.
    Special,
}

/// What `stat` says of an entry that is not held. It is no `Stamp`, which a new hard link or a `chown` changes too: a
/// difference here stands in the way of an undo.
#[derive(Clone, Copy, PartialEq)]
pub struct Glimpse {
    pub shape: Shape,
    pub is_folder: bool,
    /// An inode is used again as soon as it is free, hence the time of birth.
    pub identity: (u64, Option<SystemTime>),
    /// Of a file: its size, the time of its last write, and its permissions.
    pub version: Option<(u64, Option<SystemTime>, u16)>,
    pub folder_mode: Option<u16>,
}

impl Glimpse {
    const MISNAMED: Self =
        Self { shape: Shape::Misnamed, is_folder: false, identity: (0, None), version: None, folder_mode: None };

    pub fn of(path: &str, metadata: &Metadata) -> Self {
        let shape = match metadata.file_type() {
            _ if path == ".git" || path.ends_with("/.git") => Shape::Git,
            kind if kind.is_dir() => Shape::Folder,
            kind if kind.is_file() || kind.is_symlink() => Shape::File,
            _ => Shape::Special,
        };
        let version = || (metadata.len(), metadata.modified().ok(), system::mode_of(metadata));
        Self {
            shape,
            is_folder: metadata.is_dir(),
            identity: (system::inode_of(metadata), metadata.created().ok()),
            version: (shape == Shape::File).then(version),
            folder_mode: system::folder_mode_of(metadata).filter(|_| shape == Shape::Folder),
        }
    }
}

pub struct Survey {
    /// It keeps the contents in the store.
    pub record: Record,
    pub manifest: Arc<Manifest>,
    pub began: SystemTime,
    /// The number of the store's newest record then.
    pub last_number: i64,
    /// `None` if the root is gone.
    pub root: Option<Item>,
    /// The files that are held though they are ignored.
    pub ignored: HashSet<Arc<str>>,
    pub unheld: HashMap<Arc<str>, Glimpse>,
    /// The first entries inside ignored folders, each with whether it is a folder.
    pub names_inside: HashMap<String, bool>,
    pub repositories: Vec<Repository>,
}

impl Survey {
    /// Call it in a transaction. It adds a checkpoint with `label`, unless the newest one would do.
    pub fn take(
        session: &Session,
        store: &mut Store,
        label: String,
        on_progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Self> {
        let (tree, began, base) = (&session.tree, SystemTime::now(), session.base(store)?);
        let destination = Destination { store, max_bytes: session.history.max_bytes, on_progress };
        let Scanned { mut entries, unlisted, .. } = session.scan_unless_gone(&base, Some(destination))?;

        let mut unheld = HashMap::new();
        let left_out = entries.iter().filter(|entry| entry.item == Item::LeftOut).map(|entry| &entry.path);
        for path in left_out.chain(&unlisted) {
            session.token.heartbeat()?;
            match tree.locate(path).symlink_metadata() {
                Ok(metadata) => unheld.insert(path.clone(), Glimpse::of(path, &metadata)),
                Err(_) if path.contains(char::REPLACEMENT_CHARACTER) => unheld.insert(path.clone(), Glimpse::MISNAMED),
                Err(_) => None,
            };
        }
        let ignored = hold_small_files(session, store, &base, &mut entries, &mut unheld)?;
        let manifest = Arc::new(nodes::write(store, entries, &base, session.token)?);

        let fresh = session.record_of(Kind::Tree, Some(label), &manifest);
        let would_do = |newest: &Record| {
            (newest.kind, newest.manifest, newest.root_mode) == (fresh.kind, fresh.manifest, fresh.root_mode)
                && !newest.is_suspect
                && epoch_ms(SystemTime::now()) - newest.time < REUSE_MS
        };
        let record = match store.newest(&session.key)?.filter(would_do) {
            Some(newest) => newest,
            None => store.add(&fresh).map(|()| fresh)?,
        };
        Ok(Self {
            root: tree.root.is_dir().then_some(Item::Folder(record.root_mode)),
            last_number: store.last_number()?,
            names_inside: names_inside(session, &unheld)?,
            repositories: repositories(tree, &unheld),
            record,
            manifest,
            began,
            ignored,
            unheld,
        })
    }
}

fn by_depth(path: &Arc<str>) -> (usize, Arc<str>) {
    (path.matches('/').count(), path.clone())
}

/// Moves files from `unheld` into `entries`, and returns their paths. Where not all fit, settings beat build products.
fn hold_small_files(
    session: &Session,
    store: &Store,
    base: &Manifest,
    entries: &mut [Entry],
    unheld: &mut HashMap<Arc<str>, Glimpse>,
) -> Result<HashSet<Arc<str>>> {
    let (tree, token) = (&session.tree, session.token);
    let size_of = |entry: &Entry| unheld.get(&entry.path)?.version.map(|(size, ..)| size);
    let left_out = entries.iter_mut().filter(|entry| entry.item == Item::LeftOut);
    let mut small: Vec<_> = left_out
        .filter_map(|entry| Some((size_of(entry).filter(|size| *size <= MAX_IGNORED_FILE_BYTES)?, entry)))
        .collect();
    small.sort_by_cached_key(|(_, Entry { path, .. })| (!is_env_file(path), is_cache(path), by_depth(path)));

    let (mut writer, mut packer) = (store.writer()?, Packer::for_files()?);
    let (mut held, mut bytes_left) = (HashSet::new(), MAX_IGNORED_BYTES);
    for (size, entry) in small.into_iter().take(MAX_IGNORED_FILES) {
        token.heartbeat()?;
        let Some(left) = bytes_left.checked_sub(size) else { continue };
        let fingerprint = Stamp::at(&tree.locate(&entry.path)).ok().and_then(|stamp| stamp.fingerprint());
        let known = base.content(&entry.path).copied();
        let content = match known.filter(|known| known.is_current(fingerprint)) {
            Some(known) => known,
            None => {
                let Ok(Some((content, bytes))) = tree.read(&entry.path, token) else { continue };
                if known.is_none_or(|known| known.hash != content.hash) {
                    writer.put(&content.hash, &packer.pack(&bytes)?)?;
                }
                Content { fingerprint, ..content }
            }
        };
        (entry.item, bytes_left) = (Item::Held(content), left);
        unheld.remove(&entry.path);
        held.insert(entry.path.clone());
    }
    Ok(held)
}

/// They show that a command has removed something inside an ignored folder, such as a database.
fn names_inside(session: &Session, unheld: &HashMap<Arc<str>, Glimpse>) -> Result<HashMap<String, bool>> {
    let root = &session.tree.root;
    let is_of_interest = |path: &str| {
        !is_output_folder(path) && !path.ends_with("/.git") && !session.store_folder.starts_with(root.join(path))
    };
    let folders = unheld.iter().filter(|(path, glimpse)| glimpse.shape == Shape::Folder && is_of_interest(path));
    let mut folders: Vec<_> = folders.map(|(path, _)| path).collect();
    folders.sort_by_cached_key(|path| by_depth(path));
    let mut names = HashMap::new();
    for top in folders {
        let (mut waiting, most) = (VecDeque::from([top.to_string()]), MAX_NAMES.min(names.len() + MAX_NAMES_IN_FOLDER));
        while let Some(folder) = waiting.pop_front().filter(|_| names.len() < most) {
            session.token.heartbeat()?;
            for entry in
                fs::read_dir(session.tree.locate(&folder)).into_iter().flatten().flatten().take(most - names.len())
            {
                let Ok(name) = entry.file_name().into_string() else { continue };
                let (path, is_folder) = (format!("{folder}/{name}"), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                waiting.extend((is_folder && is_of_interest(&path)).then(|| path.clone()));
                names.insert(path, is_folder);
            }
        }
    }
    Ok(names)
}

/// Those inside the tree, and the one around it.
fn repositories(tree: &Worktree, unheld: &HashMap<Arc<str>, Glimpse>) -> Vec<Repository> {
    let nested = unheld.keys().filter_map(|path| path.strip_suffix("/.git")).map(|path| tree.root.join(path));
    let around = tree.root.ancestors().find(|folder| folder.join(".git").exists()).map(Into::into);
    let mut worktrees: Vec<_> = nested.chain(around).collect();
    worktrees.sort();
    worktrees.iter().filter_map(|worktree| Repository::at(worktree)).collect()
}
