//! An edit is refused or gives bytes that read as its text, and an exact one is a plain replacement.
#![no_main]

use std::path::Path;

use natives_base::CancelToken;
use natives_edit::{Document, Edit, Literally, plan_edits};

libfuzzer_sys::fuzz_target!(|input: (&str, &str, bool, &[u8])| {
    let ((old, new, replace_all, bytes), token) = (input, CancelToken::default());
    let Ok(document) = Document::new(Path::new("file"), bytes, None, Literally::default(), &token) else { return };
    let edits = [Edit { old_text: old.into(), new_text: new.into(), replace_all }];
    let Ok((splices, replacements)) = plan_edits(&document, &edits, &token) else { return };
    assert!(splices.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    let Ok((written, text)) = document.apply(&splices, &token) else { return };
    assert_eq!(document.format.decode(&written, &token).unwrap().0, text);
    let is_plain = [old, new, &document.stored].iter().all(|text| !text.contains(['\r', '\u{feff}']));
    if is_plain && replacements.iter().all(|replacement| replacement.kind == "exact") {
        assert_eq!(text, document.stored.replace(old, new));
    }
});
