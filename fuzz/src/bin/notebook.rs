//! Any text is a notebook or is refused. Its sources decode as `serde_json` has them, and a change of one leaves the rest.
#![no_main]

use natives_base::CancelToken;
use natives_notebook::{Cell, Change, Json, Notebook, Style, rewrite_source};

fn sources(notebook: &Notebook) -> Vec<Option<String>> {
    notebook.cells.iter().map(|cell| Cell::of(*cell).source.and_then(Json::text).map(String::from)).collect()
}

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &str, &str)| {
    let ((start, length, new, source), token) = (input, CancelToken::default());
    Notebook::flaw_of(source, &token).unwrap();
    let mut text = format!(r#"{{"nbformat": 4, "cells": [{{"source": {source}}}]}}"#);
    let Ok(notebook) = Notebook::parse(&text, &token).unwrap() else { return };
    let mut expected = sources(&notebook);
    let Some(Some(old)) = expected.first_mut() else { return };
    let cell = Cell::of(notebook.cells[0]);
    if let Ok(lines) = serde_json::from_str::<Vec<String>>(cell.source.unwrap().raw()) {
        assert_eq!(*old, lines.concat());
    }
    // Two lone surrogates that meet make a pair.
    if old.contains(char::REPLACEMENT_CHARACTER) {
        return;
    }
    let range =
        old.floor_char_boundary(start.into())..old.floor_char_boundary(usize::from(start) + usize::from(length));
    let change = Change { range: range.clone(), text: new.into() };
    let changes = rewrite_source(&cell, old, vec![change], &Style::of(&notebook, true), &token).unwrap();
    old.replace_range(range, new);
    for change in changes.into_iter().rev() {
        text.replace_range(change.range, &change.text);
    }
    assert_eq!(sources(&Notebook::parse(&text, &token).unwrap().unwrap()), expected);
});
