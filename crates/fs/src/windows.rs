//! Windows' calls. It has no modes: a new file takes its folder's access list. `unix.rs` has the same interface.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io,
    os::windows::{
        fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file},
        io::AsRawHandle,
    },
    path::Path,
};

use natives_base::windows::succeeded;
use windows_sys::Win32::Storage::FileSystem::*;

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
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

pub fn options(_is_private: bool) -> OpenOptions {
    File::options()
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

pub fn create_link(target: &[u8], path: &Path) -> io::Result<()> {
    let target = Path::new(std::str::from_utf8(target).map_err(|_| io::ErrorKind::InvalidInput)?);
    let is_folder = path.parent().unwrap_or(path).join(target).is_dir();
    if is_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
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

pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    to.set_permissions(from.metadata()?.permissions())
}
