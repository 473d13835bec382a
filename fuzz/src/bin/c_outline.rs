//! Any text has an outline as C and as C++, whose symbols nest and hold their names. `may_define` misses none of them.
#![no_main]

use natives_base::CancelToken;
use natives_syntax::{
    Language, Source,
    outline::{may_define, outline},
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let token = CancelToken::default();
    Language::of_file("any.h", text);
    for language in [Language::C, Language::Cpp] {
        let source = Source { text, language, name: "" };
        let symbols = outline(source, &token).unwrap().symbols;
        for symbol in &symbols {
            assert!(symbol.range.start <= symbol.name_start);
            assert!(text[symbol.name_start..symbol.range.end].starts_with(&symbol.name));
            let outer = symbol.parent.map_or(0..text.len(), |parent| symbols[parent].range.clone());
            assert!(outer.start <= symbol.range.start && symbol.range.end <= outer.end);
            assert!(symbol.is_declaration || may_define(source, &[symbol.name_start], &token).unwrap());
        }
    }
});
