//! Unix's calls. `windows.rs` has the same interface.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::{
        fd::AsFd,
        unix::{
            ffi::OsStrExt,
            fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink},
        },
    },
    path::Path,
};

use rustix::fs::{
    Access, AtFlags, CWD, FileType, Stat, XattrFlags, accessat, fgetxattr, flistxattr, fremovexattr, fsetxattr, fstat,
    statat,
};

use super::{Kind, Stamp};

const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

impl From<FileType> for Kind {
    #[inline]
    fn from(file_type: FileType) -> Self {
        match file_type {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Dir,
            FileType::Symlink => Self::Symlink,
            _ => Self::Special,
        }
    }
}

impl Stamp {
    /// As `at`, for a walk: the kernel resolves one name, and not a whole path.
    pub fn in_folder(folder: impl AsFd, name: &str) -> io::Result<Self> {
        stamp(|| statat(folder, name, AtFlags::SYMLINK_NOFOLLOW))
    }
}

pub fn stamp_at(path: &Path, follow: bool) -> io::Result<Stamp> {
    stamp(|| statat(CWD, path, if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW }))
}

pub fn stamp_of(file: &File) -> io::Result<Stamp> {
    stamp(|| fstat(file))
}

#[allow(clippy::unnecessary_cast, reason = "the types differ between systems and processors")]
fn stamp(stat: impl FnOnce() -> rustix::io::Result<Stat>) -> io::Result<Stamp> {
    let (taken_ns, stat) = (Stamp::now_ns(), stat()?);
    Ok(Stamp {
        kind: FileType::from_raw_mode(stat.st_mode).into(),
        size: stat.st_size as u64,
        id: (stat.st_dev as u64, stat.st_ino),
        links: stat.st_nlink as u64,
        mode: Some((stat.st_mode & 0o7777) as u16),
        modified_ns: Stamp::nanoseconds(stat.st_mtime, stat.st_mtime_nsec as i64),
        changed_ns: Stamp::nanoseconds(stat.st_ctime, stat.st_ctime_nsec as i64),
        taken_ns,
    })
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// It does not block on a FIFO.
pub fn open_unless_link(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// For a file that may be made.
pub fn options(is_private: bool) -> OpenOptions {
    File::options().mode(if is_private { 0o600 } else { 0o666 }).clone()
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

pub fn create_link(target: &[u8], path: &Path) -> io::Result<()> {
    symlink(OsStr::from_bytes(target), path)
}

/// Also a link, wherever it leads.
pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// Whoever may read the file may then run it, or nobody may.
pub fn set_executable(file: &File, executable: bool) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    if (mode & 0o100 != 0) == executable {
        return Ok(());
    }
    file.set_permissions(Permissions::from_mode(if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }))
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
