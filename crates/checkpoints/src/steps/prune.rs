//! Removes the tools' own checkpoints from a store.

use std::{fs, path::Path, time::Duration};

use natives_base::{CancelToken, Result};

use super::neighbours::PRESENCE_PREFIX;
use crate::{eviction, record::Kind, store::Store};

/// Removes those of any tree from before `time`, and returns how many. A store that this empties is deleted.
pub fn prune(folder: &Path, time: i64, max_wait: Duration, token: &CancelToken) -> Result<usize> {
    let mut store = Store::open(folder, max_wait, token)?;
    let expired = store.select("WHERE kind != ? AND time < ?", (Kind::Saved as i64, time))?;
    if expired.is_empty() {
        return Ok(0);
    }
    let ids: Vec<_> = expired.iter().map(|record| &*record.id).collect();
    if store.records()?.len() > ids.len() {
        store.transaction(|store| eviction::remove(store, &ids, token))?;
        return Ok(ids.len());
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.to_str().is_some_and(|name| name.starts_with(PRESENCE_PREFIX) && name.ends_with(".lock")) {
            let _ = fs::remove_file(entry.path());
        }
    }
    store.delete(folder).map(|()| ids.len())
}
