//! Matches a pattern that has lookaround or backreferences.
//!
//! It is our own because a search has to stop on time, and neither PCRE2 nor fancy-regex can be interrupted.

mod compile;
mod first_bytes;

use natives_base::{CancelToken, Error, Result};
use regex_automata::util::look::{Look, LookMatcher};
use regex_syntax::hir::{Class, ClassUnicode};

/// The steps that one file or string may take: a sum to begin with, and more for each byte that is searched.
const FREE_STEPS: u64 = 30_000_000;
const STEPS_PER_BYTE: u64 = 300;
const STEPS_PER_HEARTBEAT: u64 = 1 << 16;
const MAX_CHOICES: usize = 4 << 20;
const UNSET: usize = usize::MAX;

/// A class, which matches one character or one byte.
struct Set {
    /// For each first byte, whether it matches alone.
    bytes: [bool; 256],
    /// For characters outside ASCII.
    wide: Option<ClassUnicode>,
}

enum Instruction {
    Literal(Box<[u8]>),
    /// As many as there are, and then fewer.
    Greedy {
        set: Box<Set>,
        min: u32,
        max: u32,
        /// What follows cannot match a member, so fewer are not tried.
        is_possessive: bool,
    },
    Assert(Look),
    /// Goes on at the first, and else at the second.
    Split(usize, usize),
    Jump(usize),
    Save(usize),
    /// Leaves a loop if its last round, which began at the position in the slot, took nothing.
    LeaveIfEmpty {
        slot: usize,
        exit: usize,
    },
    Backreference {
        slot: usize,
        ignores_case: bool,
    },
    /// Its body follows, up to a `Match`.
    Lookaround {
        is_behind: bool,
        is_negated: bool,
        exit: usize,
    },
    Match,
}

pub struct Program {
    instructions: Vec<Instruction>,
    slots: usize,
    /// No match starts inside a character.
    is_utf8: bool,
    first_bytes: first_bytes::Bytes,
}

enum Choice {
    Resume {
        next: usize,
        at: usize,
    },
    /// Resumes with one character fewer, down to `limit`.
    GiveBack {
        next: usize,
        at: usize,
        limit: usize,
        is_wide: bool,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

/// One thread's state.
#[derive(Default)]
pub struct Backtracker {
    choices: Vec<Choice>,
    slots: Vec<usize>,
    steps: u64,
    next_check: u64,
    searched_bytes: u64,
    looks: LookMatcher,
}

struct Search<'a> {
    program: &'a Program,
    haystack: &'a [u8],
    token: Option<&'a CancelToken>,
}

impl Backtracker {
    /// For a new file or string.
    pub fn reset(&mut self) {
        (self.steps, self.next_check, self.searched_bytes) = (0, 0, 0);
    }

    pub fn find(
        &mut self,
        program: &Program,
        haystack: &[u8],
        from: usize,
        token: Option<&CancelToken>,
    ) -> Result<Option<(usize, usize)>> {
        let search = Search { program, haystack, token };
        self.choices.clear();
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);
        let needs_boundary = matches!(
            program.instructions[0],
            Instruction::Assert(Look::WordUnicode | Look::WordAscii | Look::WordStartHalfUnicode)
        );
        let mut counted = from;
        for start in from..=haystack.len() {
            if let Some(&byte) = haystack.get(start)
                && (!program.first_bytes[usize::from(byte)]
                    || (needs_boundary && start > 0 && is_word(byte) & is_word(haystack[start - 1]))
                    || (program.is_utf8 && is_continuation(byte)))
            {
                if start.is_multiple_of(1 << 20) {
                    self.check(token)?;
                }
                continue;
            }
            self.searched_bytes += (start - std::mem::replace(&mut counted, start)) as u64 + 1;
            if let Some(end) = self.run(&search, 0, start, false)? {
                return Ok(Some((start, end)));
            }
        }
        Ok(None)
    }

    /// What a group has captured in the last match. It has to be one that the program wants.
    pub fn group(&self, index: u32) -> Option<std::ops::Range<usize>> {
        let slots = self.slots.get(2 * index as usize..2 * index as usize + 2)?;
        (!slots.contains(&UNSET)).then(|| slots[0]..slots[1])
    }

    #[cold]
    fn check(&mut self, token: Option<&CancelToken>) -> Result<()> {
        self.next_check = self.steps + STEPS_PER_HEARTBEAT;
        if self.steps > FREE_STEPS + self.searched_bytes * STEPS_PER_BYTE || self.choices.len() > MAX_CHOICES {
            return Err(Error::limit(format!(
                "Failed to search: the pattern backtracks past the limit of {FREE_STEPS} steps and {STEPS_PER_BYTE} for each byte; make it more specific"
            )));
        }
        token.map_or(Ok(()), CancelToken::heartbeat)
    }

    /// Returns where the match ends. On failure, the slots and the choices are as they were.
    fn run(&mut self, search: &Search, mut next: usize, mut at: usize, is_backward: bool) -> Result<Option<usize>> {
        let (haystack, floor) = (search.haystack, self.choices.len());
        let after = |text: &[u8], at: usize| match is_backward {
            true => haystack[..at].ends_with(text).then(|| at - text.len()),
            false => (haystack.get(at) == text.first() && haystack[at..].starts_with(text) || text.is_empty())
                .then(|| at + text.len()),
        };
        loop {
            self.steps += 1;
            if self.steps >= self.next_check {
                self.check(search.token)?;
            }
            let instruction = &search.program.instructions[next];
            next += 1;
            let moved = match instruction {
                Instruction::Literal(text) => after(text, at),
                Instruction::Greedy { set, min, max, is_possessive } => {
                    let (mut count, mut end, mut limit) = (0, at, at);
                    while count < *max
                        && let Some(further) = set.step(haystack, end, is_backward)
                    {
                        (count, end) = (count + 1, further);
                        if count == *min {
                            limit = end;
                        }
                        if count.is_multiple_of(1 << 20) {
                            self.check(search.token)?;
                        }
                    }
                    self.steps += u64::from(count / 4);
                    if count > *min && !is_possessive {
                        self.choices.push(Choice::GiveBack { next, at: end, limit, is_wide: set.wide.is_some() });
                    }
                    (count >= *min).then_some(end)
                }
                Instruction::Assert(look) => self.holds(*look, haystack, at).then_some(at),
                Instruction::Split(first, second) => {
                    self.choices.push(Choice::Resume { next: *second, at });
                    next = *first;
                    Some(at)
                }
                Instruction::Jump(target) => {
                    next = *target;
                    Some(at)
                }
                Instruction::Save(slot) => {
                    self.choices
                        .push(Choice::Restore { slot: *slot, value: std::mem::replace(&mut self.slots[*slot], at) });
                    Some(at)
                }
                Instruction::LeaveIfEmpty { slot, exit } => {
                    next = if self.slots[*slot] == at { *exit } else { next };
                    Some(at)
                }
                Instruction::Backreference { slot, ignores_case } => {
                    let text = haystack.get(self.slots[*slot]..self.slots[slot + 1]);
                    self.steps += text.map_or(0, |text| text.len() as u64 / 16);
                    text.and_then(|text| {
                        after(text, at)
                            .or_else(|| ignores_case.then(|| after_folded(haystack, text, at, is_backward))?)
                    })
                }
                Instruction::Lookaround { is_behind, is_negated, exit } => {
                    let before = self.choices.len();
                    let is_found = self.run(search, std::mem::replace(&mut next, *exit), at, *is_behind)?.is_some();
                    // It is never entered again, but its groups are undone with the rest.
                    let inside = self.choices.extract_if(before.., |choice| !matches!(choice, Choice::Restore { .. }));
                    inside.for_each(drop);
                    (is_found != *is_negated).then_some(at)
                }
                Instruction::Match => return Ok(Some(at)),
            };
            match moved.map(|at| (next, at)).or_else(|| self.backtrack(haystack, floor)) {
                Some(resumed) => (next, at) = resumed,
                None => return Ok(None),
            }
        }
    }

    /// The next instruction and position to try.
    #[inline]
    fn backtrack(&mut self, haystack: &[u8], floor: usize) -> Option<(usize, usize)> {
        while self.choices.len() > floor {
            match self.choices.pop()? {
                Choice::Resume { next, at } => return Some((next, at)),
                Choice::Restore { slot, value } => self.slots[slot] = value,
                Choice::GiveBack { next, mut at, limit, is_wide } => {
                    loop {
                        at = if at > limit { at - 1 } else { at + 1 };
                        if at == limit || !is_wide || !is_continuation(haystack[at]) {
                            break;
                        }
                    }
                    if at != limit {
                        self.choices.push(Choice::GiveBack { next, at, limit, is_wide });
                    }
                    return Some((next, at));
                }
            }
        }
        None
    }

    #[inline]
    fn holds(&self, look: Look, haystack: &[u8], at: usize) -> bool {
        let [before, after] = [haystack[..at].last(), haystack.get(at)].map(|byte| byte.copied().unwrap_or(b' '));
        // Looking a character up in Unicode's tables costs more than the rest of a step.
        if look == Look::WordUnicode && (before | after).is_ascii() {
            return is_word(before) != is_word(after);
        }
        self.looks.matches(look, haystack, at)
    }
}

impl Set {
    fn new(class: &Class) -> Self {
        match class {
            Class::Bytes(class) => Self {
                bytes: std::array::from_fn(|byte| {
                    class.iter().any(|range| (range.start()..=range.end()).contains(&(byte as u8)))
                }),
                wide: None,
            },
            Class::Unicode(class) => Self {
                bytes: std::array::from_fn(|byte| byte < 128 && contains(class, char::from(byte as u8))),
                wide: Some(class.clone()),
            },
        }
    }

    /// The position on the other side of one member.
    #[inline]
    fn step(&self, haystack: &[u8], at: usize, is_backward: bool) -> Option<usize> {
        let byte = *if is_backward { haystack[..at].last() } else { haystack.get(at) }?;
        let length = match &self.wide {
            Some(class) if !byte.is_ascii() => {
                character(haystack, at, is_backward).filter(|found| contains(class, *found))?.len_utf8()
            }
            _ => self.bytes[usize::from(byte)].then_some(1)?,
        };
        Some(if is_backward { at - length } else { at + length })
    }
}

fn contains(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < character)).is_some_and(|range| range.start() <= character)
}

/// In ASCII.
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_')
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The valid character that begins at `at`, or ends there.
fn character(haystack: &[u8], at: usize, is_backward: bool) -> Option<char> {
    if is_backward {
        let last = haystack[at.saturating_sub(4)..at].utf8_chunks().last()?;
        return last.valid().chars().next_back().filter(|_| last.invalid().is_empty());
    }
    haystack[at..haystack.len().min(at + 4)].utf8_chunks().next()?.valid().chars().next()
}

/// The position on the other side of `text`, in any case.
fn after_folded(haystack: &[u8], text: &[u8], at: usize, is_backward: bool) -> Option<usize> {
    let (mut in_text, mut at) = (if is_backward { text.len() } else { 0 }, at);
    while in_text != if is_backward { 0 } else { text.len() } {
        let (wanted, found) = (character(text, in_text, is_backward)?, character(haystack, at, is_backward)?);
        if !wanted.to_lowercase().eq(found.to_lowercase()) {
            return None;
        }
        (in_text, at) = match is_backward {
            true => (in_text - wanted.len_utf8(), at - found.len_utf8()),
            false => (in_text + wanted.len_utf8(), at + found.len_utf8()),
        };
    }
    Some(at)
}
