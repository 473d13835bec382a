//! The texts that cells share, and name by their index.

use natives_base::Result;

use crate::{
    document::too_large,
    office::{
        symbols,
        xml::{Parser, Token, decode_escapes, is_true},
    },
};

/// With 4 bytes for each text's end.
const MAX_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Strings {
    all: String,
    ends: Vec<u32>,
}

impl Strings {
    pub fn read(parser: &mut Parser) -> Result<Self> {
        let (mut strings, mut text) = (Self::default(), String::new());
        while let Some(token) = parser.next()? {
            if matches!(token, Token::Open(tag) if tag.name() == b"si") {
                text.clear();
                read_rich_text(parser, &mut text)?;
                strings.all.push_str(&decode_escapes(&text));
                strings.ends.push(strings.all.len() as u32);
                if strings.all.len() + size_of_val(&*strings.ends) > MAX_BYTES {
                    return Err(too_large(format_args!("the texts of its cells are over {} MiB", MAX_BYTES >> 20)));
                }
            }
        }
        Ok(strings)
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.all[index.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..end as usize])
    }
}

/// How a run looks, where that changes what it says.
#[derive(Default)]
struct Look {
    font: Option<String>,
    script: Option<char>,
    is_struck: bool,
}

impl Look {
    /// To the run that begins at `start`.
    fn apply(self, text: &mut String, start: usize) {
        if self.font.is_none() && self.script.is_none() && !self.is_struck {
            return;
        }
        let run = symbols::as_seen(&text.split_off(start), self.font.as_deref()).into_owned();
        let joins_number =
            text.ends_with(|it: char| it.is_ascii_digit()) && !matches!(run.trim(), "st" | "nd" | "rd" | "th" | "");
        text.extend(self.script.filter(|_| joins_number));
        *text += &if self.is_struck && !run.trim().is_empty() { struck_out(&run) } else { run };
    }
}

/// A cell's value is plain text, so this stands for a line through it.
pub fn struck_out(text: &str) -> String {
    format!("[struck out: {}] ", text.trim())
}

/// Adds the runs of the element that was just opened, without the guides to their pronunciation.
pub fn read_rich_text(parser: &mut Parser, text: &mut String) -> Result<()> {
    let (depth, mut look) = (parser.depth(), Look::default());
    while parser.depth() >= depth {
        if let Some(Token::Open(tag)) = parser.next()? {
            match tag.name() {
                b"rFont" => look.font = tag.attribute("val")?.map(String::from),
                b"strike" => look.is_struck = tag.attribute("val")?.is_none_or(|value| is_true(&value)),
                b"vertAlign" => {
                    look.script = match tag.attribute("val")?.as_deref() {
                        Some("superscript") => Some('^'),
                        Some("subscript") => Some('_'),
                        _ => None,
                    }
                }
                b"t" => {
                    let start = text.len();
                    parser.read_text(text)?;
                    std::mem::take(&mut look).apply(text, start);
                }
                b"rPh" | b"Fallback" => parser.skip()?,
                _ => {}
            }
        }
    }
    Ok(())
}
