//! Searches that need only paths, in any order.

use std::ops::ControlFlow;

use super::{Entry, Kind, Outbox, Scope, Tally, Visitor, catalog::Catalog, walk};
use crate::{error::Result, task::CancelToken};

/// Judges entries by their paths alone. Each thread has its own.
pub trait PathReader {
    /// See `Visitor::needed_letters`.
    fn needed_letters(&self, prefix: &str) -> u32;

    /// Returns whether the entry counts as `searched`.
    fn read(&mut self, path: &str, kind: Kind) -> bool;
}

/// Reads the entries of `scope`, which has no `include`, from its catalog if it can have one, and else by a walk.
pub fn read_paths<R: PathReader>(
    scope: &Scope,
    token: &CancelToken,
    new_reader: impl Fn() -> R + Sync,
) -> Result<Tally> {
    if let Some(catalog) = Catalog::of(scope, token)? {
        return catalog.read(token, new_reader);
    }
    let mut tally = Tally::default();
    walk(scope, None, token, &mut tally, || Walking(new_reader()), &mut |()| Ok(ControlFlow::Continue(())))?;
    Ok(tally)
}

struct Walking<R>(R);

impl<R: PathReader> Visitor for Walking<R> {
    type Item = ();

    fn needed_letters(&self, prefix: &str) -> u32 {
        self.0.needed_letters(prefix)
    }

    fn visit(&mut self, entry: &Entry, out: &mut Outbox<()>, _: &CancelToken) -> Result<()> {
        out.tally.searched += u32::from(self.0.read(entry.path, entry.kind));
        Ok(())
    }
}
