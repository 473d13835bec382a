//! Tells a binary file from text, which may have a NUL in a string.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use natives_base::{Error, ImageFormat};
use serde_json::json;

/// UTF-16 without its mark is often valid UTF-8, but every other byte of it is a control character.
const MIN_BYTES_PER_CONTROL: usize = 8;

/// Judges a file chunk by chunk. One without a NUL is text.
pub struct BinaryCheck {
    is_known_text: bool,
    may_have_nul: bool,
    bytes: usize,
    /// In the chunks that have a NUL.
    controls: usize,
    ends_in_nul: bool,
}

impl BinaryCheck {
    /// `head` is the start of the file.
    pub fn new(encoding: &'static Encoding, head: &[u8]) -> Self {
        Self {
            is_known_text: Encoding::for_bom(head).is_some() || encoding == UTF_16LE || encoding == UTF_16BE,
            // Few bytes are invalid in other encodings, so being valid says little.
            may_have_nul: encoding == UTF_8 && ImageFormat::of(head).is_none(),
            bytes: 0,
            controls: 0,
            ends_in_nul: false,
        }
    }

    /// Whether the file is binary whatever follows.
    pub fn add(&mut self, chunk: &[u8]) -> bool {
        self.bytes += chunk.len();
        self.ends_in_nul = chunk.last().map_or(self.ends_in_nul, |last| *last == 0);
        if !self.is_known_text && memchr::memchr(0, chunk).is_some() {
            self.controls += chunk.iter().filter(|byte| **byte < b' ' && !byte.is_ascii_whitespace()).count();
        }
        self.controls > 0 && !self.may_have_nul || self.controls * MIN_BYTES_PER_CONTROL > self.bytes
    }

    /// The verdict after the last chunk. Padding and records end in a NUL, and text does not.
    pub fn is_binary(&self, lossy: bool) -> bool {
        self.controls > 0 && (lossy || self.ends_in_nul)
    }
}

/// `head` is the start of the file.
pub fn binary_file(path: &Path, head: &[u8]) -> Error {
    let binary = |what: &str| Error::new("ERR_BINARY_FILE", format!("{} is {what}", path.display()));
    match ImageFormat::of(head).map(ImageFormat::mime_type) {
        Some(mime_type) => binary(&format!("an image ({mime_type}), not text")).with(json!({ "mimeType": mime_type })),
        None => binary("binary: it has NUL bytes. For UTF-16 without a byte-order mark, pass the option `encoding`"),
    }
}
