//! A stored index with a right checksum and any content loads or is refused, and never loads once it is cut or moved.
#![no_main]

use std::path::Path;

use natives_search::index::is_loadable;

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    // The manifest starts with its root and the version of Unicode, after one block of zeros for it to refer to.
    let unicode: [u8; 3] = char::UNICODE_VERSION.into();
    let (block, manifest) = ([0; 2048], [b"\x02/r", &unicode, contents].concat());
    let (checksum, offset) = (crc32fast::hash(&manifest).to_le_bytes(), (24 + block.len() as u64).to_le_bytes());
    let file = [&b"agnindex"[..], &2u32.to_le_bytes(), &checksum, &offset, &block, &manifest].concat();
    if is_loadable(&file, Path::new("/r")) {
        assert!(!is_loadable(&file, Path::new("/elsewhere")));
        assert!(!is_loadable(&file[..file.len() - 1], Path::new("/r")));
    }
});
