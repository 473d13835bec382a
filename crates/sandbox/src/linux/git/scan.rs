//! Finds the items of a site, and watches what it passes.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

use rustix::fs::{FileType, Mode};

use super::{
    baseline::Baseline,
    events::{Interest, Subscription},
    folder::{Folder, is_gone},
    item::{Item, MAX_FILE_BYTES},
};

const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: usize = 32 << 20;

const GUARDED: &[&str] = &["HEAD", "commondir", "config", "config.worktree", "hooks", "modules", "worktrees"];
/// Large folders of git's own. Some have a `HEAD` and are no git folder.
const DATA: &[&str] = &["objects", "refs", "logs", "lfs", "rr-cache"];

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// The folder of hooks with this path, or something in it.
    Hook(&'a Path),
    Config,
    /// The `commondir` of a folder in `worktrees`.
    CommonDir,
    /// It leads git to another folder.
    Pointer,
}

pub struct Found<'a> {
    pub folder: &'a Folder,
    pub name: &'a OsStr,
    pub kind: Kind<'a>,
    pub item: Item,
}

pub struct Scan<'a> {
    subscription: &'a mut Subscription,
    baseline: &'a mut Baseline,
    visit: &'a mut dyn FnMut(&mut Baseline, Found),
    entries_left: usize,
    bytes_left: usize,
}

impl<'a> Scan<'a> {
    pub fn new(
        subscription: &'a mut Subscription,
        baseline: &'a mut Baseline,
        visit: &'a mut dyn FnMut(&mut Baseline, Found),
    ) -> Self {
        Self { subscription, baseline, visit, entries_left: MAX_ENTRIES, bytes_left: MAX_BYTES }
    }

    /// The `.git` of a work tree, unless it is a folder.
    pub fn pointer(&mut self, parent: &Folder, name: &OsStr) {
        if parent.type_of(name) != Some(FileType::Directory) {
            self.item(parent, name, Kind::Pointer);
        }
    }

    pub fn root(&mut self, parent: &Folder, name: &OsStr) {
        if let Some(folder) = self.enter(parent, name, Kind::Pointer, Interest::Entries(GUARDED)) {
            self.git_folder(&folder, Kind::Pointer, 0);
        }
    }

    /// The config and the hooks come first, so that a flood of modules cannot hide them.
    fn git_folder(&mut self, folder: &Folder, commondir: Kind, depth: usize) {
        self.item(folder, "config".as_ref(), Kind::Config);
        self.item(folder, "config.worktree".as_ref(), Kind::Config);
        self.item(folder, "commondir".as_ref(), commondir);
        self.hooks(folder, "hooks".as_ref(), Kind::Hook(&folder.path.join("hooks")), depth);
        self.worktrees(folder, depth);
        self.modules(folder, "modules".as_ref(), false, depth);
    }

    fn hooks(&mut self, parent: &Folder, name: &OsStr, kind: Kind, depth: usize) {
        let Some((folder, entries)) = self.list(parent, name, kind, depth) else { return };
        for (name, _) in entries.iter().filter(|(name, _)| !name.as_encoded_bytes().ends_with(b".sample")) {
            self.hooks(&folder, name, kind, depth + 1);
        }
    }

    fn worktrees(&mut self, parent: &Folder, depth: usize) {
        let Some((folder, entries)) = self.list(parent, "worktrees".as_ref(), Kind::Pointer, depth) else { return };
        for (name, file_type) in entries {
            if file_type.is_symlink() {
                self.item(&folder, &name, Kind::Pointer);
            } else if let Some(worktree) = self.enter(&folder, &name, Kind::Pointer, Interest::Entries(GUARDED))
                && worktree.stat("HEAD").is_ok()
            {
                self.git_folder(&worktree, Kind::CommonDir, depth + 1);
            }
        }
    }

    /// A submodule's name can have slashes, so a git folder may be at any depth below `modules`.
    fn modules(&mut self, parent: &Folder, name: &OsStr, may_be_git: bool, depth: usize) {
        let Some((folder, entries)) = self.list(parent, name, Kind::Pointer, depth) else { return };
        let is_git = may_be_git && entries.iter().any(|(name, _)| name == "HEAD");
        if is_git {
            self.git_folder(&folder, Kind::Pointer, depth + 1);
        }
        // The rest of a git folder is searched too, or a `HEAD` in `a` would hide the submodule `a/b`.
        for (name, file_type) in entries {
            let is_in = |names: &[&str]| is_git && names.iter().any(|known| name == *known);
            let is_data = is_in(DATA) && file_type.is_dir() && !self.baseline.has_below(&folder.path.join(&name));
            if (file_type.is_dir() || file_type.is_symlink()) && !is_in(GUARDED) && !is_data {
                self.modules(&folder, &name, true, depth + 1);
            }
        }
    }

    /// Lists a folder. Anything else is an item.
    fn list(
        &mut self,
        parent: &Folder,
        name: &OsStr,
        kind: Kind,
        depth: usize,
    ) -> Option<(Folder, Vec<(OsString, FileType)>)> {
        if !parent.type_of(name)?.is_dir() {
            self.item(parent, name, kind);
            return None;
        }
        let interest = match kind {
            Kind::Hook(_) => Interest::EntriesExcept(&[]),
            // Each `git status` writes these in each submodule.
            _ => Interest::EntriesExcept(&["index", "index.lock"]),
        };
        let folder = self.enter(parent, name, kind, interest)?;
        let item = match folder.entries() {
            Ok(Some(entries)) if depth < MAX_DEPTH => {
                self.entries_left = self.entries_left.saturating_sub(entries.len());
                return Some((folder, entries));
            }
            Ok(_) => Item::Crowded,
            Err(error) if is_gone(error) => return None,
            Err(_) => Item::Skipped,
        };
        self.entries_left = self.entries_left.saturating_sub(MAX_ENTRIES / 16);
        self.report(Found { folder: parent, name, kind, item });
        None
    }

    fn enter(&mut self, parent: &Folder, name: &OsStr, kind: Kind, interest: Interest) -> Option<Folder> {
        match parent.child(name) {
            Ok(folder) if self.entries_left > 0 => {
                folder.unlock(Mode::RUSR | Mode::XUSR);
                self.subscription.add(&folder, interest);
                return Some(folder);
            }
            Err(error) if is_gone(error) => {}
            _ => self.report(Found { folder: parent, name, kind, item: Item::Skipped }),
        }
        None
    }

    fn item(&mut self, folder: &Folder, name: &OsStr, kind: Kind) {
        let limit = MAX_FILE_BYTES.min(self.bytes_left);
        if let Some(item) = Item::read(folder, name, limit, |file| self.subscription.add(file, Interest::Content)) {
            self.bytes_left -= item.bytes().map_or(0, <[u8]>::len);
            self.report(Found { folder, name, kind, item });
        }
    }

    fn report(&mut self, found: Found) {
        // There may be room for it later.
        self.subscription.is_blind |= matches!(found.item, Item::Skipped) && self.entries_left > 0;
        (self.visit)(self.baseline, found);
    }
}
