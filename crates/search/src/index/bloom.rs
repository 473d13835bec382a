//! Makes the Bloom filter of a chunk of text, from its grams.

use std::sync::LazyLock;

use super::grams::{Alphabet, Gram, RUN_CLASSES, WINDOW_BYTES, is_space, is_word, kind, shape};

/// A filter has from 2^8 to 2^14 bits.
pub const FILTER_SIZES: std::ops::RangeInclusive<u32> = 8..=14;
const MAX_BITS: usize = 1 << *FILTER_SIZES.end();
/// A chunk ends once this share of its filter's bits is set, which is after about 8 KB of source code.
const FULL_PERCENT: u32 = 55;
/// A filter is halved for as long as no more than this share would be set.
const MAX_FOLDED_PERCENT: u32 = 60;
const WINDOWS: usize = 1 << (2 * WINDOW_BYTES);
const RECENT_TRIGRAMS: usize = 4096;
/// How much text is scanned before its new trigrams get their bits.
const PIECE_BYTES: usize = 1024;

/// All that the scan asks about a byte.
#[derive(Clone, Copy)]
struct Traits {
    /// 255 in the byte of each of `RUN_CLASSES` that has it.
    classes: u64,
    /// Itself, or a space for any white space.
    plain: u8,
    shape: u8,
    kind: u8,
    is_word: bool,
}

static TRAITS: LazyLock<[Traits; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let byte = byte as u8;
        Traits {
            classes: u64::from_le_bytes(RUN_CLASSES.map(|has| if has(&byte) || !byte.is_ascii() { 255 } else { 0 })),
            plain: if is_space(byte) { b' ' } else { byte },
            shape: shape(byte),
            kind: kind(byte),
            is_word: is_word(byte),
        }
    })
});

/// The end of the line so far, in each form. The last byte is the lowest.
#[derive(Clone, Copy)]
struct Tail {
    plain: u32,
    shapes: u64,
    kinds: usize,
    words: u32,
    /// For each class, in a byte, the length of its run. One that overflows can only add a false find.
    runs: u64,
}

impl Tail {
    /// A line begins as if after white space, which serves `^`.
    const START: Self = Self { plain: b' ' as u32, shapes: b' ' as u64, kinds: 0, words: 0, runs: 0 };
}

pub struct Filter {
    /// One byte for each bit, as setting those does not wait for the write before.
    bits: Box<[u8; MAX_BITS]>,
    /// Most trigrams come again and again, and are found here by their hash.
    recent: Box<[u32; RECENT_TRIGRAMS]>,
    fresh: Box<[u32; PIECE_BYTES]>,
    windows: Box<[u8; WINDOWS]>,
    /// Each value that `Tail::runs` has had, joined bit by bit.
    runs: u64,
    tail: Tail,
    alphabet: Alphabet,
}

pub struct FoldedFilter {
    pub words: Vec<u64>,
    pub alphabet: Alphabet,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            bits: Box::new([0; _]),
            recent: Box::new([0; _]),
            fresh: Box::new([0; _]),
            windows: Box::new([0; _]),
            runs: 0,
            tail: Tail::START,
            alphabet: Alphabet::Ascii,
        }
    }
}

#[inline]
fn insert(bits: &mut [u8; MAX_BITS], gram: Gram) {
    gram.bits().for_each(|bit| bits[usize::from(bit) % MAX_BITS] = 1);
}

impl Filter {
    pub fn add(&mut self, text: &[u8]) {
        self.alphabet = self.alphabet.max(Alphabet::of(text));
        for piece in text.chunks(PIECE_BYTES) {
            let count = self.scan(piece);
            for [_, bytes @ ..] in self.fresh[..count].iter().map(|trigram| trigram.to_be_bytes()) {
                insert(&mut self.bits, Gram::trigram(bytes));
                insert(&mut self.bits, Gram::pair([bytes[1], bytes[2]]));
                if let [b'0'..=b'9', byte, b'0'..=b'9'] = bytes {
                    insert(&mut self.bits, Gram::separator(byte));
                }
            }
        }
    }

    /// Returns how many trigrams it has left in `fresh`. A build spends most of its time here, so it seldom branches.
    fn scan(&mut self, piece: &[u8]) -> usize {
        let Self { bits, recent, fresh, windows, .. } = self;
        let (traits, mut tail, mut runs, mut count) = (&*TRAITS, self.tail, self.runs, 0);
        for &byte in piece {
            let Traits { classes, plain, shape, kind, is_word } = traits[usize::from(byte)];
            tail.words = tail.words << 1 | u32::from(is_word);
            if tail.words & 0b11111 == 0b01110 {
                let [_, word @ ..] = tail.plain.to_be_bytes();
                insert(bits, Gram::word(word));
            }

            let goes_on = (shape == tail.shapes as u8) & ((shape == b' ') | (shape == b'0'));
            tail.shapes = std::hint::select_unpredictable(goes_on, tail.shapes, tail.shapes << 8 | u64::from(shape));
            insert(bits, Gram::shape(tail.shapes));

            let longer = (tail.plain << 8 | u32::from(plain)) & 0xff_ffff;
            tail.plain = std::hint::select_unpredictable(goes_on & (shape == b' '), tail.plain, longer);
            let slot = (tail.plain.wrapping_mul(0x9e37_79b1) >> (32 - RECENT_TRIGRAMS.ilog2())) as usize;
            fresh[count % PIECE_BYTES] = tail.plain;
            count += usize::from(std::mem::replace(&mut recent[slot], tail.plain) != tail.plain);

            tail.kinds = (tail.kinds << 2 | usize::from(kind)) % WINDOWS;
            windows[tail.kinds] = 1;
            tail.runs = tail.runs.wrapping_add(u64::from_le_bytes([1; 8])) & classes;
            runs |= tail.runs;
            if byte == b'\n' {
                tail = Tail::START;
            }
        }
        (self.tail, self.runs) = (tail, runs);
        count
    }

    pub fn is_full(&self) -> bool {
        // The hash spreads the bits evenly, so an eighth of them is a fair sample.
        let sample = &self.bits[..MAX_BITS / 8];
        u32::from(sample.iter().map(|bit| u16::from(*bit)).sum::<u16>()) * 100 >= sample.len() as u32 * FULL_PERCENT
    }

    /// Gives the filter in its smallest useful size, and starts a new one.
    pub fn finish(&mut self) -> FoldedFilter {
        // For `$` and `\b` in a last line that has no ending.
        self.add(b"\n");
        for kinds in memchr::memchr_iter(1, &*self.windows) {
            insert(&mut self.bits, Gram::window(kinds));
        }
        for bit in (0..64).filter(|bit| self.runs >> bit & 1 != 0) {
            insert(&mut self.bits, Gram::run(bit as usize / 8, bit % 8));
        }
        let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let word = |bytes: &[u8]| bytes.as_chunks().0.iter().rev().fold(0, |word, bytes| word << 8 | gather(bytes));
        let words = folded(self.bits.chunks_exact(64).map(word).collect());
        self.bits.fill(0);
        self.recent.fill(0);
        self.windows.fill(0);
        self.runs = 0;
        FoldedFilter { words, alphabet: std::mem::replace(&mut self.alphabet, Alphabet::Ascii) }
    }
}

fn folded(mut words: Vec<u64>) -> Vec<u64> {
    while words.len() * 64 > 1 << FILTER_SIZES.start() {
        let half = words.len() / 2;
        let (low, high) = words.split_at_mut(half);
        let set: u32 = low.iter().zip(&*high).map(|(a, b)| (a | b).count_ones()).sum();
        if set * 100 > half as u32 * 64 * MAX_FOLDED_PERCENT {
            break;
        }
        low.iter_mut().zip(high).for_each(|(a, b)| *a |= *b);
        words.truncate(half);
    }
    words
}
