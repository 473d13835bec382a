//! `grep`, `grepStream` and `search`. `lib/` passes one options object for each of the option groups.

mod excerpt;
pub mod options;
mod pattern;
mod query;
mod records;
mod report;
mod scanner;
mod stoppable;
mod tree;

use std::cell::RefCell;

use napi::Either;
use napi_derive::napi;

use self::{
    options::{GrepFileOptions, MatchOptions, PatternOptions, check_grep, check_search},
    pattern::{Pattern, PatternSpec},
    records::Page,
    scanner::Scanner,
};
use crate::{
    call::Call,
    error::{Error, Result},
    scan::{ScanOptions, Skipped},
    task::{self, Promise},
    walk::Tally,
};

/// Below the longest string that V8 can hold.
const LARGEST_SYNC_RESULT_BYTES: usize = 500 << 20;

/// The totals of a `grep`.
#[napi(object, object_from_js = false)]
pub struct GrepSummary {
    /// How many matches the result holds. In `count` mode, the sum of the counts.
    pub total_matches: f64,
    /// How many files those matches are in.
    pub files_with_matches: f64,
    /// How many files were searched, up to the point where the result ends.
    pub files_searched: f64,
    /// `maxCount` or `maxCountPerFile` left out at least one match.
    pub limit_reached: bool,
    /// What was left out, and why.
    pub skipped: Skipped,
}

/// Resolves after a stop too, with the totals so far.
#[napi(catch_unwind)]
pub fn grep(
    call: &Call,
    paced: bool,
    scan: ScanOptions,
    how: PatternOptions,
    what: MatchOptions,
    files: GrepFileOptions,
) -> Result<Promise<GrepSummary>> {
    let (search, matches) = (check_grep(scan, how, what, files)?, call.sender()?);
    let task = task::blocking("grep", call.token(), move |token| {
        let (mut page, mut tally) = (Page::default(), Tally::default());
        token.unless_stopped(search.run(token, &matches, &mut page, &mut tally))?;
        Ok(GrepSummary {
            total_matches: page.matches as f64,
            files_with_matches: page.files as f64,
            files_searched: tally.searched.into(),
            limit_reached: page.overflowed || page.capped,
            skipped: tally.into(),
        })
    });
    Ok(task.paced(paced))
}

#[napi(catch_unwind)]
pub fn grep_stream(
    call: &Call,
    scan: ScanOptions,
    how: PatternOptions,
    what: MatchOptions,
    files: GrepFileOptions,
) -> Result<()> {
    let search = check_grep(scan, how, what, files)?;
    call.stream("grepStream", move |token, matches| {
        search.run(token, matches, &mut Page::default(), &mut Tally::default())
    })
}

#[napi(object, object_from_js = false)]
pub struct SearchPage {
    /// In the form of a call's batches.
    pub batch: String,
    pub limit_reached: bool,
}

#[napi(catch_unwind)]
pub fn search(content: Either<String, &[u8]>, how: PatternOptions, what: MatchOptions) -> Result<SearchPage> {
    let (spec, mut query) = check_search(how, what)?;
    let content = match &content {
        Either::A(text) => {
            // A string is decoded already.
            query.encoding = None;
            text.as_bytes()
        }
        Either::B(bytes) => bytes,
    };
    let (mut page, mut batch) = (Page::new(query.offset, query.max_count), String::new());
    let mut scanner = Scanner::new(&query, compile_again(spec)?);
    let scanned = scanner.scan_bytes(content, &mut |records| {
        if batch.len() <= LARGEST_SYNC_RESULT_BYTES {
            batch.push_str(page.admit(&records));
        }
    });
    if scanned.is_err() || batch.len() > LARGEST_SYNC_RESULT_BYTES {
        return Err(Error::limit(
            "Failed to search: the content or its matches are too large; set maxCount, or use grep",
        ));
    }
    Ok(SearchPage { batch, limit_reached: page.overflowed })
}

/// Callers search many small strings for one pattern, and compiling it costs more than searching.
fn compile_again(spec: PatternSpec) -> Result<Pattern> {
    thread_local! {
        static LAST: RefCell<Option<(PatternSpec, Pattern)>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| match last {
        Some((known, pattern)) if *known == spec => Ok(pattern.clone()),
        _ => spec.compile().inspect(|pattern| *last = Some((spec, pattern.clone()))),
    })
}
