//! Searches the files of a walk.

use std::io::Read;

use natives_base::{AbortReason, CancelToken, Result, bridge::Sender};

use super::{
    pattern::PatternSpec,
    query::Query,
    records::{Page, Records},
    scanner::{Scanned, Scanner},
};
use crate::{
    index::{Freshness, IndexVerdict, Needle, Parts, Prefilter, View},
    walk::{Entry, Flow, Scope, Sink, SkipCounts, Subfolder, Visitor},
};

/// A paused walk leaves a file for later once it has taken this much more of its matches, and as much again as it had
/// before. It is then searched again from its start, and the doubling keeps the sum of that linear.
const MIN_BYTES_PAST_PAUSE: usize = 256 << 10;
const MAX_BYTES_PAST_PAUSE: usize = 32 << 20;

pub struct Grep {
    pub scope: Scope,
    pub cache: Option<Freshness>,
    pub pattern: PatternSpec,
    pub query: Query,
    pub binary: bool,
    pub max_file_size: usize,
}

/// What has been sent so far.
#[derive(Default)]
pub struct GrepTotals {
    pub page: Page,
    pub counts: SkipCounts,
    pub is_taken_literally: bool,
}

impl Grep {
    /// Sends the page's matches to `matches`. `totals` holds after a stop too.
    pub async fn run(&self, token: &CancelToken, matches: &Sender, totals: &mut GrepTotals) -> Result<()> {
        let GrepTotals { page, counts, is_taken_literally } = totals;
        let pattern = self.pattern.compile(token)?;
        (*page, *is_taken_literally) = (Page::new(self.query.offset, self.query.max_count), pattern.is_taken_literally);
        // The index holds a file's own bytes, and knows only what is in it.
        let is_raw = self.query.encoding.is_none();
        let pattern_of_hits = (is_raw && !self.query.invert).then_some(&*pattern.for_index);
        let needle = Needle {
            pattern: pattern_of_hits,
            skips_binary: is_raw && !self.binary,
            spans_lines: pattern.multiline,
            needs_whole_files: pattern.multiline || self.query.before + self.query.after > 0,
            max_file_size: self.max_file_size,
        };
        let view = View::open(&self.scope, self.cache, token)?;
        let prefilter = view.prefilter(needle, token)?;
        let new_visitor = || FileVisitor {
            search: self,
            prefilter: &prefilter,
            scanner: Scanner::new(&self.query, pattern.clone()),
            file_token: None,
        };
        let mut collect = |records| {
            let has_room = matches.offer(page.admit(&records), token)?;
            Ok(if page.overflowed { Flow::Stop } else { Flow::pause_unless(has_room) })
        };
        view.walk_pausing(token, counts, new_visitor, &mut collect, || matches.ready()).await
    }
}

struct FileVisitor<'a> {
    search: &'a Grep,
    prefilter: &'a Prefilter<'a>,
    scanner: Scanner<'a>,
    /// Stops with the walk, and when a file is left for later.
    file_token: Option<CancelToken>,
}

impl Visitor for FileVisitor<'_> {
    type Item = Records;
    const COST: usize = 32;

    #[inline]
    fn visit(&mut self, entry: &Entry, out: &mut Sink<Records>, token: &CancelToken) -> Result<()> {
        let passed_on = out.take_progress();
        match self.prefilter.verdict(entry) {
            IndexVerdict::NoMatch => out.counts.searched += 1,
            IndexVerdict::Binary => out.counts.binary += 1,
            IndexVerdict::Whole => self.scan(entry, None, passed_on, out, token)?,
            IndexVerdict::Parts(parts) => self.scan(entry, Some(parts), passed_on, out, token)?,
        }
        Ok(())
    }

    fn rules_out(&self, folder: &Subfolder, token: &CancelToken) -> Option<SkipCounts> {
        self.prefilter.rules_out(folder, token)
    }
}

impl FileVisitor<'_> {
    /// The first `passed_on` matches were delivered before a pause.
    #[inline(never)]
    fn scan(
        &mut self,
        entry: &Entry,
        parts: Option<Parts>,
        passed_on: usize,
        out: &mut Sink<Records>,
        token: &CancelToken,
    ) -> Result<()> {
        let Grep { binary, max_file_size, .. } = *self.search;
        let path = entry.path();
        out.cost += Self::COST;
        let file_token = self.file_token.take().unwrap_or_else(|| token.child());
        // A file that matches counts as searched before its records do, in case they fill the page.
        let (mut counted, mut found, mut bytes_before_pause, mut bytes_past_pause) = (passed_on > 0, 0, 0, 0);
        let mut is_left = false;
        let scanned = entry.open().and_then(|mut file| {
            if max_file_size != usize::MAX && file.size()? > max_file_size as u64 {
                return Ok(Scanned::TooLarge);
            }
            let text: &mut dyn Read = match parts {
                Some(parts) if file.size()? == parts.file_size => &mut parts.read_from(file),
                _ => &mut file,
            };
            self.scanner.scan_file(text, &path, binary, &file_token, &mut |mut records| {
                if is_left {
                    return;
                }
                let (bytes, repeated) = (records.bytes(), passed_on.saturating_sub(found).min(records.len()));
                found += records.len();
                records.skip(repeated);
                *if out.is_paused() && found > passed_on { &mut bytes_past_pause } else { &mut bytes_before_pause } +=
                    bytes;
                out.counts.searched += u32::from(!std::mem::replace(&mut counted, true));
                let held = records.bytes();
                out.push(records, held);
                out.flush();
                if bytes_past_pause > (MIN_BYTES_PAST_PAUSE + bytes_before_pause).min(MAX_BYTES_PAST_PAUSE) {
                    is_left = true;
                    file_token.abort_token().abort(AbortReason::User);
                }
            })
        });
        if is_left {
            out.leave_unfinished(found);
            return Ok(());
        }
        self.file_token = Some(file_token);
        match scanned {
            Ok(Scanned::Text) => out.counts.searched += u32::from(!counted),
            Ok(Scanned::Binary) => out.counts.binary += 1,
            Ok(Scanned::TooLarge) => out.counts.too_large += 1,
            Ok(Scanned::TooSlow) => out.counts.error(&entry.path_in_scope(), "ERR_LIMIT"),
            Err(cause) => {
                token.heartbeat()?;
                out.counts.io_error(&entry.path_in_scope(), &cause);
            }
        }
        Ok(())
    }
}
