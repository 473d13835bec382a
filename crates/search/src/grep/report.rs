//! Builds the records of one file from the lines that the searcher reports.

use std::{borrow::Cow, collections::VecDeque, ops::Range};

use grep_matcher::Matcher;
use grep_searcher::SinkMatch;
use memchr::{memchr, memchr_iter, memrchr};
use natives_base::Result;
use serde::Serialize;

use super::{
    excerpt::{Excerpt, column, excerpt, without_line_ending},
    matcher::Stoppable,
    query::{Mode, Query},
    records::Records,
};

#[derive(Serialize, Clone)]
#[serde(rename_all = "camelCase")]
struct ContextLine {
    line_number: u64,
    line: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, Default)]
#[serde(rename_all = "camelCase")]
struct Record<'a, 'line> {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    line_number: u64,
    line: Cow<'line, str>,
    column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_before: Option<VecDeque<ContextLine>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_after: Option<Vec<ContextLine>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_line_number: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    match_count: Option<usize>,
}

/// Records are passed on once they reach this size.
const FLUSH_BYTES: usize = 64 << 10;

pub struct Report<'a> {
    query: &'a Query,
    matcher: Stoppable<'a>,
    path: Option<&'a str>,
    emit: &'a mut dyn FnMut(Records),
    records: Records,
    count: usize,
    /// No more matches are wanted. Only their context may still be missing.
    full: bool,
    /// The last lines seen, for the next match's `contextBefore`.
    recent: VecDeque<ContextLine>,
    /// Matches that wait for their `contextAfter`.
    open: VecDeque<Record<'a, 'static>>,
}

impl<'a> Report<'a> {
    pub fn new(
        query: &'a Query,
        matcher: Stoppable<'a>,
        path: Option<&'a str>,
        emit: &'a mut dyn FnMut(Records),
    ) -> Self {
        let (recent, open) = (VecDeque::new(), VecDeque::new());
        Self { query, matcher, path, emit, records: Records::default(), count: 0, full: false, recent, open }
    }

    pub fn wants_more(&self) -> bool {
        !self.full || !self.open.is_empty()
    }

    pub fn matched(&mut self, found: &SinkMatch, spans_lines: bool) -> Result<()> {
        let number = found.line_number().unwrap_or(0);
        if self.query.invert {
            return self.hit(number, found.bytes(), |_| Ok(0..0));
        }
        if spans_lines {
            return self.split_hits(number, found.buffer(), found.bytes_range_in_buffer());
        }
        let matcher = self.matcher;
        self.hit(number, found.bytes(), |line| Ok(matcher.find(line)?.map_or(0..0, |hit| hit.start()..hit.end())))
    }

    /// The searcher joins hits on adjacent lines into one block. Only hits that share a line belong together.
    fn split_hits(&mut self, mut number: u64, buffer: &[u8], block: Range<usize>) -> Result<()> {
        let matcher = self.matcher;
        // A last line without a line ending can have an empty hit at its very end.
        let starts = block.start..block.end + usize::from(!buffer[block.clone()].ends_with(b"\n"));
        let next_hit = |at| match starts.contains(&at) {
            true => matcher.find_at(buffer, at).map(|hit| hit.filter(|hit| starts.contains(&hit.start()))),
            false => Ok(None),
        };
        let line_end = |at: usize| memchr(b'\n', &buffer[at..block.end]).map_or(block.end, |found| at + found + 1);
        let (mut done, mut next) = (block.start, next_hit(block.start)?);
        while let Some(first) = next.filter(|_| self.wants_more()) {
            let start = memrchr(b'\n', &buffer[done..first.start()]).map_or(done, |found| done + found + 1);
            let mut end = start;
            while let Some(hit) = next.filter(|hit| end == start || hit.start() < end) {
                let last_byte = hit.end().saturating_sub(1).max(hit.start()).min(block.end - 1);
                if last_byte >= end {
                    end = line_end(last_byte);
                }
                next = next_hit(hit.end().max(hit.start() + 1))?;
            }
            number += memchr_iter(b'\n', &buffer[done..start]).count() as u64;
            self.hit(number, &buffer[start..end], |_| Ok(first.start() - start..first.end() - start))?;
            number += memchr_iter(b'\n', &buffer[start..end]).count() as u64;
            done = end;
        }
        Ok(())
    }

    /// `locate` finds the first hit in `lines`, which it is given without the final line ending.
    fn hit(&mut self, number: u64, lines: &[u8], locate: impl FnOnce(&[u8]) -> Result<Range<usize>>) -> Result<()> {
        let query = self.query;
        self.matcher.token.map_or(Ok(()), |token| token.heartbeat())?;
        if !self.full && self.count == query.max_per_file {
            (self.full, self.records.capped) = (true, true);
        }
        let mut record = None;
        if !self.full {
            self.count += 1;
            self.full = self.count >= query.enough_per_file();
            if query.mode == Mode::Content {
                let line = without_line_ending(lines);
                let hit = locate(line)?;
                let hit = hit.start.min(line.len())..hit.end.min(line.len());
                let Excerpt { text, truncated } = excerpt(line, hit.clone(), query.max_columns);
                let line_breaks = if truncated { memchr_iter(b'\n', line).count() as u64 } else { 0 };
                record = Some(Record {
                    path: self.path,
                    line_number: number,
                    line: text,
                    column: column(line, hit.start),
                    context_before: (query.before > 0).then(|| self.recent.clone()),
                    context_after: (query.after > 0).then(Vec::new),
                    truncated,
                    last_line_number: (line_breaks > 0).then_some(number + line_breaks),
                    match_count: None,
                });
            }
        }
        if query.before + query.after > 0 {
            for (line, number) in lines.split_inclusive(|byte| *byte == b'\n').zip(number..) {
                self.context(number, line);
            }
        }
        match record {
            Some(record) if query.after > 0 => {
                self.open.push_back(Record { line: record.line.into_owned().into(), ..record })
            }
            Some(record) => self.write(&record),
            None => {}
        }
        Ok(())
    }

    /// The searcher reports every line near a match, so the lines that arrive here leave no gap that matters.
    pub fn context(&mut self, line_number: u64, line: &[u8]) {
        let Excerpt { text, truncated } = excerpt(without_line_ending(line), 0..0, self.query.max_columns);
        let line = ContextLine { line_number, line: text.into_owned(), truncated };
        for record in &mut self.open {
            record.context_after.get_or_insert_default().push(line.clone());
        }
        let after = self.query.after;
        while let Some(record) =
            self.open.pop_front_if(|first| first.context_after.as_ref().map(Vec::len) == Some(after))
        {
            self.write(&record);
        }
        self.recent.push_back(line);
        if self.recent.len() > self.query.before {
            self.recent.pop_front();
        }
    }

    fn write(&mut self, record: &Record) {
        self.records.push(record);
        if self.records.bytes() >= FLUSH_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if !self.records.is_empty() || self.records.capped {
            let mut next = Records::default();
            next.continues_file = true;
            (self.emit)(std::mem::replace(&mut self.records, next));
        }
    }

    pub fn finish(mut self) {
        for record in std::mem::take(&mut self.open) {
            self.write(&record);
        }
        if self.query.mode != Mode::Content && self.count > 0 {
            let match_count = (self.query.mode == Mode::Count).then_some(self.count);
            self.records.extra_lines = self.count - 1;
            self.write(&Record { path: self.path, match_count, ..Record::default() });
        }
        self.flush();
    }
}
