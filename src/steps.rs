//! The store behind the tools' `changes` and `undo`. It is no public API: `lib/tools/steps/store.ts` is its one caller,
//! and has the types of the results, which go through the call's stream as JSON.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use napi_derive::napi;
use natives_base::{Result, check};
use natives_checkpoints::{
    History, Session, Store,
    steps::{self, Commands, Ending, OnProgress, Presence, Repository, UndoMode},
};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use crate::{
    call::Call,
    checkpoints::{CheckpointsOptions, reporting},
    js,
    task::{self, Promise},
};

#[napi(object, object_to_js = false)]
pub struct UndoRequest {
    /// Oldest first.
    pub steps: Vec<String>,
    pub later_steps: Vec<String>,
    pub paths: Option<Vec<String>>,
    #[napi(ts_type = r#""check" | "whole" | "force""#)]
    pub mode: String,
    pub label: String,
}

#[napi(object, object_to_js = false)]
pub struct PageRequest {
    /// `null` is a step that has no files.
    pub steps: Vec<Option<String>>,
    pub paths: Option<Vec<String>>,
    /// How many rows to skip.
    pub offset: f64,
    pub max_bytes: u32,
    /// Of the diffs' lines. Without it, the page has only the files.
    pub max_line_bytes: Option<u32>,
}

#[napi(object, object_to_js = false)]
pub struct CommandEnd {
    pub label: String,
    /// The start of its text.
    pub command: String,
    /// In milliseconds since 1970.
    pub ended: f64,
    /// Whether the command may have moved a file in from another file system.
    pub may_move_in: bool,
    pub written_by_others: Vec<String>,
}

struct Shared {
    history: History,
    commands: Mutex<Commands>,
    presence: Presence,
}

/// Paths that it is given are real and absolute. Its calls must not overlap.
#[napi]
pub struct NativeSteps(Arc<Shared>);

impl NativeSteps {
    /// The stream has any reports of progress, and then `{ result }`.
    fn start<T: Serialize>(
        &self,
        tag: &'static str,
        call: &Call,
        work: impl FnOnce(&Shared, &Session, &mut Store, OnProgress) -> Result<T> + Send + 'static,
    ) -> js::Result<Promise<()>> {
        let (shared, sender) = (self.0.clone(), call.sender()?);
        Ok(task::blocking(tag, call.token(), move |token| {
            let result =
                shared.history.run(token, |session, store| work(&shared, session, store, &mut reporting(&sender)))?;
            sender.push_json(&[json!({ "result": result })])
        }))
    }
}

#[napi]
impl NativeSteps {
    /// A call waits `max_wait_ms` for another host to leave the store.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        root: String,
        options: CheckpointsOptions,
        default_stores: String,
        max_wait_ms: f64,
    ) -> js::Result<Self> {
        let max_wait = check::duration("maxWaitMs", max_wait_ms)?;
        let history = History { max_wait, is_for_tools: true, ..options.check(&root, &default_stores)? };
        Ok(Self(Arc::new(Shared { history, commands: Mutex::default(), presence: Presence::default() })))
    }

    #[napi(catch_unwind)]
    pub fn hold(&self, call: &Call, paths: Vec<String>, label: String) -> js::Result<Promise<()>> {
        let paths: Vec<_> = paths.into_iter().map(PathBuf::from).collect();
        self.start("steps.hold", call, move |_, session, store, _| steps::hold(session, store, &paths, &label))
    }

    #[napi(catch_unwind)]
    pub fn record(
        &self,
        call: &Call,
        hold: String,
        written: HashMap<String, String>,
        label: String,
    ) -> js::Result<Promise<()>> {
        let written = written.into_iter().map(|(path, version)| (path.into(), version)).collect();
        self.start("steps.record", call, move |_, session, store, _| {
            steps::record(session, store, &hold, &written, &label)
        })
    }

    #[napi(catch_unwind)]
    pub fn look(&self, call: &Call) -> js::Result<Promise<()>> {
        self.start("steps.look", call, |shared, session, store, on_progress| {
            shared.commands.lock().look(session, store, true, on_progress)
        })
    }

    #[napi(catch_unwind)]
    pub fn begin_command(&self, call: &Call, wants_changes: bool) -> js::Result<Promise<()>> {
        self.start("steps.beginCommand", call, move |shared, session, store, on_progress| {
            shared.commands.lock().begin(session, store, &shared.presence, wants_changes, on_progress)
        })
    }

    #[napi(catch_unwind)]
    pub fn end_command(&self, call: &Call, end: CommandEnd) -> js::Result<Promise<()>> {
        let CommandEnd { label, command, ended, may_move_in, written_by_others } = end;
        let written_by_others = written_by_others.into_iter().map(PathBuf::from).collect();
        let ended = SystemTime::UNIX_EPOCH + Duration::from_millis(ended as u64);
        let ending = Ending { label, command, ended, may_move_in, written_by_others };
        self.start("steps.endCommand", call, move |shared, session, store, on_progress| {
            shared.commands.lock().end(session, store, &shared.presence, ending, on_progress)
        })
    }

    /// Tells other sets that nothing of this one runs any more.
    #[napi]
    pub fn leave(&self) {
        self.0.presence.leave();
    }

    #[napi(catch_unwind)]
    pub fn git_states(&self, call: &Call, worktrees: Vec<String>) -> js::Result<Promise<()>> {
        self.start("steps.gitStates", call, move |_, _, _, _| {
            Ok(Vec::from_iter(worktrees.iter().map(|worktree| Some(Repository::at(worktree.as_ref())?.state))))
        })
    }

    #[napi(catch_unwind)]
    pub fn undo(&self, call: &Call, request: UndoRequest) -> js::Result<Promise<()>> {
        let UndoRequest { steps, later_steps, paths, mode, label } = request;
        let mode = match &*mode {
            "force" => UndoMode::Force,
            "whole" => UndoMode::Whole,
            _ => UndoMode::Check,
        };
        let request = steps::UndoRequest { steps, later_steps, paths, mode, label };
        self.start("steps.undo", call, move |_, session, store, _| steps::undo(session, store, &request))
    }

    #[napi(catch_unwind)]
    pub fn page(&self, call: &Call, request: PageRequest) -> js::Result<Promise<()>> {
        let request = steps::PageRequest {
            steps: request.steps,
            paths: request.paths,
            offset: check::bound("offset", Some(request.offset))?,
            max_bytes: request.max_bytes as usize,
            max_line_bytes: request.max_line_bytes.map(|bytes| bytes as usize),
        };
        self.start("steps.page", call, move |_, session, store, _| {
            steps::page(session, store, &request).map(|page| json!({ "rows": page.rows, "hasMore": page.has_more }))
        })
    }

    /// Frees what is kept between calls.
    #[napi]
    pub fn release(&self) {
        self.leave();
        self.0.history.newest.lock().take();
        // A call that was stopped may still be winding down.
        self.0.commands.try_lock().map(|mut commands| std::mem::take(&mut *commands));
    }
}

/// Removes the tools' checkpoints from before `time`, in milliseconds since 1970, and gives their number.
#[napi(catch_unwind)]
pub fn prune_steps(call: &Call, store: String, time: f64, max_wait_ms: f64) -> js::Result<Promise<f64>> {
    let (store, max_wait): (_, Duration) = (check::path("store", &store)?, check::duration("maxWaitMs", max_wait_ms)?);
    Ok(task::blocking("steps.prune", call.token(), move |token| {
        steps::prune(&store, time as i64, max_wait, token).map(|count| count as f64)
    }))
}
