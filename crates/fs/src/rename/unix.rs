//! Gives an entry its name on Unix. `windows.rs` has the same interface.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::{fenced, sys::is_unsupported};

pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(fenced::entry(from)?, fenced::entry(to)?)
}

/// It fails with `AlreadyExists` if the name is taken. NFS lacks the first way, and exFAT and many shares the second too.
pub fn create(from: &Path, to: &Path) -> io::Result<()> {
    let pinned = (fenced::entry(from)?, fenced::entry(to)?);
    let (from, to): (&Path, &Path) = (pinned.0.as_ref(), pinned.1.as_ref());
    match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from) {
        Err(cause) if is_unsupported(&cause) => {}
        outcome => return outcome,
    }
    match fs::hard_link(from, to) {
        Err(cause) if is_unsupported(&cause) || cause.kind() == ErrorKind::PermissionDenied => {}
        outcome => return outcome.map(|()| drop(fs::remove_file(from))),
    }
    // An empty file keeps the name from others for the moment until the rename.
    File::create_new(to)?;
    fs::rename(from, to).inspect_err(|_| drop(fs::remove_file(to)))
}
