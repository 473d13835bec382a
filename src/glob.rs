//! `glob`, `globStream` and `escapeGlob`.

use napi::{Either, Env, bindgen_prelude::PromiseRaw};
use napi_derive::napi;
use natives_base::{Error, Result, check};
use natives_fs::Kind;
use natives_search::{Find, GlobTotals, walk};

use crate::{
    call::Call,
    js,
    scan::{ScanOptions, Skipped, list},
    task,
};

/// Which entries `glob` returns.
#[napi(object, object_to_js = false)]
pub struct GlobEntryOptions {
    /// One glob or several, of which one must match. A leading `!` excludes instead, and a final `/` selects folders.
    pub pattern: Either<String, Vec<String>>,
    /// Return only entries of this type. Default: all three.
    #[napi(ts_type = "import(\"./search/file-type.js\").FileType")]
    pub file_type: Option<f64>,
    /// Let a glob without a `/`, such as `*.ts`, match at any depth. Default: true.
    pub recursive: Option<bool>,
    /// Ignore letter case in `pattern` and `exclude`. Default: false.
    pub ignore_case: Option<bool>,
    /// The most entries to return. Default: no limit.
    pub max_results: Option<f64>,
    /// Sort newest first, before the limit applies. It implies `stat`. Default: false.
    pub sort_by_mtime: Option<bool>,
    /// Add `mtime` and `size` to each entry. Default: false.
    pub stat: Option<bool>,
    /// Enter `node_modules` folders that are not ignored. Default: whether a pattern names `node_modules`.
    pub include_node_modules: Option<bool>,
}

/// The totals of a `glob`.
#[napi(object, object_from_js = false)]
pub struct GlobSummary {
    /// How many entries the result holds.
    pub total_matches: f64,
    /// `maxResults` left out at least one entry.
    pub limit_reached: bool,
    /// What was left out, and why.
    pub skipped: Skipped,
}

fn check_glob(scan: ScanOptions, options: GlobEntryOptions) -> Result<Find> {
    let patterns = list(Some(options.pattern));
    if patterns.iter().all(String::is_empty) {
        return Err(Error::pattern("Invalid glob: the pattern is empty; `**` matches everything"));
    }
    let (mut scope, cache) = scan.check(false)?;
    scope.add_globs(patterns);
    scope.anchored = !options.recursive.unwrap_or(true);
    scope.ignore_case = options.ignore_case.unwrap_or(false);
    let names_node_modules = scope.include.iter().any(|glob| glob.contains("node_modules"));
    scope.skip_node_modules = !options.include_node_modules.unwrap_or(names_node_modules);
    let file_type = options.file_type.map(|number| check::integer("fileType", number, 1..=3)).transpose()?;
    Ok(Find {
        scope,
        cache,
        kind: file_type.map(|number| [Kind::File, Kind::Dir, Kind::Symlink][number - 1]),
        max_results: check::bound("maxResults", options.max_results)?,
        sort_by_mtime: options.sort_by_mtime.unwrap_or(false),
        stat: options.stat.unwrap_or(false),
    })
}

/// Resolves after a stop too, with the totals so far.
#[napi(catch_unwind)]
pub fn glob<'env>(
    env: &'env Env,
    call: &Call,
    scan: ScanOptions,
    options: GlobEntryOptions,
) -> js::Result<PromiseRaw<'env, GlobSummary>> {
    let (find, matches, token) = (check_glob(scan, options)?, call.sender()?, call.token());
    let work = async move {
        let mut totals = GlobTotals::default();
        token.unless_stopped(find.run(&token, &matches, &mut totals).await)?;
        let GlobTotals { sent, limit_reached, counts } = totals;
        Ok(GlobSummary { total_matches: sent as f64, limit_reached, skipped: counts.into() })
    };
    Ok(task::promise(env, task::resumable("glob", call.token(), work))?)
}

#[napi(catch_unwind)]
pub fn glob_stream(call: &Call, scan: ScanOptions, options: GlobEntryOptions) -> js::Result<()> {
    let find = check_glob(scan, options)?;
    call.stream(
        "globStream",
        |token, matches| async move { find.run(&token, &matches, &mut GlobTotals::default()).await },
    )
}

#[napi(catch_unwind)]
pub fn escape_glob(text: String) -> String {
    walk::escape_for_caller(&text)
}
