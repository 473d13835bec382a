//! Makes the Bloom filter of a chunk of text, from its grams.
//!
//! A build spends most of its time here. So each sort of gram has a simple pass of its own over a piece of text, which
//! the compiler can turn into vector code, and no pass branches on a byte.

use std::{hint::select_unpredictable, sync::LazyLock};

use super::grams::{Alphabet, Gram, RUN_CLASSES, WINDOW_BYTES, is_space, is_word, kind, shape};

/// A filter has from 2^8 to 2^14 bits.
pub const FILTER_SIZES: std::ops::RangeInclusive<u32> = 8..=14;
const MAX_BITS: usize = 1 << *FILTER_SIZES.end();
/// A chunk ends once this share of its filter's bits is set, which is after about 8 KB of source code.
const FULL_PERCENT: u32 = 57;
/// A filter is halved for as long as no more than this share would be set.
const MAX_FOLDED_PERCENT: u32 = 62;
const WINDOWS: usize = 1 << (2 * WINDOW_BYTES);
const RECENT_TRIGRAMS: usize = 4096;
/// So much stays in the processor's nearest cache from one pass to the next.
const PIECE_BYTES: usize = 1024;
/// The end of the piece before, as far back as a gram reaches.
const HISTORY_BYTES: usize = WINDOW_BYTES - 1;

/// For each byte, 255 in the place of each of `RUN_CLASSES` that has it.
static CLASSES: LazyLock<[u64; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        u64::from_le_bytes(RUN_CLASSES.map(|has| if byte > 127 || has(&(byte as u8)) { 255 } else { 0 }))
    })
});

/// One byte for each bit, as setting those does not wait for the write before.
type Bits = [u8; MAX_BITS];
/// Room for a piece with its history.
type Buffer<T> = [T; 2 * PIECE_BYTES];

/// What is known of the chunk so far.
struct State {
    bits: Bits,
    /// Most trigrams come again and again, and are found here by their hash.
    recent: [u32; RECENT_TRIGRAMS],
    windows: [u8; WINDOWS],
    history: [u8; HISTORY_BYTES],
    shapes: u64,
    /// For each class, in a byte, the length of its present run. One that overflows can only add a false find.
    runs: u64,
    /// Each value that `runs` has had, joined bit by bit.
    reached: u64,
    alphabet: Alphabet,
}

struct Scratch {
    bytes: [Buffer<u8>; 2],
    windows: Buffer<u16>,
    trigrams: Buffer<u32>,
}

pub struct Filter {
    state: Box<State>,
    text: Box<Buffer<u8>>,
    scratch: Box<Scratch>,
}

pub struct FoldedFilter {
    pub words: Vec<u64>,
    pub alphabet: Alphabet,
}

impl Default for Filter {
    fn default() -> Self {
        let scratch = Scratch { bytes: [[0; _]; _], windows: [0; _], trigrams: [0; _] };
        Self { state: Box::new(State::EMPTY), text: Box::new([0; _]), scratch: Box::new(scratch) }
    }
}

impl Filter {
    pub fn add(&mut self, text: &[u8]) {
        let Self { state, text: buffer, scratch } = self;
        state.alphabet = state.alphabet.max(Alphabet::of(text));
        for piece in text.chunks(PIECE_BYTES) {
            let text = state.with_single_spaces(piece, buffer, scratch);
            state.add_shapes_and_runs(&text[HISTORY_BYTES..], scratch);
            state.add_trigrams(&text[HISTORY_BYTES - 3..], scratch);
            state.add_words(&text[HISTORY_BYTES - 4..], scratch);
            state.add_windows(text, scratch);
        }
    }

    pub fn is_full(&self) -> bool {
        // The hash spreads the bits evenly, so an eighth of them is a fair sample.
        let sample = &self.state.bits[..MAX_BITS / 8];
        u32::from(sample.iter().map(|bit| u16::from(*bit)).sum::<u16>()) * 100 >= sample.len() as u32 * FULL_PERCENT
    }

    /// Gives the filter in its smallest useful size, and starts a new one.
    pub fn finish(&mut self) -> FoldedFilter {
        // For `$` and `\b` in a last line that has no ending.
        self.add(b"\n");
        let State { bits, windows, reached, alphabet, .. } = &mut *self.state;
        memchr::memchr_iter(1, windows).for_each(|kinds| insert(bits, Gram::window(kinds)));
        for bit in (0..64).filter(|bit| *reached >> bit & 1 != 0) {
            insert(bits, Gram::run(bit as usize / 8, bit % 8));
        }
        let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let word = |bytes: &[u8]| bytes.as_chunks().0.iter().rev().fold(0, |word, bytes| word << 8 | gather(bytes));
        let filter = FoldedFilter { words: folded(bits.chunks_exact(64).map(word).collect()), alphabet: *alphabet };
        *self.state = State::EMPTY;
        filter
    }
}

#[inline]
fn insert(bits: &mut Bits, gram: Gram) {
    gram.bits().for_each(|bit| bits[usize::from(bit) % MAX_BITS] = 1);
}

/// The same for a gram of up to `MOST` bits, whose number the processor could not guess. It also sets bit 0.
#[inline]
fn insert_up_to<const MOST: usize>(bits: &mut Bits, gram: Gram) {
    gram.padded_bits::<MOST>().into_iter().for_each(|bit| bits[usize::from(bit) % MAX_BITS] = 1);
}

/// `convert` of each `N` bytes in a row.
#[inline]
fn mapped<'a, const N: usize, T>(text: &[u8], out: &'a mut [T], convert: impl Fn(&[u8; N]) -> T) -> &'a [T] {
    let out = &mut out[..text.len() + 1 - N];
    out.iter_mut().zip(text.array_windows()).for_each(|(out, bytes)| *out = convert(bytes));
    out
}

impl State {
    /// Text begins as if after a line break, which serves `^`.
    const EMPTY: Self = Self {
        bits: [0; _],
        recent: [0; _],
        windows: [0; _],
        history: [b' '; _],
        shapes: b' ' as u64,
        runs: 0,
        reached: 0,
        alphabet: Alphabet::Ascii,
    };

    /// Gives the history, and then `piece`.
    fn with_single_spaces<'a>(&mut self, piece: &[u8], out: &'a mut Buffer<u8>, scratch: &mut Scratch) -> &'a [u8] {
        let [spaced, kept] = &mut scratch.bytes;
        spaced[0] = self.history[HISTORY_BYTES - 1];
        mapped(piece, &mut spaced[1..], |[byte]| if is_space(*byte) { b' ' } else { *byte });
        mapped(&spaced[..=piece.len()], kept, |[last, byte]| u8::from((*last != b' ') | (*byte != b' ')));
        kept[piece.len()..][..8].fill(0);
        out[..HISTORY_BYTES].copy_from_slice(&self.history);
        let mut length = HISTORY_BYTES;
        for (bytes, kept) in spaced[1..].as_chunks::<8>().0.iter().zip(kept.as_chunks().0).take(piece.len().div_ceil(8))
        {
            // Each byte of the product counts those that are kept, up to its own place.
            let counts = u64::from_le_bytes(*kept).wrapping_mul(u64::from_le_bytes([1; 8]));
            let room = &mut out[length..][..256];
            bytes.iter().zip((counts << 8).to_le_bytes()).for_each(|(byte, at)| room[usize::from(at)] = *byte);
            length += (counts >> 56) as usize;
        }
        self.history.copy_from_slice(&out[length - HISTORY_BYTES..length]);
        &out[..length]
    }

    fn add_shapes_and_runs(&mut self, text: &[u8], scratch: &mut Scratch) {
        let (classes, mut shapes, mut runs, mut reached) = (&*CLASSES, self.shapes, self.runs, self.reached);
        let mut add = |byte: u8, shape: u8| {
            let longer = shapes << 8 | u64::from(shape);
            shapes = select_unpredictable(longer as u16 == u16::from_le_bytes(*b"00"), shapes, longer);
            runs = runs.wrapping_add(u64::from_le_bytes([1; 8])) & classes[usize::from(byte)];
            reached |= runs;
            Gram::shape(shapes)
        };
        let (groups, rest) = mapped(text, &mut scratch.bytes[0], |[byte]| shape(*byte)).as_chunks::<4>();
        for (bytes, group) in text.as_chunks::<4>().0.iter().zip(groups) {
            let grams: [Gram; 4] = std::array::from_fn(|at| add(bytes[at], group[at]));
            grams.into_iter().for_each(|gram| insert(&mut self.bits, gram));
        }
        for (byte, shape) in text[4 * groups.len()..].iter().zip(rest) {
            insert(&mut self.bits, add(*byte, *shape));
        }
        (self.shapes, self.runs, self.reached) = (shapes, runs, reached);
    }

    fn add_trigrams(&mut self, text: &[u8], Scratch { trigrams, .. }: &mut Scratch) {
        let slot = |trigram: u32| (trigram.wrapping_mul(0x9e37_79b1) >> (32 - RECENT_TRIGRAMS.ilog2())) as usize;
        let length = mapped(text, trigrams, |bytes| u32::from_le_bytes(*bytes) >> 8).len();
        trigrams[length..][..4].fill(0);
        let mut count = 0;
        // In groups, since a read of `recent` waits until the places of all earlier writes are known.
        for at in 0..length.div_ceil(4) {
            let group = trigrams.as_chunks::<4>().0[at].map(|trigram| (trigram, self.recent[slot(trigram)]));
            for (trigram, known) in group {
                (self.recent[slot(trigram)], trigrams[count % trigrams.len()]) = (trigram, trigram);
                count += usize::from(trigram != known);
            }
        }
        for [bytes @ .., _] in trigrams[..count].iter().map(|trigram| trigram.to_le_bytes()) {
            insert_up_to::<5>(&mut self.bits, Gram::trigram(bytes));
            insert_up_to::<2>(&mut self.bits, Gram::pair([bytes[1], bytes[2]]));
            if bytes[0].is_ascii_digit() & !bytes[1].is_ascii_alphanumeric() & bytes[2].is_ascii_digit() {
                insert(&mut self.bits, Gram::separator(bytes[1]));
            }
        }
    }

    fn add_words(&mut self, text: &[u8], Scratch { bytes: [inside, starts], .. }: &mut Scratch) {
        let inside = mapped(text, inside, |[byte]| u8::from(is_word(*byte)));
        for at in
            memchr::memchr_iter(1, mapped(inside, starts, |[before, a, b, c, after]| !before & a & b & c & !after))
        {
            insert(&mut self.bits, Gram::word([text[at + 1], text[at + 2], text[at + 3]]));
        }
    }

    fn add_windows(&mut self, text: &[u8], Scratch { bytes: [kinds, _], windows, .. }: &mut Scratch) {
        let pack = |kinds: &[u8; WINDOW_BYTES]| kinds.iter().fold(0, |window, kind| window << 2 | u16::from(*kind));
        let windows = mapped(mapped(text, kinds, |[byte]| kind(*byte)), windows, pack);
        let has_digit = |group: &&[u16]| group.iter().fold(0, |any, window| any | window & window >> 1) & 0x555 != 0;
        for group in windows.chunks(16).filter(has_digit) {
            group.iter().for_each(|window| self.windows[usize::from(*window) % WINDOWS] = 1);
        }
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
