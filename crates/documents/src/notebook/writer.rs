//! Writes the texts and images of one cell, so that none can swallow or drown what follows.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use natives_html::escape::fence_for;

use super::data_uri::{self, Embedded};
use crate::output::{Output, Stop, Written};

pub const MAX_OUTPUT_CHARS: usize = 8000;
const MAX_IMAGES: usize = 20;
const MAX_NAME_BYTES: usize = 200;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// It is fenced only if it has to be.
    Markdown,
    /// With its language.
    Fenced(&'a str),
}

pub struct CellWriter<'a> {
    pub out: &'a mut Output,
    /// The most that is shown of one output.
    pub max_chars: usize,
    number: usize,
    images: usize,
}

/// A name from the file, for a remark.
pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// Whether it has a comment, or may open a fence or a block of HTML that goes on past a blank line.
fn may_reach_out(markdown: &str) -> bool {
    ["```", "~~~", "<!"].iter().any(|opener| markdown.contains(opener))
        || markdown.split(['\n', '\r']).any(|line| line.trim_start().starts_with('<'))
}

/// The start and the end of a text of over `max_chars` characters, in whole lines unless that wastes half of the room.
fn ends(text: &str, max_chars: usize) -> Option<(&str, &str)> {
    text.chars().nth(max_chars)?;
    let head = &text[..text.char_indices().nth(max_chars / 2)?.0];
    let tail = &text[text.char_indices().nth_back(max_chars / 2 - 1)?.0..];
    Some((
        head.rfind('\n').filter(|end| *end > head.len() / 2).map_or(head, |end| &head[..=end]),
        tail.find('\n').filter(|end| *end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]),
    ))
}

impl<'a> CellWriter<'a> {
    pub fn new(out: &'a mut Output, number: usize) -> Self {
        Self { out, max_chars: MAX_OUTPUT_CHARS, number, images: 0 }
    }

    pub fn whole(&mut self, text: &str, form: Form) -> Written {
        let language = match form {
            Form::Markdown if !may_reach_out(text) => return self.out.block(text),
            Form::Markdown => "markdown",
            Form::Fenced(language) => language,
        };
        // Unlike `code_block`, this keeps blank lines at the end.
        let fence = fence_for(text);
        self.out.block(&format!("{fence}{language}"))?;
        self.out.line(text.strip_suffix('\n').unwrap_or(text))?;
        self.out.line(&fence)
    }

    /// An output's text, without its middle if it is long, and then what it embeds.
    pub fn excerpt(&mut self, text: &str, form: Form) -> Written {
        let (text, embedded) = data_uri::take_out(text);
        match ends(&text, self.max_chars) {
            None if text.trim().is_empty() => self.out.remark("Blank")?,
            None => self.whole(&text, form)?,
            Some((head, tail)) => {
                let middle = &text[head.len()..text.len() - tail.len()];
                let (chars, lines) = (middle.chars().count(), middle.lines().count());
                let plural = if lines == 1 { "" } else { "s" };
                self.whole(head, form)?;
                self.out.remark(&format!("Left out: {chars} characters in {lines} line{plural}"))?;
                self.whole(tail, form)?;
            }
        }
        embedded.iter().try_for_each(|data| self.embedded(data))
    }

    pub fn embedded(&mut self, Embedded { mime_type, base64, .. }: &Embedded) -> Written {
        if self.image(mime_type, base64)? { Ok(()) } else { self.not_shown(mime_type) }
    }

    /// False if the data is no image that can be shown.
    pub fn image(&mut self, mime_type: &str, base64: &str) -> Result<bool, Stop> {
        if self.images >= MAX_IMAGES {
            if self.images == MAX_IMAGES {
                self.out.remark(&format!("Left out: this cell's images after the first {MAX_IMAGES}"))?;
            }
            self.images += 1;
            return Ok(true);
        }
        let digits: Vec<_> = base64.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let Ok(data) = BASE64.decode(digits) else { return Ok(false) };
        if !self.out.image(data)? {
            return Ok(false);
        }
        self.images += 1;
        self.out.remark(&format!("Image {} of cell {}: {}", self.images, self.number, shortened(mime_type)))?;
        Ok(true)
    }

    pub fn not_shown(&mut self, mime_type: &str) -> Written {
        let what = match mime_type {
            "text/html" => "HTML that has no text, or too much",
            "image/svg+xml" => "an SVG image",
            _ if mime_type.starts_with("image/") => "an image that cannot be decoded",
            _ if mime_type.contains("widget") => "an interactive widget",
            _ if ["plotly", "vega", "bokeh"].iter().any(|name| mime_type.contains(name)) => "an interactive plot",
            _ if mime_type.ends_with("javascript") => "a script",
            _ => "data",
        };
        self.out.remark(&format!("Not shown: {what} ({})", shortened(mime_type)))
    }
}
