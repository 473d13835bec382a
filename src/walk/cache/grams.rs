//! Four-byte grams: those that a file has, and those that a pattern requires. ASCII letters count in lower case.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

const GRAM_BYTES: usize = 4;
/// A filter has from 2^8 to 2^19 bits.
pub const FILTER_SIZES: std::ops::RangeInclusive<u32> = 8..=19;
/// A filter is halved for as long as no more than this share of its bits is set.
const MOST_LOAD_PERCENT: usize = 42;
const MOST_ALTERNATIVES: usize = 16;
/// Longer text narrows no further.
const LONGEST_STRING: usize = 48;

/// Any number of its low bits is a bit's position in a filter of that size.
fn hash(gram: u32) -> usize {
    (u64::from(gram).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

/// A Bloom filter of one file's grams, with one hash.
#[derive(Default)]
pub struct Filter {
    pub words: Vec<u64>,
    gram: u32,
}

impl Filter {
    pub fn reset(&mut self, file_size: usize) {
        let bits =
            file_size.saturating_mul(4).clamp(1 << FILTER_SIZES.start(), 1 << FILTER_SIZES.end()).next_power_of_two();
        self.words.clear();
        self.words.resize(bits / 64, 0);
    }

    pub fn add(&mut self, bytes: &mut [u8]) {
        bytes.make_ascii_lowercase();
        let (mut gram, last_word) = (self.gram, self.words.len() - 1);
        for byte in bytes {
            gram = gram << 8 | u32::from(*byte);
            let bit = hash(gram);
            self.words[(bit / 64) & last_word] |= 1 << (bit % 64);
        }
        self.gram = gram;
    }

    pub fn shrink(&mut self) {
        while self.words.len() * 64 > 1 << FILTER_SIZES.start() {
            let half = self.words.len() / 2;
            let (low, high) = self.words.split_at_mut(half);
            let set: usize = low.iter().zip(&*high).map(|(a, b)| (a | b).count_ones() as usize).sum();
            if set * 100 > half * 64 * MOST_LOAD_PERCENT {
                break;
            }
            low.iter_mut().zip(high).for_each(|(a, b)| *a |= *b);
            self.words.truncate(half);
        }
    }
}

/// A condition that holds for every text in which a pattern matches.
#[derive(Debug, PartialEq)]
pub enum Required {
    Nothing,
    Gram(usize),
    All(Vec<Required>),
    Any(Vec<Required>),
}

type Strings = BTreeSet<Vec<u8>>;

impl Required {
    pub fn by(hir: &Hir) -> Self {
        if let Some(strings) = exact(hir) {
            return Self::one_of(&strings);
        }
        match hir.kind() {
            HirKind::Capture(group) => Self::by(&group.sub),
            HirKind::Repetition(repeat) if repeat.min > 0 => Self::by(&repeat.sub),
            HirKind::Alternation(branches) => Self::Any(branches.iter().map(Self::by).collect()),
            HirKind::Concat(parts) => Self::in_sequence(parts),
            HirKind::Literal(literal) => Self::one_of(&[literal.0[..LONGEST_STRING].to_ascii_lowercase()].into()),
            _ => Self::Nothing,
        }
    }

    fn in_sequence(parts: &[Hir]) -> Self {
        let (mut all, mut run) = (Vec::new(), empty());
        for part in parts.iter().take(1000) {
            let next = exact(part);
            if let Some(longer) = next.as_ref().and_then(|next| product(&run, next)) {
                run = longer;
                continue;
            }
            all.push(Self::one_of(&run));
            run = match next {
                // The end of the old run stays, so that the grams across the seam are not lost.
                Some(next) => {
                    let ends =
                        run.iter().map(|text| text[text.len().saturating_sub(GRAM_BYTES - 1)..].to_vec()).collect();
                    product(&ends, &next).unwrap_or(next)
                }
                None => {
                    all.push(Self::by(part));
                    empty()
                }
            };
        }
        all.push(Self::one_of(&run));
        Self::All(all)
    }

    fn one_of(strings: &Strings) -> Self {
        let gram = |bytes: &[u8]| Self::Gram(hash(bytes.iter().fold(0, |gram, byte| gram << 8 | u32::from(*byte))));
        Self::Any(strings.iter().map(|text| Self::All(text.windows(GRAM_BYTES).map(gram).collect())).collect())
    }

    /// Which of `among` meet it, for 64 files at once: bit `n` of `rows[b]` is bit `b` of file `n`'s filter.
    pub fn met_by(&self, rows: &[u64], among: u64) -> u64 {
        match self {
            _ if among == 0 => 0,
            Self::Nothing => among,
            Self::Gram(hash) => among & rows[hash & (rows.len() - 1)],
            Self::All(parts) => parts.iter().fold(among, |left, part| part.met_by(rows, left)),
            Self::Any(parts) => parts.iter().fold(0, |met, part| met | part.met_by(rows, among & !met)),
        }
    }
}

fn empty() -> Strings {
    [Vec::new()].into()
}

fn product(firsts: &Strings, seconds: &Strings) -> Option<Strings> {
    few(firsts.iter().flat_map(|first| seconds.iter().map(move |second| [&first[..], second].concat())))
}

fn few(strings: impl IntoIterator<Item = Vec<u8>>) -> Option<Strings> {
    let mut set = Strings::new();
    for text in strings {
        set.insert((text.len() <= LONGEST_STRING).then(|| text.to_ascii_lowercase())?);
        if set.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(set)
}

/// Every string that `hir` can match, if they are few and short. Case folding is already spelled out in its classes.
fn exact(hir: &Hir) -> Option<Strings> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(empty()),
        HirKind::Literal(literal) => few([literal.0.to_vec()]),
        HirKind::Class(Class::Unicode(class)) => few(class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .map(|character| character.to_string().into())),
        HirKind::Class(Class::Bytes(class)) => {
            few(class.iter().flat_map(|range| range.start()..=range.end()).map(|byte| vec![byte]))
        }
        HirKind::Capture(group) => exact(&group.sub),
        HirKind::Repetition(repeat) => {
            let (most, once) = (repeat.max.filter(|most| *most <= 8)?, exact(&repeat.sub)?);
            let or_nothing = few(once.iter().cloned().chain([Vec::new()]))?;
            (0..most).try_fold(empty(), |so_far, round| {
                product(&so_far, if round < repeat.min { &once } else { &or_nothing })
            })
        }
        HirKind::Concat(parts) => parts.iter().try_fold(empty(), |so_far, part| product(&so_far, &exact(part)?)),
        HirKind::Alternation(branches) => {
            branches.iter().try_fold(Strings::new(), |so_far, branch| few(so_far.into_iter().chain(exact(branch)?)))
        }
    }
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;

    use super::*;

    fn may_match(pattern: &str, text: &str) -> bool {
        let mut filter = Filter::default();
        filter.reset(text.len());
        filter.add(&mut text.as_bytes().to_vec());
        filter.shrink();
        let rows: Vec<u64> = filter.words.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1)).collect();
        Required::by(&regex_syntax::parse(pattern).unwrap()).met_by(&rows, 1) == 1
    }

    #[test]
    fn a_text_that_matches_is_never_ruled_out() {
        let atoms = [
            "ab", "Ks", "é", "abab", "[aK]", "(ab|sK)", "(?:ab)+", "s?", "a{2,3}", ".", r"\b", "(é|)", "b*", "|",
            "(?i)",
        ];
        let letters = ["a", "b", "ab", "k", "K", "\u{212a}", "s", "ſ", "é", "É", "Ks", " "];
        let (mut rng, mut matched) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..1500 {
            let flag = ["", "(?i)"][rng.usize(..2)];
            let pattern =
                (0..rng.usize(2..6)).fold(flag.to_owned(), |so_far, _| so_far + atoms[rng.usize(..atoms.len())]);
            let regex = Regex::new(&pattern).unwrap();
            let text: String = (0..2000).map(|_| letters[rng.usize(..letters.len())]).collect();
            for found in regex.find_iter(&text).take(10) {
                matched += 1;
                assert!(may_match(&pattern, &text[found.range()]), "{pattern} in {}", &text[found.range()]);
            }
        }
        assert!(matched > 5000);
    }

    #[test]
    fn literal_parts_rule_texts_out() {
        for pattern in ["needle", r"[a-z]+_needle\(", "(?i)sickness|kiss me", "(needle|thread)+x*"] {
            assert!(!may_match(pattern, "nothing of the kind"), "{pattern}");
        }
    }
}
