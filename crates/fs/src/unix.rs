//! What replacing a file takes on Unix.

use std::{
    fs::{File, Metadata, OpenOptions, Permissions, TryLockError},
    io,
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown},
    path::Path,
    time::{Duration, Instant},
};

use natives_base::{CancelToken, Result};
use rustix::fs::{Access, AtFlags, CWD, XattrFlags, accessat, fgetxattr, flistxattr, fremovexattr, fsetxattr};

/// A lock that is held for longer is taken to be another program's, which may keep it for good.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(2);
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// Waits for other hosts. A blocking `flock` could not be stopped.
pub fn lock(file: &File, token: &CancelToken) -> Result<()> {
    let start = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < MAX_LOCK_WAIT {
        token.heartbeat()?;
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

pub fn has_other_links(_: &File, metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// Whoever may read the file may then run it, or nobody may.
pub fn set_executable(file: &File, executable: bool) -> io::Result<()> {
    let metadata = file.metadata()?;
    if is_executable(&metadata) == executable {
        return Ok(());
    }
    let mode = metadata.mode();
    file.set_permissions(Permissions::from_mode(if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }))
}

/// A file that is to take another's place stays private until it has that one's permissions.
pub fn create_new(path: &Path, private: bool) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(if private { 0o600 } else { 0o666 }).open(path)
}

/// Gives `to` the owner, the mode and the extended attributes of `from`, among which Linux keeps access lists.
pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    let (old, new) = (from.metadata()?, to.metadata()?);
    if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
        fchown(to, Some(old.uid()), Some(old.gid()))?;
    }
    let (wanted, inherited) = (attributes(from)?, attributes(to)?);
    for (name, _) in inherited.iter().filter(|(name, _)| wanted.iter().all(|(other, _)| other != name)) {
        // A security module's label cannot be removed, and is the one that a new file should have.
        let _ = fremovexattr(to, name.as_slice());
    }
    for (name, value) in wanted.iter().filter(|attribute| !inherited.contains(attribute)) {
        fsetxattr(to, name.as_slice(), value, XattrFlags::empty())?;
    }
    if to.metadata()?.mode() != old.mode() { to.set_permissions(old.permissions()) } else { Ok(()) }
}

fn attributes(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
    // It fails where the file system has none.
    let length = flistxattr(file, &mut names[..]).unwrap_or(0);
    let read = |name: &[u8]| {
        let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
        let length = fgetxattr(file, name, &mut value[..])?;
        value.truncate(length);
        Ok((name.to_vec(), value))
    };
    names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(read).collect()
}
