//! The options and results that every search shares.

use napi::Either;
use napi_derive::napi;
use natives_base::{Error, Result, check};
use natives_search::{
    index::Freshness,
    walk::{Scope, SkipCounts},
};

/// Where a search looks.
#[napi(object, object_to_js = false)]
pub struct ScanOptions {
    /// The folder to search (for `grep`, also a file). Always literal, never a glob. Default: the working directory.
    pub path: Option<String>,
    /// Make result paths relative to this folder. Globs stay relative to `path`. Default: `path`.
    pub relative_to: Option<String>,
    /// Include names that start with a dot. Default: true for `grep`, false for `glob` and `fuzzyFind`.
    pub hidden: Option<bool>,
    /// Honour git's ignore rules and `.ignore` files. Default: true.
    pub gitignore: Option<bool>,
    /// Follow symbolic links. Default: false.
    pub follow_symlinks: Option<bool>,
    /// Globs to leave out. One without a `/` matches a name at any depth, and a folder takes its contents with it.
    pub exclude: Option<Either<String, Vec<String>>>,
    /// How many levels to descend: 1 is the entries of `path` alone. Default: no limit.
    pub max_depth: Option<f64>,
    /// Answer from an index. With `true` the result is the same, and faster once the index is built. `"fast"` needs
    /// fewer watches, and misses only a write through a hard link made later, outside the searched folders. Default: false.
    #[napi(ts_type = "boolean | \"fast\"")]
    pub cache: Option<Either<bool, String>>,
}

/// `None` for no cache.
pub fn check_cache(cache: Option<Either<bool, String>>) -> Result<Option<Freshness>> {
    match cache {
        None | Some(Either::A(false)) => Ok(None),
        Some(Either::A(true)) => Ok(Some(Freshness::Exact)),
        Some(Either::B(mode)) if mode == "fast" => Ok(Some(Freshness::Fast)),
        Some(Either::B(mode)) => {
            Err(Error::invalid(format!("Invalid cache: expected a boolean or \"fast\", got {mode:?}")))
        }
    }
}

impl ScanOptions {
    pub fn check(self, hidden_by_default: bool) -> Result<(Scope, Option<Freshness>)> {
        let scope = Scope {
            path: check::path("path", self.path.as_deref().unwrap_or(""))?,
            relative_to: self.relative_to.map(|path| check::path("relativeTo", &path)).transpose()?,
            hidden: self.hidden.unwrap_or(hidden_by_default),
            gitignore: self.gitignore.unwrap_or(true),
            follow_symlinks: self.follow_symlinks.unwrap_or(false),
            exclude: list(self.exclude),
            max_depth: check::bound("maxDepth", self.max_depth)?,
            ..Scope::default()
        };
        Ok((scope, check_cache(self.cache)?))
    }
}

pub fn list(value: Option<Either<String, Vec<String>>>) -> Vec<String> {
    match value {
        None => Vec::new(),
        Some(Either::A(one)) => vec![one],
        Some(Either::B(several)) => several,
    }
}

/// An entry that could not be read.
#[napi(object, object_from_js = false)]
pub struct SkippedError {
    /// Relative to `path`.
    pub path: String,
    /// Such as `EACCES`, `EILSEQ` for a name that is not UTF-8, or `ERR_LIMIT` where a pattern backtracked too much.
    pub code: String,
}

/// What a search left out. A folder counts once, whatever it holds.
#[napi(object, object_from_js = false)]
pub struct Skipped {
    /// Entries that an ignore rule matches, and the `node_modules` folders that `glob` passes over.
    pub ignored: f64,
    /// Entries whose name starts with a dot.
    pub hidden: f64,
    /// Files with a NUL byte.
    pub binary: f64,
    /// FIFOs, sockets, devices, and the symbolic links that were not followed to a file or folder that could match.
    pub special: f64,
    /// Files over `maxFileSize`, or that need more than 1 GiB in memory at once.
    pub too_large: f64,
    /// The first 100 entries that could not be read.
    pub errors: Vec<SkippedError>,
}

impl From<SkipCounts> for Skipped {
    fn from(counts: SkipCounts) -> Self {
        Self {
            ignored: counts.ignored.into(),
            hidden: counts.hidden.into(),
            binary: counts.binary.into(),
            special: counts.special.into(),
            too_large: counts.too_large.into(),
            errors: counts.errors.into_iter().map(|(path, code)| SkippedError { path, code: code.into() }).collect(),
        }
    }
}
