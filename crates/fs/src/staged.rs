//! The atomic write: an entry is made under a temporary name, and then renamed.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use natives_base::CancelToken;
use tempfile::TempPath;

use super::{read::CHUNK_BYTES, sys};

const SUFFIX: &str = ".tmp";

/// An entry under a temporary name. It is removed when this is dropped.
///
/// It is not synced. A caller who has the only copy of the content does that before it gives the entry its name.
pub struct Staged(TempPath);

impl Staged {
    fn make<T>(folder: &Path, suffix: &str, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut builder = tempfile::Builder::new();
        let (made, path) = builder.prefix(".agent-natives-").suffix(suffix).make_in(folder, make)?.into_parts();
        Ok((Self(path), made))
    }

    fn open(folder: &Path, suffix: &str, is_private: bool) -> io::Result<(Self, File)> {
        Self::make(folder, suffix, |path| sys::options(is_private).write(true).create_new(true).open(path))
    }

    /// A private, empty file. By `suffix`, its maker can later tell what a killed host has left.
    pub fn empty(folder: &Path, suffix: &str) -> io::Result<(Self, File)> {
        Self::open(folder, suffix, true)
    }

    /// A file that is to get another's permissions `is_private` until it has them.
    pub fn file(folder: &Path, bytes: &[u8], is_private: bool, token: &CancelToken) -> io::Result<(Self, File)> {
        let (staged, mut file) = Self::open(folder, SUFFIX, is_private)?;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            token.heartbeat().map_err(io::Error::other)?;
            file.write_all(chunk)?;
        }
        Ok((staged, file))
    }

    pub fn link(folder: &Path, target: &[u8]) -> io::Result<Self> {
        Ok(Self::make(folder, SUFFIX, |path| sys::create_link(target, path))?.0)
    }

    /// Takes the entry at `path` away from its name.
    pub(crate) fn moved_from(path: &Path, folder: &Path) -> io::Result<Self> {
        let staged = Self::empty(folder, SUFFIX)?.0;
        fs::rename(path, &staged.0).map(|()| staged)
    }

    /// Gives it the name `path`, in the place of whatever has it.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        Ok(self.0.persist(path)?)
    }

    /// Gives it the name `path`, or fails with `AlreadyExists`.
    pub fn create(self, path: &Path) -> io::Result<()> {
        Ok(self.0.persist_noclobber(path)?)
    }

    /// As `replace`, but after a failure it stays, under the name that comes with the error.
    pub(crate) fn replace_or_keep(self, path: &Path) -> Result<(), (PathBuf, io::Error)> {
        self.0.persist(path).map_err(|failure| (failure.path.keep().unwrap_or_default(), failure.error))
    }
}

/// Writes in place, for a file that cannot be replaced. It grows first, so that a full disk is met before any old byte is lost.
pub fn overwrite(path: &Path, old: &[u8], new: &[u8], executable: Option<bool>) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    let shared = old.len().min(new.len());
    let put = |file: &mut File, at: usize, bytes: &[u8]| {
        file.seek(SeekFrom::Start(at as u64)).and_then(|_| file.write_all(bytes))
    };
    if let Err(cause) = put(&mut file, shared, &new[shared..]) {
        file.set_len(old.len() as u64)?;
        return Err(cause);
    }
    let outcome = put(&mut file, 0, &new[..shared])
        .and_then(|()| file.set_len(new.len() as u64))
        .and_then(|()| file.sync_data())
        .and_then(|()| executable.map_or(Ok(()), |executable| sys::set_executable(&file, executable)));
    if outcome.is_err() {
        file.set_len(old.len() as u64)?;
        put(&mut file, 0, old)?;
    }
    outcome
}
