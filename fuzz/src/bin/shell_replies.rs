//! The shell's replies do not depend on where they are cut, and saved state comes back as one request of quoted text.
#![no_main]

use natives_exec::shell::Replies;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [piece_bytes, records @ ..] = bytes else { return };
    let read = |piece_bytes: usize| {
        let mut replies = Replies::default();
        records.chunks(piece_bytes).for_each(|piece| replies.push(piece));
        assert!(replies.cwd.as_ref().is_none_or(|cwd| cwd.is_absolute()));
        let script = replies.saved.map(|saved| {
            for (name, line) in saved.declarations() {
                assert!(line.starts_with(b"declare -") && line.windows(name.len()).any(|word| word == name.as_bytes()));
            }
            saved.restore_script(&Default::default())
        });
        // A NUL would end the request early.
        assert!(script.as_ref().is_none_or(|script| script.is_ascii() && !script.contains('\0')));
        (replies.position, replies.status, replies.cwd, script)
    };
    assert_eq!(read(usize::MAX), read(usize::from(*piece_bytes) + 1));
});
