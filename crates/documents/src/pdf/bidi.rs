//! Turns a line with Arabic or Hebrew from the order in which it is seen to the order in which it is read.

use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};

pub fn is_right_to_left(character: char) -> bool {
    character >= '\u{590}' && matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

pub fn is_mark(character: char) -> bool {
    character >= '\u{300}' && bidi_class(character) == BidiClass::NSM
}

/// Whether more of the letters run from right to left than the other way.
pub fn is_mostly_right_to_left(characters: impl Iterator<Item = char>) -> bool {
    characters.map(|c| if is_right_to_left(c) { 1 } else { -isize::from(c.is_alphabetic()) }).sum::<isize>() > 0
}

/// `glyphs` are the texts from left to right. Each is in reading order within itself, as a ligature is.
pub fn reading_order(glyphs: &[String], in_right_to_left_page: bool) -> String {
    // Unicode's algorithm goes the other way, but undoes itself for all but rare mixes.
    let firsts = with_whole_numbers(glyphs.iter().map(|text| text.chars().next().unwrap_or(' ')).collect());
    let base =
        if in_right_to_left_page || is_mostly_right_to_left(firsts.chars()) { Level::rtl() } else { Level::ltr() };
    // It is read from its own start, so that a number takes the direction of the word before it.
    let from_start: String = if base.is_rtl() { firsts.chars().rev().collect() } else { firsts };
    let neutral = from_start.replace(['(', ')', '[', ']'], "!");
    let info = BidiInfo::new(&neutral, Some(base));
    let mut levels: Vec<Level> = neutral.char_indices().map(|(index, _)| info.levels[index]).collect();
    if base.is_rtl() {
        levels.reverse();
    }
    let order = BidiInfo::reorder_visual(&levels);

    // Producers differ on whether a mirrored bracket has the text of what is seen or of what was typed.
    let brackets = || order.iter().filter(|index| levels[**index].is_rtl() && mirrored(&glyphs[**index]).is_some());
    let closes_first = brackets().next().is_some_and(|index| matches!(&*glyphs[*index], ")" | "]"));
    let is_mirrored = closes_first && brackets().next_back().is_some_and(|index| matches!(&*glyphs[*index], "(" | "["));
    let text = |index: &usize| {
        mirrored(&glyphs[*index]).filter(|_| is_mirrored && levels[*index].is_rtl()).unwrap_or(&glyphs[*index])
    };
    order.iter().map(text).collect()
}

/// Makes digits of a sign on a number's left, and of the spaces in a telephone number, so that these stay in place.
fn with_whole_numbers(mut seen: Vec<char>) -> String {
    let mut is_in_telephone_number = false;
    for index in 0..seen.len() {
        let leads_digit = seen.get(index + 1).is_some_and(char::is_ascii_digit);
        let is_sign = leads_digit && matches!(seen[index], '+' | '-' | '−') && (index == 0 || seen[index - 1] == ' ');
        is_in_telephone_number =
            is_sign && seen[index] == '+' || is_in_telephone_number && (leads_digit || seen[index].is_ascii_digit());
        if is_sign || is_in_telephone_number && seen[index] == ' ' {
            seen[index] = '0';
        }
    }
    seen.into_iter().collect()
}

fn mirrored(bracket: &str) -> Option<&'static str> {
    [("(", ")"), (")", "("), ("[", "]"), ("]", "[")]
        .into_iter()
        .find(|(own, _)| *own == bracket)
        .map(|(_, other)| other)
}
