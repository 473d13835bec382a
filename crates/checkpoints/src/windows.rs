//! Symbolic links on Windows. It has no modes: a new file takes its folder's access list.

use std::{
    fs::{self, File, Metadata},
    io,
    os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file},
    path::Path,
    time::{Duration, SystemTime},
};

use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_OPEN_REPARSE_POINT;

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// It opens a link itself, which is then no regular file.
pub fn open_unless_link(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

pub fn mode_of(_: &Metadata) -> u16 {
    0o644
}

pub fn folder_mode_of(_: &Metadata) -> Option<u16> {
    None
}

pub fn set_folder_mode(_: &Path, _: u16) -> io::Result<()> {
    Ok(())
}

/// Never 0. The time of creation stands in, as it goes with a file that is moved.
pub fn inode_of(metadata: &Metadata) -> u64 {
    metadata.creation_time().max(1)
}

pub fn set_mode(_: &File, _: u16) -> io::Result<()> {
    Ok(())
}

pub fn create_link(target: &[u8], path: &Path) -> io::Result<()> {
    let target = Path::new(std::str::from_utf8(target).map_err(|_| io::ErrorKind::InvalidInput)?);
    let is_folder = path.parent().unwrap_or(path).join(target).is_dir();
    if is_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
}

/// A moment that is later than the times of all files so far, and no later than those of any to come. A file's times
/// come from a clock that ticks every 16 ms, so this waits for the tick.
pub fn next_tick() -> SystemTime {
    let now = SystemTime::now();
    std::thread::sleep(Duration::from_millis(17));
    now
}
