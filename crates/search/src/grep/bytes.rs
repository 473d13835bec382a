//! Searches what is in memory, on the caller's thread.

use std::cell::RefCell;

use natives_base::{CancelToken, Error, Result};

use super::{
    pattern::{Pattern, PatternSpec},
    query::Query,
    records::Page,
    scanner::Scanner,
};

/// Below the longest string that V8 can hold.
const MAX_RESULT_BYTES: usize = 500 << 20;

pub struct BytesFound {
    /// In the form of a call's batches.
    pub batch: String,
    pub limit_reached: bool,
    pub is_taken_literally: bool,
}

pub fn search_bytes(content: &[u8], spec: PatternSpec, query: &Query) -> Result<BytesFound> {
    let (mut page, mut batch) = (Page::new(query.offset, query.max_count), String::new());
    let pattern = compile_again(spec)?;
    let is_taken_literally = pattern.is_taken_literally;
    Scanner::new(query, pattern).scan_bytes(content, &mut |records| {
        if batch.len() <= MAX_RESULT_BYTES {
            batch.push_str(page.admit(&records));
        }
    })?;
    if batch.len() > MAX_RESULT_BYTES {
        return Err(Error::limit("Failed to search: the matches take more than 500 MiB; set maxCount, or use grep"));
    }
    Ok(BytesFound { batch, limit_reached: page.overflowed, is_taken_literally })
}

/// Callers search many small strings for one pattern, and compiling it costs more than searching.
fn compile_again(spec: PatternSpec) -> Result<Pattern> {
    thread_local! {
        static LAST: RefCell<Option<(PatternSpec, Pattern)>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| match last {
        Some((known, pattern)) if *known == spec => Ok(pattern.clone()),
        _ => spec.compile(&CancelToken::default()).inspect(|pattern| *last = Some((spec, pattern.clone()))),
    })
}
