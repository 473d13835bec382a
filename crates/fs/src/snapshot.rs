//! The file that a transaction is about to change.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use natives_base::{CancelToken, Error, Result, check::check_size};

use super::{LockedFile, PathLock, Stamp, Version, failed, follow_links, open_regular, read::CHUNK_BYTES};

/// A file as it was when a call read it. Other hosts wait for their turn while this lives.
pub struct Snapshot {
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
    pub(crate) path: PathBuf,
    _lock: Option<LockedFile>,
}

impl Snapshot {
    /// `path` is one of `lock`'s. `None` if there is no such file.
    pub fn take(path: &Path, lock: &PathLock, token: &CancelToken) -> Result<Option<Self>> {
        let file = loop {
            check_still_real(path)?;
            match lock.lock_file(path, || open_regular(path), token) {
                Err(error) if matches!(&*error.code, "ENOENT" | "ENOTDIR") => return Ok(None),
                Ok(None) => {}
                Ok(Some(file)) => break file,
                Err(error) => return Err(error),
            }
        };
        let stamp = Stamp::of(&file).map_err(failed("read", path))?;
        check_size(path.display(), stamp.size.try_into().unwrap_or(usize::MAX))?;
        let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
        while (&*file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes).map_err(failed("read", path))? > 0 {
            token.heartbeat()?;
            check_size(path.display(), bytes.len())?;
        }
        Ok(Some(Self { bytes, stamp, path: path.into(), _lock: file.keep_lock() }))
    }

    /// Fails if another program has changed the file since, or put a link in its place.
    pub(crate) fn check_current(&self, token: &CancelToken) -> Result<()> {
        let path = &self.path;
        check_still_real(path)?;
        let is_current = match Stamp::at(path) {
            Ok(now) if now.is_same(&self.stamp) => true,
            // A new hard link changes only the time of change, and so does a write that hides itself. The bytes tell.
            Ok(now) if (Stamp { changed_ns: self.stamp.changed_ns, ..now }).is_same(&self.stamp) => {
                Version::at(path, token)? == Version::of(&self.bytes)
            }
            _ => false,
        };
        if is_current { Ok(()) } else { Err(being_changed(path)) }
    }

    /// A last look, after the transaction's own renames may have changed the rest of the stamp.
    pub(crate) fn has_been_written(&self) -> bool {
        !Stamp::at(&self.path).is_ok_and(|now| (now.size, now.modified_ns) == (self.stamp.size, self.stamp.modified_ns))
    }
}

/// While a call waited for a lock, its holder may have made a link on the way, through which `path` leaves its root.
pub fn check_still_real(path: &Path) -> Result<()> {
    if follow_links(path)? == path { Ok(()) } else { Err(being_changed(path)) }
}

pub fn being_changed(path: &Path) -> Error {
    stale(path, "is being changed by another program")
}

pub fn stale(path: &Path, what: &str) -> Error {
    Error::new("ERR_STALE", format!("{} {what}. Read it again", path.display()))
}
