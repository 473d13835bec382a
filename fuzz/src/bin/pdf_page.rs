//! A PDF page's operators and layout: no panic, every failure has its code, and the text cannot pass for a mark of ours.
#![no_main]

use natives_documents::{Selection, read};

const HEAD: &str = "%PDF-1.7
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /MediaBox [0 0 99 99] /Contents 4 0 R /Resources << /XObject << /X 5 0 R >> /Font <<
  /F << /Subtype /Type1 /BaseFont /Helvetica >> /B << /Subtype /Type1 /BaseFont /Helvetica-Bold >> >> >> >> endobj
5 0 obj << /Subtype /Form /BBox [0 0 9 9] /Length 15 >> stream\n9 9 Td (a b) Tj\nendstream endobj
";

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    // In hex, so that the content cannot end its object.
    let hex: String = content.iter().map(|byte| format!("{byte:02x}")).collect();
    let stream =
        format!("4 0 obj << /Filter /ASCIIHexDecode /Length {} >> stream\n{hex}>\nendstream endobj", hex.len() + 1);
    let file = format!("{HEAD}{stream}\ntrailer << /Root 1 0 R >>\n%%EOF");
    match read(file.into_bytes(), None, &Selection::default()) {
        Ok(text) => {
            assert_eq!(text.markdown.lines().filter(|line| line.starts_with("<!-- Page")).count(), 1);
            assert!(text.markdown.trim_end().lines().count() > 1, "a page says nothing");
        }
        Err(error) => assert_eq!(error.code, "ERR_LIMIT", "{error}"),
    }
});
