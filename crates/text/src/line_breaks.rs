//! Where a row may break in Chinese and Japanese, by UAX #14. Other text breaks at blanks only.

use icu_segmenter::{LineSegmenter, LineSegmenterBorrowed, options::LineBreakOptions};

use super::{
    graphemes::decode,
    properties::{Properties, UNSPACED},
};

const FIRST_UNSPACED: u16 = 0x2e80;
/// The rules look this many units to each side of a break, runs of blanks and marks aside.
const CONTEXT: usize = 6;

#[inline(always)]
pub fn starts_unspaced(text: &[u16]) -> bool {
    text[0] >= FIRST_UNSPACED && decode(text).is_some_and(|(code, _)| Properties::of(code).any(UNSPACED))
}

/// It is asked only where a row is full, so that most of a text never goes through the rules.
pub fn allows_break(text: &[u16], index: usize) -> bool {
    let segmenter: LineSegmenterBorrowed = LineSegmenter::new_for_non_complex_scripts(LineBreakOptions::default());
    let start = index.saturating_sub(CONTEXT);
    let mut breaks = segmenter.segment_utf16(&text[start..text.len().min(index + CONTEXT)]);
    breaks.find(|found| start + found >= index) == Some(index - start)
}
