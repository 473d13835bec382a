//! One confined tree of processes, as the host sees it.

use std::{
    fs,
    path::Path,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    Resources, Sandbox,
    denials::{Denials, explain},
    files::Files,
    git::{GitGuard, Watch},
    refusal_log::RefusalLog,
    rules::Watched,
};
use crate::Refusal;

/// No event tells that what a run left in the background has ended.
const LEFTOVER_INTERVAL: Duration = Duration::from_millis(50);

/// Git's files are guarded while the tree may be at work. A change beside an idle shell is the user's.
#[derive(Default)]
struct Guarding {
    watches: Vec<Watch>,
    runs: u64,
    /// `None` once no process is left.
    resources: Option<Resources>,
}

pub struct Confinement {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) files: Arc<Files>,
    pub(super) log: Arc<RefusalLog>,
    this: Weak<Self>,
    watched: Mutex<Vec<Watched>>,
    denials: Mutex<Denials>,
    guarding: Mutex<Guarding>,
    /// The keeper's, and its first program's.
    pids: OnceLock<(u32, u32)>,
}

impl Confinement {
    pub(super) fn new(
        sandbox: Arc<Sandbox>,
        files: Arc<Files>,
        resources: Resources,
        watched: Vec<Watched>,
    ) -> Arc<Self> {
        let confinement = Arc::new_cyclic(|this| Self {
            sandbox,
            files,
            log: Arc::default(),
            this: this.clone(),
            watched: watched.into(),
            denials: Mutex::default(),
            guarding: Guarding { resources: Some(resources), ..Guarding::default() }.into(),
            pids: OnceLock::new(),
        });
        confinement.begin_run();
        confinement
    }

    pub(super) fn started(&self, keeper: u32, program: u32) {
        self.pids.get_or_init(|| (keeper, program));
    }

    /// Whether a new tree would get other rules for files.
    pub fn is_outdated(&self) -> bool {
        !Arc::ptr_eq(self.files.named(), self.sandbox.files().named())
            || self.watched.lock().iter_mut().any(Watched::has_news)
    }

    pub fn begin_run(&self) {
        let mut guarding = self.guarding.lock();
        guarding.runs += 1;
        if guarding.watches.is_empty()
            && let Some(resources) = &guarding.resources
        {
            let watch = |guard: &Arc<GitGuard>| guard.watch(self.files.named().clone(), self.log.clone());
            guarding.watches = resources.guards.iter().map(watch).collect();
        }
    }

    /// For a shell whose command has ended. Call it inside the runtime.
    pub fn end_run(&self) {
        let (run, this) = (self.guarding.lock().runs, self.this.clone());
        if !self.rest_after(run) {
            tokio::spawn(async move {
                while this.upgrade().is_some_and(|this| !this.rest_after(run)) {
                    tokio::time::sleep(LEFTOVER_INTERVAL).await;
                }
            });
        }
    }

    /// False while something that `run` has left is still there.
    fn rest_after(&self, run: u64) -> bool {
        let mut guarding = self.guarding.lock();
        if guarding.runs == run && !guarding.watches.is_empty() {
            if !self.is_shell_alone() {
                return false;
            }
            guarding.watches.clear();
        }
        true
    }

    /// The shell's children come first, as an orphan moves from there to the keeper.
    fn is_shell_alone(&self) -> bool {
        let children = |pid| fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).ok();
        self.pids.get().is_some_and(|(keeper, shell)| {
            children(shell).is_some_and(|list| list.is_empty())
                && children(keeper).is_some_and(|list| list.trim() == shell.to_string())
        })
    }

    /// No process is left.
    pub fn end(&self) {
        *self.guarding.lock() = Guarding::default();
    }

    /// Landlock tells nobody what it refuses, so that is taken from what programs print.
    pub fn note_output(&self, bytes: &[u8]) {
        self.denials.lock().push(bytes);
    }

    /// Whether `refusals` has files to look at.
    pub fn has_denials(&self) -> bool {
        self.denials.lock().has_lines()
    }

    /// All so far. Relative paths in the output are taken from `cwd`.
    pub fn refusals(&self, cwd: &Path) -> Vec<Refusal> {
        self.guarding.lock().watches.iter().for_each(Watch::check);
        let lines = self.denials.lock().take_lines();
        lines.iter().filter_map(|line| explain(line, cwd, &self.files)).for_each(|refusal| self.log.add(refusal));
        self.log.all()
    }

    pub fn forget_refusals(&self) {
        self.log.clear();
        *self.denials.lock() = Denials::default();
    }
}
