//! A pattern as the searcher sees it. A regex search cannot be interrupted, so it gets at most one stride at a time.

use std::cell::{Cell, OnceCell, RefCell};

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use natives_base::{CancelToken, Error, Result};

use super::{backtrack::Backtracker, chunked::ChunkedMatcher, pattern::Pattern};

/// A pattern with what one thread needs to search for it.
pub struct Engines {
    pub pattern: Pattern,
    chunked: OnceCell<Result<RefCell<ChunkedMatcher>>>,
    backtracker: RefCell<Backtracker>,
    /// The searcher keeps only an error's text.
    pub failure: Cell<Option<Error>>,
}

impl Engines {
    pub fn new(pattern: Pattern) -> Self {
        Self { pattern, chunked: OnceCell::new(), backtracker: RefCell::default(), failure: Cell::new(None) }
    }

    /// For one file or string. `token` is `None` for a synchronous search, which nothing stops.
    pub fn matcher<'a>(&'a self, token: Option<&'a CancelToken>) -> Stoppable<'a> {
        self.backtracker.borrow_mut().reset();
        Stoppable { engines: self, token }
    }
}

#[derive(Clone, Copy)]
pub struct Stoppable<'a> {
    engines: &'a Engines,
    pub token: Option<&'a CancelToken>,
}

impl Stoppable<'_> {
    fn find_regex(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        let Engines { pattern, chunked, .. } = self.engines;
        match self.token.filter(|_| haystack.len() - at > pattern.stride) {
            Some(token) => match chunked.get_or_init(|| ChunkedMatcher::new(&pattern.hir).map(RefCell::new)) {
                Ok(chunked) => {
                    Ok(chunked.borrow_mut().find(haystack, at, token)?.map(|(start, end)| Match::new(start, end)))
                }
                Err(error) => Err(error.clone()),
            },
            None => Ok(pattern.regex.find_at(haystack, at).unwrap_or(None)),
        }
    }

    /// A position in the first line of `lines` that may match, and whether it surely does.
    fn find_line(&self, lines: &[u8]) -> Result<Option<(usize, bool)>> {
        let pattern = &self.engines.pattern;
        if self.token.is_some() && lines.len() > pattern.stride {
            // One long line, which `find_at` gets next.
            return Ok(Some((0, false)));
        }
        if let Some(run) = &pattern.class_run {
            return Ok(run.find(lines).map(|at| (at, false)));
        }
        Ok(pattern.regex.find_candidate_line(lines).unwrap_or(None).map(|found| match found {
            LineMatchKind::Confirmed(at) => (at, pattern.backtracking.is_none()),
            LineMatchKind::Candidate(at) => (at, false),
        }))
    }
}

impl Matcher for Stoppable<'_> {
    type Captures = NoCaptures;
    type Error = Error;

    fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        let Engines { pattern, backtracker, failure, .. } = self.engines;
        // The searcher takes off a line's ending only if that is CRLF, and `^` would match after it.
        let haystack = if pattern.multiline { haystack } else { haystack.strip_suffix(b"\n").unwrap_or(haystack) };
        // Slow lines would otherwise add up unnoticed.
        if let Some(token) = self.token.filter(|_| haystack.len() - at > pattern.stride / 1024) {
            token.heartbeat()?;
        }
        let Some(program) = &pattern.backtracking else { return self.find_regex(haystack, at) };
        let found = backtracker.borrow_mut().find(program, haystack, at, self.token);
        Ok(found.inspect_err(|error| failure.set(Some(error.clone())))?.map(|(start, end)| Match::new(start, end)))
    }

    fn find_candidate_line(&self, haystack: &[u8]) -> Result<Option<LineMatchKind>> {
        let (mut start, stride) = (0, self.token.map_or(usize::MAX, |_| self.engines.pattern.stride));
        loop {
            let rest = &haystack[start..];
            let line_end = rest
                .get(..stride)
                .and_then(|head| memchr::memrchr(b'\n', head).or_else(|| memchr::memchr(b'\n', rest)));
            let lines = &rest[..line_end.map_or(rest.len(), |at| at + 1)];
            // An empty match at the very end belongs to the line that starts there.
            match self.find_line(lines)?.filter(|(at, _)| *at < lines.len() || lines.len() == rest.len()) {
                Some((at, true)) => return Ok(Some(LineMatchKind::Confirmed(start + at))),
                // No line starts after the last line break.
                Some((at, false)) if at == rest.len() && rest.ends_with(b"\n") => return Ok(None),
                Some((at, false)) => return Ok(Some(LineMatchKind::Candidate(start + at))),
                None if lines.len() == rest.len() => return Ok(None),
                None => start += lines.len(),
            }
            self.token.map_or(Ok(()), CancelToken::heartbeat)?;
        }
    }

    fn new_captures(&self) -> Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        let pattern = &self.engines.pattern;
        pattern.regex.non_matching_bytes().filter(|_| pattern.backtracking.is_none())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.engines.pattern.regex.line_terminator()
    }
}
