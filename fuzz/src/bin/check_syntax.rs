//! `checkSyntax`: any text, in any language, gives errors that are in it and in order.
#![no_main]

use std::path::Path;

use natives_base::CancelToken;
use natives_syntax::{Language, Source, check};

fn places(text: &str, language: Language) -> Option<Vec<(usize, usize)>> {
    let found = check::errors(Source { text, language, name: "" }, Path::new("a.jsonc"), &CancelToken::default());
    let found = found.inspect_err(|error| assert_eq!(error.code, "ERR_LIMIT")).ok()?;
    Some(found.errors.iter().map(|error| (error.line, error.column)).collect())
}

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (choice, text) = input;
    let language = Language::CODE.get(usize::from(choice) % 14).copied().unwrap_or(Language::Json);
    let Some(places) = places(text, language) else { return };
    assert!(places.is_sorted());
    let lines: Vec<_> = text.split('\n').collect();
    assert!(places.iter().all(|&(line, column)| (1..=lines[line - 1].encode_utf16().count() + 1).contains(&column)));
});
