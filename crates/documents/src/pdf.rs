//! PDFs.

mod render;

use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use natives_base::Result;

pub use self::render::{Bounds, PageImage, render};
use crate::{
    Format,
    document::{Document, invalid, wrong_password},
    output::{Output, Written},
};

pub fn may_be(file: &[u8]) -> bool {
    memchr::memmem::find(&file[..file.len().min(1024)], b"%PDF-").is_some()
}

pub fn open(file: Vec<u8>, password: Option<&str>) -> Result<Pdf> {
    Pdf::new_with_password(file, password.unwrap_or("")).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => wrong_password(password),
        _ => invalid("the PDF is damaged"),
    })
}

pub struct Pages<'a>(&'a Pdf);

impl<'a> Pages<'a> {
    pub fn of(pdf: &'a Pdf) -> Self {
        Self(pdf)
    }
}

impl Document for Pages<'_> {
    fn format(&self) -> Format {
        Format::Pdf
    }

    fn page_count(&self) -> usize {
        self.0.pages().len()
    }

    fn write_page(&mut self, _index: usize, out: &mut Output) -> Written {
        out.mark(None)
    }
}
