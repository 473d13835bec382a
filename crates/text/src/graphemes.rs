//! Splits UTF-16 text that has no escapes into graphemes (UAX #29), and measures them as `string-width` does.

use super::properties::*;

pub const TAB: u16 = 0x09;
pub const LF: u16 = 0x0a;
pub const CR: u16 = 0x0d;
pub const SPACE: u16 = 0x20;
/// Nothing below this joins a printable ASCII character.
const FIRST_MARK: u16 = 0x300;
const EMOJI_STYLE: u32 = 0xfe0f;
const KEYCAP: u32 = 0x20e3;

fn is_printable_ascii(unit: u16) -> bool {
    (SPACE..0x7f).contains(&unit)
}

pub fn width(mut text: &[u16], tab_width: usize) -> usize {
    let mut total = 0;
    while let Some(&unit) = text.first() {
        let (length, width) = match is_printable_ascii(unit).then(|| ascii_run(text)) {
            Some(run @ 1..) => (run, run),
            _ => first(text, tab_width),
        };
        text = &text[length..];
        total += width;
    }
    total
}

/// How many leading units are printable ASCII characters that are each a whole grapheme.
fn ascii_run(text: &[u16]) -> usize {
    let is_ascii = |block: &&[u16; 8]| block.iter().fold(true, |all, &unit| all & is_printable_ascii(unit));
    let blocks = 8 * text.as_chunks().0.iter().take_while(is_ascii).count();
    let run = blocks + text[blocks..].iter().take_while(|&&unit| is_printable_ascii(unit)).count();
    run.saturating_sub(usize::from(text.get(run).is_some_and(|&next| next >= FIRST_MARK)))
}

/// The length and the width of the first grapheme of `text`, which is not empty.
#[inline(always)]
pub fn first(text: &[u16], tab_width: usize) -> (usize, usize) {
    match *text {
        [unit, next, ..] if is_printable_ascii(unit) && next < FIRST_MARK => (1, 1),
        [TAB, ..] => (1, tab_width),
        [CR, LF, ..] => (2, 0),
        _ => first_by_rules(text),
    }
}

/// The first code point and its length. A lone surrogate stands for itself.
#[inline(always)]
pub fn decode(text: &[u16]) -> Option<(u32, usize)> {
    match *text {
        [high @ 0xd800..0xdc00, low @ 0xdc00..0xe000, ..] => {
            Some((0x1_0000 + (u32::from(high & 0x3ff) << 10) + u32::from(low & 0x3ff), 2))
        }
        [unit, ..] => Some((unit.into(), 1)),
        [] => None,
    }
}

fn first_by_rules(text: &[u16]) -> (usize, usize) {
    let Some((code, base_length)) = decode(text) else { return (0, 0) };
    let base = Properties::of(code);
    let (mut cluster, mut length) = (Cluster::starting_with(base), base_length);
    while let Some((code, more)) = decode(&text[length..])
        && cluster.take(Properties::of(code))
    {
        length += more;
    }
    (length, if length == base_length { base.width() } else { cluster_width(&text[..length]) })
}

/// What the rules need to know of the characters so far.
struct Cluster {
    last: Properties,
    /// The characters that can join only because of a longer sequence that ends in `last`.
    awaits: u32,
    /// The kind of character before the marks that end in `last`: `PICTOGRAPH`, `CONSONANT` or neither.
    stem: u32,
}

impl Cluster {
    #[inline(always)]
    fn starting_with(first: Properties) -> Self {
        Self { last: first, awaits: first.only(REGIONAL), stem: first.only(PICTOGRAPH | CONSONANT) }
    }

    /// Adds `next` if it belongs to this grapheme.
    #[inline(always)]
    fn take(&mut self, next: Properties) -> bool {
        let joining = match self.last {
            last if last.any(CONTROL) => return false,
            last if last.any(PREPEND) => {
                *self = Self::starting_with(next);
                return !next.any(CONTROL);
            }
            last if last.any(JAMO_L) => JAMO_L | JAMO_V | SYLLABLE_LV | SYLLABLE_LVT,
            last if last.any(JAMO_V | SYLLABLE_LV) => JAMO_V | JAMO_T,
            last if last.any(JAMO_T | SYLLABLE_LVT) => JAMO_T,
            _ => 0,
        };
        if !next.any(joining | self.awaits | EXTEND | JOINER | SPACING) {
            return false;
        }
        let keep_if = |condition: bool, flags: u32| if condition { flags } else { 0 };
        self.awaits = keep_if(next.any(JOINER), self.stem & PICTOGRAPH)
            | keep_if(next.any(LINKER), self.stem & CONSONANT)
            | keep_if(next.any(IN_CONJUNCT), self.awaits & CONSONANT);
        self.stem = next.only(PICTOGRAPH | CONSONANT)
            | keep_if(next.any(EXTEND), self.stem & PICTOGRAPH)
            | keep_if(next.any(LINKER | IN_CONJUNCT), self.stem & CONSONANT);
        self.last = next;
        true
    }
}

fn code_points(mut text: &[u16]) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let (code, length) = decode(text)?;
        text = &text[length..];
        Some(code)
    })
}

/// The width of a grapheme of several characters.
fn cluster_width(cluster: &[u16]) -> usize {
    if is_emoji(cluster) {
        return 2;
    }
    let mut visible = code_points(cluster).map(Properties::of).filter(|character| character.width() > 0).peekable();
    let Some(&base) = visible.peek() else { return 0 };
    if !base.any(JAMO_L | JAMO_V | JAMO_T) {
        return base.width()
            + visible.skip(1).filter(|mark| mark.any(ADDS_WIDTH)).map(Properties::width).sum::<usize>();
    }
    // A vowel and a final consonant share the block of the leading consonant. Any other jamo stands beside it.
    let mut total = 0;
    while let Some(jamo) = visible.next() {
        total += jamo.width();
        if jamo.any(JAMO_L) && visible.next_if(|next| next.any(JAMO_V)).is_some() {
            visible.next_if(|next| next.any(JAMO_T));
        }
    }
    total
}

fn is_emoji(cluster: &[u16]) -> bool {
    let mut codes = code_points(cluster);
    let (Some(base), Some(second)) = (codes.next(), codes.next()) else { return false };
    let is = |code, flags| Properties::of(code).any(flags);
    match (second, codes.next(), codes.next()) {
        // The ASCII characters that count as emoji are the digits, `#` and `*`.
        (KEYCAP, None, _) | (EMOJI_STYLE, Some(KEYCAP), None) => base < 0x80 && is(base, EMOJI),
        (EMOJI_STYLE, None, _) => is(base, PICTOGRAPH) && is(base, EMOJI),
        (_, None, _) => is(base, REGIONAL) && is(second, REGIONAL) || is(base, TAKES_TONE) && is(second, TONE),
        _ => code_points(cluster).filter(|&code| is(code, PICTOGRAPH)).nth(1).is_some(),
    }
}
