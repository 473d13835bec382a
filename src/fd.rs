//! `fuzzyFind`.

use napi_derive::napi;
use natives_base::{Error, check};

use crate::{
    call::Call,
    js,
    scan::{ScanOptions, Skipped},
    task::{self, Promise},
};

/// nucleo's scores are 16 bits wide.
const MAX_QUERY_CHARACTERS: usize = 1024;

/// What `fuzzyFind` looks for.
#[napi(object, object_to_js = false)]
pub struct FuzzyQueryOptions {
    /// Letters of the path, in order, in any case. Words separated by spaces must all match.
    pub query: String,
    /// The most matches to return. Default: 100.
    pub max_results: Option<f64>,
}

/// The totals of a `fuzzyFind`.
#[napi(object, object_from_js = false)]
pub struct FuzzyFindSummary {
    /// How many paths match, including those beyond `maxResults`.
    pub total_matches: f64,
    /// `maxResults` left out at least one path.
    pub limit_reached: bool,
    /// What was left out, and why.
    pub skipped: Skipped,
}

#[napi(catch_unwind)]
pub fn fuzzy_find(call: &Call, scan: ScanOptions, options: FuzzyQueryOptions) -> js::Result<Promise<FuzzyFindSummary>> {
    if options.query.chars().nth(MAX_QUERY_CHARACTERS).is_some() {
        return Err(Error::limit(format!("Invalid query: it is longer than {MAX_QUERY_CHARACTERS} characters")).into());
    }
    let max_results = check::bound_or("maxResults", options.max_results, 100)?;
    let ((mut scope, cache), matches) = (scan.check(false)?, call.sender()?);
    // A query may be a whole path, or look like a glob.
    let below = std::path::Path::new(&options.query).strip_prefix(&scope.path).ok().and_then(|below| below.to_str());
    let query = below.unwrap_or(&options.query).replace(std::path::MAIN_SEPARATOR, "/").replace('*', " ");
    let names = query.split(|character: char| character == '/' || character.is_whitespace());
    scope.dotted_prefixes = names.filter(|name| name.starts_with('.') && name.len() > 1).map(Into::into).collect();
    Ok(task::blocking("fuzzyFind", call.token(), move |token| {
        let counts = natives_search::fuzzy_find(&scope, cache, &query, max_results, token, &matches)?;
        Ok(FuzzyFindSummary {
            total_matches: counts.searched.into(),
            limit_reached: counts.searched as usize > max_results,
            skipped: counts.into(),
        })
    }))
}
