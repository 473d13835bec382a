//! Reads from the thread that has made a call. It can change all of this at any time, so each thing is read once.

use std::{
    ffi::OsStr,
    fs,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::Path,
};

use rustix::{
    fs::{CWD, Mode, OFlags, openat},
    io::{Errno, pread},
};

#[derive(Clone, Copy)]
pub struct Caller(pub u32);

impl Caller {
    /// Up to `length` bytes, as far as they are mapped.
    fn read_some(self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let memory = openat(CWD, format!("/proc/{}/mem", self.0), OFlags::CLOEXEC, Mode::empty())?;
        // On arm64 the top byte of a pointer is a tag.
        let (mut bytes, address) = (vec![0; length], address << 8 >> 8);
        let read = pread(memory, &mut bytes, address).map_err(|_| Errno::FAULT)?;
        bytes.truncate(read);
        Ok(bytes)
    }

    pub fn read(self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        Some(self.read_some(address, length)?).filter(|bytes| bytes.len() == length).ok_or(Errno::FAULT)
    }

    pub fn read_path(self, address: u64) -> Result<Vec<u8>, Errno> {
        let mut bytes = self.read_some(address, libc::PATH_MAX as usize)?;
        bytes.truncate(memchr::memchr(0, &bytes).ok_or(Errno::NAMETOOLONG)?);
        Ok(bytes)
    }

    /// The file behind one of its descriptors, or behind `AT_FDCWD`.
    pub fn file(self, descriptor: i32) -> Result<OwnedFd, Errno> {
        let name = if descriptor == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") };
        let opened = openat(CWD, format!("/proc/{}/{name}", self.0), OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        opened.map_err(|errno| if errno == Errno::NOENT { Errno::BADF } else { errno })
    }

    /// The file that `path` names for the caller. What is found has to be judged, and not the path.
    pub fn find(self, folder: i32, path: &[u8], flags: OFlags) -> Result<OwnedFd, Errno> {
        let (path, flags) = (Path::new(OsStr::from_bytes(path)), flags | OFlags::PATH | OFlags::CLOEXEC);
        if path.is_relative() {
            return openat(self.file(folder)?, path, flags, Mode::empty());
        }
        // These would lead to the host's own descriptors. glibc uses the first in order not to follow a link.
        let own = [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")].into_iter().find_map(
            |(start, below)| Some(Path::new(&format!("/proc/{}/{below}", self.0)).join(path.strip_prefix(start).ok()?)),
        );
        openat(CWD, own.as_deref().unwrap_or(path), flags, Mode::empty())
    }

    pub fn process(self) -> Result<i32, Errno> {
        self.number_in("status", "Tgid:").ok_or(Errno::SRCH)
    }

    /// The number after `label` in one of its files in `/proc`.
    pub fn number_in(self, file: &str, label: &str) -> Option<i32> {
        let text = fs::read(format!("/proc/{}/{file}", self.0)).ok()?;
        String::from_utf8_lossy(&text).lines().find_map(|line| line.strip_prefix(label))?.trim().parse().ok()
    }
}
