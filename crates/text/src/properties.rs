//! The Unicode properties that decide a character's width and whether it joins its neighbours.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, EastAsianWidth, Emoji, EmojiModifier, EmojiModifierBase,
    EnumeratedProperty, ExtendedPictographic, GeneralCategory, GraphemeClusterBreak, IndicConjunctBreak, Script,
};

// Grapheme_Cluster_Break. Most characters have none of these.
pub const CONTROL: u32 = 1 << 0;
pub const EXTEND: u32 = 1 << 1;
pub const JOINER: u32 = 1 << 2;
pub const SPACING: u32 = 1 << 3;
pub const PREPEND: u32 = 1 << 4;
pub const REGIONAL: u32 = 1 << 5;
pub const JAMO_L: u32 = 1 << 6;
pub const JAMO_V: u32 = 1 << 7;
pub const JAMO_T: u32 = 1 << 8;
pub const SYLLABLE_LV: u32 = 1 << 9;
pub const SYLLABLE_LVT: u32 = 1 << 10;
// Indic_Conjunct_Break.
pub const CONSONANT: u32 = 1 << 11;
pub const LINKER: u32 = 1 << 12;
pub const IN_CONJUNCT: u32 = 1 << 13;
// Emoji.
pub const PICTOGRAPH: u32 = 1 << 14;
pub const EMOJI: u32 = 1 << 15;
pub const TAKES_TONE: u32 = 1 << 16;
pub const TONE: u32 = 1 << 17;
/// Takes columns of its own even after the first character of a grapheme.
pub const ADDS_WIDTH: u32 = 1 << 18;
/// Chinese or Japanese, or their punctuation: text that has no spaces between words.
pub const UNSPACED: u32 = 1 << 19;
const KNOWN: u32 = 1 << 20;
const WIDTH_SHIFT: u32 = 30;

#[derive(Clone, Copy)]
pub struct Properties(u32);

/// Filled on demand, since one load is far cheaper than nine look-ups. Pages that are never touched cost no memory.
static CACHE: [AtomicU32; 0x11_0000] = [const { AtomicU32::new(0) }; _];

impl Properties {
    /// `code` is a code point, which may be a surrogate.
    #[inline]
    pub fn of(code: u32) -> Self {
        let slot = &CACHE[code as usize];
        let mut bits = slot.load(Relaxed);
        if bits == 0 {
            bits = KNOWN | char::from_u32(code).map_or(0, look_up);
            slot.store(bits, Relaxed);
        }
        Self(bits)
    }

    pub fn any(self, flags: u32) -> bool {
        self.0 & flags != 0
    }

    /// Those of `flags` that the character has.
    pub fn only(self, flags: u32) -> u32 {
        self.0 & flags
    }

    /// The width of the character on its own.
    pub fn width(self) -> usize {
        (self.0 >> WIDTH_SHIFT) as usize
    }
}

#[cold]
fn look_up(character: char) -> u32 {
    use GeneralCategory::{Control, EnclosingMark, Format, NonspacingMark, SpacingMark};
    let category = GeneralCategory::for_char(character);
    let is_invisible = matches!(category, Control | Format | NonspacingMark | EnclosingMark)
        || DefaultIgnorableCodePoint::for_char(character);
    let width = match EastAsianWidth::for_char(character) {
        _ if is_invisible => 0,
        EastAsianWidth::Wide | EastAsianWidth::Fullwidth => 2,
        _ => 1,
    };
    let cluster = match GraphemeClusterBreak::for_char(character) {
        GraphemeClusterBreak::Control | GraphemeClusterBreak::CR | GraphemeClusterBreak::LF => CONTROL,
        GraphemeClusterBreak::Extend => EXTEND,
        GraphemeClusterBreak::ZWJ => JOINER,
        GraphemeClusterBreak::SpacingMark => SPACING,
        GraphemeClusterBreak::Prepend => PREPEND,
        GraphemeClusterBreak::RegionalIndicator => REGIONAL,
        GraphemeClusterBreak::L => JAMO_L,
        GraphemeClusterBreak::V => JAMO_V,
        GraphemeClusterBreak::T => JAMO_T,
        GraphemeClusterBreak::LV => SYLLABLE_LV,
        GraphemeClusterBreak::LVT => SYLLABLE_LVT,
        _ => 0,
    };
    let conjunct = match IndicConjunctBreak::for_char(character) {
        IndicConjunctBreak::Consonant => CONSONANT,
        IndicConjunctBreak::Linker => LINKER,
        IndicConjunctBreak::Extend => IN_CONJUNCT,
        _ => 0,
    };
    let is_unspaced = match Script::for_char(character) {
        Script::Han | Script::Hiragana | Script::Katakana | Script::Bopomofo => true,
        _ => {
            matches!(character, '\u{3000}'..='\u{30ff}' | '\u{fe10}'..='\u{fe1f}' | '\u{fe30}'..='\u{fe6f}' | '\u{ff01}'..='\u{ff9f}')
        }
    };
    let flags = [
        (UNSPACED, is_unspaced),
        (PICTOGRAPH, ExtendedPictographic::for_char(character)),
        (EMOJI, Emoji::for_char(character)),
        (TAKES_TONE, EmojiModifierBase::for_char(character)),
        (TONE, EmojiModifier::for_char(character)),
        (ADDS_WIDTH, category == SpacingMark || ('\u{ff00}'..='\u{ffef}').contains(&character)),
    ];
    let flags: u32 = flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).sum();
    width << WIDTH_SHIFT | cluster | conjunct | flags
}
