//! Descriptors and their paths on Linux. `portable.rs` has the same interface.

pub use std::os::fd::AsFd as Opened;
use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, ErrorKind},
    os::{fd::AsRawFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{CWD, Mode, OFlags, ResolveFlags, openat2},
    io::Errno,
};

pub fn refused() -> io::Error {
    Errno::ACCESS.into()
}

fn through_proc(opened: &impl Opened) -> PathBuf {
    format!("/proc/self/fd/{}", opened.as_fd().as_raw_fd()).into()
}

/// Where it is, or was when it lost its name.
pub fn path_of(opened: &impl Opened) -> io::Result<PathBuf> {
    let path = fs::read_link(through_proc(opened)).map_err(|_| refused())?;
    Ok(path
        .as_os_str()
        .as_bytes()
        .strip_suffix(b" (deleted)")
        .map(|name| OsStr::from_bytes(name).into())
        .unwrap_or(path))
}

/// Also gives a path that leads to the descriptor. With a link on the way, what was meant is no longer there.
pub fn open_without_links(real: &Path) -> io::Result<(File, PathBuf)> {
    match openat2(CWD, real, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(descriptor) => {
            let path = through_proc(&descriptor);
            Ok((descriptor.into(), path))
        }
        Err(Errno::LOOP) => Err(ErrorKind::NotFound.into()),
        Err(cause) => Err(cause.into()),
    }
}
