//! Any patch is applied or refused, and our own diff of two texts gives the second.
#![no_main]

use std::path::Path;

use natives_base::CancelToken;
use natives_edit::{
    diff::{Patch, Side},
    patch::{parse, patched},
};

libfuzzer_sys::fuzz_target!(|input: (&str, &str, u8)| {
    let ((one, other, context), token, path) = (input, CancelToken::default(), Path::new("file"));
    for file in parse(one, &token).unwrap_or_default() {
        let _ = patched(path, other.as_bytes(), &file.hunks, None, &token);
    }
    // A patch never adds or removes a byte-order mark or a CR on weak evidence, so those are left to the tests.
    if one == other || [one, other].iter().any(|text| text.contains(['\0', '\r', '\u{feff}'])) {
        return;
    }
    let mut patch = Patch::default();
    let [old, new] = [one, other].map(|text| Some(Side::text("file", text)));
    patch.push_file(old, new, usize::from(context % 4), &token).unwrap();
    let files = parse(&patch.text, &token).unwrap();
    if let [file] = &files[..] {
        assert_eq!(patched(path, one.as_bytes(), &file.hunks, None, &token).unwrap(), other.as_bytes());
    }
});
