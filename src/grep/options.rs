//! The options of `grep` and `search`, and their checks.

use grep_searcher::Encoding;
use napi::Either;
use napi_derive::napi;

use super::{
    pattern::PatternSpec,
    query::{Mode, Query},
    tree::TreeSearch,
};
use crate::{
    check,
    error::{Error, Result},
    scan::{ScanOptions, list},
};

const MOST_CONTEXT_LINES: usize = 10_000;
/// A longer line is cut even without `maxColumns`, because parsing it would stall the host.
const MOST_COLUMNS: usize = 16 << 20;

/// How a pattern is read.
#[napi(object, object_to_js = false)]
pub struct PatternOptions {
    /// Ignore letter case, by Unicode's rules. Default: false.
    pub ignore_case: Option<bool>,
    /// Ignore letter case unless the pattern has a capital. Default: false.
    pub smart_case: Option<bool>,
    /// Take the pattern as plain text, not as a regular expression. Default: false.
    pub fixed_strings: Option<bool>,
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
    /// A regular expression in ripgrep's syntax.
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
    /// Search only files of these types, by ripgrep's names, such as `ts` or `rust`.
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

pub fn check_search(how: PatternOptions, what: MatchOptions) -> Result<(PatternSpec, Query)> {
    let lines = |name, value: Option<f64>, default| {
        value.map_or(Ok(default), |value| check::integer(name, value, 0..=MOST_CONTEXT_LINES))
    };
    let context = lines("context", what.context, 0)?;
    let encoding = how.encoding.as_deref().map(Encoding::new).transpose();
    let query = Query {
        mode: Mode::Content,
        invert: how.invert.unwrap_or(false),
        encoding: encoding.map_err(|_| {
            Error::invalid(format!("Invalid encoding: {:?} is unknown", how.encoding.unwrap_or_default()))
        })?,
        offset: check::bound_or("offset", what.offset, 0)?,
        max_count: check::bound("maxCount", what.max_count)?,
        max_per_file: usize::MAX,
        before: lines("contextBefore", what.context_before, context)?,
        after: lines("contextAfter", what.context_after, context)?,
        max_columns: check::bound("maxColumns", what.max_columns)?.min(MOST_COLUMNS),
    };
    let pattern = PatternSpec {
        text: what.pattern,
        ignore_case: how.ignore_case.unwrap_or(false),
        smart_case: how.smart_case.unwrap_or(false),
        fixed_strings: how.fixed_strings.unwrap_or(false),
        word: how.word.unwrap_or(false),
        multiline: how.multiline.unwrap_or(false),
    };
    Ok((pattern, query))
}

pub fn check_grep(
    scan: ScanOptions,
    how: PatternOptions,
    what: MatchOptions,
    files: GrepFileOptions,
) -> Result<TreeSearch> {
    let (pattern, mut query) = check_search(how, what)?;
    query.max_per_file = check::bound("maxCountPerFile", files.max_count_per_file)?;
    query.mode = match files.mode.as_deref() {
        None | Some("content") => Mode::Content,
        Some("filesWithMatches") => Mode::FilesWithMatches,
        Some("count") => Mode::Count,
        Some(other) => {
            return Err(Error::invalid(format!(
                "Invalid mode: expected content, filesWithMatches or count, got {other:?}"
            )));
        }
    };
    if query.mode != Mode::Content {
        (query.before, query.after) = (0, 0);
    }
    let mut scope = scan.check(true)?;
    scope.files_only = true;
    scope.types = list(files.file_types);
    scope.add_globs(list(files.glob));
    Ok(TreeSearch {
        scope,
        pattern,
        query,
        binary: files.binary.unwrap_or(false),
        max_file_size: check::bound("maxFileSize", files.max_file_size)?,
    })
}
