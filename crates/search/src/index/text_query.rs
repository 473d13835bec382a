//! The grams that the text of a pattern requires.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::{
    condition::Condition,
    grams::{Alphabet, Gram, SHAPE_BYTES, is_space, shape},
};

const MAX_ALTERNATIVES: usize = 16;
/// Longer text narrows no further, and neither do more parts or repeats.
const MAX_STRING_LENGTH: usize = 48;
const MAX_PARTS: usize = 1000;
const MAX_REPEATS: u32 = 8;

/// What is known of one byte of a match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Byte {
    /// A space stands for any run of white space.
    Exact(u8),
    /// A letter in either case, given as a capital.
    Letter(u8),
    /// A run of digits.
    Digits,
}

const SPACE: Byte = Byte::Exact(b' ');

impl Byte {
    /// A digit stands for all.
    fn value(self) -> u8 {
        match self {
            Self::Exact(byte) | Self::Letter(byte) => byte,
            Self::Digits => b'0',
        }
    }
}

type Strings = BTreeSet<Vec<Byte>>;

#[derive(Clone, Copy)]
pub struct Analysis {
    pub alphabet: Alphabet,
    /// A match may lie in several chunks, so the condition is about one part of it that has no line break.
    pub spans_lines: bool,
}

fn grams_of(text: &[Byte]) -> Condition {
    let mut text = text.to_vec();
    text.dedup_by(|next, last| *next == SPACE && *last == SPACE);
    let mut shapes: Vec<u8> = text.iter().map(|byte| shape(byte.value())).collect();
    shapes.dedup_by(|next, last| *next == b'0' && *last == b'0');

    let pack = |window: &[u8]| window.iter().fold(0, |packed, byte| packed << 8 | u64::from(*byte));
    let mut grams: Vec<Gram> = shapes.windows(SHAPE_BYTES).map(|window| Gram::shape(pack(window))).collect();
    let mut either_case = Vec::new();
    for window in text.array_windows::<3>().filter(|window| !window.contains(&Byte::Digits)) {
        let capitals = window.map(Byte::value);
        if capitals.iter().all(u8::is_ascii_uppercase) && window.iter().any(|byte| matches!(byte, Byte::Letter(_))) {
            either_case
                .push(Condition::any_of([capitals.map(|byte| byte.to_ascii_lowercase()), capitals].map(Gram::trigram)));
        } else {
            grams.push(Gram::trigram(capitals));
        }
    }
    grams.extend(shapes.array_windows().map(|pair| Gram::pair(*pair)));
    grams.extend(shapes.array_windows().filter_map(|window| match window {
        [b'0', byte, b'0'] => Some(Gram::separator(*byte)),
        _ => None,
    }));
    Condition::All([Condition::all_of(grams)].into_iter().chain(either_case).collect())
}

impl Analysis {
    pub fn required_by(self, hir: &Hir) -> Condition {
        if let Some(strings) = self.exact(hir) {
            return self.one_of(&strings);
        }
        match hir.kind() {
            HirKind::Capture(group) => self.required_by(&group.sub),
            HirKind::Repetition(repeat) if repeat.min > 0 => match self.at_each_end(hir) {
                Some(strings) => self.one_of(&strings),
                None => self.required_by(&repeat.sub),
            },
            HirKind::Alternation(branches) => {
                Condition::Any(branches.iter().map(|hir| self.required_by(hir)).collect())
            }
            HirKind::Concat(parts) => self.in_sequence(parts),
            HirKind::Literal(literal) if !has_replacement(&literal.0) => {
                let line = literal.0.split(|byte| *byte == b'\n').max_by_key(|line| line.len()).unwrap_or_default();
                self.one_of(&[spelled(&line[..line.len().min(MAX_STRING_LENGTH)])].into())
            }
            _ => Condition::NOTHING,
        }
    }

    fn one_of(self, strings: &Strings) -> Condition {
        let can_occur =
            |text: &&Vec<Byte>| self.alphabet > Alphabet::Ascii || text.iter().all(|byte| byte.value().is_ascii());
        Condition::Any(strings.iter().filter(can_occur).map(|text| grams_of(text)).collect())
    }

    fn in_sequence(self, parts: &[Hir]) -> Condition {
        let (mut all, mut run) = (Vec::new(), empty());
        for part in parts.iter().take(MAX_PARTS) {
            let exact = self.exact(part);
            let is_exact = exact.is_some();
            let Some(next) = exact.or_else(|| self.at_each_end(part)) else {
                all.extend([self.one_of(&std::mem::replace(&mut run, empty())), self.required_by(part)]);
                continue;
            };
            run = product(&run, &next).unwrap_or_else(|| {
                all.push(self.one_of(&run));
                // The end of the old run stays, so that the grams across the seam are not lost.
                let ends = run.iter().map(|text| text[text.len().saturating_sub(SHAPE_BYTES - 1)..].to_vec()).collect();
                product(&ends, &next).unwrap_or_else(|| next.clone())
            });
            if !is_exact {
                all.push(self.one_of(&std::mem::replace(&mut run, next)));
            }
        }
        all.push(self.one_of(&run));
        match self.spans_lines {
            true => all.into_iter().max_by_key(Condition::strength).unwrap_or(Condition::NOTHING),
            false => Condition::All(all),
        }
    }

    /// The strings that a repetition such as `(ab)+` both starts and ends with.
    fn at_each_end(self, hir: &Hir) -> Option<Strings> {
        let HirKind::Repetition(repeat) = hir.kind() else { return None };
        let once = self.exact(&repeat.sub).filter(|_| repeat.min > 0)?;
        (0..repeat.min.min(MAX_REPEATS)).try_fold(empty(), |so_far, _| product(&so_far, &once))
    }

    /// Every string that `hir` can match, if they are few and short. Case folding is already spelled out in its classes.
    fn exact(self, hir: &Hir) -> Option<Strings> {
        match hir.kind() {
            // A filter has white space at both ends of each line.
            HirKind::Look(Look::StartLF | Look::StartCRLF | Look::EndLF | Look::EndCRLF) => few([vec![SPACE]]),
            HirKind::Empty | HirKind::Look(_) => Some(empty()),
            HirKind::Literal(literal) if self.spans_lines && literal.0.contains(&b'\n') => None,
            HirKind::Literal(literal) if has_replacement(&literal.0) => None,
            HirKind::Literal(literal) => few([spelled(&literal.0[..literal.0.len().min(MAX_STRING_LENGTH + 1)])]),
            HirKind::Class(Class::Unicode(class)) => {
                let members = class.iter().flat_map(|range| range.start()..=range.end());
                let members = members.take_while(|member| self.alphabet > Alphabet::Ascii || member.is_ascii());
                let members = members.filter(|member| Alphabet::of_char(*member) <= self.alphabet);
                self.members(members.map(|member| member.to_string().into()))
            }
            HirKind::Class(Class::Bytes(class)) => {
                let members = class.iter().flat_map(|range| range.start()..=range.end());
                self.members(
                    members
                        .filter(|member| self.alphabet > Alphabet::Ascii || member.is_ascii())
                        .map(|member| vec![member]),
                )
            }
            HirKind::Capture(group) => self.exact(&group.sub),
            HirKind::Repetition(repeat) => {
                let once = self.exact(&repeat.sub)?;
                let or_nothing = few(once.iter().cloned().chain([Vec::new()]))?;
                if once.len() == 1 && once.first().is_some_and(|text| matches!(text[..], [SPACE | Byte::Digits])) {
                    return Some(if repeat.min > 0 { once } else { or_nothing });
                }
                let max = repeat.max.filter(|max| *max <= MAX_REPEATS)?;
                (0..max).try_fold(empty(), |so_far, round| {
                    product(&so_far, if round < repeat.min { &once } else { &or_nothing })
                })
            }
            HirKind::Concat(parts) => {
                parts.iter().try_fold(empty(), |so_far, part| product(&so_far, &self.exact(part)?))
            }
            HirKind::Alternation(branches) => branches
                .iter()
                .try_fold(Strings::new(), |so_far, branch| few(so_far.into_iter().chain(self.exact(branch)?))),
        }
    }

    /// For a class, whose members come in ascending order.
    fn members(self, members: impl Iterator<Item = Vec<u8>>) -> Option<Strings> {
        let mut strings = Strings::new();
        for member in members {
            let text = match member[..] {
                [b'\n'] if self.spans_lines => return None,
                _ if has_replacement(&member) => return None,
                [b'0'..=b'9'] => vec![Byte::Digits],
                [letter @ b'a'..=b'z'] if strings.remove(&spelled(&[letter.to_ascii_uppercase()])) => {
                    vec![Byte::Letter(letter.to_ascii_uppercase())]
                }
                _ => spelled(&member),
            };
            strings.insert(text);
            if strings.len() > MAX_ALTERNATIVES {
                return None;
            }
        }
        Some(strings)
    }
}

/// U+FFFD in a pattern also matches bytes that are not UTF-8.
fn has_replacement(text: &[u8]) -> bool {
    text.windows(3).any(|bytes| bytes == "\u{fffd}".as_bytes())
}

fn spelled(text: &[u8]) -> Vec<Byte> {
    text.iter().map(|byte| if is_space(*byte) { SPACE } else { Byte::Exact(*byte) }).collect()
}

fn empty() -> Strings {
    [Vec::new()].into()
}

fn product(firsts: &Strings, seconds: &Strings) -> Option<Strings> {
    few(firsts.iter().flat_map(|first| seconds.iter().map(move |second| [&first[..], second].concat())))
}

fn few(strings: impl IntoIterator<Item = Vec<Byte>>) -> Option<Strings> {
    let mut set = Strings::new();
    for text in strings {
        set.insert(Some(text).filter(|text| text.len() <= MAX_STRING_LENGTH)?);
        if set.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(set)
}
