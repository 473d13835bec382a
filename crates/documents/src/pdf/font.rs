//! The text, the width and the style of a font's glyphs.

use std::{cell::RefCell, rc::Rc};

use hayro::{
    hayro_interpret::InterpreterSettings,
    hayro_syntax::object::{Array, Dict, Name},
};
use hayro_font::{CharCode, FontCache, FontGlyph, StandardFont, hayro_cmap::BfString};
use icu_normalizer::ComposingNormalizerBorrowed;
use rustc_hash::FxHashMap;

use super::drawing::{Style, UNKNOWN};

/// Parts of fonts' names, in lower case. The last ones are TeX's.
const BOLD: &[&str] = &["bold", "black", "heavy", "demi", "-medi", "cmbx", "cmb10", "cmssbx", "sfbx", "sfsx"];
const MONOSPACE: &[&str] = &[
    "mono",
    "courier",
    "consol",
    "menlo",
    "monaco",
    "typewriter",
    "nimbusmon",
    "code",
    "cmtt",
    "cmsltt",
    "sftt",
    "txtt",
    "t1xtt",
];
const FORCE_BOLD_FLAG: u32 = 1 << 18;

#[derive(Default)]
pub struct Fonts<'a> {
    programs: FontCache<'a>,
    settings: InterpreterSettings,
    by_dictionary: FxHashMap<&'a [u8], Rc<Font<'a>>>,
}

impl<'a> Fonts<'a> {
    /// `dict` is `None` for a font that the page names and does not have.
    pub fn get(&mut self, dict: Option<Dict<'a>>) -> Rc<Font<'a>> {
        let dict = dict.unwrap_or_default();
        let load = || {
            let InterpreterSettings { font_resolver, cmap_resolver, .. } = &self.settings;
            let loaded = self.programs.font(&dict, font_resolver, cmap_resolver);
            let is_stand_in = loaded.is_none();
            let font = loaded.or_else(|| self.programs.standard_font(StandardFont::Helvetica, font_resolver));
            Rc::new(Font::new(font.expect("the standard fonts are built in"), &dict, is_stand_in))
        };
        self.by_dictionary.entry(dict.data()).or_insert_with(load).clone()
    }
}

#[derive(Clone)]
pub struct Character {
    /// Empty for what is no text, such as a piece of a large bracket.
    pub text: Rc<str>,
    /// Along the line, in ems.
    pub advance: f64,
    pub is_guess: bool,
}

pub struct Font<'a> {
    font: hayro_font::Font<'a>,
    pub style: Style,
    /// How much larger its glyphs are than its size says.
    pub scale: f64,
    /// It has no map to Unicode and no encoding, so its codes are ASCII or are arbitrary.
    is_guess: bool,
    /// Its codes look like TeX's, which are ASCII but for the ligatures.
    may_be_tex: bool,
    characters: RefCell<FxHashMap<u32, Character>>,
}

impl<'a> Font<'a> {
    fn new(font: hayro_font::Font<'a>, dict: &Dict<'a>, is_stand_in: bool) -> Self {
        let subtype = dict.get::<Name>(b"Subtype");
        let is = |kind: &[u8]| subtype.as_deref() == Some(kind);
        let descendant = dict.get::<Array>(b"DescendantFonts").and_then(|fonts| fonts.iter::<Dict>().next());
        let descriptor: Dict = descendant.as_ref().unwrap_or(dict).get(b"FontDescriptor").unwrap_or_default();
        let name = dict.get::<Name>(b"BaseFont").or_else(|| descriptor.get(b"FontName"));
        let name = name
            .map(|name| name.as_str().to_lowercase().replace("unicode", "").replace("monotype", ""))
            .unwrap_or_default();
        // A subset's name begins with six random letters and a plus.
        let is_named = |parts: &[&str]| parts.iter().any(|part| name.rsplit('+').next().unwrap_or("").contains(part));

        let advance = |value| font.code_advance(CharCode { value, len: 1 }).x.abs() / 1000.0;
        let widths: Vec<f64> = if is(b"Type3") { (0..256).map(advance).collect() } else { Vec::new() };
        let used = |codes: &[f64]| codes.iter().filter(|width| **width > 0.0).count();
        let mean_width = widths.iter().sum::<f64>() / used(&widths).max(1) as f64;
        Self {
            style: Style {
                is_bold: is_named(BOLD)
                    || descriptor.get::<f64>(b"FontWeight").is_some_and(|weight| weight >= 600.0)
                    || descriptor.get::<u32>(b"Flags").is_some_and(|flags| flags & FORCE_BOLD_FLAG != 0),
                is_monospace: is_named(MONOSPACE),
            },
            scale: if mean_width == 0.0 || (0.25..1.3).contains(&mean_width) { 1.0 } else { mean_width / 0.55 },
            is_guess: is_stand_in
                || is(b"TrueType") && !dict.contains_key(b"ToUnicode") && !dict.contains_key(b"Encoding"),
            may_be_tex: is(b"Type3") && !dict.contains_key(b"ToUnicode") && used(&widths[1..11]) < 8,
            font,
            characters: RefCell::default(),
        }
    }

    pub fn is_vertical(&self) -> bool {
        !self.font.is_horizontal()
    }

    /// The character that begins at `offset`, and its code.
    pub fn read(&self, string: &[u8], offset: usize) -> (CharCode, Character) {
        let code = self.font.read_code(string, offset);
        (code, self.characters.borrow_mut().entry(code.value).or_insert_with(|| self.decode(code)).clone())
    }

    fn decode(&self, code: CharCode) -> Character {
        let mapped = match self.font.glyph(self.font.map_code(code), code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let is_guess = self.is_guess || mapped.is_none() && self.may_be_tex;
        let text = match mapped {
            Some(BfString::Char(character)) => plain_text(&character.to_string()),
            Some(BfString::String(text)) => plain_text(&text),
            None if self.may_be_tex => tex_text(code.value as u8),
            None if code.value == 32 && code.len == 1 => " ".into(),
            None => UNKNOWN.into(),
        };
        let advance = self.font.code_advance(code) / 1000.0;
        Character { text: text.into(), advance: if self.is_vertical() { advance.y } else { advance.x }, is_guess }
    }
}

fn tex_text(code: u8) -> String {
    match code {
        11..=15 => ["ff", "fi", "fl", "ffi", "ffl"][usize::from(code - 11)].into(),
        27..=31 => ["ff", "fi", "fl", "ffi", "ffl"][usize::from(code - 27)].into(),
        16..=25 => "“”„«»–—\u{200c}‰ı".chars().skip(usize::from(code - 16)).take(1).collect(),
        0x88 => "•".into(),
        0xa3 | 0xbf => "£".into(),
        0xd7 => "Œ".into(),
        0xdf => "SS".into(),
        0xf7 => "œ".into(),
        0xff => "ß".into(),
        b' '..=b'~' | 0xc0.. => char::from(code).into(),
        _ => UNKNOWN.into(),
    }
}

/// The characters that one would type for a glyph: no ligatures, positional forms or private codes.
pub fn plain_text(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '\u{2f00}'..='\u{2fdf}'
            | '\u{fb00}'..='\u{fdff}'
            | '\u{fe10}'..='\u{fe19}'
            | '\u{fe30}'..='\u{fe48}'
            | '\u{fe70}'..='\u{fefc}' => {
                plain += &ComposingNormalizerBorrowed::new_nfkc().normalize(character.encode_utf8(&mut [0; 4]));
            }
            // Adobe's small capitals and old-style digits.
            '\u{f721}'..='\u{f7ff}' => plain.push(char::from(character as u32 as u8)),
            // The bullets of Symbol, Wingdings and OpenSymbol.
            '\u{f06c}' | '\u{f06e}' | '\u{f076}' | '\u{f0a7}' | '\u{f0b7}' | '\u{f0d8}' | '\u{f0fc}' | '\u{e12c}' => {
                plain.push('•')
            }
            // Pieces of large brackets, and marks of direction.
            '\u{f8e5}'..='\u{f8fe}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            _ if character.is_whitespace() => plain.push(' '),
            '\u{e000}'..='\u{f8ff}' | '\u{fffe}' | '\u{ffff}' | '\u{f0000}'.. => plain += UNKNOWN,
            _ if character.is_control() => plain += UNKNOWN,
            _ => plain.push(character),
        }
    }
    plain
}
