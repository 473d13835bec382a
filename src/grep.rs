//! `grep`, `grepStream` and `search`. `lib/` passes one options object for each of the option groups.

mod options;

use napi::{Either, Env, bindgen_prelude::PromiseRaw};
use napi_derive::napi;
use natives_search::{BytesFound, GrepTotals, search_bytes};

use self::options::{check_grep, check_search};
use crate::{
    call::Call,
    js,
    scan::{ScanOptions, Skipped},
    task,
};

/// How a pattern is read.
#[napi(object, object_to_js = false)]
pub struct PatternOptions {
    /// Ignore letter case, by Unicode's rules. Default: false.
    pub ignore_case: Option<bool>,
    /// Ignore letter case unless the pattern has a capital. Default: false.
    pub smart_case: Option<bool>,
    /// Take the pattern as plain text, not as a regular expression. Default: false.
    pub fixed_strings: Option<bool>,
    /// Search a pattern that does not parse as plain text, and set `patternTakenLiterally`. Default: false.
    pub literal_fallback: Option<bool>,
    /// Match whole words only. Default: false.
    pub word: Option<bool>,
    /// Let a hit span lines. `\n` then matches CRLF too, and `.` matches a line break only under `(?s)`. Default: false.
    pub multiline: Option<bool>,
    /// Select the lines that do not match. Default: false.
    pub invert: Option<bool>,
    /// The encoding of bytes without a byte-order mark, as a WHATWG label such as `latin1`. Default: UTF-8.
    pub encoding: Option<String>,
}

/// What to look for, and how much of it to return.
#[napi(object, object_to_js = false)]
pub struct MatchOptions {
    /// A regular expression in ripgrep's syntax, with lookaround and backreferences.
    pub pattern: String,
    /// The most matches to return in all. The work ends at the first one beyond. Default: no limit.
    pub max_count: Option<f64>,
    /// How many matches to skip first, for paging. Default: 0.
    pub offset: Option<f64>,
    /// Lines of context on both sides of each match, up to 10,000. Default: 0.
    pub context: Option<f64>,
    /// Lines of context before each match. Default: `context`.
    pub context_before: Option<f64>,
    /// Lines of context after each match. Default: `context`.
    pub context_after: Option<f64>,
    /// Cut a longer line to this many UTF-16 units around the hit. Default and most: 16,777,216.
    pub max_columns: Option<f64>,
}

/// Which files `grep` reads, and what it reports of each.
#[napi(object, object_to_js = false)]
pub struct GrepFileOptions {
    /// Search only files that match one of these globs. A leading `!` excludes instead.
    pub glob: Option<Either<String, Vec<String>>>,
    /// Search only files of these types, by ripgrep's names, such as `ts` or `rust`, or by their extensions.
    #[napi(js_name = "type")]
    pub file_types: Option<Either<String, Vec<String>>>,
    /// Also search files that hold a NUL byte. Default: false.
    pub binary: Option<bool>,
    /// Skip files of more bytes than this. Default: no limit.
    pub max_file_size: Option<f64>,
    /// The most matches to take from one file. Default: no limit.
    pub max_count_per_file: Option<f64>,
    /// One result per matching line (`content`, the default), or per matching file (the other two).
    #[napi(ts_type = "\"content\" | \"filesWithMatches\" | \"count\"")]
    pub mode: Option<String>,
}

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
    /// Under `literalFallback`, the pattern did not parse and was searched as plain text.
    pub pattern_taken_literally: Option<bool>,
}

/// Resolves after a stop too, with the totals so far.
#[napi(catch_unwind)]
pub fn grep<'env>(
    env: &'env Env,
    call: &Call,
    scan: ScanOptions,
    how: PatternOptions,
    what: MatchOptions,
    files: GrepFileOptions,
) -> js::Result<PromiseRaw<'env, GrepSummary>> {
    let (search, matches, token) = (check_grep(scan, how, what, files)?, call.sender()?, call.token());
    let work = async move {
        let mut totals = GrepTotals::default();
        token.unless_stopped(search.run(&token, &matches, &mut totals).await)?;
        let GrepTotals { page, counts, is_taken_literally } = totals;
        Ok(GrepSummary {
            total_matches: page.matches as f64,
            files_with_matches: page.files as f64,
            files_searched: counts.searched.into(),
            limit_reached: page.overflowed || page.capped,
            skipped: counts.into(),
            pattern_taken_literally: is_taken_literally.then_some(true),
        })
    };
    Ok(task::promise(env, task::resumable("grep", call.token(), work))?)
}

#[napi(catch_unwind)]
pub fn grep_stream(
    call: &Call,
    scan: ScanOptions,
    how: PatternOptions,
    what: MatchOptions,
    files: GrepFileOptions,
) -> js::Result<()> {
    let search = check_grep(scan, how, what, files)?;
    call.stream(
        "grepStream",
        |token, matches| async move { search.run(&token, &matches, &mut GrepTotals::default()).await },
    )
}

#[napi(object, object_from_js = false)]
pub struct SearchPage {
    /// In the form of a call's batches.
    pub batch: String,
    pub limit_reached: bool,
    pub is_taken_literally: bool,
}

#[napi(catch_unwind)]
pub fn search(content: Either<String, &[u8]>, how: PatternOptions, what: MatchOptions) -> js::Result<SearchPage> {
    let (spec, mut query) = check_search(how, what)?;
    let content = match &content {
        Either::A(text) => {
            // A string is decoded already.
            query.encoding = None;
            text.as_bytes()
        }
        Either::B(bytes) => bytes,
    };
    let BytesFound { batch, limit_reached, is_taken_literally } = search_bytes(content, spec, &query)?;
    Ok(SearchPage { batch, limit_reached, is_taken_literally })
}
