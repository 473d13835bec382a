//! Word, Excel and PowerPoint files.

use natives_base::Result;

use crate::{document::Document, format::unread};

/// Whether it is a ZIP archive or an OLE compound file, which hold Office's formats and many others.
pub fn is_container(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"\xd0\xcf\x11\xe0")
}

pub fn open(_file: Vec<u8>, _password: Option<&str>) -> Result<Box<dyn Document>> {
    Err(unread("an Office file"))
}
