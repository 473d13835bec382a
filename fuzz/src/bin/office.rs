//! The XML of Office files: there is no panic, every failure has its code, and every page that is read has its mark.
//!
//! The first byte chooses the format. The rest, split at NUL, is what stands inside each part's root.
#![no_main]

use std::io::{Cursor, Write};

use natives_documents::{Selection, read};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// The main part, with `{}` for the input, and then the others by their kinds, which are also their ids and names.
const FORMATS: [(&str, &[&str]); 3] = [
    ("<document><body>{}</body></document>", &["styles", "numbering", "footnotes", "comments", "header", "chart"]),
    (
        "<workbook>{}<sheets><sheet r:id='worksheet'/></sheets></workbook>",
        &["worksheet", "sharedStrings", "styles", "comments", "drawing", "chart"],
    ),
    (
        "<presentation>{}<sldIdLst><sldId r:id='slide'/></sldIdLst></presentation>",
        &["slide", "slideLayout", "slideMaster", "notesSlide", "diagramData", "chart"],
    ),
];

fn archive(format: u8, input: &str) -> Vec<u8> {
    let (main, kinds) = FORMATS[usize::from(format) % FORMATS.len()];
    let mut contents = input.split('\0').chain(std::iter::repeat(""));
    let relationship = |kind: &&str| format!("<Relationship Id='{kind}' Type='{kind}' Target='{kind}'/>");
    let all: String = ["officeDocument"].iter().chain(kinds).map(relationship).collect();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    };
    add("officeDocument", &main.replace("{}", contents.next().unwrap()));
    for (kind, content) in kinds.iter().zip(contents) {
        add(kind, &format!("<root>{content}</root>"));
    }
    for owner in ["", "officeDocument"].iter().chain(kinds) {
        add(&format!("_rels/{owner}.rels"), &format!("<Relationships>{all}</Relationships>"));
    }
    zip.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((format, rest)) = input.split_first() else { return };
    match read(archive(*format, &String::from_utf8_lossy(rest)), None, &Selection::default()) {
        Ok(text) => {
            let mark = format!("<!-- {} ", text.format.unit());
            assert_eq!(text.markdown.lines().filter(|line| line.starts_with(&mark)).count(), text.page_count);
        }
        Err(error) => assert!(matches!(&*error.code, "ERR_INVALID_DOCUMENT" | "ERR_LIMIT"), "{error}"),
    }
});
