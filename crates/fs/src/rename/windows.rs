//! Gives an entry its name on Windows. `unix.rs` has the same interface.

use std::{
    fs::{self, Metadata},
    io::{self, ErrorKind},
    os::windows::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
};

use natives_base::windows::succeeded;
use windows_sys::Win32::{Foundation::ERROR_SHARING_VIOLATION, Storage::FileSystem::MoveFileExW};

use crate::{
    paths::verbatim,
    sys::{is_held_open, open_to_delete, remove_file},
};

/// On NTFS it also replaces a file that others have open, if they have allowed that.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    let denied = match fs::rename(from, to) {
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => cause,
        outcome => return outcome,
    };
    // That one error has many causes.
    let is_folder_link = |entry: &Metadata| entry.file_type().is_symlink_dir();
    let (new, old) = (from.symlink_metadata()?, to.symlink_metadata()?);
    if old.is_dir() {
        return Err(denied);
    }
    if is_folder_link(&old) || is_folder_link(&new) {
        return remove_file(to).and_then(|()| create(from, to));
    }
    if old.permissions().readonly() {
        let mut writable = old.permissions();
        #[allow(clippy::permissions_set_readonly_false, reason = "the lint is about Unix")]
        writable.set_readonly(false);
        fs::set_permissions(to, writable)?;
        return fs::rename(from, to).inspect_err(|_| drop(fs::set_permissions(to, old.permissions())));
    }
    match open_to_delete(from).and_then(|_| open_to_delete(to)) {
        Err(cause) if !is_held_open(&cause) => Err(denied),
        // We have the right, so someone has it open.
        _ => Err(io::Error::from_raw_os_error(ERROR_SHARING_VIOLATION as i32)),
    }
}

/// It fails with `AlreadyExists` if the name is taken.
pub fn create(from: &Path, to: &Path) -> io::Result<()> {
    let [from, to] = [from, to].map(|path| verbatim(path).as_os_str().encode_wide().chain([0]).collect::<Vec<_>>());
    // SAFETY: both paths end in a NUL.
    succeeded(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) })
}
