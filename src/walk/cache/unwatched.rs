//! FSEvents and `ReadDirectoryChangesW` deliver late, and have no barrier short of writing into the user's tree. So on
//! macOS and Windows there is no watcher, and a cached search scans again.

use std::{io, path::Path};

pub enum Watcher {}

impl Watcher {
    pub fn new(_root: &Path) -> Option<Self> {
        None
    }

    pub fn budget() -> usize {
        0
    }

    pub fn add<T>(&self, _open: T, _is_dir: bool) -> io::Result<i32> {
        match *self {}
    }

    pub fn remove(&self, _watch: i32) {
        match *self {}
    }

    pub fn drain(&mut self, _fired: &mut dyn FnMut(i32)) -> bool {
        match *self {}
    }
}

pub fn lower_thread_priority() {}
