//! Searches one huge haystack with heartbeats: a very long line, or a whole file under `multiline`.

use natives_base::{CancelToken, Error, Result};
use regex_automata::{
    Anchored, Input, MatchKind, Span,
    hybrid::dfa::{Cache, DFA},
    nfa::thompson::{self, NFA, State},
    util::{prefilter::Prefilter, primitives::StateID},
};
use regex_syntax::hir::Hir;

const PREFILTER_STRIDE: usize = 1 << 20;
/// A step can have to build a state of the DFA, which takes as long as the pattern is.
const HEARTBEAT_BYTES: usize = 256;

pub struct ChunkedMatcher {
    nfa: NFA,
    /// Forward and in reverse, unless the pattern is too large for them.
    dfas: Option<[(DFA, Cache); 2]>,
    prefix: Option<Prefilter>,
}

/// A DFA cannot tell a Unicode word boundary outside ASCII.
struct GaveUp;

impl ChunkedMatcher {
    pub fn new(hir: &Hir) -> Result<Self> {
        let compile = |reverse: bool| {
            let config =
                thompson::Config::new().utf8(false).reverse(reverse).which_captures(thompson::WhichCaptures::None);
            thompson::Compiler::new()
                .configure(config)
                .build_from_hir(hir)
                .map_err(|cause| Error::pattern(format!("Invalid pattern: {cause}")))
        };
        let dfa = |nfa: NFA, kind| {
            let config = DFA::config().match_kind(kind).unicode_word_boundary(true);
            let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
            let cache = dfa.create_cache();
            Some((dfa, cache))
        };
        let nfa = compile(false)?;
        let dfas = dfa(nfa.clone(), MatchKind::LeftmostFirst).zip(dfa(compile(true)?, MatchKind::All)).map(Into::into);
        Ok(Self {
            nfa,
            dfas,
            prefix: Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, hir).filter(Prefilter::is_fast),
        })
    }

    pub fn find(&mut self, haystack: &[u8], from: usize, token: &CancelToken) -> Result<Option<(usize, usize)>> {
        let Some(from) = self.next_start(haystack, from, token)? else { return Ok(None) };
        if let Some([forward, reverse]) = &mut self.dfas {
            match last_match(forward, &Input::new(haystack).range(from..), false, token)? {
                Ok(None) => return Ok(None),
                Ok(Some(end)) => {
                    let before = Input::new(haystack).range(from..end).anchored(Anchored::Yes);
                    if let Ok(Some(start)) = last_match(reverse, &before, true, token)? {
                        return Ok(Some((start, end)));
                    }
                }
                Err(GaveUp) => {}
            }
        }
        self.simulate(haystack, from, token)
    }

    /// No match starts between `from` and the returned offset.
    fn next_start(&self, haystack: &[u8], mut from: usize, token: &CancelToken) -> Result<Option<usize>> {
        let Some(prefix) = &self.prefix else { return Ok(Some(from)) };
        loop {
            token.heartbeat()?;
            let end = haystack.len().min(from + PREFILTER_STRIDE + prefix.max_needle_len());
            match prefix.find(haystack, Span { start: from, end }) {
                Some(found) => return Ok(Some(found.start.min(from + PREFILTER_STRIDE))),
                None if end == haystack.len() => return Ok(None),
                None => from += PREFILTER_STRIDE,
            }
        }
    }

    /// Runs the NFA's threads side by side, in the order of their priority. Each is a state and where its match began.
    fn simulate(&self, haystack: &[u8], mut at: usize, token: &CancelToken) -> Result<Option<(usize, usize)>> {
        let (mut threads, mut pending, mut found) = (Vec::<(StateID, usize)>::new(), Vec::new(), None);
        let mut last_seen = vec![usize::MAX; self.nfa.states().len()];
        while at <= haystack.len() && (found.is_none() || !threads.is_empty()) {
            if threads.is_empty() {
                let Some(start) = self.next_start(haystack, at, token)? else { break };
                at = start;
            }
            if at.is_multiple_of(HEARTBEAT_BYTES) {
                token.heartbeat()?;
            }
            if found.is_none() {
                threads.push((self.nfa.start_anchored(), at));
            }
            pending.extend(threads.drain(..).rev());
            while let Some((state, start)) = pending.pop() {
                if std::mem::replace(&mut last_seen[state.as_usize()], at) == at {
                    continue;
                }
                let mut advance = |next: Option<StateID>| threads.extend(next.map(|next| (next, start)));
                match self.nfa.state(state) {
                    State::ByteRange { trans } => advance(trans.matches(haystack, at).then_some(trans.next)),
                    State::Sparse(sparse) => advance(sparse.matches(haystack, at)),
                    State::Dense(dense) => advance(dense.matches(haystack, at)),
                    State::Look { look, next } if self.nfa.look_matcher().matches(*look, haystack, at) => {
                        pending.push((*next, start))
                    }
                    State::Union { alternates } => pending.extend(alternates.iter().rev().map(|next| (*next, start))),
                    State::BinaryUnion { alt1, alt2 } => pending.extend([(*alt2, start), (*alt1, start)]),
                    State::Capture { next, .. } => pending.push((*next, start)),
                    State::Match { .. } => {
                        found = Some((start, at));
                        pending.clear();
                    }
                    State::Look { .. } | State::Fail => {}
                }
            }
            at += 1;
        }
        Ok(found)
    }
}

/// The far end of the match, from the near end of `input`.
fn last_match(
    (dfa, cache): &mut (DFA, Cache),
    input: &Input,
    is_reverse: bool,
    token: &CancelToken,
) -> Result<std::result::Result<Option<usize>, GaveUp>> {
    let start = if is_reverse { dfa.start_state_reverse(cache, input) } else { dfa.start_state_forward(cache, input) };
    let Ok(mut state) = start else { return Ok(Err(GaveUp)) };
    let mut found = None;
    // A DFA reports a match one byte late, so it gets the byte beyond the input too.
    for step in 0..=input.get_span().len() {
        if step.is_multiple_of(HEARTBEAT_BYTES) {
            token.heartbeat()?;
        }
        let at = if is_reverse { input.end() - step } else { input.start() + step };
        let next = match input.haystack().get(at.wrapping_sub(is_reverse.into())) {
            Some(byte) => dfa.next_state(cache, state, *byte),
            None => dfa.next_eoi_state(cache, state),
        };
        match next {
            Ok(next) if next.is_dead() => break,
            Ok(next) if !next.is_quit() => state = next,
            _ => return Ok(Err(GaveUp)),
        }
        if state.is_match() {
            found = Some(at);
        }
    }
    Ok(Ok(found))
}
