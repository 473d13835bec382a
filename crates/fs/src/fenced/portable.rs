//! Other systems have no sandbox, so work inside a fence fails there. `linux.rs` has the same interface.

use std::{
    fs::File,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

pub trait Opened {}

impl Opened for File {}

pub fn refused() -> io::Error {
    ErrorKind::PermissionDenied.into()
}

pub fn path_of(_: &impl Opened) -> io::Result<PathBuf> {
    Err(refused())
}

pub fn open_without_links(_: &Path) -> io::Result<(File, PathBuf)> {
    Err(refused())
}
