//! What one checkpoint knows of each path.

use std::{cmp::Ordering, collections::HashSet, ops::Range, sync::Arc};

use natives_fs::Fingerprint;

/// BLAKE3.
pub type Hash = [u8; 32];

pub const MAX_ENTRIES: usize = 5_000_000;

pub fn hash_of(bytes: &[u8]) -> Hash {
    blake3::hash(bytes).into()
}

/// The bytes of a file, or the target of a symbolic link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Content {
    pub hash: Hash,
    pub is_link: bool,
    /// The nine permission bits.
    pub mode: u16,
    /// While the file has this, it need not be read again.
    pub fingerprint: Option<Fingerprint>,
    /// Tells a file that was changed or moved from another one in its place. 0 for a link, and in format 1.
    pub inode: u64,
}

impl Content {
    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    /// Whether it stands for the file that has `fingerprint` now. One of format 1 is read again, for its inode.
    pub fn is_current(&self, fingerprint: Option<Fingerprint>) -> bool {
        fingerprint.is_some() && self.fingerprint == fingerprint && self.inode != 0
    }

    pub fn has_bytes_of(&self, other: &Self) -> bool {
        (self.hash, self.is_link) == (other.hash, other.is_link)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.has_bytes_of(other) && self.mode == other.mode
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Held(Content),
    /// With its twelve permission bits, except on Windows and in format 1.
    Folder(Option<u16>),
    /// Something was there, and neither it nor anything below it was read.
    LeftOut,
}

impl Item {
    pub fn content(&self) -> Option<&Content> {
        if let Self::Held(content) = self { Some(content) } else { None }
    }
}

pub fn is_folder(item: Option<&Item>) -> bool {
    matches!(item, Some(Item::Folder(_)))
}

/// Whether a restore would have nothing to change. `None` is a path with nothing at it.
pub fn is_same(one: Option<&Item>, other: Option<&Item>) -> bool {
    match (one, other) {
        (Some(Item::Held(one)), Some(Item::Held(other))) => one.is_same(other),
        (Some(Item::Folder(one)), Some(Item::Folder(other))) => one == other || one.is_none() || other.is_none(),
        _ => one == other,
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the root, with `/`.
    pub path: Arc<str>,
    pub item: Item,
}

impl Entry {
    /// Manifests share their paths, so that most need not be read to be compared.
    pub fn has_path_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.path, &other.path) || self.path == other.path
    }
}

/// The order of a walk: a folder's entries come straight after it.
pub fn path_order(one: &str, other: &str) -> Ordering {
    let shared = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let rank = |path: &str| path.as_bytes().get(shared).map(|&byte| if byte == b'/' { 0 } else { byte });
    rank(one).cmp(&rank(other))
}

/// The root is `""`.
pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/') || (folder.is_empty() && !rest.is_empty()))
}

/// The folders that lead to `path`, from the outermost.
pub fn parents(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

#[derive(Default)]
pub struct Manifest {
    /// In path order.
    pub entries: Vec<Entry>,
    /// The hash of its top node, once it is stored.
    pub top: Hash,
    /// The hashes of all its nodes, once it is stored.
    pub nodes: HashSet<Hash>,
    /// Its lowest nodes, in order, once it is stored.
    pub leaves: Vec<Leaf>,
}

pub struct Leaf {
    pub hash: Hash,
    /// Its part of the manifest's entries.
    pub range: Range<usize>,
}

impl Manifest {
    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.entries.binary_search_by(|entry| path_order(&entry.path, path))
    }

    pub fn get(&self, path: &str) -> Option<&Item> {
        Some(&self.entries[self.position(path).ok()?].item)
    }

    pub fn content(&self, path: &str) -> Option<&Content> {
        self.get(path)?.content()
    }

    /// Whether it cannot tell what was at `path`.
    pub fn leaves_out(&self, path: &str) -> bool {
        let nearest = [path].into_iter().chain(parents(path).rev()).find_map(|path| self.get(path));
        nearest == Some(&Item::LeftOut)
    }
}
