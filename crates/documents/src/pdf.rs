//! A PDF has no paragraphs, only glyphs at places. So a page's text is found in steps:
//!
//! 1. `content` and `annotations` list what is drawn, as a `Drawing`, with the text that `font` gives for each glyph.
//! 2. `mend` and `fragments` join glyphs that stand close on one line, and `ruled` takes those that lie in a grid as a table.
//! 3. `columns` puts the rest in reading order, as `lines`, among which `aligned` finds tables without a grid.
//! 4. `blocks` writes the lines as headings, lists, code and paragraphs.

mod aligned;
mod annotations;
mod bidi;
mod blocks;
mod columns;
mod content;
mod drawing;
mod font;
mod fragments;
mod hyphens;
mod lines;
mod mend;
mod paths;
mod render;
mod ruled;
mod stream;
mod table;

use std::sync::Arc;

use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf, object::Dict, page::Page};
use memchr::memmem;
use natives_base::{Error, Result};

pub use self::render::{Bounds, PageImage};
use self::{
    blocks::Item,
    content::{Shared, Walker},
    drawing::Drawing,
};
use crate::{
    Format,
    document::{Document, invalid, wrong_password},
    markdown,
    output::{Output, Written},
};

pub fn may_be(file: &[u8]) -> bool {
    memmem::find(&file[..file.len().min(1024)], b"%PDF-").is_some()
}

pub fn open(file: Vec<u8>, password: Option<&str>) -> Result<Pdf> {
    // The parser would piece together what is left, and say nothing of the rest.
    let end = memmem::rfind(&file, b"%%EOF").max(memmem::rfind(&file, b"startxref"));
    if end.is_none_or(|end| memmem::find(&file[end..], b" obj").is_some()) {
        return Err(invalid("the PDF is cut off. Download or save it again"));
    }
    let file = Arc::new(file);
    // One that only restricts its use opens with no password, and not with just any.
    let opened = Pdf::new(file.clone())
        .or_else(|error| password.map_or(Err(error), |password| Pdf::new_with_password(file, password)));
    let pdf = opened.map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => wrong_password(password),
        LoadPdfError::Decryption(_) => invalid("the PDF is encrypted with something other than a password"),
        LoadPdfError::Invalid => invalid("the PDF is damaged"),
    })?;
    let declared = catalog(&pdf).get::<Dict>(b"Pages").and_then(|pages| pages.get::<f64>(b"Count")).unwrap_or(0.0);
    match pdf.pages().len() {
        0 => Err(invalid("the PDF is damaged: it has no pages")),
        found if (found as f64) < declared => {
            Err(invalid(format_args!("the PDF is damaged: {found} of its {declared} pages can be found")))
        }
        _ => Ok(pdf),
    }
}

fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

pub struct Pages<'a> {
    pdf: &'a Pdf,
    shared: Shared<'a>,
}

impl<'a> Pages<'a> {
    pub fn of(pdf: &'a Pdf) -> Self {
        Self { pdf, shared: Shared::new(&catalog(pdf)) }
    }

    pub fn render(&mut self, index: usize, bounds: Bounds) -> Result<PageImage> {
        // The renderer has no limits of its own.
        let is_damaged = self.draw(index)?.is_damaged;
        let image = render::render(&self.pdf.pages()[index], bounds)?;
        Ok(PageImage { is_complete: image.is_complete && !is_damaged, ..image })
    }

    fn draw(&mut self, index: usize) -> Result<Drawing> {
        let page: &Page = &self.pdf.pages()[index];
        let mut walker = Walker::new(page, &mut self.shared);
        let drawn = walker.page(page).and_then(|()| annotations::draw(page, &mut walker));
        drawn.map_err(|error| Error { message: format!("{}, on page {}", error.message, index + 1), ..error })?;
        Ok(walker.drawing)
    }

    /// What stands in place of the content, for a viewer that cannot show that.
    fn placeholder(&self) -> Option<&'static str> {
        let catalog = catalog(self.pdf);
        if catalog.get::<bool>(b"NeedsRendering") == Some(true) {
            return Some("This is an XFA form. Its content is not in its pages, and is not read");
        }
        catalog.contains_key(b"Collection").then_some("This is a portfolio. The files in it are not read")
    }
}

impl Document for Pages<'_> {
    fn format(&self) -> Format {
        Format::Pdf
    }

    fn page_count(&self) -> usize {
        self.pdf.pages().len()
    }

    fn write_page(&mut self, index: usize, out: &mut Output) -> Written {
        out.mark(None)?;
        let mut drawing = self.draw(index)?;
        if let Some(placeholder) = self.placeholder().filter(|_| index == 0) {
            out.remark(placeholder)?;
        }
        if let Some(why) = drawing.judge_text() {
            out.lacks_text(why)?;
        } else if drawing.is_largely_pictures() {
            out.remark("Much of this page is pictures, which an image of it shows")?;
        }
        blocks::write(&items_of(&mut drawing), out)?;
        drawing
            .comments
            .iter()
            .try_for_each(|comment| out.block(&format!("> Comment: {}", markdown::paragraph(comment))))
    }
}

/// In reading order. Text that runs in another direction, as along a margin, follows the main text.
fn items_of(drawing: &mut Drawing) -> Vec<Item> {
    let mut items = Vec::new();
    for mut layer in drawing.take_layers() {
        let fragments = fragments::find(&mut layer);
        let (fragments, mut tables) = ruled::take_tables(fragments, &layer);
        for flow in columns::in_reading_order(fragments, &layer) {
            aligned::add_items(lines::of(flow, &layer), &mut tables, &mut items);
        }
    }
    items
}
