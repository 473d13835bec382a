//! Finds where escape sequences start and end, by the grammar of ECMA-48.

pub const ESC: u16 = 0x1b;
pub const BEL: u16 = 0x07;
/// The one-character forms of `ESC [` and `ESC \`.
pub const CSI: u16 = 0x9b;
pub const ST: u16 = 0x9c;

/// The index of the first unit that starts an escape.
pub fn find(text: &[u16]) -> Option<usize> {
    let starts = |unit: u16| (unit == ESC) | (unit == CSI);
    // A fold has no early exit, so it compiles to vector instructions.
    let is_clean = |block: &&[u16; 8]| !block.iter().fold(false, |found, &unit| found | starts(unit));
    let clean = 8 * text.as_chunks().0.iter().take_while(is_clean).count();
    text[clean..].iter().position(|&unit| starts(unit)).map(|index| clean + index)
}

/// The length of the escape that `text` starts with, and whether it is finished.
pub fn measure(text: &[u16]) -> (usize, bool) {
    // Units from 0x20 up to `first_final` continue the sequence, and one from there to 0x7e ends it.
    let up_to_final = |from: usize, first_final: u16| {
        let end = from + text[from..].iter().take_while(|unit| (0x20..first_final).contains(unit)).count();
        let finished = text.get(end).is_some_and(|unit| (first_final..0x7f).contains(unit));
        (end + usize::from(finished), finished)
    };
    match text.get(1).and_then(|&unit| u8::try_from(unit).ok()) {
        _ if text[0] == CSI => up_to_final(1, 0x40),
        Some(b'[') => up_to_final(2, 0x40),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => measure_string(text),
        _ => up_to_final(1, 0x30),
    }
}

/// A string that lacks its terminator ends with its line, so that it cannot hide the rest of the text.
fn measure_string(text: &[u16]) -> (usize, bool) {
    let end = 2 + text[2..].iter().take_while(|&&unit| !matches!(unit, BEL | ESC | ST | 0x0a | 0x0d)).count();
    match text[end..] {
        [BEL | ST, ..] => (end + 1, true),
        [ESC, 0x5c, ..] => (end + 2, true),
        _ => (end, false),
    }
}
