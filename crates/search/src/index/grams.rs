//! The Bloom filter of a chunk of text.
//!
//! It holds trigrams, so that three letters are enough to search for, and quadgrams, which are more selective. Letters
//! count in lower case. In a quadgram all digits are one and so is all white space, which serves `\d` and `\s`.
//! Any change here is a change of the stored format.

/// A filter has from 2^8 to 2^14 bits.
pub const FILTER_SIZES: std::ops::RangeInclusive<u32> = 8..=14;
const MAX_WORDS: usize = (1 << *FILTER_SIZES.end()) / 64;
/// A chunk ends once this share of its filter's bits is set, which is after about 12 KB of source code.
const FULL_PERCENT: u32 = 54;
/// A filter is halved for as long as no more than this share would be set.
const MAX_FOLDED_PERCENT: u32 = 58;

/// Each byte as a quadgram has it.
static SHAPES: [u8; 256] = {
    let (mut shapes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        shapes[byte] = match byte as u8 {
            b'0'..=b'9' => b'0',
            b'\t'..=b'\r' => b' ',
            other => other.to_ascii_lowercase(),
        };
        byte += 1;
    }
    shapes
};

pub fn shape(byte: u8) -> u8 {
    SHAPES[usize::from(byte)]
}

fn hash(gram: u32) -> u64 {
    u64::from(gram).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// For the last three bytes of `gram`. Any number of a position's low bits is the position in a filter of that size.
/// A word of three letters has nothing else to go on, so it gets three bits.
pub fn trigram_bits(gram: u32) -> [u16; 3] {
    let hash = hash(gram << 8);
    [(hash >> 48) as u16, (hash >> 34) as u16, (hash >> 20) as u16]
}

pub fn quadgram_bit(gram: u32) -> u16 {
    (hash(gram) >> 48) as u16
}

pub struct Filter {
    /// One byte for each bit, as setting those does not wait for the write before.
    bits: Box<[u8; MAX_WORDS * 64]>,
    trigram: u32,
    quadgram: u32,
    is_ascii: bool,
}

pub struct FoldedFilter {
    pub words: Vec<u64>,
    pub is_ascii: bool,
}

impl Default for Filter {
    fn default() -> Self {
        Self { bits: Box::new([0; MAX_WORDS * 64]), trigram: 0, quadgram: 0, is_ascii: true }
    }
}

impl Filter {
    pub fn add(&mut self, text: &[u8]) {
        self.is_ascii &= text.is_ascii();
        let (mut trigram, mut quadgram, bits) = (self.trigram, self.quadgram, &mut *self.bits);
        for &byte in text {
            trigram = trigram << 8 | u32::from(byte.to_ascii_lowercase());
            quadgram = quadgram << 8 | u32::from(shape(byte));
            let [first, second, third] = trigram_bits(trigram);
            for bit in [first, second, third, quadgram_bit(quadgram)] {
                bits[usize::from(bit) % (MAX_WORDS * 64)] = 1;
            }
        }
        (self.trigram, self.quadgram) = (trigram, quadgram);
    }

    pub fn is_full(&self) -> bool {
        // The hash spreads the bits evenly, so an eighth of them is a fair sample.
        let sample = &self.bits[..MAX_WORDS * 8];
        u32::from(sample.iter().map(|bit| u16::from(*bit)).sum::<u16>()) * 100 >= sample.len() as u32 * FULL_PERCENT
    }

    /// Gives the filter in its smallest useful size, and starts a new one.
    pub fn finish(&mut self) -> FoldedFilter {
        let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let word = |bytes: &[u8]| bytes.as_chunks().0.iter().rev().fold(0, |word, bytes| word << 8 | gather(bytes));
        let mut words: Vec<u64> = self.bits.chunks_exact(64).map(word).collect();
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
        self.bits.fill(0);
        FoldedFilter { words, is_ascii: std::mem::replace(&mut self.is_ascii, true) }
    }
}
