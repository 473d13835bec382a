//! The files on which a tree's rules were made. A rule is on an inode, so it goes stale when a name gets another.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs, io,
    os::unix::fs::{DirEntryExt, MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const MAX_SPLIT_ENTRIES: usize = 200_000;

/// A device and an inode, or `None` for what is missing.
type Identity = Option<(u64, u64)>;

pub struct Basis {
    pub watched: Vec<Watched>,
    pub granted: Vec<(PathBuf, Identity)>,
}

impl Basis {
    pub fn is_stale(&mut self) -> bool {
        self.granted.iter().any(|(path, identity)| identity_of(path) != *identity)
            || self.watched.iter_mut().any(Watched::has_news)
    }

    /// What has come into a split folder since, and so cannot be read.
    pub fn newcomers(&self) -> Vec<PathBuf> {
        self.watched.iter().flat_map(Watched::newcomers).collect()
    }
}

pub fn identity_of(path: &Path) -> Identity {
    path.symlink_metadata().ok().map(|meta| (meta.dev(), meta.ino()))
}

#[derive(PartialEq, Eq, Hash)]
pub struct Entry {
    pub name: OsString,
    pub inode: u64,
    pub is_link: bool,
}

/// A folder or a file on which the rules depend.
pub struct Watched {
    path: PathBuf,
    changed_at: Option<SystemTime>,
    /// It had been still for longer than a tick of its clock, so any change since shows in `changed_at`.
    is_settled: bool,
    pub entries: Option<HashSet<Entry>>,
    pub closed_names: Vec<OsString>,
}

impl Watched {
    pub fn file(path: PathBuf) -> Self {
        Self { changed_at: changed_at(&path), path, is_settled: true, entries: None, closed_names: Vec::new() }
    }

    pub fn folder(path: &Path) -> io::Result<Self> {
        let changed_at = changed_at(path);
        let is_settled = changed_at.is_none_or(|time| {
            let has_fraction = time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() > 0);
            time.elapsed().is_ok_and(|age| age > Duration::from_millis(if has_fraction { 20 } else { 2000 }))
        });
        let listing = match fs::read_dir(path) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => None,
            listing => Some(listing?),
        };
        let entry = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok().filter(|kind| kind.is_dir() || kind.is_file() || kind.is_symlink())?;
            Some(Entry { name: entry.file_name(), inode: entry.ino(), is_link: kind.is_symlink() })
        };
        let entries: HashSet<Entry> =
            listing.into_iter().flatten().flatten().filter_map(entry).take(MAX_SPLIT_ENTRIES).collect();
        if entries.len() == MAX_SPLIT_ENTRIES {
            return Err(io::Error::other(format!("{} holds a secret among too many entries", path.display())));
        }
        Ok(Self { path: path.into(), changed_at, is_settled, entries: Some(entries), closed_names: Vec::new() })
    }

    fn is_untouched(&self) -> bool {
        self.is_settled && changed_at(&self.path) == self.changed_at
    }

    fn newcomers(&self) -> Vec<PathBuf> {
        let Some(known) = self.entries.as_ref().filter(|_| !self.is_untouched()) else { return Vec::new() };
        let now = Self::folder(&self.path).ok().and_then(|now| now.entries).unwrap_or_default();
        now.difference(known).map(|entry| self.path.join(&entry.name)).collect()
    }

    /// An entry that has gone does no harm. Nor does a new version of a secret, such as a shell's history, if it has no rule.
    fn has_news(&mut self) -> bool {
        if self.is_untouched() {
            return false;
        }
        let (Some(known), Ok(now)) = (&self.entries, Self::folder(&self.path)) else { return true };
        let is_closed = |entry: &Entry| self.closed_names.contains(&entry.name);
        let has_rule = |entry: &Entry| known.iter().any(|old| old.inode == entry.inode && !is_closed(old));
        let is_covered =
            |entry: &Entry| known.contains(entry) || (is_closed(entry) && !entry.is_link && !has_rule(entry));
        let has_news = !now.entries.iter().flatten().all(is_covered);
        if !has_news {
            (self.changed_at, self.is_settled) = (now.changed_at, now.is_settled);
        }
        has_news
    }
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    let meta = path.metadata().ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::new(meta.ctime().unsigned_abs(), meta.ctime_nsec() as u32))
}
