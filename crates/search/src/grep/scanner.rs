//! Searches one file or one buffer.

use std::{
    cell::{Cell, RefCell},
    io::{self, Read},
};

use grep_searcher::{BinaryDetection, Searcher, Sink, SinkContext, SinkMatch};
use natives_base::{CancelToken, Error, Result};
use natives_fs::read_up_to;

use super::{
    lossy::{Lossy, valid_text},
    matcher::{Engines, Stoppable},
    pattern::Pattern,
    query::Query,
    records::Records,
    report::Report,
};
use crate::walk::{BINARY_PROBE_BYTES, has_utf16_mark};

/// The most that is read between two heartbeats.
const READ_BYTES: usize = 1 << 20;

#[derive(PartialEq, Eq)]
pub enum Scanned {
    Text,
    Binary,
    TooLarge,
    /// The pattern backtracked past its limit.
    TooSlow,
}

pub struct Scanner<'a> {
    query: &'a Query,
    engines: Engines,
    searcher: Searcher,
    head: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub fn new(query: &'a Query, pattern: Pattern) -> Self {
        Self { query, searcher: query.searcher(&pattern), engines: Engines::new(pattern), head: Vec::new() }
    }

    /// Only the searcher sees the text of bytes that it decodes.
    fn is_transcoded(&self, head: &[u8]) -> bool {
        self.query.encoding.is_some() || has_utf16_mark(head)
    }

    pub fn scan_bytes(&mut self, content: &[u8], emit: &mut dyn FnMut(Records)) -> Result<()> {
        let is_lossy = self.engines.pattern.needs_valid_text && !self.is_transcoded(content);
        let content = if is_lossy { valid_text(content) } else { content.into() };
        let matcher = self.engines.matcher(None);
        let lines = Lines::new(Report::new(self.query, matcher, None, emit), &self.searcher, matcher);
        self.searcher.search_slice(matcher, &content, &lines).map_err(|_| {
            self.engines.failure.take().unwrap_or_else(|| Error::limit("Failed to search: a line is longer than 1 GiB"))
        })?;
        lines.report.into_inner().finish();
        Ok(())
    }

    /// A file with a NUL byte in its head gives no match. With a later one, the search ends there.
    pub fn scan_file(
        &mut self,
        mut file: impl Read,
        path: &str,
        allow_binary: bool,
        token: &CancelToken,
        emit: &mut dyn FnMut(Records),
    ) -> io::Result<Scanned> {
        self.head.resize(BINARY_PROBE_BYTES, 0);
        let length = read_up_to(&mut file, &mut self.head)?;
        let head = &self.head[..length];
        let transcoded = self.is_transcoded(head);
        let is_lossy = self.engines.pattern.needs_valid_text && !transcoded;
        if !allow_binary && !transcoded && memchr::memchr(0, head).is_some() {
            return Ok(Scanned::Binary);
        }
        let is_whole = length < BINARY_PROBE_BYTES;
        // In raw bytes, `Rest` finds a NUL at its exact place.
        let watch_for_nul = !allow_binary && transcoded;
        self.searcher.set_binary_detection(if watch_for_nul {
            BinaryDetection::quit(0)
        } else {
            BinaryDetection::none()
        });

        let matcher = self.engines.matcher(Some(token));
        let lines = Lines::new(Report::new(self.query, matcher, Some(path), emit), &self.searcher, matcher);
        let failed = Cell::new(false);
        let outcome = match is_whole {
            true => self.searcher.search_slice(matcher, &if is_lossy { valid_text(head) } else { head.into() }, &lines),
            false => {
                let ends_at_nul = !allow_binary && !transcoded;
                let rest = Rest { file, lines: &lines, ends_at_nul, token, failed: &failed };
                let mut bytes = head.chain(rest);
                let text: &mut dyn Read = if is_lossy { &mut Lossy::new(bytes) } else { &mut bytes };
                self.searcher.search_reader(matcher, text, &lines)
            }
        };
        let found_nul = lines.found_nul.get();
        // Matches whose context or count a stop cut short would be wrong, so only finished ones are kept.
        match token.reason() {
            None => lines.report.into_inner().finish(),
            Some(_) => lines.report.into_inner().flush(),
        }
        let is_too_slow = self.engines.failure.take().is_some();
        match outcome {
            Ok(()) => Ok(if found_nul { Scanned::Binary } else { Scanned::Text }),
            Err(cause) if failed.get() || token.reason().is_some() => Err(cause),
            Err(_) if is_too_slow => Ok(Scanned::TooSlow),
            // The only failure of the searcher's own is its heap limit.
            Err(_) => Ok(Scanned::TooLarge),
        }
    }
}

/// The rest of a large file. Between reads it passes on what was found, and checks for a stop.
struct Rest<'a, 'report, R> {
    file: R,
    lines: &'a Lines<'report>,
    ends_at_nul: bool,
    token: &'a CancelToken,
    failed: &'a Cell<bool>,
}

impl<R: Read> Read for Rest<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.lines.found_nul.get() {
            return Ok(0);
        }
        self.lines.report.borrow_mut().flush();
        self.token.heartbeat().map_err(io::Error::other)?;
        let length = buffer.len().min(READ_BYTES);
        let read = self.file.read(&mut buffer[..length]).inspect_err(|_| self.failed.set(true))?;
        let nul = self.ends_at_nul.then(|| memchr::memchr(0, &buffer[..read])).flatten();
        self.lines.found_nul.set(nul.is_some());
        Ok(nul.unwrap_or(read))
    }
}

/// Feeds the searcher's lines to a report.
struct Lines<'a> {
    report: RefCell<Report<'a>>,
    spans_lines: bool,
    found_nul: Cell<bool>,
}

impl<'a> Lines<'a> {
    fn new(report: Report<'a>, searcher: &Searcher, matcher: Stoppable) -> Self {
        let spans_lines = searcher.multi_line_with_matcher(matcher);
        Self { report: RefCell::new(report), spans_lines, found_nul: Cell::new(false) }
    }
}

impl Sink for &Lines<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let mut report = self.report.borrow_mut();
        report.matched(found, self.spans_lines).map_err(io::Error::other)?;
        Ok(report.wants_more())
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        let mut report = self.report.borrow_mut();
        report.context(context.line_number().unwrap_or(0), context.bytes());
        Ok(report.wants_more())
    }

    fn binary_data(&mut self, _: &Searcher, _offset: u64) -> io::Result<bool> {
        self.found_nul.set(true);
        Ok(false)
    }
}
