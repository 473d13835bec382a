//! What the index asks of a file for a pattern never rules out a text that the pattern matches.
#![no_main]

use natives_search::index::may_match;
use regex_automata::meta::{Config, Regex};
use regex_syntax::ParserBuilder;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().take(60).position(|byte| *byte == 0) else { return };
    let (Ok(pattern), text) = (str::from_utf8(&input[..end]), &input[end + 1..]) else { return };
    let Ok(hir) = ParserBuilder::new().utf8(false).multi_line(true).build().parse(pattern) else { return };
    let config = Config::new().nfa_size_limit(Some(100_000)).dfa(false).onepass(false).utf8_empty(false);
    let Ok(regex) = Regex::builder().configure(config).build_from_hir(&hir) else { return };
    if regex.is_match(text) {
        assert!(may_match(&hir, true, text));
        assert!(may_match(&hir, false, text));
    }
});
