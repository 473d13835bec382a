use std::io;

use super::{
    Kind, Meta,
    cache::{Contents, Store},
    folder::Folder,
    sys::{Dir, File},
};

/// An entry that passed every filter.
pub struct Entry<'a> {
    /// As results show it.
    pub path: &'a str,
    /// The target's kind, if the entry is a link that the walk follows.
    pub kind: Kind,
    pub(super) folder: &'a Folder,
    pub(super) index: usize,
    pub(super) store: Option<&'a Store>,
}

impl Entry<'_> {
    pub fn open(&self) -> io::Result<File> {
        self.dir()?.open_file(self.name())
    }

    pub fn stat(&self) -> io::Result<Meta> {
        self.dir()?.stat(self.name(), self.kind != Kind::Symlink)
    }

    pub(super) fn name(&self) -> &str {
        self.folder.listing.name(&self.folder.listing.children[self.index])
    }

    pub(super) fn dir(&self) -> io::Result<&Dir> {
        self.folder.dir()
    }

    /// Its place in the cache, if it is a regular file there.
    pub(super) fn cached(&self) -> Option<(&Store, &Contents, usize)> {
        let is_file = self.folder.listing.children[self.index].kind == Kind::File;
        Some((self.store.filter(|_| is_file)?, &self.folder.cached.as_ref()?.0, self.index))
    }
}
