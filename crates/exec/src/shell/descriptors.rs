//! Stands in for a folder where nothing is writable: each name is a descriptor of the host's, which bash opens in `/proc`.

use std::{
    collections::{HashMap, hash_map::Entry},
    io,
    os::fd::{AsRawFd, OwnedFd},
    path::PathBuf,
};

use parking_lot::Mutex;
use rustix::{
    fs::{MemfdFlags, memfd_create},
    io::{DupFlags, dup3},
};

pub struct Descriptors {
    folder: PathBuf,
    /// A name keeps its number, so that a path which bash still holds never leads to another file of the host's.
    by_name: Mutex<HashMap<String, OwnedFd>>,
}

impl Descriptors {
    pub fn new() -> io::Result<Self> {
        // With our id as this `/proc` knows it.
        Ok(Self { folder: std::fs::canonicalize("/proc/self/fd")?, by_name: Mutex::default() })
    }

    /// Gives the name to a new, empty file, and returns its path.
    pub fn new_file(&self, name: &str) -> io::Result<String> {
        // Where programs may not run from memory, the flag is required. Kernels before 6.3 refuse it.
        let create = |flags| memfd_create(name, MemfdFlags::CLOEXEC | flags);
        self.assign(name, create(MemfdFlags::NOEXEC_SEAL).or_else(|_| create(MemfdFlags::empty()))?)
    }

    pub fn new_pipe(&self, name: &str) -> io::Result<String> {
        self.assign(name, io::pipe()?.0.into())
    }

    fn assign(&self, name: &str, new: OwnedFd) -> io::Result<String> {
        let number = match self.by_name.lock().entry(name.into()) {
            Entry::Occupied(mut old) => dup3(new, old.get_mut(), DupFlags::CLOEXEC).map(|()| old.get().as_raw_fd())?,
            Entry::Vacant(place) => place.insert(new).as_raw_fd(),
        };
        Ok(format!("{}/{number}", self.folder.display()))
    }
}
