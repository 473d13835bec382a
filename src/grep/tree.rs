//! Searches the files of a walk.

use std::ops::ControlFlow;

use super::{
    pattern::PatternSpec,
    query::Query,
    records::{Page, Records},
    scanner::{Scanned, Scanner},
};
use crate::{
    bridge::Sender,
    error::Result,
    task::CancelToken,
    walk::{Entry, Outbox, Scope, Tally, Visitor, cache::Needle, walk},
};

pub struct TreeSearch {
    pub scope: Scope,
    pub pattern: PatternSpec,
    pub query: Query,
    pub binary: bool,
    pub max_file_size: usize,
}

impl TreeSearch {
    /// Sends the page's matches to `matches`. `page` and `tally` describe what was sent, also after a stop.
    pub fn run(&self, token: &CancelToken, matches: &Sender, page: &mut Page, tally: &mut Tally) -> Result<()> {
        let pattern = self.pattern.compile()?;
        *page = Page::new(self.query.offset, self.query.max_count);
        let new_visitor = || FileVisitor { search: self, scanner: Scanner::new(&self.query, pattern.clone()) };
        // The index holds a file's own bytes, and knows only what is in it.
        let is_raw = self.query.encoding.is_none();
        let pattern_of_hits = (is_raw && !self.query.invert).then_some(&pattern.superset);
        let needle = Needle {
            pattern: pattern_of_hits,
            skips_binary: is_raw && !self.binary,
            max_file_size: self.max_file_size,
        };
        walk(&self.scope, Some(needle), token, tally, new_visitor, &mut |records| {
            matches.send(page.admit(&records), token)?;
            Ok(if page.overflowed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }
}

struct FileVisitor<'a> {
    search: &'a TreeSearch,
    scanner: Scanner<'a>,
}

impl Visitor for FileVisitor<'_> {
    type Item = Records;
    const COST: usize = 32;

    fn visit(&mut self, entry: &Entry, out: &mut Outbox<Records>, token: &CancelToken) -> Result<()> {
        let TreeSearch { binary, max_file_size, .. } = *self.search;
        // A file that matches counts as searched before its records do, in case they fill the page.
        let mut counted = false;
        let scanned = entry.open().and_then(|file| {
            if max_file_size != usize::MAX && file.size()? > max_file_size as u64 {
                return Ok(Scanned::TooLarge);
            }
            self.scanner.scan_file(file, entry.path, binary, token, &mut |records| {
                out.tally.searched += u32::from(!std::mem::replace(&mut counted, true));
                let bytes = records.bytes();
                out.push(records, bytes);
                out.flush();
            })
        });
        match scanned {
            Ok(Scanned::Text) => out.tally.searched += u32::from(!counted),
            Ok(Scanned::Binary) => out.tally.binary += 1,
            Ok(Scanned::TooLarge) => out.tally.too_large += 1,
            Err(cause) => {
                token.heartbeat()?;
                out.tally.io_error(entry.path, &cause);
            }
        }
        Ok(())
    }
}
