//! The bits that a chunk's filter must have for a pattern to match in it.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::grams::{quadgram_bit, shape, trigram_bits};

const MAX_ALTERNATIVES: usize = 16;
/// Longer text narrows no further, and neither do more parts or repeats.
const MAX_STRING_LENGTH: usize = 48;
const MAX_PARTS: usize = 1000;
const MAX_REPEATS: u32 = 8;

#[derive(Debug, PartialEq)]
pub enum NgramQuery {
    /// All of them.
    Bits(Vec<u16>),
    All(Vec<NgramQuery>),
    Any(Vec<NgramQuery>),
}

/// What is known of one byte of a match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Byte {
    /// In lower case.
    Exact(u8),
    /// Some digit, or some white space.
    Shape(u8),
}

type Strings = BTreeSet<Vec<Byte>>;

#[derive(Clone, Copy)]
pub struct Analysis {
    /// The condition is for ASCII text, in which classes such as `\d` are small.
    pub is_ascii: bool,
    /// A match may lie in several chunks, so the condition is about one part of it that has no line break.
    pub spans_lines: bool,
}

impl NgramQuery {
    pub const NOTHING: Self = Self::All(Vec::new());

    fn one_of(strings: &Strings) -> Self {
        let bits_of = |text: &Vec<Byte>| {
            let pack = |gram: u32, byte: u8| gram << 8 | u32::from(byte);
            let quadgrams = text.windows(4).map(|window| {
                let shapes = window.iter().map(|(Byte::Exact(byte) | Byte::Shape(byte))| shape(*byte));
                quadgram_bit(shapes.fold(0, pack))
            });
            let trigrams = text.windows(3).filter_map(|window| match *window {
                [Byte::Exact(a), Byte::Exact(b), Byte::Exact(c)] => {
                    Some(trigram_bits([a, b, c].into_iter().fold(0, pack)))
                }
                _ => None,
            });
            Self::Bits(quadgrams.chain(trigrams.flatten()).collect())
        };
        Self::Any(strings.iter().map(bits_of).collect())
    }

    /// The fewest bits that meet it.
    fn strength(&self) -> usize {
        match self {
            Self::Bits(bits) => bits.len(),
            Self::All(parts) => parts.iter().map(Self::strength).fold(0, usize::saturating_add),
            Self::Any(parts) => parts.iter().map(Self::strength).min().unwrap_or(usize::MAX),
        }
    }

    /// Which of `among` meet it, for 64 chunks at once: bit `n` of `rows[b]` is bit `b` of chunk `n`'s filter.
    pub fn met_by(&self, rows: &[u64], among: u64) -> u64 {
        match self {
            _ if among == 0 => 0,
            // Each row is a cache miss, and those of one group overlap.
            Self::Bits(bits) => bits.chunks(10).fold(among, |left, group| match left {
                0 => 0,
                _ => group.iter().fold(left, |left, bit| left & rows[usize::from(*bit) & (rows.len() - 1)]),
            }),
            Self::All(parts) => parts.iter().fold(among, |left, part| part.met_by(rows, left)),
            Self::Any(parts) => parts.iter().fold(0, |met, part| met | part.met_by(rows, among & !met)),
        }
    }
}

impl Analysis {
    pub fn required_by(self, hir: &Hir) -> NgramQuery {
        if let Some(strings) = self.exact(hir) {
            return NgramQuery::one_of(&strings);
        }
        match hir.kind() {
            HirKind::Capture(group) => self.required_by(&group.sub),
            HirKind::Repetition(repeat) if repeat.min > 0 => match self.at_each_end(hir) {
                Some(strings) => NgramQuery::one_of(&strings),
                None => self.required_by(&repeat.sub),
            },
            HirKind::Alternation(branches) => {
                NgramQuery::Any(branches.iter().map(|hir| self.required_by(hir)).collect())
            }
            HirKind::Concat(parts) => self.in_sequence(parts),
            HirKind::Literal(literal) if !has_replacement(&literal.0) => {
                let line = literal.0.split(|byte| *byte == b'\n').max_by_key(|line| line.len()).unwrap_or_default();
                NgramQuery::one_of(&[spelled(&line[..line.len().min(MAX_STRING_LENGTH)])].into())
            }
            _ => NgramQuery::NOTHING,
        }
    }

    fn in_sequence(self, parts: &[Hir]) -> NgramQuery {
        let (mut all, mut run) = (Vec::new(), empty());
        for part in parts.iter().take(MAX_PARTS) {
            let exact = self.exact(part);
            let is_exact = exact.is_some();
            let Some(next) = exact.or_else(|| self.at_each_end(part)) else {
                all.extend([NgramQuery::one_of(&std::mem::replace(&mut run, empty())), self.required_by(part)]);
                continue;
            };
            run = product(&run, &next).unwrap_or_else(|| {
                all.push(NgramQuery::one_of(&run));
                // The end of the old run stays, so that the grams across the seam are not lost.
                let ends = run.iter().map(|text| text[text.len().saturating_sub(3)..].to_vec()).collect();
                product(&ends, &next).unwrap_or_else(|| next.clone())
            });
            if !is_exact {
                all.push(NgramQuery::one_of(&std::mem::replace(&mut run, next)));
            }
        }
        all.push(NgramQuery::one_of(&run));
        match self.spans_lines {
            true => all.into_iter().max_by_key(NgramQuery::strength).unwrap_or(NgramQuery::NOTHING),
            false => NgramQuery::All(all),
        }
    }

    /// The strings that a repetition such as `\s+` both starts and ends with.
    fn at_each_end(self, hir: &Hir) -> Option<Strings> {
        let HirKind::Repetition(repeat) = hir.kind() else { return None };
        let once = self.exact(&repeat.sub).filter(|_| repeat.min > 0)?;
        (0..repeat.min.min(MAX_REPEATS)).try_fold(empty(), |so_far, _| product(&so_far, &once))
    }

    /// Every string that `hir` can match, if they are few and short. Case folding is already spelled out in its classes.
    fn exact(self, hir: &Hir) -> Option<Strings> {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Some(empty()),
            HirKind::Literal(literal) if self.spans_lines && literal.0.contains(&b'\n') => None,
            HirKind::Literal(literal) if has_replacement(&literal.0) => None,
            HirKind::Literal(literal) => few([spelled(&literal.0[..literal.0.len().min(MAX_STRING_LENGTH + 1)])]),
            HirKind::Class(Class::Unicode(class)) => self.members(
                class.iter().flat_map(|range| range.start()..=range.end()).map(|member| member.to_string().into()),
            ),
            HirKind::Class(Class::Bytes(class)) => {
                self.members(class.iter().flat_map(|range| range.start()..=range.end()).map(|member| vec![member]))
            }
            HirKind::Capture(group) => self.exact(&group.sub),
            HirKind::Repetition(repeat) => {
                let (max, once) = (repeat.max.filter(|max| *max <= MAX_REPEATS)?, self.exact(&repeat.sub)?);
                let or_nothing = few(once.iter().cloned().chain([Vec::new()]))?;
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
        for member in members.take_while(|member| !self.is_ascii || member.is_ascii()) {
            strings.insert(match member[..] {
                [b'\n'] if self.spans_lines => return None,
                _ if has_replacement(&member) => return None,
                [byte] if matches!(shape(byte), b'0' | b' ') => vec![Byte::Shape(shape(byte))],
                _ => spelled(&member),
            });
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
    text.iter().map(|byte| Byte::Exact(byte.to_ascii_lowercase())).collect()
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

/// Whether the index would keep a file that has `text`, with each line in a chunk of its own if `spans_lines`.
pub fn may_match(pattern: &Hir, spans_lines: bool, text: &[u8]) -> bool {
    let mut filter = super::grams::Filter::default();
    text.split_inclusive(|byte| spans_lines && *byte == b'\n').chain([&[][..]]).any(|chunk| {
        filter.add(chunk);
        let folded = filter.finish();
        let rows: Vec<u64> = folded.words.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1)).collect();
        Analysis { is_ascii: folded.is_ascii, spans_lines }.required_by(pattern).met_by(&rows, 1) == 1
    })
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;

    use super::*;

    #[test]
    fn a_text_that_matches_is_never_ruled_out() {
        let atoms =
            r"ab Ks é abab [aK] (ab|sK) (?:ab)+ s? a{2,3} . \b (é|) b* | (?i) \d \d{2,} \s+ \s 1 [12] \n (a\s)+";
        let atoms: Vec<_> = atoms.split(' ').collect();
        let letters = ["a", "b", "ab", "k", "K", "\u{212a}", "s", "ſ", "é", "É", "Ks", " ", "\t", "\n", "1", "27", "٣"];
        let (mut rng, mut matched) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..600 {
            let flag = ["", "(?i)"][rng.usize(..2)];
            let pattern =
                (0..rng.usize(2..6)).fold(flag.to_owned(), |so_far, _| so_far + atoms[rng.usize(..atoms.len())]);
            let (regex, hir) = (Regex::new(&pattern).unwrap(), regex_syntax::parse(&pattern).unwrap());
            let text: String = (0..3000).map(|_| letters[rng.usize(..letters.len())]).collect();
            for found in regex.find_iter(&text).take(5).map(|found| &text[found.range()]) {
                matched += 1;
                assert!(
                    may_match(&hir, found.contains('\n') || rng.bool(), found.as_bytes()),
                    "{pattern} in {found:?}"
                );
            }
        }
        assert!(matched > 1000);
    }

    #[test]
    fn literal_parts_and_shapes_rule_texts_out() {
        for pattern in [
            "OOM",
            r"[a-z]+_needle\(",
            "(?i)sickness|kiss me",
            "(needle|thread)+x*",
            r"\d{4}-\d\d",
            r"\sthing\s+kind\s",
        ] {
            assert!(!may_match(&regex_syntax::parse(pattern).unwrap(), false, b"nothing of the kind"), "{pattern}");
        }
    }
}
