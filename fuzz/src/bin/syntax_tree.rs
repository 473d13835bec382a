//! The grammars, patterns and rewrites: any text has an outline inside itself, and a rewrite of a name to itself changes nothing.
#![no_main]

use natives_base::{CancelToken, Result};
use natives_edit::patch::{Changes, Settings, rewrite};
use natives_search::{PatternSpec, Substitution};
use natives_syntax::{Language, Rewrite, Selection, Source, outline::outline};

fn unless_refused<T>(outcome: Result<T>) -> Option<T> {
    let expected = ["ERR_LIMIT", "ERR_INVALID_PATTERN", "ERR_BINARY_FILE"];
    outcome.inspect_err(|error| assert!(expected.contains(&&*error.code), "{error}")).ok()
}

// The lines are a letter for the language, a pattern, its replacement, and then the file.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let [letter, pattern, replacement, text] = input.splitn(4, '\n').collect::<Vec<_>>()[..] else { return };
    let language = Language::CODE[usize::from(letter.bytes().next().unwrap_or(0)) % Language::CODE.len()];
    let token = CancelToken::default();

    let found = unless_refused(outline(Source { text, language, name: "" }, &token)).unwrap_or_default();
    for (index, symbol) in found.symbols.iter().enumerate() {
        assert!(text.get(symbol.range.clone()).is_some() && text[symbol.name_start..].starts_with(&symbol.name));
        assert!(symbol.parent.is_none_or(|parent| parent < index));
    }

    let cwd = std::env::temp_dir();
    let files = [format!("fuzz-syntax-{}", std::process::id())];
    std::fs::write(cwd.join(&files[0]), text).unwrap();
    let settings = Settings { cwd, encoding: None, dry_run: true, expect_versions: Default::default() };
    let run = |pattern, replacement| {
        let rule = unless_refused(Rewrite::new(pattern, replacement, Selection::new(Some(language)).unwrap(), &token))?;
        unless_refused(rewrite(&files, &|changes: &mut Changes, token| rule.apply(changes, token), &settings, &token))
    };
    run(pattern, replacement);
    if let Some(unchanged) = run("a", "a") {
        assert!(unchanged.files.is_empty());
    }

    let spec = PatternSpec { text: pattern.into(), multiline: letter.len() > 1, ..Default::default() };
    if let Some(substitution) = unless_refused(Substitution::new(&spec, replacement, &token)) {
        let mut end = 0;
        unless_refused(substitution.each(text, &token, |range, _| {
            assert!(std::mem::replace(&mut end, range.end) <= range.start && text.get(range).is_some());
            Ok(())
        }));
    }
    std::fs::remove_file(settings.cwd.join(&files[0])).unwrap();
});
