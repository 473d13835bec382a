//! Collects the Markdown of pages, and keeps the part that was asked for. Lengths are in UTF-16 units, as in JavaScript.

use natives_base::{Error, ImageFormat, Result, utf16};
use serde::{Deserialize, Serialize};

use crate::{Format, Selection, document::too_large};

/// JavaScript takes about 30 ms to copy as much.
const MAX_CHARS: usize = 1 << 25;
const MAX_IMAGE_BYTES: usize = 64 << 20;

pub enum Stop {
    /// There is as much text as was asked for.
    Full,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Written = std::result::Result<(), Stop>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub page: usize,
    /// From the start of the page's mark.
    pub offset: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Image {
    pub page: usize,
    pub mime_type: String,
    pub data: Vec<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Text {
    pub format: Format,
    pub markdown: String,
    pub page_count: usize,
    pub page_names: Vec<String>,
    /// The first and the last of which `markdown` has a part.
    pub pages: Option<(usize, usize)>,
    pub pages_without_text: Vec<usize>,
    pub images: Vec<Image>,
    /// Where the text goes on, if it is cut.
    pub next: Option<Place>,
}

struct Page {
    number: usize,
    /// How much was written before it, kept or not.
    start: usize,
    lacks_text: bool,
}

pub struct Output {
    format: Format,
    page_count: usize,
    offset: usize,
    max_chars: Option<usize>,
    markdown: String,
    /// With what was skipped.
    written: usize,
    /// A blank line stands last.
    is_between_blocks: bool,
    pages: Vec<Page>,
    /// Each with the place of the text that names it.
    images: Vec<(usize, Image)>,
    image_bytes: usize,
}

impl Output {
    pub fn new(format: Format, page_count: usize, selection: &Selection) -> Self {
        Self {
            format,
            page_count,
            offset: selection.offset,
            max_chars: selection.max_chars.map(|chars| chars.min(MAX_CHARS)),
            markdown: String::new(),
            written: 0,
            is_between_blocks: true,
            pages: Vec::new(),
            images: Vec::new(),
            image_bytes: 0,
        }
    }

    pub fn begin_page(&mut self, number: usize) {
        self.pages.push(Page { number, start: self.written, lacks_text: false });
    }

    pub fn end_page(&mut self) -> Written {
        self.end_block()
    }

    /// Such as `<!-- Sheet 2: Sales -->`.
    pub fn mark(&mut self, label: Option<&str>) -> Written {
        let (unit, number) = (self.format.unit(), self.page().number);
        self.remark(&label.map_or_else(|| format!("{unit} {number}"), |label| format!("{unit} {number}: {label}")))
    }

    /// Words of ours, in a comment, which no escaped text of the document can look like.
    pub fn remark(&mut self, words: &str) -> Written {
        self.block(&format!("<!-- {} -->", words.replace(char::is_control, " ").replace('>', "&gt;")))
    }

    /// Markdown that stands between blank lines, unless `line` adds to it.
    pub fn block(&mut self, markdown: &str) -> Written {
        let markdown = markdown.trim_end_matches('\n');
        if markdown.is_empty() {
            return Ok(());
        }
        self.end_block()?;
        self.line(markdown)
    }

    /// One more line of the last block, such as a row of a table.
    pub fn line(&mut self, markdown: &str) -> Written {
        self.is_between_blocks = false;
        self.push(markdown)?;
        self.push("\n")
    }

    /// Puts this page in `pagesWithoutText`, and says why in the Markdown.
    pub fn lacks_text(&mut self, why: &str) -> Written {
        self.page().lacks_text = true;
        self.remark(why)
    }

    /// An image that the next block names. False if it is of no kind that can be shown.
    pub fn image(&mut self, data: Vec<u8>) -> Result<bool> {
        let Some(format) = ImageFormat::of(&data) else { return Ok(false) };
        let place = self.written + usize::from(!self.is_between_blocks);
        if place >= self.offset {
            self.image_bytes += data.len();
            if self.image_bytes > MAX_IMAGE_BYTES {
                return Err(too_large(format_args!(
                    "its images are over {} MiB. Read fewer pages",
                    MAX_IMAGE_BYTES >> 20
                )));
            }
            let page = self.page().number;
            self.images.push((place, Image { page, mime_type: format.mime_type().into(), data }));
        }
        Ok(true)
    }

    fn page(&mut self) -> &mut Page {
        self.pages.last_mut().expect("a page has begun")
    }

    fn end_block(&mut self) -> Written {
        if std::mem::replace(&mut self.is_between_blocks, true) { Ok(()) } else { self.push("\n") }
    }

    fn push(&mut self, text: &str) -> Written {
        let (skipped, _) = utf16::fit(text.chars(), self.offset.saturating_sub(self.written));
        if self.markdown.is_empty() && skipped < text.len() {
            // An offset inside a surrogate pair moves to its start.
            self.offset = self.written + utf16::length(&text[..skipped]);
        }
        self.markdown.push_str(&text[skipped..]);
        self.written += utf16::length(text);
        match (self.written.saturating_sub(self.offset), self.max_chars) {
            (kept, Some(max_chars)) if kept > max_chars => Err(Stop::Full),
            (kept, None) if kept > MAX_CHARS => Err(Stop::Failed(too_large(format_args!(
                "its text is over {MAX_CHARS} characters. Read it in parts, with pages or maxChars"
            )))),
            _ => Ok(()),
        }
    }

    /// Cuts between pages, or else between lines, unless that would waste half of the room.
    fn cut(&mut self, max_chars: usize) -> usize {
        let (bytes, _) = utf16::fit(self.markdown.chars(), max_chars);
        let is_enough = |chars: &usize| *chars > max_chars / 2;
        let page_start = self.pages.last().map(|page| page.start.saturating_sub(self.offset));
        let line_start = self.markdown[..bytes].rfind('\n').map(|end| utf16::length(&self.markdown[..=end]));
        let wanted = page_start.filter(is_enough).or(line_start.filter(is_enough)).unwrap_or(max_chars);
        let (bytes, chars) = utf16::fit(self.markdown.chars(), wanted);
        self.markdown.truncate(bytes);
        self.offset + chars
    }

    pub fn finish(mut self, page_names: Vec<String>) -> Result<Text> {
        if self.offset > 0 && self.offset >= self.written {
            return Err(Error::invalid(format!("Invalid offset: the text has only {} characters", self.written)));
        }
        let full = self.max_chars.filter(|max_chars| self.written - self.offset > *max_chars);
        let end = full.map_or(self.written, |max_chars| self.cut(max_chars));
        let next = full.and(self.pages.last()).map(|page| Place { page: page.number, offset: end - page.start });
        let first = self.pages.iter().rposition(|page| page.start <= self.offset).unwrap_or(0);
        let shown = || self.pages[first..].iter().filter(|page| page.start < end);
        Ok(Text {
            format: self.format,
            page_count: self.page_count,
            page_names,
            pages: shown().next().zip(shown().next_back()).map(|(first, last)| (first.number, last.number)),
            pages_without_text: shown().filter(|page| page.lacks_text).map(|page| page.number).collect(),
            images: self.images.into_iter().filter(|(place, _)| *place < end).map(|(_, image)| image).collect(),
            markdown: self.markdown,
            next,
        })
    }
}
