//! `Checkpoints`. Progress, changes, lists and patches go through the call's stream.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use napi::Either;
use napi_derive::napi;
use natives_base::{Error, Result, bridge::Sender, check};
use natives_checkpoints::{
    Comparison, History, MAX_OBJECT_BYTES, Progress, Restored, Saved, Session, Store, StoreFolder,
};
use natives_edit::diff::DEFAULT_CONTEXT;
use serde_json::json;

use crate::{
    call::Call,
    js,
    scan::{Skipped, SkippedError, check_cache, list},
    task::{self, Promise},
};

const DEFAULT_MAX_BYTES: usize = 2 << 30;
const DEFAULT_MAX_FILE_SIZE: usize = 16 << 20;
const MAX_LABEL_BYTES: usize = 64 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What checkpoints hold, and where.
#[napi(object, object_to_js = false)]
pub struct CheckpointsOptions {
    /// The folder to keep them in, outside the tree. Default: one for this tree, in the user's state folder.
    pub store: Option<String>,
    /// The largest size of the store. The oldest checkpoints make room for a new one. Default: 2 GiB.
    pub max_bytes: Option<f64>,
    /// Leave out larger files. Those over 256 MiB are always left out. Default: 16 MiB.
    pub max_file_size: Option<f64>,
    /// Globs to leave out, as for `grep`.
    pub exclude: Option<Either<String, Vec<String>>>,
    /// Find what has changed through the search index, as for `grep`. Default: false.
    #[napi(ts_type = "boolean | \"fast\"")]
    pub cache: Option<Either<bool, String>>,
}

impl CheckpointsOptions {
    /// `default_stores` is the folder for the stores of those who name none.
    pub(crate) fn check(self, root: &str, default_stores: &str) -> Result<History> {
        let max_file_size = check::bound_or("maxFileSize", self.max_file_size, DEFAULT_MAX_FILE_SIZE)?;
        Ok(History {
            root: check::path("root", root)?,
            store: match self.store {
                Some(store) => StoreFolder::Given(check::path("store", &store)?),
                None => StoreFolder::Default(check::path("store", default_stores)?),
            },
            max_bytes: check::bound_or("maxBytes", self.max_bytes, DEFAULT_MAX_BYTES)?,
            max_file_size: max_file_size.min(MAX_OBJECT_BYTES),
            max_wait: Duration::MAX,
            exclude: list(self.exclude),
            is_for_tools: false,
            cache: check_cache(self.cache)?,
            newest: Default::default(),
        })
    }
}

/// Passes a save's progress on, about ten times a second.
pub(crate) fn reporting(sender: &Sender) -> impl FnMut(Progress) + Send {
    let mut last = Instant::now();
    move |progress| {
        if last.elapsed() >= PROGRESS_INTERVAL && !sender.is_full() {
            last = Instant::now();
            let _ = sender.push_json(&[progress]);
        }
    }
}

/// What a checkpoint leaves out. A folder counts once, whatever it holds.
#[napi(object, object_from_js = false)]
pub struct CheckpointSkipped {
    /// The paths of the files over `maxFileSize`.
    pub too_large: Vec<String>,
    /// How many entries an ignore rule matches, with the `node_modules` folders.
    pub ignored: f64,
    /// How many FIFOs, sockets and devices there are.
    pub special: f64,
    /// The first 100 entries that could not be read.
    pub errors: Vec<SkippedError>,
}

/// What `Checkpoints.save` resolves to.
#[napi(object, object_from_js = false)]
pub struct SaveResult {
    /// Names the checkpoint in other calls, also in another process.
    pub id: String,
    /// What it does not hold.
    pub skipped: CheckpointSkipped,
    /// The ids of the checkpoints that were removed to make room, oldest first.
    pub evicted: Vec<String>,
}

/// What a comparison could not cover.
#[napi(object, object_from_js = false)]
pub struct Uncompared {
    /// The files that one side holds and the other leaves out, so that they may or may not differ.
    pub left_out: Vec<String>,
}

/// What `Checkpoints.diff` finds, besides the patch.
#[napi(object, object_from_js = false)]
pub struct CheckpointDiffSummary {
    /// How many lines the patch adds.
    pub added: f64,
    /// How many lines it removes.
    pub removed: f64,
    /// The files that one side holds and the other leaves out, so that they may or may not differ.
    pub left_out: Vec<String>,
}

/// What `Checkpoints.restore` reports, besides its changes.
#[napi(object, object_from_js = false)]
pub struct RestoreSummary {
    /// The id of a checkpoint of the tree as it was before. Restore that to take this restore back.
    pub undo: String,
    /// The files that were not put back or removed, because the checkpoint or `undo` leaves out what is there, or
    /// because the system refuses: a link that cannot be made here, or on Windows a file that stays open.
    pub left_out: Vec<String>,
    /// The ids of the checkpoints that were removed to make room for `undo`, oldest first.
    pub evicted: Vec<String>,
}

#[napi]
pub struct CheckpointHistory(Arc<History>);

impl CheckpointHistory {
    fn start<T>(
        &self,
        tag: &'static str,
        call: &Call,
        work: impl FnOnce(&Session, &mut Store, &Sender) -> Result<T> + Send + 'static,
    ) -> js::Result<Promise<T>> {
        let (history, sender) = (self.0.clone(), call.sender()?);
        Ok(task::blocking(tag, call.token(), move |token| {
            history.run(token, |session, store| work(session, store, &sender))
        }))
    }
}

#[napi]
impl CheckpointHistory {
    #[napi(constructor, catch_unwind)]
    pub fn new(root: String, options: CheckpointsOptions, default_stores: String) -> js::Result<Self> {
        Ok(Self(Arc::new(options.check(&root, &default_stores)?)))
    }

    #[napi(catch_unwind)]
    pub fn save(&self, call: &Call, label: Option<String>) -> js::Result<Promise<SaveResult>> {
        self.start("Checkpoints.save", call, move |session, store, sender| {
            if label.as_ref().is_some_and(|label| label.len() > MAX_LABEL_BYTES) {
                return Err(Error::limit(format!("Invalid label: it is longer than {MAX_LABEL_BYTES} bytes")));
            }
            let Saved { id, too_large, counts, progress, evicted } =
                session.save(store, label, &mut reporting(sender))?;
            sender.push_json(&[progress])?;
            let Skipped { ignored, special, errors, .. } = counts.into();
            Ok(SaveResult { id, skipped: CheckpointSkipped { too_large, ignored, special, errors }, evicted })
        })
    }

    #[napi(catch_unwind)]
    pub fn changes(
        &self,
        call: &Call,
        from: String,
        to: Option<String>,
        paths: Option<Vec<String>>,
    ) -> js::Result<Promise<Uncompared>> {
        self.start("Checkpoints.changes", call, move |session, store, sender| {
            let (changes, left_out) = session.changes(store, &Comparison { from, to, paths })?;
            sender.push_json(&changes).map(|()| Uncompared { left_out })
        })
    }

    #[napi(catch_unwind)]
    pub fn diff(
        &self,
        call: &Call,
        from: String,
        to: Option<String>,
        paths: Option<Vec<String>>,
        context: Option<f64>,
    ) -> js::Result<Promise<CheckpointDiffSummary>> {
        let context = check::bound_or("context", context, DEFAULT_CONTEXT)?;
        self.start("Checkpoints.diff", call, move |session, store, sender| {
            let (patch, left_out) = session.diff(store, &Comparison { from, to, paths }, context)?;
            sender.push_lines(&patch.text);
            Ok(CheckpointDiffSummary { added: patch.added as f64, removed: patch.removed as f64, left_out })
        })
    }

    #[napi(catch_unwind)]
    pub fn restore(&self, call: &Call, id: String, paths: Option<Vec<String>>) -> js::Result<Promise<RestoreSummary>> {
        self.start("Checkpoints.restore", call, move |session, store, sender| {
            let Restored { undo, outcome, evicted } = session.restore(store, &id, paths.as_deref())?;
            sender.push_json(&outcome.changes).map(|()| RestoreSummary { undo, left_out: outcome.left_out, evicted })
        })
    }

    #[napi(catch_unwind)]
    pub fn list(&self, call: &Call) -> js::Result<Promise<()>> {
        self.start("Checkpoints.list", call, |session, store, sender| {
            let records = session.list(store)?;
            let rows = records.iter().map(|record| json!([record.id, record.label, record.time]));
            sender.push_json(&rows.collect::<Vec<_>>())
        })
    }

    #[napi(catch_unwind)]
    pub fn remove(&self, call: &Call, id: String) -> js::Result<Promise<()>> {
        self.start("Checkpoints.remove", call, move |session, store, _| session.remove(store, &id))
    }

    /// Frees what is kept between calls.
    #[napi]
    pub fn release(&self) {
        self.0.newest.lock().take();
    }
}
