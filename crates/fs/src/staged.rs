//! The atomic write: an entry is made under a temporary name, and then renamed.

use std::{
    fs::{File, OpenOptions},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use natives_base::CancelToken;

use super::{fenced, read::CHUNK_BYTES, rename, sys};

const SUFFIX: &str = ".tmp";

/// An entry under a temporary name. It is removed when this is dropped, unless it has taken its name.
///
/// It is not synced. A caller who has the only copy of the content does that before it gives the entry its name.
pub struct Staged {
    path: PathBuf,
    is_kept: bool,
}

impl Staged {
    /// `tempfile` only finds the name. On Windows it renames no long path, drops attributes, and removes no junction.
    fn make<T>(folder: &Path, suffix: &str, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".agent-natives-").suffix(suffix).disable_cleanup(true);
        let (made, path) = builder.make_in(folder, make)?.into_parts();
        Ok((Self { path: path.to_path_buf(), is_kept: false }, made))
    }

    /// A private, empty file. By `suffix`, its maker can later tell what a killed host has left.
    pub fn empty(folder: &Path, suffix: &str) -> io::Result<(Self, File)> {
        Self::make(folder, suffix, |path| sys::create_staged(path, true))
    }

    /// With `set_permissions`, the content is private until that has run.
    pub fn file(
        folder: &Path,
        bytes: &[u8],
        set_permissions: Option<impl Fn(&File) -> io::Result<()>>,
        token: &CancelToken,
    ) -> io::Result<(Self, File)> {
        let (staged, mut file) =
            Self::make(folder, SUFFIX, |path| sys::create_staged(path, set_permissions.is_some()))?;
        // On Windows a new file is as open as its folder. On Unix a write would clear the set-id bits.
        let (before, after) = if cfg!(windows) { (set_permissions, None) } else { (None, set_permissions) };
        before.map_or(Ok(()), |set| set(&file))?;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            token.heartbeat().map_err(io::Error::other)?;
            file.write_all(chunk)?;
        }
        after.map_or(Ok(()), |set| set(&file))?;
        Ok((staged, file))
    }

    pub fn link(folder: &Path, target: &[u8]) -> io::Result<Self> {
        Ok(Self::make(folder, SUFFIX, |path| sys::create_link(target, path))?.0)
    }

    /// Takes the entry at `path` away from its name.
    pub(crate) fn moved_from(path: &Path, folder: &Path) -> io::Result<Self> {
        let staged = Self::empty(folder, SUFFIX)?.0;
        rename::replace(path, &staged.path).map(|()| staged)
    }

    /// Gives it the name `path`, in the place of whatever has it.
    pub fn replace(&mut self, path: &Path) -> io::Result<()> {
        rename::replace(&self.path, path).map(|()| self.is_kept = true)
    }

    /// Gives it the name `path`, or fails with `AlreadyExists`.
    pub fn create(&mut self, path: &Path) -> io::Result<()> {
        rename::create(&self.path, path).map(|()| self.is_kept = true)
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Leaves it under its temporary name.
    pub(crate) fn keep(&mut self) -> &Path {
        self.is_kept = true;
        &self.path
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = sys::remove_file(&self.path);
        }
    }
}

/// Writes in place, for a file that cannot be replaced. It grows first, so that a full disk is met before any old byte is lost.
pub fn overwrite(path: &Path, old: &[u8], new: &[u8], executable: Option<bool>) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(fenced::target(path)?)?;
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
        .and_then(|()| sys::flush(&file))
        .and_then(|()| executable.map_or(Ok(()), |executable| sys::set_executable(&file, executable)));
    if outcome.is_err() {
        file.set_len(old.len() as u64)?;
        put(&mut file, 0, old)?;
    }
    outcome
}
