//! The paths that a cached walk visited, packed flat and in no order. Reading them again costs nothing per folder.

use std::{
    ops::{ControlFlow, Range},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{
    Entry, Kind, Outbox, PathReader, Scope, Tally, Visitor,
    cache::{Basis, View},
    folder, on_threads,
    plan::Plan,
    rules::Rules,
    run,
};
use crate::{error::Result, task::CancelToken};

/// Threads share a catalog by the page.
const PAGE_ENTRIES: usize = 1024;

pub struct Catalog {
    scope: Scope,
    base: PathBuf,
    root_rules: Rules,
    basis: Basis,
    pages: Vec<Page>,
    left_out: Tally,
}

#[derive(Default)]
struct Page {
    text: String,
    /// Each is a prefix in `text`, and the first of the names that follow it.
    runs: Vec<(Range<usize>, usize)>,
    names: Vec<Name>,
}

struct Name {
    letters: u32,
    start: u32,
    length: u16,
    kind: Kind,
}

impl Catalog {
    /// The current catalog of `scope`, which has no `include`. `None` unless the cache covers all of it.
    pub fn of(scope: &Scope, token: &CancelToken) -> Result<Option<Arc<Self>>> {
        // What a link leads to is not watched.
        if !scope.cache || scope.follow_symlinks {
            return Ok(None);
        }
        let mut plan = Plan::new(scope, token)?;
        plan.cache = View::open(&plan.base, None, token)?.map(View::with_basis);
        let Some((store, basis)) = plan.cache.as_ref().and_then(|view| Some((&view.store, view.basis.as_ref()?)))
        else {
            return Ok(None);
        };
        let (jobs, at_root) = folder::roots(&plan, token)?;
        let Some(root) = jobs.first().filter(|_| !basis.lock().has_gap()) else { return Ok(None) };
        let root_rules = root.work.folder.place.rules.clone();
        if let Some(known) = store.catalog()
            && (&known.scope, &known.base) == (scope, &plan.base)
            && known.root_rules.is_same(&root_rules)
            && at_root.errors.is_empty()
            && known.basis.holds(&basis.lock(), &store.memo)
        {
            return Ok(Some(known));
        }

        let (pages, mut left_out) = (Mutex::new(Vec::new()), Tally::default());
        let new_writer = || Writer { page: Page::default(), pages: &pages, basis };
        run(&plan, (jobs, at_root), token, &mut left_out, new_writer, &mut |Gap| Ok(ControlFlow::Break(())))?;
        let basis = std::mem::take(&mut *basis.lock());
        if basis.has_gap() {
            return Ok(None);
        }
        let (scope, base, pages) = (scope.clone(), plan.base.clone(), pages.into_inner());
        let catalog = Arc::new(Self { scope, base, root_rules, basis, pages, left_out });
        // No watch tells when an entry can be read again.
        store.keep_catalog(Some(catalog.clone()).filter(|catalog| catalog.left_out.errors.is_empty()));
        Ok(Some(catalog))
    }

    pub fn read<R: PathReader>(&self, token: &CancelToken, new_reader: impl Fn() -> R + Sync) -> Result<Tally> {
        let (next, searched) = (AtomicUsize::new(0), AtomicUsize::new(0));
        on_threads(self.pages.len(), || {
            let mut reader = new_reader();
            while let Some(page) = self.pages.get(next.fetch_add(1, Relaxed)) {
                let Ok(count) = page.read(&mut reader, token) else { return };
                searched.fetch_add(count, Relaxed);
            }
        });
        token.heartbeat()?;
        Ok(Tally { searched: searched.into_inner() as u32, ..self.left_out.clone() })
    }

    pub(super) fn bytes(&self) -> usize {
        let of = |page: &Page| page.text.capacity() + size_of_val(&page.runs[..]) + size_of_val(&page.names[..]);
        self.pages.iter().map(of).sum()
    }
}

impl Page {
    fn push(&mut self, prefix: &str, name: &str, letters: u32, kind: Kind) {
        if self.runs.last().is_none_or(|(last, _)| self.text[last.clone()] != *prefix) {
            self.runs.push((self.text.len()..self.text.len() + prefix.len(), self.names.len()));
            self.text.push_str(prefix);
        }
        self.names.push(Name { letters, start: self.text.len() as u32, length: name.len() as u16, kind });
        self.text.push_str(name);
    }

    fn read(&self, reader: &mut impl PathReader, token: &CancelToken) -> Result<usize> {
        token.heartbeat()?;
        let (mut path, mut searched, mut end) = (String::new(), 0, self.names.len());
        for (prefix, first) in self.runs.iter().rev() {
            let prefix = &self.text[prefix.clone()];
            let needed = reader.needed_letters(prefix);
            for name in self.names[*first..end].iter().filter(|name| name.letters & needed == needed) {
                token.heartbeat()?;
                path.clear();
                path.extend([prefix, &self.text[name.start as usize..][..name.length.into()]]);
                searched += usize::from(reader.read(&path, name.kind));
            }
            end = *first;
        }
        Ok(searched)
    }
}

/// The walk has left the cache, whose limit is also what bounds a catalog.
struct Gap;

struct Writer<'a> {
    page: Page,
    pages: &'a Mutex<Vec<Page>>,
    basis: &'a Mutex<Basis>,
}

impl Visitor for Writer<'_> {
    type Item = Gap;

    fn visit(&mut self, entry: &Entry, out: &mut Outbox<Gap>, _: &CancelToken) -> Result<()> {
        let letters = entry.folder.listing.children[entry.index].letters;
        self.page.push(&entry.folder.place.shown, entry.name(), letters, entry.kind);
        if self.page.names.len() == PAGE_ENTRIES {
            self.pages.lock().push(std::mem::take(&mut self.page));
            if self.basis.lock().has_gap() {
                out.push(Gap, 0);
                out.flush();
            }
        }
        Ok(())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if !self.page.names.is_empty() {
            self.pages.lock().push(std::mem::take(&mut self.page));
        }
    }
}
