//! The Landlock rules for one tree.
//!
//! A rule allows all that is below a folder. So each folder above a secret is split: its entries get a rule each, apart from the
//! one that leads to the secret. An entry that comes later has none, and is closed until the rules are made again.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsString,
    fs, io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::fs::{DirEntryExt, MetadataExt},
    },
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
};
use rustix::{
    fs::{CWD, Mode, OFlags, openat},
    io::Errno,
};

use super::{
    files::{Files, OPEN_DEVICES, path_of},
    support::landlock_covers_truncate,
};

const MAX_SPLIT_ENTRIES: usize = 200_000;

/// Returns the ruleset, and what tells when it has gone stale.
pub fn build(files: &Files, scratch: Option<&Path>, terminal: Option<&Path>) -> io::Result<(OwnedFd, Vec<Watched>)> {
    let handled = AccessFs::from_all(if landlock_covers_truncate() { ABI::V3 } else { ABI::V2 });
    let ruleset = Ruleset::default().handle_access(handled).and_then(Ruleset::create).map_err(io::Error::other)?;
    let mut rules = Rules::new(ruleset, files);
    rules.allow_real(Path::new("/"), AccessFs::ReadDir.into())?;
    rules.split(Path::new("/"))?;
    for path in files.own_readable() {
        rules.allow_real(path, AccessFs::ReadFile.into())?;
    }
    for path in files.writable() {
        rules.allow_real(path, handled & !(AccessFs::MakeChar | AccessFs::MakeBlock))?;
    }
    // With no right to make or remove a name, a command can put no link where the host will open one.
    let content = handled & (AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate);
    for path in OPEN_DEVICES.iter().map(Path::new).chain(scratch).chain(terminal) {
        rules.allow(CWD, path, OFlags::empty(), content)?;
    }
    rules.watched.extend(files.sources().npm_settings().map(Watched::file));
    // The crate would go on with no ruleset where the kernel has none.
    Ok((Option::from(rules.ruleset).ok_or(io::ErrorKind::Unsupported)?, rules.watched))
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    files: &'a Files,
    closed: BTreeSet<&'a Path>,
    above_closed: BTreeSet<&'a Path>,
    /// A rule is on the inode, so one for a second name would open the secret too.
    linked_inodes: HashSet<u64>,
    watched: Vec<Watched>,
}

impl<'a> Rules<'a> {
    fn new(ruleset: RulesetCreated, files: &'a Files) -> Self {
        let closed: BTreeSet<&Path> =
            files.secrets().iter().map(|secret| &*secret.path).chain([Path::new("/dev")]).collect();
        let above_closed = closed.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let found = closed.iter().filter_map(|path| path.symlink_metadata().ok());
        let linked_inodes = found.filter(|meta| meta.is_file() && meta.nlink() > 1).map(|meta| meta.ino()).collect();
        Self { ruleset, files, closed, above_closed, linked_inodes, watched: Vec::new() }
    }

    fn split(&mut self, folder: &Path) -> io::Result<()> {
        if self.files.may_write(folder) {
            // No secret is in there yet.
            let awaited = self.closed.iter().filter(|secret| secret.starts_with(folder));
            self.watched.extend(awaited.map(|secret| Watched::file(secret.into())));
            return Ok(());
        }
        let Some(parent) = open(CWD, folder, OFlags::DIRECTORY | OFlags::NOFOLLOW)? else { return Ok(()) };
        let mut watched = Watched::folder(folder)?;
        let inside = self.closed.iter().filter(|secret| secret.parent() == Some(folder));
        watched.closed_names = inside.filter_map(|secret| secret.file_name()).map(Into::into).collect();
        for Entry { name, inode, is_link } in watched.entries.iter().flatten() {
            let path = folder.join(name);
            let is_open = !self.closed.contains(&*path) && !self.above_closed.contains(&*path);
            // What a link leads to has rules of its own.
            if is_open && !is_link && !self.linked_inodes.contains(inode) {
                self.allow(&parent, name.as_ref(), OFlags::NOFOLLOW, AccessFs::ReadFile | AccessFs::Execute)?;
            }
        }
        self.watched.push(watched);
        // By name, as a folder may be open to pass through and closed to list.
        let is_next = |path: &&Path| path.parent() == Some(folder) && !self.closed.contains(path);
        let below: Vec<&Path> = self.above_closed.iter().copied().filter(is_next).collect();
        below.into_iter().try_for_each(|folder| self.split(folder))
    }

    fn allow(&mut self, parent: impl AsFd, path: &Path, flags: OFlags, access: BitFlags<AccessFs>) -> io::Result<()> {
        open(parent, path, flags)?.into_iter().for_each(|file| self.add(file, access));
        Ok(())
    }

    /// Nothing is allowed if a link has got into `path`.
    fn allow_real(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        if let Some(file) = open(CWD, path, OFlags::NOFOLLOW)?
            && path_of(&file)? == path
        {
            self.add(file, access);
        }
        Ok(())
    }

    /// For a file, the crate leaves out the rights that only a folder can have.
    fn add(&mut self, file: OwnedFd, access: BitFlags<AccessFs>) {
        // One that the kernel refuses, as for a mounted namespace, leaves the file closed.
        let _ = (&mut self.ruleset).add_rule(PathBeneath::new(file, access));
    }
}

/// `None` for what is gone or out of reach, which needs no rule.
fn open(parent: impl AsFd, path: &Path, flags: OFlags) -> io::Result<Option<OwnedFd>> {
    match openat(parent, path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
        Err(errno @ (Errno::MFILE | Errno::NFILE | Errno::NOMEM)) => Err(errno.into()),
        opened => Ok(opened.ok()),
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Entry {
    name: OsString,
    inode: u64,
    is_link: bool,
}

/// A folder or a file on which the rules depend.
pub struct Watched {
    path: PathBuf,
    changed_at: Option<SystemTime>,
    /// It had been still for longer than a tick of its clock, so any change since shows in `changed_at`.
    is_settled: bool,
    entries: Option<HashSet<Entry>>,
    closed_names: Vec<OsString>,
}

impl Watched {
    fn file(path: PathBuf) -> Self {
        Self { changed_at: changed_at(&path), path, is_settled: true, entries: None, closed_names: Vec::new() }
    }

    fn folder(path: &Path) -> io::Result<Self> {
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

    /// An entry that has gone does no harm. Nor does a new version of a secret, such as a shell's history, if it has no rule.
    pub fn has_news(&mut self) -> bool {
        if self.is_settled && changed_at(&self.path) == self.changed_at {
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
