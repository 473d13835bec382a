//! What the index tells a content search about each file.

use std::{
    collections::VecDeque,
    io::{self, Read},
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use natives_base::{CancelToken, Result};
use regex_syntax::hir::Hir;

use super::{
    Freshness,
    condition::Condition,
    file::Content,
    filters::{Candidates, IndexedText},
    folder::IndexedListing,
    lookup::Lookup,
    subtree::Subtrees,
    summary::{Kind, Summary},
};
use crate::walk::{Entry, File, SkipCounts, Subfolder};

/// What a content search wants of a file.
#[derive(Clone, Copy)]
pub struct Needle<'a> {
    /// Matches in every file that gives a result. `None` if any file may.
    pub pattern: Option<&'a Hir>,
    pub spans_lines: bool,
    /// It shows lines besides those that match.
    pub needs_whole_files: bool,
    pub skips_binary: bool,
    pub max_file_size: usize,
}

pub enum IndexVerdict {
    NoMatch,
    Binary,
    Whole,
    Parts(Parts),
}

pub struct Prefilter<'a> {
    index: Option<(&'a Lookup, Candidates)>,
    needs_whole_files: bool,
    skips_binary: bool,
    max_file_size: u64,
    can_watch_files: bool,
    wants_build: &'a AtomicBool,
}

impl<'a> Prefilter<'a> {
    pub(super) fn new(
        lookup: Option<&'a Lookup>,
        needle: Needle,
        wants_build: &'a AtomicBool,
        token: &CancelToken,
    ) -> Result<Self> {
        let required = |alphabet| {
            needle.pattern.map_or(Condition::NOTHING, |pattern| Condition::of(pattern, alphabet, needle.spans_lines))
        };
        let ask = |lookup: &Lookup| lookup.root.filters.candidates(required, token);
        let watcher = lookup.filter(|lookup| lookup.freshness == Freshness::Exact).and_then(Lookup::watcher);
        Ok(Self {
            index: lookup.zip(lookup.map(ask).transpose()?),
            needs_whole_files: needle.needs_whole_files,
            skips_binary: needle.skips_binary,
            max_file_size: needle.max_file_size as u64,
            can_watch_files: watcher.is_some_and(|watcher| watcher.has_room_for_files()),
            wants_build,
        })
    }

    /// What a search of `folder` would count, if it would find nothing.
    pub fn rules_out(&self, folder: &Subfolder, token: &CancelToken) -> Option<SkipCounts> {
        let (lookup, candidates) = self.index.as_ref().filter(|_| folder.plan.takes_whole_trees())?;
        let node = IndexedListing::of(folder.parent)?.children[folder.index].folder()?;
        let subtree = Subtrees { lookup, scope: folder.plan.scope, token }.get(node, folder.path, folder.rules)?;
        let is_covered = candidates.covers(subtree.added)
            && subtree.max_file_size <= self.max_file_size
            && (self.skips_binary || subtree.counts.binary == 0);
        (is_covered && !candidates.includes_any(&subtree.columns)).then(|| subtree.counts.clone())
    }

    #[inline]
    pub fn verdict(&self, entry: &Entry) -> IndexVerdict {
        let Some((lookup, candidates)) = &self.index else { return IndexVerdict::Whole };
        let summary = entry.folder.visitor_state.get_or_init(|| {
            let summary = Summary::of(IndexedListing::of(entry.folder)?, lookup)?;
            (candidates.covers(summary.added) && summary.max_file_size <= self.max_file_size).then_some(summary)
        });
        match summary.as_ref().and_then(|summary| Some(summary.downcast_ref::<Summary>()?.entry(entry.index))) {
            Some((Kind::Text, columns)) if !columns.iter().any(|column| candidates.includes(*column)) => {
                IndexVerdict::NoMatch
            }
            Some((Kind::Binary, _)) if self.skips_binary => IndexVerdict::Binary,
            _ => self.verdict_of_file(entry),
        }
    }

    #[inline(never)]
    fn verdict_of_file(&self, Entry { folder, index, .. }: &Entry) -> IndexVerdict {
        let Some(((lookup, candidates), (snapshot, file))) = self.index.as_ref().zip(Lookup::entry(folder, *index))
        else {
            return IndexVerdict::Whole;
        };
        let mut file = file.lock();
        if !matches!(file.content, Content::Unread) {
            lookup.refresh(folder, *index, snapshot, &mut file);
        }
        let lacks_watch =
            || self.can_watch_files && !lookup.is_live(&file.watch) && !file.is_linked && lookup.is_watched(snapshot);
        if match file.content {
            Content::Unread => true,
            Content::Declined => false,
            _ => lacks_watch(),
        } && !self.wants_build.load(Relaxed)
        {
            self.wants_build.store(true, Relaxed);
        }
        match &file.content {
            _ if file.version.size > self.max_file_size => IndexVerdict::Whole,
            Content::Binary if self.skips_binary => IndexVerdict::Binary,
            Content::Text(text) if candidates.covers(text.added) => {
                match text.chunks.iter().filter(|chunk| candidates.includes(chunk.column)).count() {
                    0 => IndexVerdict::NoMatch,
                    count if self.needs_whole_files || count == text.chunks.len() => IndexVerdict::Whole,
                    _ => IndexVerdict::Parts(Parts::of(text, candidates)),
                }
            }
            _ => IndexVerdict::Whole,
        }
    }
}

/// The runs of lines of a file that may match.
pub struct Parts {
    pub file_size: u64,
    /// Each is the number of lines left out before it, and its bytes.
    runs: VecDeque<(usize, Range<u64>)>,
}

impl Parts {
    fn of(text: &IndexedText, candidates: &Candidates) -> Self {
        let (mut runs, mut left_out, mut start) = (VecDeque::<(usize, Range<u64>)>::new(), 0, 0);
        for chunk in &text.chunks {
            let end = start + u64::from(chunk.bytes);
            match runs.back_mut() {
                _ if !candidates.includes(chunk.column) => left_out += chunk.line_breaks as usize,
                Some((_, run)) if run.end == start => run.end = end,
                _ => runs.push_back((std::mem::take(&mut left_out), start..end)),
            }
            start = end;
        }
        Self { file_size: start, runs }
    }

    /// The file with the other lines empty, so that line numbers hold. A pattern that rules a chunk out matches no empty line.
    pub fn read_from(self, file: File) -> impl Read {
        PartsReader { parts: self, file }
    }
}

struct PartsReader {
    parts: Parts,
    file: File,
}

impl Read for PartsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some((left_out, run)) = self.parts.runs.front_mut() else { return Ok(0) };
        if *left_out > 0 {
            let length = buffer.len().min(*left_out);
            buffer[..length].fill(b'\n');
            *left_out -= length;
            return Ok(length);
        }
        let length = buffer.len().min((run.end - run.start) as usize);
        let read = self.file.read_at(&mut buffer[..length], run.start)?;
        run.start += read as u64;
        if run.is_empty() {
            self.parts.runs.pop_front();
        }
        Ok(read)
    }
}
