//! Any pattern compiles or is refused with a code, and the backtracker finds the lines that the regex engine finds.
#![no_main]

use grep_matcher::Matcher;
use natives_search::grep::{matcher::Engines, pattern::PatternSpec};

fn matches(pattern: String, line: &str) -> Option<bool> {
    match (PatternSpec { text: pattern, ..PatternSpec::default() }).compile(&Default::default()) {
        Ok(pattern) => Engines::new(pattern).matcher(None).is_match(line.as_bytes()).ok(),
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
