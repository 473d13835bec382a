//! `findSymbol` and `astGrep`. `lib/` passes one options object for each of the option groups.

use napi::{Either, Env, bindgen_prelude::PromiseRaw};
use napi_derive::napi;
use natives_base::{CancelToken, Result, check};
use natives_syntax::{FindSymbol, Pattern, Question, Search, Selection, Totals};

use super::check_language;
use crate::{
    call::Call,
    js,
    scan::{ScanOptions, Skipped, SkippedError, list},
    task,
};

/// Which source files a search reads, and how much it returns.
#[napi(object, object_to_js = false)]
pub struct SourceFileOptions {
    /// Search only the files of this language. Default: each file in its own.
    pub language: Option<String>,
    /// Search only files that match one of these globs. A leading `!` excludes instead.
    pub glob: Option<Either<String, Vec<String>>>,
    /// The most matches to return in all. The work ends at the first one beyond. Default: no limit.
    pub max_count: Option<f64>,
    /// The most matches to take from one file. Default: no limit.
    pub max_count_per_file: Option<f64>,
    /// How many matches to skip first, for paging. Default: 0.
    pub offset: Option<f64>,
}

/// What `findSymbol` looks for.
#[napi(object, object_to_js = false)]
pub struct SymbolOptions {
    /// A name, or one with what it belongs to, as `Server.run` or `Server::run`. Letter case counts.
    pub name: String,
    /// Only definitions of these kinds, such as `function` or `class`. Default: all but `impl`.
    pub kind: Option<Either<String, Vec<String>>>,
    /// Find its uses instead, outside comments and strings. They go by the last part of `name` alone. Default: false.
    pub references: Option<bool>,
}

/// What a structural search looks for.
#[napi(object, object_to_js = false)]
pub struct AstPatternOptions {
    /// Code, with `$NAME` for any one part and `$$$NAME` for a list of them. `$_` and `$$$` capture nothing.
    pub pattern: String,
}

/// What a search of syntax trees left out. A folder counts once, whatever it holds.
#[napi(object, object_from_js = false)]
pub struct SyntaxSkipped {
    /// Entries that an ignore rule matches.
    pub ignored: f64,
    /// Entries whose name starts with a dot.
    pub hidden: f64,
    /// Files with a NUL byte.
    pub binary: f64,
    /// FIFOs, sockets, devices, and the symbolic links that were not followed.
    pub special: f64,
    /// Files that may have a match, but are too large or too deeply nested. `errors` has them as `ERR_LIMIT`.
    pub too_large: f64,
    /// The first 100 entries that could not be read or parsed.
    pub errors: Vec<SkippedError>,
    /// The first 100 files that may have a match, in a language that is not supported or in which the pattern is no code.
    pub other_languages: Vec<String>,
    /// The first 100 places where a pattern's words stand in a macro call of Rust or a `#define`, whose text is not searched.
    pub in_macros: Vec<SkippedPlace>,
}

/// A place that was not searched.
#[napi(object, object_from_js = false)]
pub struct SkippedPlace {
    /// As in the matches.
    pub path: String,
    /// From 1.
    pub line: f64,
}

/// The totals of a search of syntax trees.
#[napi(object, object_from_js = false)]
pub struct SyntaxSearchSummary {
    /// How many files were searched, up to the point where the result ends.
    pub files_searched: f64,
    /// How many of them had to be parsed.
    pub files_parsed: f64,
    /// `maxCount` or `maxCountPerFile` left out at least one match.
    pub limit_reached: bool,
    /// What was left out, and why.
    pub skipped: SyntaxSkipped,
}

impl From<Totals> for SyntaxSearchSummary {
    fn from(Totals { page, counts, parsed, other_languages, in_macros }: Totals) -> Self {
        let files_searched = counts.searched.into();
        let Skipped { ignored, hidden, binary, special, too_large, errors } = counts.into();
        let in_macros = in_macros.into_iter().map(|(path, line)| SkippedPlace { path, line: line as f64 }).collect();
        Self {
            files_searched,
            files_parsed: parsed as f64,
            limit_reached: page.overflowed || page.capped,
            skipped: SyntaxSkipped { ignored, hidden, binary, special, too_large, errors, other_languages, in_macros },
        }
    }
}

fn check_search(scan: ScanOptions, files: SourceFileOptions) -> Result<Search> {
    let (mut scope, cache) = scan.check(true)?;
    scope.files_only = true;
    scope.add_globs(list(files.glob));
    Ok(Search {
        scope,
        cache,
        selection: Selection::new(check_language(files.language)?)?,
        offset: check::bound_or("offset", files.offset, 0)?,
        max_count: check::bound("maxCount", files.max_count)?,
        max_per_file: check::bound("maxCountPerFile", files.max_count_per_file)?,
    })
}

/// Resolves after a stop too, with the totals so far.
fn start<'env, Asked: Question + Send + 'static>(
    env: &'env Env,
    tag: &'static str,
    call: &Call,
    search: Search,
    compile: impl FnOnce(Selection, &CancelToken) -> Result<Asked> + Send + 'static,
) -> js::Result<PromiseRaw<'env, SyntaxSearchSummary>> {
    let (matches, token) = (call.sender()?, call.token());
    let work = async move {
        let (question, mut totals) = (compile(search.selection, &token)?, Totals::default());
        token.unless_stopped(search.run(&question, &token, &matches, &mut totals).await)?;
        Ok(totals.into())
    };
    Ok(task::promise(env, task::resumable(tag, call.token(), work))?)
}

#[napi(catch_unwind)]
pub fn find_symbol<'env>(
    env: &'env Env,
    call: &Call,
    scan: ScanOptions,
    files: SourceFileOptions,
    what: SymbolOptions,
) -> js::Result<PromiseRaw<'env, SyntaxSearchSummary>> {
    let question = FindSymbol::new(&what.name, &list(what.kind), what.references.unwrap_or(false))?;
    start(env, "findSymbol", call, check_search(scan, files)?, |_, _| Ok(question))
}

#[napi(catch_unwind)]
pub fn ast_grep<'env>(
    env: &'env Env,
    call: &Call,
    scan: ScanOptions,
    files: SourceFileOptions,
    what: AstPatternOptions,
) -> js::Result<PromiseRaw<'env, SyntaxSearchSummary>> {
    let compile = move |selection, token: &CancelToken| Pattern::new(&what.pattern, selection, token);
    start(env, "astGrep", call, check_search(scan, files)?, compile)
}
