//! Checks the options of `grep` and `search`.

use grep_searcher::Encoding;
use natives_base::{Error, Result, check};
use natives_search::{Grep, Mode, PatternSpec, Query};

use super::{GrepFileOptions, MatchOptions, PatternOptions};
use crate::scan::{ScanOptions, list};

const MAX_CONTEXT_LINES: usize = 10_000;
/// A longer line is cut even without `maxColumns`, because parsing it would stall the host.
const MAX_COLUMNS: usize = 16 << 20;

pub fn check_search(how: PatternOptions, what: MatchOptions) -> Result<(PatternSpec, Query)> {
    let lines = |name, value: Option<f64>, default| {
        value.map_or(Ok(default), |value| check::integer(name, value, 0..=MAX_CONTEXT_LINES))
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
        max_columns: check::bound("maxColumns", what.max_columns)?.min(MAX_COLUMNS),
    };
    let pattern = PatternSpec {
        text: what.pattern,
        ignore_case: how.ignore_case.unwrap_or(false),
        smart_case: how.smart_case.unwrap_or(false),
        fixed_strings: how.fixed_strings.unwrap_or(false),
        literal_fallback: how.literal_fallback.unwrap_or(false),
        word: how.word.unwrap_or(false),
        multiline: how.multiline.unwrap_or(false),
    };
    Ok((pattern, query))
}

pub fn check_grep(scan: ScanOptions, how: PatternOptions, what: MatchOptions, files: GrepFileOptions) -> Result<Grep> {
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
    let (mut scope, cache) = scan.check(true)?;
    scope.files_only = true;
    scope.types = list(files.file_types);
    scope.add_globs(list(files.glob));
    Ok(Grep {
        scope,
        cache,
        pattern,
        query,
        binary: files.binary.unwrap_or(false),
        max_file_size: check::bound("maxFileSize", files.max_file_size)?,
    })
}
