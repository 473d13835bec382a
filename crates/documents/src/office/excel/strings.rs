//! The texts that cells share, and name by their index.

use natives_base::Result;

use crate::{
    document::too_large,
    office::xml::{Parser, Token, decode_escapes},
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

/// Adds the runs of the element that was just opened, without the guides to their pronunciation.
pub fn read_rich_text(parser: &mut Parser, text: &mut String) -> Result<()> {
    let depth = parser.depth();
    while parser.depth() >= depth {
        if let Some(Token::Open(tag)) = parser.next()? {
            match tag.name() {
                b"t" => parser.read_text(text)?,
                b"rPh" | b"Fallback" => parser.skip()?,
                _ => {}
            }
        }
    }
    Ok(())
}
