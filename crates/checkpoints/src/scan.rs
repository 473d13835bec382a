//! Reads the tree into a manifest. Only files that differ from the base's by `stat`, or by a watch, are read.

use std::{io, ops::ControlFlow, sync::Arc};

use natives_base::{CancelToken, Error, Result};
use natives_fs::Kind;
use natives_search::{
    index::{Freshness, View},
    walk::{self, Folder, Scope, Sink, SkipCounts, Visitor},
};
use serde::Serialize;

use super::{
    intake::Intake,
    manifest::{Content, Entry, Item, MAX_ENTRIES, Manifest},
    objects::Packer,
    store::Store,
    worktree::Worktree,
};

/// A file this large gets a report of its own.
const LARGE_FILE_BYTES: u64 = 256 << 10;

#[derive(Default, Clone, Copy, Serialize)]
pub struct Progress {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Scanned {
    pub entries: Vec<Entry>,
    /// What no manifest lists: each `.git`, and the names that are not UTF-8.
    pub unlisted: Vec<Arc<str>>,
    pub too_large: Vec<String>,
    pub counts: SkipCounts,
    pub progress: Progress,
}

pub struct Scan<'a> {
    pub tree: &'a Worktree,
    pub scope: &'a Scope,
    pub cache: Option<Freshness>,
    pub max_file_size: usize,
    /// The store has all its contents.
    pub base: &'a Manifest,
}

/// Where new contents go.
pub struct Destination<'a> {
    pub store: &'a mut Store,
    pub max_bytes: usize,
    pub on_progress: &'a mut (dyn FnMut(Progress) + Send),
}

struct Found {
    entry: Entry,
    size: u64,
    is_too_large: bool,
    is_unlisted: bool,
}

impl Scan<'_> {
    pub fn run(&self, destination: Option<Destination>, token: &CancelToken) -> Result<Scanned> {
        let view = View::open(self.scope, self.cache, token)?;
        let (intake, mut on_progress) =
            destination.map(|to| (Intake::new(to.store, to.max_bytes), to.on_progress)).unzip();
        let intake = intake.as_ref();
        let new_scanner = || Scanner { scan: self, view: &view, intake, packer: None, next: 0, path: String::new() };
        let mut scanned = Scanned { entries: Vec::with_capacity(self.base.entries.len() + 64), ..Scanned::default() };
        let Scanned { entries, unlisted, too_large, counts, progress } = &mut scanned;
        view.walk(token, counts, new_scanner, &mut |Found { entry, size, is_too_large, is_unlisted }| {
            if is_unlisted {
                unlisted.push(entry.path);
                return Ok(ControlFlow::Continue(()));
            }
            if is_too_large {
                too_large.push(entry.path.to_string());
            }
            match (&entry.item, &mut on_progress) {
                (Item::Held(_), Some(on_progress)) => {
                    *progress = Progress { files: progress.files + 1, bytes: progress.bytes + size };
                    if progress.files % 64 == 1 || size > LARGE_FILE_BYTES {
                        on_progress(*progress);
                    }
                }
                // A folder is visited before it turns out to be unreadable.
                (Item::LeftOut, _) => drop(entries.pop_if(|last| last.path == entry.path)),
                _ => {}
            }
            if entries.len() == MAX_ENTRIES {
                return Err(Error::limit(format!("The tree has more than {MAX_ENTRIES} files and folders")));
            }
            entries.push(entry);
            Ok(ControlFlow::Continue(()))
        })?;
        token.heartbeat()?;
        for (path, code) in &counts.errors {
            let error = Error::new(code.clone(), format!("Failed to read {path}: {code}"));
            if error.is_exhaustion() {
                return Err(error);
            }
        }
        intake.map_or(Ok(()), Intake::finish)?;
        Ok(scanned)
    }
}

struct Scanner<'a, 'store> {
    scan: &'a Scan<'a>,
    view: &'a View<'a>,
    intake: Option<&'a Intake<'store>>,
    packer: Option<Packer>,
    /// Where in the base the next entry is likely to be.
    next: usize,
    path: String,
}

impl Scanner<'_, '_> {
    /// An entry that is left out so far, and what the base holds at its path.
    fn start(&mut self, prefix: &str, name: &str) -> (Found, Option<Content>) {
        self.path.clear();
        self.path.extend([prefix, name]);
        let base = self.scan.base;
        let is_next = base.entries.get(self.next).is_some_and(|entry| *entry.path == self.path);
        let position = if is_next { Ok(self.next) } else { base.position(&self.path) };
        self.next = position.map_or_else(|after| after, |at| at + 1);
        let known = position.ok().map(|at| &base.entries[at]);
        let path = known.map_or_else(|| Arc::from(&*self.path), |known| known.path.clone());
        let found =
            Found { entry: Entry { path, item: Item::LeftOut }, size: 0, is_too_large: false, is_unlisted: false };
        (found, known.and_then(|known| known.item.content().copied()))
    }

    /// The content, and its bytes if they are new.
    fn read(
        &self,
        entry: &walk::Entry,
        known: Option<Content>,
        size: &mut u64,
        token: &CancelToken,
    ) -> io::Result<(Content, Option<Vec<u8>>)> {
        let Scan { tree, max_file_size, .. } = self.scan;
        let (content, bytes) = if entry.kind == Kind::Symlink {
            tree.read_link(&self.path)?
        } else {
            let version = self.view.version(entry)?;
            if version.size > *max_file_size as u64 {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            *size = version.size;
            let fingerprint = version.fingerprint;
            if let Some(known) = known.filter(|known| known.is_current(fingerprint)) {
                return Ok((known, None));
            }
            let (content, bytes) = tree.read_file(&self.path, *max_file_size, token)?;
            (Content { fingerprint, ..content }, bytes)
        };
        Ok((content, known.is_none_or(|known| known.hash != content.hash).then_some(bytes)))
    }

    /// Stores a new content, if this scan is a save.
    fn keep(&mut self, content: &Content, bytes: &[u8]) -> Result<()> {
        let Some(intake) = self.intake else { return Ok(()) };
        let packer = self.packer.take().map_or_else(Packer::for_files, Ok)?;
        intake.add(content.hash, self.packer.insert(packer).pack(bytes)?)
    }
}

impl Visitor for Scanner<'_, '_> {
    type Item = Found;

    fn visit(&mut self, entry: &walk::Entry, out: &mut Sink<Found>, token: &CancelToken) -> Result<()> {
        // The walk has counted a link to a folder as skipped.
        out.counts.special -= u32::from(entry.kind == Kind::Symlink && entry.link_target.is_none());
        let (mut found, known) = self.start(entry.prefix(), entry.name());
        if entry.kind == Kind::Dir {
            found.entry.item = Item::Folder(self.view.folder_mode(entry));
            out.push(found, 0);
            return Ok(());
        }
        match self.read(entry, known, &mut found.size, token) {
            Ok((content, bytes)) => {
                found.entry.item = Item::Held(content);
                if let Some(bytes) = bytes {
                    out.cost += 8 + bytes.len() / 1024;
                    self.keep(&content, &bytes)?;
                }
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => found.is_too_large = true,
            Err(cause) => {
                token.heartbeat()?;
                match Error::io(format_args!("read {}", self.path), cause) {
                    error if error.is_exhaustion() => return Err(error),
                    error => out.counts.error(&self.path, error.code),
                }
            }
        }
        out.push(found, 0);
        Ok(())
    }

    fn pass_over(&mut self, folder: &Folder, index: usize, out: &mut Sink<Found>) {
        let child = &folder.listing.children[index];
        let name = folder.listing.name(child);
        // No scan ever holds these, so no restore can touch them.
        let is_unlisted = name == ".git" || child.misnamed;
        out.push(Found { is_unlisted, ..self.start(&folder.place.shown, name).0 }, 0);
    }
}
