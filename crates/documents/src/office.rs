//! Word, Excel and PowerPoint files.
//!
//! Each is a `Package`: a ZIP archive of XML parts that name each other. A sheet is streamed, and any other part is read
//! whole, as a `Tree`, and turned into `Block`s. Elements are known by their local names, so any prefix will do, and the
//! Strict namespaces need no code of their own.

mod blocks;
mod compound;
mod decrypt;
mod drawing;
mod equation;
mod excel;
mod inline;
mod number_format;
mod numerals;
mod other_kinds;
mod package;
mod powerpoint;
mod symbols;
mod tree;
mod word;
mod xml;

use natives_base::Result;

use self::{package::Package, xml::Token};
use crate::document::Document;

const OLE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

/// Whether it is a ZIP archive or an OLE compound file, which hold Office's formats and many others.
pub fn is_container(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"PK\x05\x06") || file.starts_with(OLE_SIGNATURE)
}

pub fn open(file: Vec<u8>, password: Option<&str>) -> Result<Box<dyn Document>> {
    let archive = if file.starts_with(OLE_SIGNATURE) { compound::archive_in(file, password)? } else { file };
    let package = Package::open(archive)?;
    let Some(main) = package.main_part()?.filter(|name| !name.ends_with(".bin")) else {
        return Err(other_kinds::of_archive(&package));
    };
    Ok(match root_name(&package, &main)?.as_slice() {
        b"document" => Box::new(word::Pages::open(package, &main)?),
        b"workbook" => Box::new(excel::Workbook::open(package, &main)?),
        b"presentation" => Box::new(powerpoint::Slides::open(package, &main)?),
        _ => return Err(other_kinds::of_archive(&package)),
    })
}

/// It tells the format, and is the same in a template and in a file with macros.
fn root_name(package: &Package, part: &str) -> Result<Vec<u8>> {
    package.stream(part, |parser| {
        while let Some(token) = parser.next()? {
            if let Token::Open(tag) = token {
                return Ok(tag.name().to_vec());
            }
        }
        Ok(Vec::new())
    })
}
