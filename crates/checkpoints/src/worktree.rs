//! Reads and changes single entries below the root, never through a symbolic link. It changes nothing in `.git`.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use natives_base::{CancelToken, Result};
use natives_fs::{
    CHUNK_BYTES, Kind, LockedFile, PathLock, Root, Staged, Stamp, failed, fenced, is_held_open, is_in_git, is_missing,
    open_unless_link, verbatim,
};

use super::{
    manifest::{Content, Item, hash_of, parents},
    objects::MAX_OBJECT_BYTES,
    system,
};

const MAX_ATTEMPTS: usize = 10;

pub struct Worktree {
    pub root: Root,
}

impl Worktree {
    pub fn locate(&self, path: &str) -> PathBuf {
        verbatim(&self.root).join(path)
    }

    pub fn read_link(&self, path: &str) -> io::Result<(Content, Vec<u8>)> {
        let bytes = fs::read_link(self.locate(path))?.into_os_string().into_encoded_bytes();
        Ok((Content { hash: hash_of(&bytes), is_link: true, mode: 0, fingerprint: None, inode: 0 }, bytes))
    }

    pub fn read_file(&self, path: &str, max_bytes: usize, token: &CancelToken) -> io::Result<(Content, Vec<u8>)> {
        let file = open_unless_link(&self.locate(path))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(ErrorKind::InvalidInput.into());
        }
        if metadata.len() > max_bytes as u64 {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let (mut bytes, mut hasher) = (Vec::with_capacity(metadata.len() as usize + 1), blake3::Hasher::new());
        loop {
            let read = (&file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes)?;
            hasher.update(&bytes[bytes.len() - read..]);
            if bytes.len() > max_bytes {
                return Err(ErrorKind::FileTooLarge.into());
            }
            if read < CHUNK_BYTES {
                let (mode, inode) = (system::mode_of(&metadata), system::inode_of(&metadata));
                return Ok((
                    Content { hash: hasher.finalize().into(), is_link: false, mode, fingerprint: None, inode },
                    bytes,
                ));
            }
            token.heartbeat().map_err(io::Error::other)?;
        }
    }

    fn is_folder(&self, path: &str) -> io::Result<bool> {
        Ok(self.locate(path).symlink_metadata()?.is_dir() && !is_in_git(path))
    }

    /// `None` if nothing is there. It fails if anything but folders leads to it.
    pub fn metadata(&self, path: &str) -> io::Result<Option<Metadata>> {
        self.stat(path, Path::symlink_metadata)
    }

    fn stat<T>(&self, path: &str, stat: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<Option<T>> {
        let found = parents(path)
            .try_for_each(|parent| if self.is_folder(parent)? { Ok(()) } else { Err(ErrorKind::NotADirectory.into()) })
            .and_then(|()| stat(&self.locate(path)));
        match found {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// The file or link at `path`, unless it changes while it is read.
    pub fn read(&self, path: &str, token: &CancelToken) -> io::Result<Option<(Content, Vec<u8>)>> {
        let read = || {
            for _ in 0..MAX_ATTEMPTS {
                let Some(before) = self.stat(path, Stamp::at)? else { break };
                let found = match before.kind {
                    Kind::Symlink => self.read_link(path)?,
                    Kind::File => self.read_file(path, MAX_OBJECT_BYTES, token)?,
                    _ => break,
                };
                match Stamp::at(&self.locate(path))? {
                    after if after.is_same(&before) => return Ok(Some(found)),
                    after if after.links == before.links => break,
                    // Another of its names has come or gone, which changes its stamp too.
                    _ => {}
                }
            }
            Ok(None)
        };
        match read() {
            Err(cause) if is_missing(&cause) || cause.kind() == ErrorKind::FileTooLarge => Ok(None),
            outcome => outcome,
        }
    }

    /// What is at `path`, and its bytes. It is left out if it is too large, is no file or folder, or cannot be read.
    pub fn look(&self, path: &str, max_bytes: usize, token: &CancelToken) -> (Option<Item>, Vec<u8>) {
        let item = match self.metadata(path) {
            Ok(None) => None,
            Err(cause) if is_missing(&cause) => None,
            Ok(Some(found)) if found.is_dir() => Some(Item::Folder(system::folder_mode_of(&found))),
            Ok(Some(found)) if found.len() <= max_bytes as u64 => match self.read(path, token) {
                Ok(Some((content, bytes))) => return (Some(Item::Held(content)), bytes),
                _ if open_unless_link(&self.locate(path)).is_err_and(|cause| is_missing(&cause)) => None,
                _ => Some(Item::LeftOut),
            },
            _ => Some(Item::LeftOut),
        };
        (item, Vec::new())
    }

    /// On Windows, a program may keep others from even reading its file. That says nothing about what the file holds.
    pub fn wait_until_readable(&self, path: &str, lock: &PathLock, token: &CancelToken) -> Result<()> {
        let open = || self.stat(path, |path| if path.is_file() { open_unless_link(path).map(drop) } else { Ok(()) });
        match lock.when_free(token, open) {
            Err(cause) if is_held_open(&cause) => Err(failed("read", path.as_ref())(cause)),
            _ => token.heartbeat(),
        }
    }

    /// Whether the bytes at `path` are those of `content`. No fingerprint is trusted for this.
    fn has(&self, path: &str, content: &Content, token: &CancelToken) -> io::Result<bool> {
        Ok(self.read(path, token)?.is_some_and(|(found, _)| found.has_bytes_of(content)))
    }

    /// Makes `path` and the folders that lead to it. Returns false if something else is in the way.
    pub fn make_folder(&self, path: &str) -> io::Result<bool> {
        for folder in parents(path).chain([path]) {
            if is_in_git(folder) {
                return Ok(false);
            }
            // Not a look first: on a mount that ignores letter case, the kernel may still show `a` after `A` has gone.
            if let Err(cause) = fenced::create_dir(&self.locate(folder))
                && !self.is_folder(folder).map_err(|_| cause)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.metadata(path).is_ok_and(|found| found.is_some_and(|metadata| metadata.is_dir()))
    }

    pub fn has_other_links(&self, path: &str) -> bool {
        Stamp::at(&self.locate(path)).is_ok_and(|stamp| stamp.kind == Kind::File && stamp.links > 1)
    }

    /// `None` if it is no folder, or the system has no modes.
    pub fn folder_mode(&self, path: &str) -> Option<u16> {
        system::folder_mode_of(&self.metadata(path).ok()?.filter(Metadata::is_dir)?)
    }

    /// It does nothing if `path` is no folder.
    pub fn change_folder_mode(&self, path: &str, change: impl Fn(u16) -> u16) -> io::Result<()> {
        match self.folder_mode(path) {
            Some(mode) if change(mode) != mode && !is_in_git(path) => {
                system::set_folder_mode(&self.locate(path), change(mode))
            }
            _ => Ok(()),
        }
    }

    /// It fails if the folder has entries.
    pub fn remove_folder(&self, path: &str) -> io::Result<()> {
        if self.has_folder(path) && !is_in_git(path) { fenced::remove_dir(&self.locate(path)) } else { Ok(()) }
    }

    /// Waits until no other host is changing the file at `path`. `None` if there is no file to lock.
    pub fn lock(&self, path: &str, paths_lock: &PathLock, token: &CancelToken) -> Result<Option<LockedFile>> {
        let target = self.locate(path);
        // An undo cannot be stopped, so it must not go on for ever with a file that keeps being replaced.
        for _ in 0..MAX_ATTEMPTS {
            let Some(_) = self.metadata(path).ok().flatten().filter(Metadata::is_file) else { break };
            let mut is_open = false;
            let open = || open_unless_link(&target).inspect(|_| is_open = true).map_err(failed("read", &target));
            match paths_lock.lock_file(&target, open, token) {
                Ok(None) => {}
                Ok(Some(locked)) => return Ok(locked.keep_lock()),
                Err(error) if is_open => return Err(error),
                Err(_) => break,
            }
        }
        Ok(None)
    }

    /// Returns false, and leaves it, if it is no longer `old`.
    pub fn remove(&self, path: &str, old: &Content, token: &CancelToken) -> io::Result<bool> {
        if is_in_git(path) {
            return Ok(false);
        }
        if !self.has(path, old, token)? {
            return Ok(self.metadata(path).is_ok_and(|found| found.is_none()));
        }
        natives_fs::remove_file(&self.locate(path)).map(|()| true)
    }

    fn set_mode(&self, path: &str, mode: u16) -> io::Result<()> {
        system::set_mode(&open_unless_link(&self.locate(path))?, mode)
    }

    /// Writes `new` into the file itself, which changes it under all its names. Returns false if it is neither version.
    pub fn overwrite(
        &self,
        path: &str,
        old: &Content,
        new: &Content,
        bytes: &[u8],
        token: &CancelToken,
    ) -> io::Result<bool> {
        match self.read(path, token)?.filter(|_| !is_in_git(path)) {
            Some((found, _)) if found.has_bytes_of(new) => {}
            Some((found, old_bytes)) if found.has_bytes_of(old) => {
                self.set_mode(path, found.mode | 0o200)?;
                natives_fs::overwrite(&self.locate(path), &old_bytes, bytes, None)?;
            }
            _ => return Ok(false),
        }
        self.set_mode(path, new.mode).map(|()| true)
    }

    /// Puts `new` in the place of `old`, or of nothing. Returns false, and changes no file, if anything else is there.
    pub fn write(
        &self,
        path: &str,
        old: Option<&Content>,
        new: &Content,
        bytes: &[u8],
        lock: &PathLock,
        token: &CancelToken,
    ) -> io::Result<bool> {
        let missing = parents(path).next_back().filter(|parent| !self.has_folder(parent));
        if is_in_git(path) || !missing.map_or(Ok(true), |parent| self.make_folder(parent))? {
            return Ok(false);
        }
        let target = self.locate(path);
        if let Some(old) = old.filter(|old| !old.is_link && old.has_bytes_of(new))
            && !self.has_other_links(path)
            && self.has(path, old, token)?
            // This needs no right to write in the folder. Another user's file is replaced instead.
            && self.set_mode(path, new.mode).is_ok()
        {
            return Ok(true);
        }
        let mut staged = stage(&target, old, new, bytes, token)?;
        let placed = lock.when_free(token, || match old {
            Some(old) if self.has(path, old, token)? => staged.replace(&target),
            _ => staged.create(&target),
        });
        match (placed, old) {
            (Err(cause), _) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            // A program that keeps others from replacing its file may still let them write it.
            (Err(cause), Some(old))
                if is_held_open(&cause) && !old.is_link && !new.is_link && !self.has_other_links(path) =>
            {
                self.overwrite(path, old, new, bytes, token)
            }
            (placed, _) => placed.map(|()| true),
        }
    }
}

/// The new file under a temporary name. It is not synced, because the store has both versions.
fn stage(target: &Path, old: Option<&Content>, new: &Content, bytes: &[u8], token: &CancelToken) -> io::Result<Staged> {
    let folder = target.parent().unwrap_or(target);
    if new.is_link {
        return Staged::link(folder, bytes);
    }
    let set_permissions = |file: &File| {
        if old.is_some_and(|old| !old.is_link) {
            // Another user's file becomes ours, as after any editor's save.
            let _ = open_unless_link(target).and_then(|like| natives_fs::copy_metadata(&like, file));
        }
        system::set_mode(file, new.mode)
    };
    Ok(Staged::file(folder, bytes, Some(set_permissions), token)?.0)
}
