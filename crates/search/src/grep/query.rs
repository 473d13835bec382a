//! A checked search request.

use grep_searcher::{Encoding, Searcher, SearcherBuilder};

use super::pattern::Pattern;

/// The most that one line, or one file under `multiline`, may take in memory.
pub const MAX_BUFFER_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Content,
    FilesWithMatches,
    Count,
}

pub struct Query {
    pub mode: Mode,
    pub invert: bool,
    pub encoding: Option<Encoding>,
    pub offset: usize,
    pub max_count: usize,
    pub max_per_file: usize,
    pub before: usize,
    pub after: usize,
    pub max_columns: usize,
}

impl Query {
    /// How many matches of one file can matter: a full page, and one more to show that the page overflows.
    pub fn enough_per_file(&self) -> usize {
        match self.mode {
            Mode::Content => self.offset.saturating_add(self.max_count).saturating_add(1),
            Mode::FilesWithMatches => 1,
            Mode::Count => usize::MAX,
        }
    }

    pub fn searcher(&self, pattern: &Pattern) -> Searcher {
        SearcherBuilder::new()
            .line_terminator(pattern.terminator)
            .multi_line(pattern.multiline)
            .invert_match(self.invert)
            .line_number(self.mode == Mode::Content)
            .before_context(self.before)
            .after_context(self.after)
            .encoding(self.encoding.clone())
            .heap_limit(Some(MAX_BUFFER_BYTES))
            .build()
    }
}
