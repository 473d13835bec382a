//! What replacing a file takes on Windows, which has no executable bit and no advisory locks.

use std::{
    fs::{File, Metadata, OpenOptions},
    io,
    os::windows::io::AsRawHandle,
    path::Path,
};

use natives_base::{CancelToken, Result};
use windows_sys::Win32::Storage::FileSystem::{BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle};

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn lock(_: &File, token: &CancelToken) -> Result<()> {
    token.heartbeat()
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    one.created().ok() == other.created().ok()
}

pub fn has_other_links(file: &File, _: &Metadata) -> bool {
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the structure outlives the call.
    let known = unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) } != 0;
    known && information.nNumberOfLinks > 1
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(path).map(drop)
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn set_executable(_: &File, _: bool) -> io::Result<()> {
    Ok(())
}

pub fn create_new(path: &Path, _private: bool) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).open(path)
}

pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    to.set_permissions(from.metadata()?.permissions())
}
