//! The facts about a line that a filter holds, and the bits that stand for each.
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
    |byte| *byte != b'\n',
];

pub const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub const fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

/// A byte as `Gram::shape` has it. A run of digits counts as one there, which serves `\d+`.
pub const fn shape(byte: u8) -> u8 {
    match byte {
        b'0'..=b'9' => b'0',
        _ if is_space(byte) => b' ',
        _ => byte.to_ascii_lowercase(),
    }
}

/// A byte as `Gram::window` has it, in two bits.
pub const fn kind(byte: u8) -> u8 {
    match byte {
        b'A'..=b'Z' => 1,
        b'a'..=b'z' => 2,
        b'0'..=b'9' => 3,
        _ => 0,
    }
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

#[derive(Clone, Copy)]
pub struct Gram {
    key: u64,
    bit_count: u16,
}

impl Gram {
    fn new(sort: u64, content: u64, bit_count: u16) -> Self {
        Self { key: sort << 56 | content, bit_count }
    }

    fn packed(bytes: &[u8]) -> u64 {
        bytes.iter().fold(0, |packed, byte| packed << 8 | u64::from(byte.to_ascii_lowercase()))
    }

    pub fn pair(bytes: [u8; 2]) -> Self {
        Self::new(1, Self::packed(&bytes), if bytes.iter().all(u8::is_ascii_alphabetic) { 2 } else { 0 })
    }

    /// Three capitals are a fact of their own, so that `OOM` is not taken for `room`.
    pub fn trigram(bytes: [u8; 3]) -> Self {
        let bit_count = match bytes {
            _ if bytes.iter().all(u8::is_ascii_alphabetic) => 5,
            _ if bytes.iter().all(u8::is_ascii_punctuation) => 3,
            _ if bytes.contains(&b' ') => 0,
            _ if bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) => 2,
            _ => 1,
        };
        Self::new(2 + u64::from(bytes.iter().all(u8::is_ascii_uppercase)), Self::packed(&bytes), bit_count)
    }

    /// A whole word.
    pub fn word(bytes: [u8; 3]) -> Self {
        Self::new(4, Self::packed(&bytes), 3)
    }

    /// A byte that stands between two digits.
    pub fn separator(byte: u8) -> Self {
        Self::new(5, byte.into(), if byte.is_ascii_alphanumeric() { 0 } else { 4 })
    }

    /// `shapes` ends with the `shape` of each byte.
    #[inline]
    pub fn shape(shapes: u64) -> Self {
        Self::new(6, shapes & ((1 << (8 * SHAPE_BYTES)) - 1), 2)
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
    pub fn bits(self) -> impl Iterator<Item = u16> {
        let product = u128::from(self.key) * 0x9e37_79b9_7f4a_7c15;
        let hash = (product >> 64) as u64 ^ product as u64;
        let (first, step) = ((hash >> 32) as u16, (hash >> 16) as u16 | 1);
        (0..self.bit_count).map(move |number| first.wrapping_add(step.wrapping_mul(number)))
    }
}
