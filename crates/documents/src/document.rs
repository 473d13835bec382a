//! What all formats have in common: pages, of which only those that were asked for are read.

use natives_base::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{
    Bounds, Format, PageImage, Text, notebook, office,
    output::{Output, Stop, Written},
    pdf,
};

pub trait Document {
    fn format(&self) -> Format;

    fn page_count(&self) -> usize;

    /// Only sheets have names.
    fn page_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Begins with `out.mark`. The index counts from 0, and rises from call to call.
    fn write_page(&mut self, index: usize, out: &mut Output) -> Written;
}

/// The part of a document to read.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// The first and the last, from 1. The last may lie past the end.
    pub pages: Option<(usize, usize)>,
    /// UTF-16 units to skip.
    pub offset: usize,
    pub max_chars: Option<usize>,
}

/// `why` completes "Failed to read the document: …".
pub fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new("ERR_INVALID_DOCUMENT", format!("Failed to read the document: {why}"))
}

/// `why` completes "Failed to read the document: …".
pub fn too_large(why: impl std::fmt::Display) -> Error {
    Error::limit(format!("Failed to read the document: {why}"))
}

pub fn wrong_password(given: Option<&str>) -> Error {
    let why = if given.is_some() { "the password is wrong" } else { "it needs a password" };
    Error::new("ERR_PASSWORD", format!("Failed to read the document: {why}"))
}

pub fn read(file: Vec<u8>, password: Option<&str>, selection: &Selection) -> Result<Text> {
    if office::is_container(&file) {
        read_pages(&mut *office::open(file, password)?, selection)
    } else if notebook::may_be(&file) {
        read_pages(&mut notebook::open(&file)?, selection)
    } else if pdf::may_be(&file) {
        read_pages(&mut pdf::Pages::of(&pdf::open(file, password)?), selection)
    } else {
        Err(crate::format::unknown(&file))
    }
}

/// `page` counts from 1.
pub fn render(file: Vec<u8>, password: Option<&str>, page: usize, bounds: Bounds) -> Result<PageImage> {
    if office::is_container(&file) || notebook::may_be(&file) {
        return Err(invalid("only the pages of a PDF can be made into images. Convert it to PDF first"));
    } else if !pdf::may_be(&file) {
        return Err(crate::format::unknown(&file));
    }
    let pdf = pdf::open(file, password)?;
    check_page(page, pdf.pages().len(), Format::Pdf)?;
    pdf::Pages::of(&pdf).render(page - 1, bounds)
}

fn check_page(page: usize, count: usize, format: Format) -> Result<()> {
    if (1..=count).contains(&page) {
        return Ok(());
    }
    let (unit, plural) = (format.unit().to_lowercase(), if count == 1 { "" } else { "s" });
    Err(Error::invalid(format!("There is no {unit} {page}: the document has {count} {unit}{plural}")))
}

fn read_pages(document: &mut dyn Document, selection: &Selection) -> Result<Text> {
    let (format, count) = (document.format(), document.page_count());
    let (first, last) = selection.pages.unwrap_or((1, count));
    if selection.pages.is_some() {
        check_page(first, count, format)?;
    }
    let mut out = Output::new(format, count, selection);
    for page in first..=last.min(count) {
        out.begin_page(page);
        match document.write_page(page - 1, &mut out).and_then(|()| out.end_page()) {
            Ok(()) => {}
            Err(Stop::Full) => break,
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    out.finish(document.page_names())
}
