//! The formats that are read, and names for files of other kinds.

use natives_base::{Error, ImageFormat};
use serde::{Deserialize, Serialize};

use crate::document::invalid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Pdf,
    Docx,
    Xlsx,
    Pptx,
    Ipynb,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pdf => "pdf",
            Self::Docx => "docx",
            Self::Xlsx => "xlsx",
            Self::Pptx => "pptx",
            Self::Ipynb => "ipynb",
        }
    }

    /// What it has in place of pages.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Pdf | Self::Docx => "Page",
            Self::Xlsx => "Sheet",
            Self::Pptx => "Slide",
            Self::Ipynb => "Cell",
        }
    }
}

/// For a file that is `what`, such as "an EPUB book".
pub fn unread(what: &str) -> Error {
    invalid(format_args!("it is {what}. Only PDF, .docx, .xlsx, .pptx and .ipynb are read"))
}

/// Says what a file is that begins like none of the formats.
pub fn unknown(file: &[u8]) -> Error {
    let head = &file[..file.len().min(1024)];
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    unread(match text {
        _ if file.is_empty() => "empty",
        _ if ImageFormat::of(head).is_some() => "an image",
        [b'{', b'\\', b'r', b't', b'f', ..] => "an RTF file",
        [b'%', b'!', ..] => "a PostScript file",
        [b'A', b'T', b'&', b'T', ..] => "a DjVu file",
        [0x1f, 0x8b, ..] => "compressed with gzip",
        [b'<', ..] => "HTML or XML",
        _ if text.starts_with(b"version https://git-lfs") => "a Git LFS pointer, so run `git lfs pull`",
        _ if !head.contains(&0) => "plain text",
        _ => "of an unknown kind",
    })
}
