//! The facts about a text that a filter holds, and the bits that stand for each.
//!
//! Each bit halves the chunks that are read in vain, and takes memory. So a fact gets many bits only if a search may
//! have nothing else to go on, as with a word of three letters. Letters count in lower case, and a run of white space as
//! one space. Any change here is a change of the stored format.

/// How many bytes a `Gram::shape` has, and a `Gram::window`.
pub const SHAPE_BYTES: usize = 5;
pub const WINDOW_BYTES: usize = 6;
/// The classes of `Gram::run`. Each also has all bytes outside ASCII.
pub const RUN_CLASSES: [fn(&u8) -> bool; 8] = [
    u8::is_ascii_digit,
    u8::is_ascii_hexdigit,
    u8::is_ascii_uppercase,
    u8::is_ascii_lowercase,
    u8::is_ascii_alphabetic,
    u8::is_ascii_alphanumeric,
    |byte| is_word(*byte),
    u8::is_ascii_graphic,
];

pub const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_')
}

pub const fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r') | (byte == b' ')
}

/// A byte as `Gram::shape` has it. A run of digits counts as one there, which serves `\d+`.
pub const fn shape(byte: u8) -> u8 {
    if byte.is_ascii_digit() { b'0' } else { byte.to_ascii_lowercase() }
}

/// A byte as `Gram::window` has it, in two bits.
pub const fn kind(byte: u8) -> u8 {
    byte.is_ascii_uppercase() as u8 + 2 * byte.is_ascii_lowercase() as u8 + 3 * byte.is_ascii_digit() as u8
}

/// What a chunk's text is made of. In a narrow alphabet, classes such as `\d` have few members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alphabet {
    Ascii,
    /// Without what `\d`, `\s` or an ASCII letter under `(?i)` matches outside ASCII, and without bytes that are not UTF-8.
    Usual,
    Any,
}

impl Alphabet {
    pub const ALL: [Self; 3] = [Self::Ascii, Self::Usual, Self::Any];

    pub fn of_char(character: char) -> Self {
        match character {
            _ if character.is_ascii() => Self::Ascii,
            'ſ' | '\u{212a}' | '\u{fffd}' => Self::Any,
            _ if character.is_numeric() || character.is_whitespace() => Self::Any,
            _ => Self::Usual,
        }
    }

    pub fn of(text: &[u8]) -> Self {
        let widest = || String::from_utf8_lossy(text).chars().map(Self::of_char).max();
        if text.is_ascii() { Self::Ascii } else { widest().unwrap_or(Self::Ascii) }
    }
}

// What a byte is, so that one `&` tells what all bytes of a gram are.
const VISIBLE: u8 = 1;
const IN_NAME: u8 = 2;
const PUNCTUATION: u8 = 4;
const LETTER: u8 = 8;
/// It is also the bit that makes the letter small.
const CAPITAL: u8 = 32;

static SORTS: [u8; 256] = {
    let (mut sorts, mut byte) = ([0; 256], 0);
    while byte < 256 {
        sorts[byte] = match byte as u8 {
            0 | b' ' => 0,
            b'A'..=b'Z' => VISIBLE | IN_NAME | LETTER | CAPITAL,
            b'a'..=b'z' => VISIBLE | IN_NAME | LETTER,
            b'0'..=b'9' | 128.. => VISIBLE | IN_NAME,
            _ => VISIBLE | PUNCTUATION,
        };
        byte += 1;
    }
    sorts
};

/// The bits of a trigram, by what all its bytes are.
static TRIGRAM_BITS: [u8; 16] = {
    let mut bits = [0; 16];
    bits[VISIBLE as usize] = 1;
    bits[(VISIBLE | IN_NAME) as usize] = 2;
    bits[(VISIBLE | PUNCTUATION) as usize] = 3;
    bits[(VISIBLE | IN_NAME | LETTER) as usize] = 5;
    bits
};

/// The bytes in lower case, and what they all are.
#[inline]
fn packed(bytes: &[u8]) -> (u64, u8) {
    bytes.iter().fold((0, u8::MAX), |(packed, all), byte| {
        let sort = SORTS[usize::from(*byte)];
        (packed << 8 | u64::from(byte | sort & CAPITAL), all & sort)
    })
}

#[derive(Clone, Copy)]
pub struct Gram {
    key: u64,
    bit_count: u16,
}

impl Gram {
    #[inline]
    fn new(sort: u64, content: u64, bit_count: u16) -> Self {
        Self { key: content << 24 | sort, bit_count }
    }

    #[inline]
    pub fn pair(bytes: [u8; 2]) -> Self {
        let (content, all) = packed(&bytes);
        Self::new(1, content, if all & LETTER != 0 { 2 } else { 0 })
    }

    /// Three capitals are a fact of their own, so that `OOM` is not taken for `room`.
    #[inline]
    pub fn trigram(bytes: [u8; 3]) -> Self {
        let (content, all) = packed(&bytes);
        Self::new(2 | u64::from(all & CAPITAL), content, TRIGRAM_BITS[usize::from(all % 16)].into())
    }

    /// A whole word.
    pub fn word(bytes: [u8; 3]) -> Self {
        Self::new(4, packed(&bytes).0, 3)
    }

    /// A byte that stands between two digits.
    pub fn separator(byte: u8) -> Self {
        Self::new(5, byte.into(), if byte.is_ascii_alphanumeric() { 0 } else { 4 })
    }

    /// `shapes` ends with the `shape` of each byte.
    #[inline]
    pub fn shape(shapes: u64) -> Self {
        Self { key: shapes << (64 - 8 * SHAPE_BYTES), bit_count: 2 }
    }

    /// `kinds` has the `kind` of each byte. Only the surroundings of numbers are kept.
    pub fn window(kinds: usize) -> Self {
        let digits = (kinds & kinds >> 1 & 0x5555).count_ones();
        Self::new(7, kinds as u64, if digits >= 2 { 4 } else { 0 })
    }

    /// At least `2^power` bytes in a row from one of `RUN_CLASSES`.
    pub fn run(class: usize, power: u32) -> Self {
        Self::new(8, (class as u64) << 8 | u64::from(power), if power >= 2 { 4 } else { 0 })
    }

    /// Any number of a position's low bits is the position in a filter of that size.
    #[inline]
    fn bit(self, number: u16) -> u16 {
        let hash = ((u128::from(self.key) * 0x9e37_79b9_7f4a_7c15) >> 48) as u32;
        (hash as u16).wrapping_add(((hash >> 16) as u16).wrapping_mul(number))
    }

    #[inline]
    pub fn bits(self) -> impl Iterator<Item = u16> {
        (0..self.bit_count).map(move |number| self.bit(number))
    }

    /// With zeros after its bits.
    #[inline]
    pub fn padded_bits<const MOST: usize>(self) -> [u16; MOST] {
        debug_assert!(usize::from(self.bit_count) <= MOST);
        std::array::from_fn(|number| {
            std::hint::select_unpredictable((number as u16) < self.bit_count, self.bit(number as u16), 0)
        })
    }
}
