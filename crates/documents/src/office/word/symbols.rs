//! Characters that Word gives as places in the fonts Symbol and Wingdings.

use crate::office::tree::Element;

/// In the places of A to Z, and of a to z.
const GREEK: [&str; 2] = ["ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"];
/// From 0xa1.
const SIGNS: &str = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";

/// From a `sym`. One that is not known is U+FFFD.
pub fn character(symbol: Element) -> char {
    let code = symbol.attribute("char").and_then(|code| u32::from_str_radix(code, 16).ok()).unwrap_or(0);
    let place = code.checked_sub(0xf000).unwrap_or(code) as usize;
    match (symbol.attribute("font").unwrap_or_default(), place) {
        ("Symbol", 0x22) => Some('∀'),
        ("Symbol", 0x24) => Some('∃'),
        ("Symbol", 0x20..=0x3f) => char::from_u32(place as u32),
        ("Symbol", 0x41..=0x5a) => GREEK[0].chars().nth(place - 0x41),
        ("Symbol", 0x61..=0x7a) => GREEK[1].chars().nth(place - 0x61),
        ("Symbol", 0xa1..) => SIGNS.chars().nth(place - 0xa1),
        ("Wingdings", 0x4a) => Some('☺'),
        ("Wingdings", 0x4c) => Some('☹'),
        ("Wingdings", 0x6f | 0x71 | 0xa8) | ("Wingdings 2", 0xa3) => Some('☐'),
        ("Wingdings", 0x78 | 0xfd) | ("Wingdings 2", 0x53 | 0x54) => Some('☒'),
        ("Wingdings", 0xfe) | ("Wingdings 2", 0x52) => Some('☑'),
        ("Wingdings", 0xfb) | ("Wingdings 2", 0x4f) => Some('✗'),
        ("Wingdings", 0xfc) | ("Wingdings 2", 0x50) => Some('✓'),
        ("Wingdings", 0x6c | 0x9f | 0xa7) => Some('•'),
        ("Wingdings", 0xdf | 0xe7) => Some('←'),
        ("Wingdings", 0xe0 | 0xe8) => Some('→'),
        _ if (0x100..0xe000).contains(&code) => char::from_u32(code),
        _ => None,
    }
    .unwrap_or(char::REPLACEMENT_CHARACTER)
}
