//! Whatever a confined program prints, the lines that are kept stay few and short, and the paths come from them.
#![no_main]

use natives_sandbox::{Denials, paths_in};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [piece_bytes, output @ ..] = bytes else { return };
    let mut denials = Denials::default();
    output
        .chunks(usize::from(*piece_bytes) + 1)
        .chain([&b": Permission denied"[..]])
        .for_each(|piece| denials.push(piece));
    let lines = denials.take_lines();
    assert!((1..=128).contains(&lines.len()));
    for line in lines {
        assert!(line.chars().count() <= 4096 && !line.contains('\n'));
        assert!(paths_in(&line).iter().all(|path| line.contains(path) && !path.contains('\0')));
    }
});
