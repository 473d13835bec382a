//! The tokens of an XML part. A part that is cut off, too deep or has a DOCTYPE is an error.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, BufRead, BufReader, Cursor, Read},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use natives_base::{Error, Result};
use quick_xml::{
    Reader,
    escape::{resolve_xml_entity, unescape},
    events::{BytesStart, Event},
};

use crate::document::{invalid, too_large};

/// The readers recurse as deep as the elements.
const MAX_DEPTH: usize = 256;
const MAX_TOKEN_BYTES: usize = 16 << 20;
/// Of a part that is held in memory.
pub const MAX_WHOLE_BYTES: u64 = 128 << 20;

pub enum Token<'a> {
    Open(Tag<'a>),
    Close,
    /// One text may come in several pieces.
    Text(Cow<'a, str>),
    Other,
}

pub struct Tag<'a> {
    start: BytesStart<'a>,
    part: &'a str,
}

pub struct Attribute<'a> {
    pub name: &'a [u8],
    pub has_prefix: bool,
    pub value: Cow<'a, str>,
}

impl Tag<'_> {
    /// Without the prefix.
    pub fn name(&self) -> &[u8] {
        self.start.local_name().into_inner()
    }

    pub fn attributes(&self) -> impl Iterator<Item = Result<Attribute<'_>>> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes.filter(|found| !found.as_ref().is_ok_and(|found| found.key.0.starts_with(b"xmlns"))).map(|found| {
            let found = found.map_err(|error| damaged(self.part, error))?;
            let name = found.key.local_name().into_inner();
            let text = text_of(found.value, self.part)?;
            let value = if text.contains('&') {
                unescape(&text).map_err(|error| damaged(self.part, error))?.into_owned().into()
            } else {
                text
            };
            Ok(Attribute { name, has_prefix: name.len() < found.key.0.len(), value })
        })
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        let mut matches =
            self.attributes().filter(|found| found.as_ref().map_or(true, |it| it.name == name.as_bytes()));
        Ok(matches.next().transpose()?.map(|found| found.value))
    }
}

pub fn damaged(part: &str, why: impl Display) -> Error {
    let why: String = why.to_string().chars().take(200).collect();
    invalid(format_args!("its part {part} is damaged: {why}"))
}

fn text_of<'a>(bytes: Cow<'a, [u8]>, part: &str) -> Result<Cow<'a, str>> {
    match bytes {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
    }
    .ok_or_else(|| damaged(part, "it is not UTF-8"))
}

/// Counts what is read for one token, all of which the library keeps in memory.
struct Metered<'a> {
    source: Box<dyn Read + 'a>,
    token_bytes: usize,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.token_bytes += count;
        if self.token_bytes > MAX_TOKEN_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(count) }
    }
}

pub struct Parser<'a> {
    reader: Reader<BufReader<Metered<'a>>>,
    buffer: Vec<u8>,
    part: &'a str,
    depth: usize,
    has_root: bool,
    /// The last tag was an empty one, as `<a/>` is.
    owes_close: bool,
}

impl<'a> Parser<'a> {
    pub fn new(source: impl Read + 'a, part: &'a str) -> Result<Self> {
        let metered = Metered { source: Box::new(source), token_bytes: 0 };
        let mut source = BufReader::with_capacity(32 << 10, metered);
        let encoding = encoding_of(source.fill_buf().map_err(|error| damaged(part, error))?);
        if encoding != UTF_8 {
            let mut bytes = source.buffer().to_vec();
            let mut rest = source.into_inner().source.take(MAX_WHOLE_BYTES);
            rest.read_to_end(&mut bytes).map_err(|error| damaged(part, error))?;
            check_whole(part, bytes.len() as u64)?;
            let text = Cursor::new(encoding.decode(&bytes).0.into_owned());
            source = BufReader::new(Metered { source: Box::new(text), token_bytes: 0 });
        }
        let reader = Reader::from_reader(source);
        Ok(Self { reader, buffer: Vec::new(), part, depth: 0, has_root: false, owes_close: false })
    }

    pub fn part(&self) -> &'a str {
        self.part
    }

    /// How many elements are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// `None` only at the end of a whole part.
    pub fn next(&mut self) -> Result<Option<Token<'_>>> {
        if std::mem::take(&mut self.owes_close) {
            self.depth -= 1;
            return Ok(Some(Token::Close));
        }
        let part = self.part;
        self.buffer.clear();
        self.reader.get_mut().get_mut().token_bytes = 0;
        let event = self.reader.read_event_into(&mut self.buffer).map_err(|error| match error {
            quick_xml::Error::Io(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                too_large(format_args!("its part {part} has a text or a tag of over {} MiB", MAX_TOKEN_BYTES >> 20))
            }
            error => damaged(part, error),
        })?;
        self.owes_close = matches!(event, Event::Empty(_));
        Ok(Some(match event {
            Event::Start(start) | Event::Empty(start) => {
                self.depth += 1;
                self.has_root = true;
                if self.depth > MAX_DEPTH {
                    return Err(too_large(format_args!("its part {part} nests over {MAX_DEPTH} elements deep")));
                }
                Token::Open(Tag { start, part })
            }
            Event::End(_) => {
                self.depth -= 1;
                Token::Close
            }
            Event::Text(text) => Token::Text(text_of(text.into_inner(), part)?),
            Event::CData(text) => Token::Text(text_of(text.into_inner(), part)?),
            Event::GeneralRef(name) => Token::Text(match name.resolve_char_ref() {
                Ok(Some(character)) => character.to_string().into(),
                _ => resolve_xml_entity(&text_of(name.into_inner(), part)?)
                    .ok_or_else(|| damaged(part, "it uses an unknown entity"))?
                    .into(),
            }),
            Event::DocType(_) => return Err(damaged(part, "it has a DOCTYPE, which Office does not allow")),
            Event::Eof if self.depth > 0 || !self.has_root => return Err(damaged(part, "it is cut off")),
            Event::Eof => return Ok(None),
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) => Token::Other,
        }))
    }

    /// Some of what follows the last tag, unparsed.
    pub fn ahead(&self) -> &[u8] {
        if self.owes_close { &[] } else { self.reader.get_ref().buffer() }
    }

    /// Passes over whole elements that were found in `ahead`.
    pub fn pass(&mut self, bytes: usize) {
        self.reader.stream().consume(bytes);
    }

    /// Adds the text of the element that was just opened, and reads to its end.
    pub fn read_text(&mut self, out: &mut String) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            if let Some(Token::Text(text)) = self.next()? {
                out.push_str(&text);
            }
            if out.len() > MAX_TOKEN_BYTES {
                let (part, most) = (self.part, MAX_TOKEN_BYTES >> 20);
                return Err(too_large(format_args!("its part {part} has a text of over {most} MiB")));
            }
        }
        Ok(())
    }

    /// Reads to the end of the element that was just opened.
    pub fn skip(&mut self) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.next()?;
        }
        Ok(())
    }
}

pub fn check_whole(part: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_WHOLE_BYTES {
        return Err(too_large(format_args!("its part {part} is over {} MiB", MAX_WHOLE_BYTES >> 20)));
    }
    Ok(())
}

fn encoding_of(head: &[u8]) -> &'static Encoding {
    match head {
        [0xff, 0xfe, ..] | [b'<', 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, b'<', ..] => UTF_16BE,
        _ => match Reader::from_reader(head).read_event() {
            // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
            Ok(Event::Decl(declaration)) => declaration
                .encoding()
                .and_then(|label| Encoding::for_label(&label.ok()?))
                .map_or(UTF_8, Encoding::output_encoding),
            _ => UTF_8,
        },
    }
}

/// Excel and PowerPoint spell a character that XML cannot hold as `_x000D_`.
pub fn decode_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains('_') {
        return text.into();
    }
    let unit_at = |rest: &str| {
        let digits = rest.strip_prefix("_x")?.get(..5)?.strip_suffix('_').filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut units, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some(character) = rest.chars().next() {
        let escaped = unit_at(rest);
        match escaped {
            Some(unit) => units.push(unit),
            None => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
        rest = &rest[escaped.map_or(character.len_utf8(), |_| "_x0000_".len())..];
    }
    String::from_utf16_lossy(&units).into()
}

pub fn is_true(value: &str) -> bool {
    matches!(value, "1" | "true" | "on")
}
