//! The paths in git's index. They belong to the repository whatever its ignore rules say.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use natives_fs::{Fingerprint, Kind};
use parking_lot::Mutex;

use super::{Dir, names::composed};

const MAX_INDEX_BYTES: u64 = 512 << 20;
const MAX_REMEMBERED: usize = 128;

/// Reading a large index takes longer than a cached search.
static REMEMBERED: Mutex<Vec<Arc<Tracked>>> = Mutex::new(Vec::new());

#[derive(PartialEq)]
struct Key {
    root: String,
    file: PathBuf,
    is_sha256: bool,
    ignore_case: bool,
}

pub struct Tracked {
    key: Key,
    fingerprint: Option<Fingerprint>,
    /// Sorted. They are read when a rule first matches.
    paths: OnceLock<Vec<Box<str>>>,
}

impl Tracked {
    /// The same value for as long as the index is unchanged. `None` if there is no index.
    pub fn of(root: &str, git_dir: &Path, is_sha256: bool, ignore_case: bool) -> Option<Arc<Self>> {
        let stamp = Dir::open(git_dir, false).and_then(|dir| dir.stamp("index")).ok();
        let fingerprint =
            stamp.filter(|stamp| stamp.kind == Kind::File && stamp.size <= MAX_INDEX_BYTES)?.fingerprint();
        let key = Key { root: root.into(), file: git_dir.join("index"), is_sha256, ignore_case };
        let mut remembered = REMEMBERED.lock();
        let known = remembered.iter().position(|known| known.key == key).map(|at| remembered.remove(at));
        let known = known.filter(|known| fingerprint.is_some() && known.fingerprint == fingerprint);
        let tracked = known.unwrap_or_else(|| Arc::new(Self { key, fingerprint, paths: OnceLock::new() }));
        if remembered.len() == MAX_REMEMBERED {
            remembered.remove(0);
        }
        remembered.push(tracked.clone());
        Some(tracked)
    }

    /// Whether the absolute `path` is tracked, or is a folder with something tracked inside.
    pub fn includes(&self, path: &str, is_dir: bool) -> bool {
        let (paths, path) = (self.paths.get_or_init(|| self.read()), self.comparable(&path[self.key.root.len()..]));
        let first_from = |start: &str| paths.get(paths.partition_point(|other| **other < *start));
        let holds_any = |prefix: &str| first_from(prefix).is_some_and(|found| found.starts_with(prefix));
        first_from(&path).is_some_and(|found| **found == *path) || (is_dir && holds_any(&format!("{path}/")))
    }

    fn comparable<'a>(&self, path: &'a str) -> Cow<'a, str> {
        if self.key.ignore_case { composed(path).to_ascii_lowercase().into() } else { composed(path) }
    }

    /// An index that cannot be read tracks nothing.
    fn read(&self) -> Vec<Box<str>> {
        let hash = if self.key.is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        // The parser panics on some damage.
        let index =
            std::panic::catch_unwind(|| gix_index::File::at(&self.key.file, hash, true, Default::default()).ok());
        let Ok(Some(index)) = index else { return Vec::new() };
        let names = index.entries().iter().filter_map(|entry| std::str::from_utf8(entry.path(&index)).ok());
        let mut paths: Vec<Box<str>> = names.map(|path| self.comparable(path).into()).collect();
        paths.sort();
        paths
    }
}
