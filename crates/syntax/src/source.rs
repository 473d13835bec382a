//! A text and its language.

use std::path::Path;

use encoding_rs::Encoding;
use natives_base::{CancelToken, Error, Result};
use natives_edit::{Document, Literally};
use natives_fs::Version;

use crate::language::{Language, unknown_file};

/// Above any file that people write. A tree takes 20 to 100 times the size of its text.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// As [`Document::plain`] gives it: no byte-order mark, and `\n` for every line ending.
    pub text: &'a str,
    pub language: Language,
    /// The name of its file, or empty.
    pub name: &'a str,
}

impl<'a> Source<'a> {
    pub(crate) fn unnamed(text: &'a str, language: Language) -> Self {
        Self { text, language, name: "" }
    }

    /// Without a `language`, the document's name or first line has to tell it.
    pub fn of(document: &'a Document, language: Option<Language>) -> Result<Self> {
        let (text, name) = (document.plain(), document.path.file_name().and_then(|name| name.to_str()).unwrap_or(""));
        check_source_size(document.path, text.len())?;
        let language = language.or_else(|| Language::of_file(name, text));
        Ok(Self { text, language: language.ok_or_else(|| unknown_file(document.path))?, name })
    }

    /// Gives `work` the file at `path`. Returns the file's version too.
    pub fn with_file<T>(
        path: &Path,
        language: Option<Language>,
        encoding: Option<&'static Encoding>,
        token: &CancelToken,
        work: impl FnOnce(Source) -> Result<T>,
    ) -> Result<(T, String)> {
        let bytes = natives_fs::read_unless_larger(path, MAX_SOURCE_BYTES)?.ok_or_else(|| too_large(path))?;
        let document = Document::new(path, &bytes, encoding, Literally::default(), token)?;
        Ok((work(Source::of(&document, language)?)?, Version::of(&bytes)))
    }
}

pub fn check_source_size(path: &Path, bytes: usize) -> Result<()> {
    if bytes > MAX_SOURCE_BYTES { Err(too_large(path)) } else { Ok(()) }
}

fn too_large(path: &Path) -> Error {
    Error::limit(format!("{} is too large to parse: the limit is {} MiB", path.display(), MAX_SOURCE_BYTES >> 20))
}
