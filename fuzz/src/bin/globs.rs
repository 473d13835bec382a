//! An escaped text matches itself and nothing else, and a glob's literal part starts every path that it matches.
#![no_main]

use natives_search::walk::{Glob, composed, escape, split_literal, standardize};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let input = composed(input);
    let Some((text, path)) = input.split_once('\n').filter(|_| input.len() < 200 && !input.contains('\0')) else {
        return;
    };
    let escaped = standardize(&escape(text)).unwrap();
    assert_eq!(split_literal(&escaped), (text.to_owned(), ""));
    let literal = Glob::new(&escaped, false).unwrap();
    assert!(literal.is_match(text));
    assert!(path == text || !literal.is_match(path));

    match standardize(text).and_then(|glob| Ok((Glob::new(&glob, false)?, glob))) {
        Ok((matcher, glob)) if matcher.is_match(path) => {
            let (start, rest) = split_literal(&glob);
            assert!(if rest.is_empty() { path == start } else { path.starts_with(start.trim_end_matches('/')) });
        }
        Ok(_) => {}
        Err(error) => assert!(matches!(&*error.code, "ERR_INVALID_PATTERN" | "ERR_LIMIT"), "{error}"),
    }
});
