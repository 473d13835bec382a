//! A walk that uses the index if it was asked to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use natives_base::{CancelToken, Fence, Result};

use super::{
    FileVersion, Freshness, Needle, Prefilter, build,
    lookup::Lookup,
    root::{BuildRequest, IndexRoot},
};
use crate::walk::{self, Collector, Disk, Entry, PausingCollector, Plan, Scope, SkipCounts, Source, Visitor};

pub struct View<'a> {
    plan: Plan<'a>,
    lookup: Option<Lookup>,
    /// A file was met that a build would make quicker to search.
    wants_build: AtomicBool,
}

impl<'a> View<'a> {
    /// It reflects every change that was complete before this call.
    pub fn open(scope: &'a Scope, cache: Option<Freshness>, token: &CancelToken) -> Result<Self> {
        let plan = Plan::new(scope, token)?;
        let lookup =
            cache.filter(|_| !plan.is_one_file).map(|cache| Lookup::new(IndexRoot::covering(&plan.base), cache));
        Ok(Self { plan, lookup, wants_build: AtomicBool::new(false) })
    }

    /// Tells which files, and which parts of them, a content search has to read.
    pub fn prefilter(&self, needle: Needle, token: &CancelToken) -> Result<Prefilter<'_>> {
        Prefilter::new(self.lookup.as_ref(), needle, &self.wants_build, token)
    }

    /// The version of a visited file. It takes no `stat` where a watch covers the file. Read the file after this call.
    pub fn version(&self, entry: &Entry) -> std::io::Result<FileVersion> {
        if let Some((lookup, (snapshot, file))) = self.lookup.as_ref().zip(Lookup::entry(entry.folder, entry.index)) {
            let mut file = file.lock();
            // A file that was too new for a fingerprint may have one by now.
            if file.version.fingerprint.is_some() && lookup.refresh(entry.folder, entry.index, snapshot, &mut file)
                || lookup.check(entry.folder, entry.index, snapshot, &mut file)
            {
                return Ok(file.version);
            }
        }
        Ok(entry.folder.dir()?.stamp(entry.name())?.into())
    }

    /// The permissions of a visited folder. It takes no `stat` where a watch covers the folder.
    pub fn folder_mode(&self, entry: &Entry) -> Option<u16> {
        let watched = self.lookup.as_ref().and_then(|lookup| lookup.folder_mode(entry.folder, entry.index));
        watched.or_else(|| entry.folder.dir().ok()?.stamp(entry.name()).ok()?.mode)
    }

    pub fn for_result(&self, path: String) -> String {
        self.plan.for_result(path)
    }

    fn source(&self) -> &dyn Source {
        self.lookup.as_ref().map_or(&Disk, |lookup| lookup)
    }

    /// See `walk::walk`.
    pub fn walk<V: Visitor>(
        &self,
        token: &CancelToken,
        counts: &mut SkipCounts,
        new_visitor: impl Fn() -> V + Sync,
        collect: &mut Collector<V::Item>,
    ) -> Result<()> {
        walk::walk(&self.plan, self.source(), token, counts, new_visitor, collect)
    }

    /// See `walk::walk_pausing`.
    pub async fn walk_pausing<V: Visitor, Room: Future>(
        &self,
        token: &CancelToken,
        counts: &mut SkipCounts,
        new_visitor: impl Fn() -> V + Sync,
        collect: &mut PausingCollector<'_, V::Item>,
        room: impl Fn() -> Room,
    ) -> Result<()> {
        walk::walk_pausing(&self.plan, self.source(), token, counts, new_visitor, collect, room).await
    }
}

/// Has the files that a search had to read whole indexed in the background.
impl Drop for View<'_> {
    fn drop(&mut self) {
        if let Some(Lookup { root, freshness, .. }) = self.lookup.as_ref().filter(|_| self.wants_build.load(Relaxed)) {
            let (path, gitignore) = (self.plan.base.clone(), self.plan.scope.gitignore);
            build::in_background(
                root,
                BuildRequest { path, gitignore, freshness: *freshness, fence: Fence::current() },
            );
        }
    }
}
