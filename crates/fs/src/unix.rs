//! Unix's calls. `windows.rs` has the same interface.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::{
        fd::AsFd,
        unix::{
            ffi::OsStrExt,
            fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink},
        },
    },
    path::Path,
};

use rustix::fs::{Access, AtFlags, CWD, FileType, Stat, accessat, fstat, statat};

use super::{Kind, Stamp, fenced};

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
    let path = fenced::entry_to_read(path)?;
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// For a file that may be made.
pub fn options(is_private: bool) -> OpenOptions {
    File::options().mode(if is_private { 0o600 } else { 0o666 }).clone()
}

pub fn create_staged(path: &Path, is_private: bool) -> io::Result<File> {
    options(is_private).write(true).create_new(true).open(fenced::entry(path)?)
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
    symlink(OsStr::from_bytes(target), fenced::entry(path)?)
}

/// Also a link, wherever it leads.
pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(fenced::entry(path)?)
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

/// Linux says so with one of several codes. macOS has two that look alike, and a third for what is no disk.
pub fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::EINVAL, libc::ENOTTY, libc::ENOLCK];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

pub fn unless_unsupported(error: io::Error) -> io::Result<()> {
    if is_unsupported(&error) { Ok(()) } else { Err(error) }
}

/// An open file is in nobody's way.
pub fn is_held_open(_: &io::Error) -> bool {
    false
}

/// On macOS `sync_data` is `F_FULLFSYNC`, which most shares refuse, though they take `fsync`.
pub fn flush(file: &File) -> io::Result<()> {
    match file.sync_data() {
        Err(cause) if is_unsupported(&cause) => {
            nix::unistd::fsync(file).or_else(|cause| unless_unsupported(cause.into()))
        }
        outcome => outcome,
    }
}

/// Linux's SMB client makes a lock bar all other descriptors, our own too.
pub fn has_mandatory_locks(#[allow(unused_variables)] file: &File) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(found) = nix::sys::statfs::fstatfs(file) {
        const CIFS: u32 = 0xff53_4d42;
        const SMB2: u32 = 0xfe53_4d42;
        return matches!(found.filesystem_type().0 as u32, CIFS | SMB2);
    }
    false
}

pub fn reopen_to_write(path: &Path) -> io::Result<File> {
    let path = fenced::entry(path)?;
    File::options().read(true).write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}
