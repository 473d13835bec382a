//! A file's text, and changes to it that leave every other byte alone.

use std::{ops::Range, path::Path, rc::Rc};

use encoding_rs::{Encoding, UTF_8};
use natives_base::{CancelToken, Error, Result, check::check_size};

use super::{
    binary::binary_file,
    encoding::Format,
    endings::{LineEnding, ending_of},
};

pub const BOM: &str = "\u{feff}";

/// `range` is in [`Document::plain`], and `text` has the line endings that it is to be written with.
pub struct Splice {
    pub range: Range<usize>,
    pub text: Rc<str>,
}

pub struct Document<'a> {
    pub path: &'a Path,
    bytes: &'a [u8],
    pub format: Format,
    pub lossy: bool,
    pub ending: Option<LineEnding>,
    /// The text as it is stored, starting with U+FEFF if the file has a mark.
    pub stored: String,
    /// How much of `stored` comes before `plain`.
    skipped: usize,
    /// The text with `\n` for every line ending, if that is not how it is stored.
    plain: Option<String>,
    /// Where `plain` has a `\n` that is stored as CRLF.
    crlfs: Vec<u32>,
    /// Where `plain` has a `\n`, if any is stored as CRLF.
    line_ends: Vec<u32>,
}

/// What git sees as text, and a patch from git may therefore hold.
#[derive(Clone, Copy, Default)]
pub struct Literally {
    pub bom: bool,
    pub lone_cr: bool,
}

impl<'a> Document<'a> {
    pub fn new(
        path: &'a Path,
        bytes: &'a [u8],
        encoding: Option<&'static Encoding>,
        literally: Literally,
        token: &CancelToken,
    ) -> Result<Self> {
        let format = Format::detect(bytes, encoding, path)?;
        let (stored, lossy) = format.decode_text(bytes, token)?.ok_or_else(|| binary_file(path, bytes))?;
        Self::decoded(path, bytes, format, (stored, lossy), literally, token)
    }

    /// For a text that is no file, such as a cell's source.
    pub fn of_text(name: &'a Path, text: String, token: &CancelToken) -> Result<Self> {
        Self::decoded(name, &[], Format { encoding: UTF_8, bom_bytes: 0 }, (text, false), Literally::default(), token)
    }

    fn decoded(
        path: &'a Path,
        bytes: &'a [u8],
        format: Format,
        (stored, lossy): (String, bool),
        literally: Literally,
        token: &CancelToken,
    ) -> Result<Self> {
        let skipped = if format.bom_bytes > 0 && !(literally.bom && format.encoding == UTF_8) { BOM.len() } else { 0 };
        let text = &stored[skipped..];
        let ending = ending_of(text).filter(|ending| !(literally.lone_cr && *ending == LineEnding::Cr));
        let (mut crlfs, mut line_ends) = (Vec::new(), Vec::new());
        let plain = match ending {
            None | Some(LineEnding::Lf) => None,
            Some(LineEnding::Cr) => Some(text.replace('\r', "\n")),
            Some(LineEnding::Crlf | LineEnding::Mixed) => {
                let (mut plain, mut start) = (String::with_capacity(text.len()), 0);
                for at in memchr::memchr_iter(b'\n', text.as_bytes()) {
                    if line_ends.len() % 16_384 == 0 {
                        token.heartbeat()?;
                    }
                    if text[..at].ends_with('\r') {
                        plain.push_str(&text[start..at - 1]);
                        crlfs.push(plain.len() as u32);
                        start = at;
                    }
                    line_ends.push((at - crlfs.len()) as u32);
                }
                Some(plain + &text[start..])
            }
        };
        Ok(Self { path, bytes, format, lossy, ending, stored, skipped, plain, crlfs, line_ends })
    }

    /// The text that is matched: no byte-order mark, and `\n` for every line ending.
    pub fn plain(&self) -> &str {
        self.plain.as_deref().unwrap_or(&self.stored[self.skipped..])
    }

    /// How the `\n` at `offset` is stored.
    pub fn ending_at(&self, offset: usize) -> &'static str {
        match self.ending {
            Some(LineEnding::Mixed) if self.crlfs.binary_search(&(offset as u32)).is_ok() => "\r\n",
            ending => ending.map_or("\n", LineEnding::text),
        }
    }

    /// Gives `text`, whose lines end in `\n`, the ending of the line that holds `place`.
    pub fn with_endings(&self, text: &str, place: usize) -> String {
        if !text.contains('\n') {
            return text.into();
        }
        let end = self.line_ends.get(self.line_ends.partition_point(|end| (*end as usize) < place));
        text.replace('\n', self.ending_at(end.or(self.line_ends.last()).map_or(0, |end| *end as usize)))
    }

    /// Replaces whole lines. A file that lacks its last line ending goes on lacking it.
    pub fn splice_lines(&self, range: Range<usize>, text: &str) -> Splice {
        let plain = self.plain();
        let mut text = text.to_owned();
        if range.end == plain.len() && !plain.is_empty() && !plain.ends_with('\n') && text.ends_with('\n') {
            text.pop();
            if range.is_empty() {
                text.insert(0, '\n');
            }
        }
        // Lines that are only inserted follow the line above.
        let place = if range.is_empty() { range.start.saturating_sub(1) } else { range.start };
        Splice { text: self.with_endings(&text, place).into(), range }
    }

    /// In a file whose encoding is not known, only ASCII is sure to mean the same as the bytes around it.
    pub fn check_new_text(&self, text: &str) -> Result<()> {
        if self.lossy && !text.is_ascii() {
            return Err(Error::new("ERR_ENCODING", format!("Only ASCII text can be added: {}", self.lossy_note())));
        }
        Ok(())
    }

    pub fn lossy_note(&self) -> String {
        let (path, name) = (self.path.display(), self.format.name());
        format!("{path} is not valid {name}. Pass its real encoding, such as latin1, as the option `encoding`")
    }

    /// Where an offset of the plain text is in the stored one.
    pub fn in_stored(&self, offset: usize) -> usize {
        self.skipped + offset + self.crlfs.partition_point(|at| (*at as usize) < offset)
    }

    /// The file's new bytes, and its new stored text. `splices` are in order and do not overlap.
    pub fn apply(&self, splices: &[Splice], token: &CancelToken) -> Result<(Vec<u8>, String)> {
        let mut offsets = Vec::with_capacity(2 * splices.len());
        let (mut text, mut kept) = (String::with_capacity(self.stored.len()), 0);
        for splice in splices {
            token.heartbeat()?;
            let (start, end) = (self.in_stored(splice.range.start), self.in_stored(splice.range.end));
            text.push_str(&self.stored[kept..start]);
            text.push_str(&splice.text);
            offsets.extend([start, end]);
            kept = end;
        }
        text.push_str(&self.stored[kept..]);
        check_size(format_args!("The new text of {}", self.path.display()), text.len())?;
        if self.format.encoding == UTF_8 && !self.lossy {
            return Ok((text.clone().into_bytes(), text));
        }

        self.format.locate(self.bytes, self.stored.len(), &mut offsets, token)?;
        let (mut bytes, mut kept) = (Vec::with_capacity(self.bytes.len()), 0);
        for (splice, range) in splices.iter().zip(offsets.chunks_exact(2)) {
            bytes.extend_from_slice(&self.bytes[kept..range[0].max(kept)]);
            self.format.encode(&splice.text, &mut bytes, self.path, token)?;
            kept = range[1];
        }
        bytes.extend_from_slice(&self.bytes[kept..]);
        self.format.verify(&bytes, &text, self.path, token)?;
        Ok((bytes, text))
    }
}
