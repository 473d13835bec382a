//! A node of a checkpoint's manifest is refused, or encodes to the same bytes and names only paths inside the tree.
#![no_main]

use std::path::{Component, Path};

use natives_checkpoints::format::{Node, decode_node, encode_entry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match decode_node(bytes) {
        Some(Node::Leaf(entries)) => {
            let mut again = vec![0];
            for entry in &entries {
                let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
                assert!(!entry.path.is_empty() && Path::new(&*entry.path).components().all(is_plain));
                encode_entry(entry, &mut again);
            }
            assert_eq!(again, bytes);
        }
        Some(Node::Branch { level, children }) => assert_eq!([&[level], children.as_flattened()].concat(), bytes),
        None => {}
    }
});
