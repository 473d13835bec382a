//! A matcher that can be stopped inside one huge haystack: a very long line, or a whole file under `multiline`.
//!
//! A regex search cannot be interrupted. So a scout steps through the haystack with heartbeats, and the real matcher
//! starts where the scout found the first possible match.

use std::cell::{OnceCell, RefCell};

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use regex_automata::{
    Anchored, Input, MatchKind, Span,
    hybrid::dfa::{Cache, DFA},
    nfa::thompson,
    util::prefilter::Prefilter,
};
use regex_syntax::hir::Hir;

use super::pattern::Pattern;
use crate::{
    error::{Error, Result},
    task::CancelToken,
};

/// Searching less than this takes a few milliseconds at most.
const STRIDE: usize = 1 << 20;

/// A pattern with what one thread needs to search for it.
pub struct Scouted {
    pub pattern: Pattern,
    scout: OnceCell<Option<RefCell<Scout>>>,
}

impl Scouted {
    pub fn new(pattern: Pattern) -> Self {
        Self { pattern, scout: OnceCell::new() }
    }
}

#[derive(Clone, Copy)]
pub struct Stoppable<'a> {
    pub scouted: &'a Scouted,
    /// `None` for a synchronous search, which nothing stops.
    pub token: Option<&'a CancelToken>,
}

impl Matcher for Stoppable<'_> {
    type Captures = NoCaptures;
    type Error = Error;

    fn find_at(&self, haystack: &[u8], mut at: usize) -> Result<Option<Match>> {
        let Scouted { pattern, scout } = self.scouted;
        if let Some(token) = self.token
            && haystack.len() - at > STRIDE
            && let Some(scout) = scout.get_or_init(|| Scout::new(&pattern.superset).map(RefCell::new))
        {
            match scout.borrow_mut().first_start(haystack, at, token)? {
                Some(start) => at = start,
                None => return Ok(None),
            }
        }
        Ok(pattern.matcher.find_at(haystack, at).unwrap_or(None))
    }

    fn find_candidate_line(&self, haystack: &[u8]) -> Result<Option<LineMatchKind>> {
        if self.token.is_some() && haystack.len() > STRIDE {
            return Ok(self.find(haystack)?.map(|hit| LineMatchKind::Confirmed(hit.start())));
        }
        Ok(self.scouted.pattern.matcher.find_candidate_line(haystack).unwrap_or(None))
    }

    fn new_captures(&self) -> Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.scouted.pattern.matcher.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.scouted.pattern.matcher.line_terminator()
    }
}

struct Scout {
    forward: (DFA, Cache),
    reverse: (DFA, Cache),
    prefix: Option<Prefilter>,
}

impl Scout {
    fn new(hir: &Hir) -> Option<Self> {
        let build = |reverse: bool, kind| {
            let nfa =
                thompson::Config::new().utf8(false).reverse(reverse).which_captures(thompson::WhichCaptures::None);
            let nfa = thompson::Compiler::new().configure(nfa).build_from_hir(hir).ok()?;
            let config = DFA::config().match_kind(kind).unicode_word_boundary(true);
            let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
            let cache = dfa.create_cache();
            Some((dfa, cache))
        };
        Some(Self {
            forward: build(false, MatchKind::LeftmostFirst)?,
            reverse: build(true, MatchKind::All)?,
            prefix: Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, hir).filter(Prefilter::is_fast),
        })
    }

    /// No match starts between `from` and the returned offset. It is `from` itself where the scout has to give up,
    /// as it does on a Unicode word boundary outside ASCII.
    fn first_start(&mut self, haystack: &[u8], mut from: usize, token: &CancelToken) -> Result<Option<usize>> {
        if let Some(prefix) = &self.prefix {
            loop {
                token.heartbeat()?;
                let end = haystack.len().min(from + STRIDE + prefix.max_needle_len());
                match prefix.find(haystack, Span { start: from, end }) {
                    Some(found) => break from = found.start.min(from + STRIDE),
                    None if end == haystack.len() => return Ok(None),
                    None => from += STRIDE,
                }
            }
        }
        let (dfa, cache) = &mut self.forward;
        let Ok(mut state) = dfa.start_state_forward(cache, &Input::new(haystack).range(from..)) else {
            return Ok(Some(from));
        };
        let (mut end, mut at) = (None, from);
        while !state.is_dead() && at <= haystack.len() {
            if at % (STRIDE / 16) == 0 {
                token.heartbeat()?;
            }
            let next = match haystack.get(at) {
                Some(byte) => dfa.next_state(cache, state, *byte),
                None => dfa.next_eoi_state(cache, state),
            };
            match next {
                Ok(next) if !next.is_quit() => state = next,
                _ => return Ok(Some(from)),
            }
            // A DFA reports a match one byte late.
            if state.is_match() {
                end = Some(at);
                // Finding the leftmost match's end could take the rest of the haystack, again for every match.
                if at - from < STRIDE {
                    return Ok(Some(from));
                }
            }
            at += 1;
        }
        let (dfa, cache) = &mut self.reverse;
        Ok(end.map(|end| {
            let start = dfa.try_search_rev(cache, &Input::new(haystack).range(from..end).anchored(Anchored::Yes));
            start.ok().flatten().map_or(from, |start| start.offset())
        }))
    }
}
