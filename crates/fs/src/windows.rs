//! Windows' calls. It has no modes: a new file takes its folder's access list. `unix.rs` has the same interface.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io,
    os::windows::{
        fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file},
        io::AsRawHandle,
    },
    path::{Component, Path, Prefix},
};

use natives_base::windows::succeeded;
use windows_sys::Win32::{Foundation::*, Storage::FileSystem::*};

use super::Stamp;

pub fn stamp_at(path: &Path, follow: bool) -> io::Result<Stamp> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    stamp_of(&File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path)?)
}

/// The standard library gives neither the time of change nor the number of links.
pub fn stamp_of(file: &File) -> io::Result<Stamp> {
    let (taken_ns, metadata, handle) = (Stamp::now_ns(), file.metadata()?, file.as_raw_handle());
    let (mut times, mut counts) = (FILE_BASIC_INFO::default(), FILE_STANDARD_INFO::default());
    let (times_size, counts_size) = (size_of_val(&times) as u32, size_of_val(&counts) as u32);
    // SAFETY: the file is open, and each structure is passed with its size.
    unsafe {
        succeeded(GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), times_size))?;
        succeeded(GetFileInformationByHandleEx(handle, FileStandardInfo, (&raw mut counts).cast(), counts_size))?;
    }
    let since_1970 = |ticks: i64| Stamp::nanoseconds(ticks / 10_000_000 - 11_644_473_600, ticks % 10_000_000 * 100);
    Ok(Stamp {
        kind: metadata.file_type().into(),
        size: metadata.len(),
        id: (0, times.CreationTime as u64),
        links: counts.NumberOfLinks.into(),
        mode: None,
        modified_ns: since_1970(times.LastWriteTime),
        // FAT has no time of change.
        changed_ns: since_1970(if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime }),
        taken_ns,
    })
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// It opens a link itself, which is then no regular file.
pub fn open_unless_link(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)?;
    let found = file.metadata()?;
    // A file in the cloud, or a deduplicated one, is a reparse point too, and has its content only behind that.
    if found.is_file() && found.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0 {
        File::open(path)
    } else {
        Ok(file)
    }
}

pub fn options(_is_private: bool) -> OpenOptions {
    File::options()
}

/// Nobody else can open a private one until it is closed.
pub fn create_staged(path: &Path, is_private: bool) -> io::Result<File> {
    let sharing = if is_private { FILE_SHARE_DELETE } else { FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };
    File::options().write(true).create_new(true).share_mode(sharing).open(path)
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_own(_: &Metadata) -> bool {
    true
}

/// Most users may make no symbolic link. A link to a folder on a drive is a junction, which anyone may make.
pub fn create_link(target: &[u8], path: &Path) -> io::Result<()> {
    let target = Path::new(std::str::from_utf8(target).map_err(|_| io::ErrorKind::InvalidInput)?);
    let is_on_drive = matches!(
        target.components().next(),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
    );
    match path.parent().unwrap_or(path).join(target).metadata() {
        Ok(found) if found.is_file() => symlink_file(target, path),
        // A failure leaves the folder that was to become the junction.
        _ if is_on_drive => junction::create(target, path).inspect_err(|cause| {
            if cause.kind() != io::ErrorKind::AlreadyExists {
                let _ = fs::remove_dir(path);
            }
        }),
        Ok(_) => symlink_dir(target, path),
        Err(_) => symlink_file(target, path),
    }
}

/// Also a link, wherever it leads.
pub fn remove_file(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

pub fn set_executable(_: &File, _: bool) -> io::Result<()> {
    Ok(())
}

pub fn has_code(error: &io::Error, codes: &[WIN32_ERROR]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as WIN32_ERROR)))
}

/// By the file system, or for this user.
pub fn is_unsupported(error: &io::Error) -> bool {
    has_code(
        error,
        &[ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_CALL_NOT_IMPLEMENTED, ERROR_PRIVILEGE_NOT_HELD],
    )
}

pub fn unless_unsupported(error: io::Error) -> io::Result<()> {
    if is_unsupported(&error) { Ok(()) } else { Err(error) }
}

/// Whether it failed because another program has the file open, mapped or locked.
pub fn is_held_open(error: &io::Error) -> bool {
    has_code(error, &[ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_USER_MAPPED_FILE])
}

/// It changes nothing, and fails as a removal or a rename would.
pub fn open_to_delete(path: &Path) -> io::Result<File> {
    File::options().access_mode(DELETE).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_data().or_else(unless_unsupported)
}
