//! A step's list of changes is refused, or encodes to the same bytes and lets an undo write in no `.git` of the tree.
#![no_main]

use std::path::{Component, Path};

use natives_checkpoints::format::{Item, decode_transitions, encode_transitions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(transitions) = decode_transitions(bytes) else { return };
    for transition in &transitions {
        let path = Path::new(&*transition.path);
        let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
        let is_written = [transition.old, transition.new].iter().flatten().any(|item| *item != Item::LeftOut);
        assert!(!is_written || path.is_absolute() || path.components().all(is_plain));
    }
    assert_eq!(encode_transitions(&transitions), bytes);
});
