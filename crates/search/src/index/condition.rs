//! The bits that a chunk's filter must have for a pattern to match in it.

use regex_syntax::hir::Hir;

use super::{
    bloom::Filter,
    class_query,
    grams::{Alphabet, Gram},
    text_query::Analysis,
};

#[derive(Debug, PartialEq)]
pub enum Condition {
    /// All of them.
    Bits(Vec<u16>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub const NOTHING: Self = Self::All(Vec::new());

    /// For chunks in `alphabet`. With `spans_lines`, a match may lie in several of them.
    pub fn of(pattern: &Hir, alphabet: Alphabet, spans_lines: bool) -> Self {
        let text = Analysis { alphabet, spans_lines }.required_by(pattern);
        if spans_lines { text } else { Self::All(vec![text, class_query::required_by(pattern, alphabet)]) }
    }

    pub fn all_of(grams: impl IntoIterator<Item = Gram>) -> Self {
        Self::Bits(grams.into_iter().flat_map(Gram::bits).collect())
    }

    pub fn any_of(grams: impl IntoIterator<Item = Gram>) -> Self {
        Self::Any(grams.into_iter().map(|gram| Self::all_of([gram])).collect())
    }

    /// The fewest bits that meet it.
    pub fn strength(&self) -> usize {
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

/// Whether the index would keep a file that has `text`, with each line in a chunk of its own if `spans_lines`.
pub fn may_match(pattern: &Hir, spans_lines: bool, text: &[u8]) -> bool {
    let mut filter = Filter::default();
    text.split_inclusive(|byte| spans_lines && *byte == b'\n').chain([&[][..]]).any(|chunk| {
        filter.add(chunk);
        let folded = filter.finish();
        let rows: Vec<u64> = folded.words.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1)).collect();
        Condition::of(pattern, folded.alphabet, spans_lines).met_by(&rows, 1) == 1
    })
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;

    use super::*;

    /// Tries `rounds` patterns made of `atoms` on texts made of `letters`. Returns how many matches it has checked.
    fn check_matches(atoms: &str, letters: &[&str], rounds: usize) -> usize {
        let atoms: Vec<_> = atoms.split(' ').collect();
        let (mut rng, mut matched) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..rounds {
            let flags = ["(?mR)", "(?imR)"][rng.usize(..2)];
            let pattern =
                (0..rng.usize(2..6)).fold(flags.to_owned(), |so_far, _| so_far + atoms[rng.usize(..atoms.len())]);
            let (regex, hir) = (Regex::new(&pattern).unwrap(), regex_syntax::parse(&pattern).unwrap());
            let text: String = (0..3000).map(|_| letters[rng.usize(..letters.len())]).collect();
            // Short texts leave a filter nearly empty, so that a wrong bit shows.
            for part in text.split('|').filter(|part| regex.is_match(part)).take(8) {
                matched += 1;
                let spans_lines = regex.find(part).is_some_and(|found| part[found.range()].contains('\n'));
                assert!(may_match(&hir, spans_lines || rng.bool(), part.as_bytes()), "{pattern} in {part:?}");
            }
        }
        matched
    }

    #[test]
    fn a_text_that_matches_is_never_ruled_out() {
        let atoms = r"ab Ks é abab AB [aK] [aA] (ab|sK) (?:ab)+ s? a{2,3} . \b \B ^ $ (é|) b* | (?i) (?-i) \d \d{2,} \s+ \s* \s \x20 \t 1 [12] \n (a\s)+ [^\x00-\x7f]";
        let letters = "a,b,ab,AB,A,k,K,\u{212a},s,ſ,é,É,Ks, ,\t,\u{a0},\n,\r\n,1,27,٣,|,|";
        assert!(check_matches(atoms, &letters.split(',').collect::<Vec<_>>(), 900) > 2000);
    }

    #[test]
    fn neither_is_one_that_matches_classes() {
        let atoms = r"\b \b \B ^ $ \d \d+ \d* \d{2} \d{4} \d{1,3} [A-Z] [A-Z]{2} [a-z]{3} [0-9a-f]{4} [0-9a-f]{8,} \w \w{4} .{8} \W - \. [-.] 12 (?:\d-){2} \p{Lu} abc ABC _ \s \x20{2}";
        let letters = "1,12,007,2024,A,AB,ABC,abc,f,_,-,-,., ,\n,É,٣,|";
        assert!(check_matches(atoms, &letters.split(',').collect::<Vec<_>>(), 900) > 2000);
    }

    #[test]
    fn long_runs_are_found() {
        for length in [4, 63, 64, 127, 128, 129, 255, 256, 257, 600] {
            for class in [r"\d", "[0-9a-f]", "[0-9a-zA-Z]", r"\S"] {
                let hir = regex_syntax::parse(&format!(r"\b{class}{{{length}}}\b")).unwrap();
                assert!(may_match(&hir, false, "7".repeat(length).as_bytes()), "{length} of {class}");
            }
        }
    }

    #[test]
    fn each_kind_of_search_rules_out_a_text_that_comes_close() {
        for (pattern, text) in [
            ("OOM", "a room"),
            ("room", "OOM ROOM"),
            (r"\btls\b", "ioctls and tls_ops"),
            ("rx.*stall", "install"),
            (r"[a-z]+_needle\(", "a_needle"),
            ("(?i)sickness|kiss me", "© kiss you"),
            ("(needle|thread)+x*", "needs"),
            (r"def\s+run", "def main, and run"),
            (r"(?m)^include", "#include"),
            (r"\d\d:\d\d", "12.30: 45"),
            (r"\d{4}-\d\d", "© 12-30 2024"),
            (r"\b[A-Z]{3}\d{5}\b", "0xFFF00000"),
            ("[0-9a-f]{40}", "0x0123456789abcdef"),
            (r"[^\x00-\x7f]", "plain"),
            ("é", "plain"),
        ] {
            assert!(!may_match(&regex_syntax::parse(pattern).unwrap(), false, text.as_bytes()), "{pattern}");
        }
    }
}
