//! The file that a transaction is about to change.

use std::{io::Read, path::Path};

use natives_base::{CancelToken, Result, check::check_size};

use super::{LockedFile, Stamp, failed, open_regular, read::CHUNK_BYTES};

/// A file as it was when a call read it. Other hosts wait for their turn while this lives.
pub struct Snapshot {
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
    pub(crate) file: LockedFile,
}

impl Snapshot {
    /// `None` if there is no such file.
    pub fn take(path: &Path, token: &CancelToken) -> Result<Option<Self>> {
        let file = loop {
            let file = match open_regular(path) {
                Err(error) if matches!(&*error.code, "ENOENT" | "ENOTDIR") => return Ok(None),
                file => LockedFile::for_change(file?, path, token),
            };
            token.heartbeat()?;
            if let Some(file) = file.map_err(failed("read", path))? {
                break file;
            }
        };
        let stamp = Stamp::of(&file).map_err(failed("read", path))?;
        check_size(path.display(), stamp.size.try_into().unwrap_or(usize::MAX))?;
        let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
        while (&*file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes).map_err(failed("read", path))? > 0 {
            token.heartbeat()?;
            check_size(path.display(), bytes.len())?;
        }
        Ok(Some(Self { bytes, stamp, file }))
    }

    /// Whether no other program has touched the file since, or put a link in its place.
    pub(crate) fn is_current(&self, path: &Path) -> bool {
        Stamp::at(path).is_ok_and(|now| now.is_same(&self.stamp))
    }
}
