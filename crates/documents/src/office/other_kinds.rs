//! Names for the archives and compound files that are not read.

use natives_base::Error;

use super::package::Package;
use crate::format::unread;

pub fn convertible(what: &str, extension: &str) -> Error {
    unread(&format!("{what}, so convert it with `soffice --headless --convert-to {extension}`"))
}

pub fn of_archive(package: &Package) -> Error {
    let mime_type = package.bytes("mimetype").unwrap_or_default();
    let open_document = mime_type.strip_prefix(b"application/vnd.oasis.opendocument.").unwrap_or_default();
    let has = |test: fn(&str) -> bool| package.names().any(test);
    if open_document.starts_with(b"text") {
        convertible("an OpenDocument text (.odt)", "docx")
    } else if open_document.starts_with(b"spreadsheet") {
        convertible("an OpenDocument spreadsheet (.ods)", "xlsx")
    } else if open_document.starts_with(b"presentation") {
        convertible("an OpenDocument presentation (.odp)", "pptx")
    } else if !open_document.is_empty() {
        convertible("an OpenDocument file", "pdf")
    } else if mime_type.starts_with(b"application/epub") {
        unread("an EPUB book, so unzip it and read its HTML files")
    } else if package.has("xl/workbook.bin") {
        convertible("a binary Excel workbook (.xlsb)", "xlsx")
    } else if has(|name| name.ends_with(".iwa") || name.ends_with("index.zip") || name == "index.apxl") {
        unread("a Pages, Numbers or Keynote file, so export it as PDF or in Office's format")
    } else if package.has("visio/document.xml") {
        convertible("a Visio drawing (.vsdx)", "pdf")
    } else if has(|name| name.ends_with(".fdseq")) {
        unread("an XPS file, so convert it to PDF")
    } else {
        unread("a ZIP archive, so list its files with `unzip -l`")
    }
}

/// `has` says whether there is a stream of a name.
pub fn of_compound_file(has: impl Fn(&str) -> bool) -> Error {
    if has("WordDocument") {
        convertible("a Word 97-2003 file (.doc)", "docx")
    } else if has("Workbook") || has("Book") {
        convertible("an Excel 97-2003 file (.xls)", "xlsx")
    } else if has("PowerPoint Document") {
        convertible("a PowerPoint 97-2003 file (.ppt)", "pptx")
    } else if has("__properties_version1.0") {
        unread("an Outlook message (.msg), so convert it with `msgconvert`")
    } else if has("VisioDocument") {
        convertible("a Visio drawing (.vsd)", "pdf")
    } else {
        unread("an OLE compound file")
    }
}
