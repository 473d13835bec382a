//! `warmFsScanCache` and `invalidateFsScanCache`. The cache itself is part of the walker.

use std::time::{Duration, Instant};

use napi_derive::napi;

use crate::{
    call::Call,
    check,
    error::Result,
    task::{self, Promise},
    walk::{
        Scope,
        cache::{self, Coverage},
    },
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What the cache holds of a folder.
#[napi(object, object_from_js = false)]
pub struct FsScanCacheInfo {
    /// How many files a default `grep` of the folder covers.
    pub files: f64,
    /// Their total size.
    pub bytes: f64,
    /// An estimate of the memory that the cache of this root takes.
    pub memory_bytes: f64,
    /// False if some or all of the folder cannot be watched. That part is scanned again by every search.
    pub watching: bool,
}

#[napi(catch_unwind)]
pub fn warm_fs_scan_cache(
    call: &Call,
    path: String,
    max_memory_bytes: Option<f64>,
) -> Result<Promise<FsScanCacheInfo>> {
    let scope = Scope::of_index(check::path("path", &path)?, true);
    let limit = check::bound_or("maxMemoryBytes", max_memory_bytes, cache::DEFAULT_MEMORY_BYTES)?;
    let progress = call.sender()?;
    Ok(task::blocking("warmFsScanCache", call.token(), move |token| {
        cache::set_memory_limit(limit);
        let send = |Coverage { files, bytes, .. }| progress.push(&format!(r#"{{"files":{files},"bytes":{bytes}}},"#));
        let mut last = Instant::now();
        let coverage = cache::warm(&scope, token, &mut |coverage| {
            if last.elapsed() >= PROGRESS_INTERVAL && !progress.is_full() {
                last = Instant::now();
                send(coverage);
            }
        })?;
        send(coverage);
        let Coverage { files, bytes, memory_bytes, watching } = coverage;
        Ok(FsScanCacheInfo { files: files as f64, bytes: bytes as f64, memory_bytes: memory_bytes as f64, watching })
    }))
}

#[napi(catch_unwind)]
pub fn invalidate_fs_scan_cache(path: Option<String>) -> Result<()> {
    let path = path.map(|path| check::path("path", &path)).transpose()?;
    // The path may just have been deleted, so its nearest existing parent is what gets resolved.
    let real = path.map(|path| {
        let resolved =
            path.ancestors().find_map(|dir| Some(dunce::canonicalize(dir).ok()?.join(path.strip_prefix(dir).ok()?)));
        resolved.unwrap_or(path)
    });
    cache::invalidate(real.as_deref());
    Ok(())
}
