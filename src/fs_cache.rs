//! `warmFsScanCache` and `invalidateFsScanCache`. `index/` is the cache itself.

use std::time::{Duration, Instant};

use napi::Either;
use napi_derive::napi;
use natives_base::{Error, check};
use natives_search::index::{self, Coverage};

use crate::{
    call::Call,
    js,
    scan::check_cache,
    task::{self, Promise},
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What the cache holds of a folder.
#[napi(object, object_from_js = false)]
pub struct FsScanCacheInfo {
    /// How many files a default `grep` of the folder covers.
    pub files: f64,
    /// Their total size.
    pub bytes: f64,
    /// How many of them were not read, because the stored index or the one in memory had them unchanged.
    pub reused_files: f64,
    /// An estimate of the memory that the cache of this root takes.
    pub memory_bytes: f64,
    /// False if some or all of the folder has no watch. Every search checks that part with `stat`.
    pub watching: bool,
}

#[napi(catch_unwind)]
pub fn warm_fs_scan_cache(
    call: &Call,
    path: String,
    max_memory_bytes: Option<f64>,
    cache: Option<Either<bool, String>>,
    store: Option<String>,
) -> js::Result<Promise<FsScanCacheInfo>> {
    let path = check::path("path", &path)?;
    let limit = check::bound_or("maxMemoryBytes", max_memory_bytes, index::DEFAULT_MEMORY_BYTES)?;
    let freshness = check_cache(cache.or(Some(Either::A(true))))?
        .ok_or_else(|| Error::invalid("Invalid cache: expected true or \"fast\", got false"))?;
    let store = store.map(|folder| check::path("store", &folder)).transpose()?;
    let progress = call.sender()?;
    Ok(task::blocking("warmFsScanCache", call.token(), move |token| {
        index::set_memory_limit(limit);
        let send = |Coverage { files, bytes, .. }| progress.push(&format!(r#"{{"files":{files},"bytes":{bytes}}},"#));
        let mut last = Instant::now();
        let coverage = index::warm(&path, freshness, store.as_deref(), token, &mut |coverage| {
            if last.elapsed() >= PROGRESS_INTERVAL && !progress.is_full() {
                last = Instant::now();
                send(coverage);
            }
        })?;
        send(coverage);
        Ok(FsScanCacheInfo {
            files: coverage.files as f64,
            bytes: coverage.bytes as f64,
            reused_files: coverage.reused_files as f64,
            memory_bytes: coverage.memory_bytes as f64,
            watching: coverage.is_watched,
        })
    }))
}

#[napi(catch_unwind)]
pub fn invalidate_fs_scan_cache(path: Option<String>) -> js::Result<()> {
    let path = path.map(|path| check::path("path", &path)).transpose()?;
    let real = path.map(|path| natives_fs::follow_links(&path).unwrap_or(path));
    index::invalidate(real.as_deref());
    Ok(())
}
