//! `plain` output has no control characters, keeps its limit, and does not depend on where the chunks are cut.
#![no_main]

use natives_exec::output::{Capture, CaptureOptions, Decoder};

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &[u8])| {
    let (limit, chunk_bytes, bytes) = input;
    let capture = |chunk_bytes: usize| {
        let options = CaptureOptions { max_bytes: limit.into(), plain: true, mark_omitted: false };
        let (mut decoder, mut capture) = (Decoder::default(), Capture::new(options));
        bytes.chunks(chunk_bytes).for_each(|chunk| capture.push(decoder.decode(chunk)));
        capture.push(&decoder.finish());
        capture.finish()
    };
    let whole = capture(usize::MAX);
    assert_eq!(whole, capture(usize::from(chunk_bytes) + 1));
    assert!(whole.text.len() <= usize::from(limit));
    assert!(whole.text.chars().all(|character| !character.is_control() || matches!(character, '\n' | '\t')));
});
