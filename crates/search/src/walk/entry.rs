use std::io;

use natives_fs::Kind;

use super::{File, Folder, Meta, Plan, Rules};

/// An entry that passed every filter.
pub struct Entry<'a> {
    /// The target's kind, if the entry is a link that the walk follows.
    pub kind: Kind,
    /// What it leads to, if it is a link that is not followed and not yet counted as skipped.
    pub link_target: Option<Kind>,
    pub(super) plan: &'a Plan<'a>,
    pub folder: &'a Folder,
    /// Its place in the folder's listing.
    pub index: usize,
}

impl Entry<'_> {
    pub fn name(&self) -> &str {
        self.folder.listing.name(&self.folder.listing.children[self.index])
    }

    /// What its path starts with: empty, or ending in `/`.
    pub fn prefix(&self) -> &str {
        &self.folder.place.shown
    }

    /// As results show it.
    pub fn path(&self) -> String {
        self.plan.for_result(self.path_in_scope())
    }

    /// Relative to the searched folder, as `SkipCounts` takes it.
    pub fn path_in_scope(&self) -> String {
        [self.prefix(), self.name()].concat()
    }

    /// The `letters` of its name.
    pub fn letters(&self) -> u32 {
        self.folder.listing.children[self.index].letters
    }

    pub fn open(&self) -> io::Result<File> {
        self.folder.dir()?.open_file(self.name())
    }

    pub fn stat(&self) -> io::Result<Meta> {
        self.folder.dir()?.stat(self.name(), self.kind != Kind::Symlink)
    }
}

/// A folder that the walk is about to enter.
pub struct Subfolder<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) parent: &'a Folder,
    pub(crate) index: usize,
    /// Absolute.
    pub(crate) path: &'a str,
    /// Those that it inherits.
    pub(crate) rules: &'a Rules,
}
