//! Characters that are given as places in the fonts Symbol and Wingdings.

use std::borrow::Cow;

use super::tree::Element;

/// In the places of A to Z, and of a to z.
const GREEK: [&str; 2] = ["ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"];
/// From 0xa1.
const SIGNS: &str = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";

/// From Word's `sym`.
pub fn character(symbol: Element) -> char {
    let code = symbol.attribute("char").and_then(|code| u32::from_str_radix(code, 16).ok()).unwrap_or(0);
    at_place(symbol.attribute("font").unwrap_or_default(), code)
}

/// What `text` looks like in `font`. In Symbol, `10 mg` is ten micrograms.
pub fn as_seen<'a>(text: &'a str, font: Option<&str>) -> Cow<'a, str> {
    let Some(font) = font.filter(|font| *font == "Symbol" || font.starts_with("Wingdings")) else { return text.into() };
    text.chars().map(|typed| if typed.is_whitespace() { typed } else { at_place(font, typed.into()) }).collect()
}

/// One that is not known is U+FFFD.
fn at_place(font: &str, code: u32) -> char {
    let place = code.checked_sub(0xf000).unwrap_or(code) as usize;
    match (font, place) {
        ("Symbol", 0x22) => Some('∀'),
        ("Symbol", 0x24) => Some('∃'),
        ("Symbol", 0x20..=0x3f | 0x5b | 0x5d | 0x5f | 0x7b..=0x7e) => char::from_u32(place as u32),
        ("Symbol", 0x41..=0x5a) => GREEK[0].chars().nth(place - 0x41),
        ("Symbol", 0x61..=0x7a) => GREEK[1].chars().nth(place - 0x61),
        ("Symbol", 0xa1..=0xff) => SIGNS.chars().nth(place - 0xa1),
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
