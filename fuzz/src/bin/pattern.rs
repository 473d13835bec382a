//! Any pattern compiles or is refused with a code, and the backtracker finds the lines that the regex engine finds.
#![no_main]

use natives_search::{Mode, PatternSpec, Query, search_bytes};

const FIRST_MATCH: Query = Query {
    mode: Mode::Content,
    invert: false,
    encoding: None,
    offset: 0,
    max_count: 1,
    max_per_file: 1,
    before: 0,
    after: 0,
    max_columns: 1000,
};

fn matches(pattern: String, line: &str) -> Option<bool> {
    let spec = PatternSpec { text: pattern, ..PatternSpec::default() };
    match search_bytes(format!("{line}\n").as_bytes(), spec, &FIRST_MATCH) {
        Ok(found) => Some(!found.batch.is_empty()),
        Err(error) => {
            assert!(matches!(&*error.code, "ERR_INVALID_PATTERN" | "ERR_LIMIT"), "{error}");
            None
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((pattern, line)) = input.split_once('\n').filter(|(pattern, _)| pattern.len() < 40) else { return };
    let line = line.lines().next().unwrap_or("");
    let Some(plain) = matches(pattern.into(), line).filter(|_| !line.contains('\r')) else { return };
    // Verbose mode and spaces in a count are read otherwise once a pattern has to be rewritten.
    if !pattern.contains(['x', ' '])
        && let Some(backtracked) = matches(format!("(?=)(?:{pattern})"), line)
    {
        assert_eq!(backtracked, plain);
    }
});
