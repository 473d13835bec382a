//! The Landlock rules for one tree.
//!
//! A rule allows all that is below a folder. So each folder above a secret is split: its entries get a rule each, apart from the
//! one that leads to the secret. An entry that comes later has none, and is closed until the rules are made again.

use std::{
    collections::{BTreeSet, HashSet},
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::fs::MetadataExt,
    },
    path::{Path, PathBuf},
};

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
};
use rustix::{
    fs::{CWD, Mode, OFlags, openat},
    io::Errno,
};

use super::{
    basis::{Basis, Entry, Watched, identity_of},
    files::{Files, OPEN_DEVICES, path_of},
    support::landlock_covers_truncate,
};

/// Returns the ruleset, and what tells when it has gone stale.
pub fn build(files: &Files, scratch: Option<&Path>, terminal: Option<&Path>) -> io::Result<(OwnedFd, Basis)> {
    let handled = AccessFs::from_all(if landlock_covers_truncate() { ABI::V3 } else { ABI::V2 });
    let ruleset = Ruleset::default().handle_access(handled).and_then(Ruleset::create).map_err(io::Error::other)?;
    let mut rules = Rules::new(ruleset, files);
    rules.allow_real(Path::new("/"), AccessFs::ReadDir.into())?;
    // Before their rules are made, so that no swap falls in between unseen.
    let is_outermost = |path: &&PathBuf| !path.parent().is_some_and(|above| files.may_write(above));
    let granted = files.writable().chain(files.own_readable()).filter(is_outermost);
    let granted = granted.map(|path| (path.clone(), identity_of(path))).collect();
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
    Ok((Option::from(rules.ruleset).ok_or(io::ErrorKind::Unsupported)?, Basis { watched: rules.watched, granted }))
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    closed: BTreeSet<&'a Path>,
    above_closed: BTreeSet<&'a Path>,
    /// A rule is on the inode, so one for a second name would open the secret too.
    linked_inodes: HashSet<u64>,
    watched: Vec<Watched>,
}

impl<'a> Rules<'a> {
    fn new(ruleset: RulesetCreated, files: &'a Files) -> Self {
        let closed: BTreeSet<&Path> = files.secrets().iter().map(PathBuf::as_path).chain([Path::new("/dev")]).collect();
        let above_closed = closed.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let found = closed.iter().filter_map(|path| path.symlink_metadata().ok());
        let linked_inodes = found.filter(|meta| meta.is_file() && meta.nlink() > 1).map(|meta| meta.ino()).collect();
        Self { ruleset, closed, above_closed, linked_inodes, watched: Vec::new() }
    }

    fn split(&mut self, folder: &Path) -> io::Result<()> {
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
