//! Folders and files that only this user may read, for the stores: they hold copies of files that may be secret.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use super::sys;

/// Makes it, and those above it. A folder that already has other uses keeps its mode: the files in it are private anyway.
pub fn make_folder(folder: &Path) -> io::Result<()> {
    sys::create_private_folders(folder)?;
    if fs::read_dir(folder)?.next().is_none() {
        // Some file systems have no modes.
        let _ = sys::make_private(folder);
    }
    Ok(())
}

/// To read and write. It is made if it is not there.
pub fn open(path: &Path) -> io::Result<File> {
    sys::options(true).read(true).write(true).create(true).truncate(false).open(path)
}

/// To read. `None` unless it is a regular file of this user's, as another's could say anything.
pub fn open_own(path: &Path) -> Option<File> {
    let is_own = |metadata: fs::Metadata| metadata.is_file() && sys::is_own(&metadata);
    sys::open_unless_link(path).ok().filter(|file| file.metadata().is_ok_and(is_own))
}
