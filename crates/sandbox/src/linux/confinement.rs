//! One confined tree of processes, as the host sees it.

use std::{
    fs,
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use natives_base::task::off_worker;
use parking_lot::Mutex;

use super::{
    Resources, Sandbox,
    basis::Basis,
    denials::{Denials, explain},
    files::Files,
    git::{GitGuard, Watch},
    refusal_log::RefusalLog,
};
use crate::Refusal;

/// No event tells that what a run left in the background has ended.
const LEFTOVER_INTERVAL: Duration = Duration::from_millis(50);

/// Git's files are guarded while the tree may be at work. A change beside an idle shell is the user's.
#[derive(Default)]
struct Guarding {
    watches: Vec<Watch>,
    /// `None` once no process is left.
    resources: Option<Resources>,
}

pub struct Confinement {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) files: Arc<Files>,
    pub(super) log: Arc<RefusalLog>,
    basis: Mutex<Basis>,
    denials: Mutex<Denials>,
    guarding: Mutex<Guarding>,
    runs: AtomicU64,
    /// The keeper's, and its first program's.
    pids: OnceLock<(u32, u32)>,
}

impl Confinement {
    pub(super) fn new(sandbox: Arc<Sandbox>, files: Arc<Files>, resources: Resources, basis: Basis) -> Arc<Self> {
        let confinement = Arc::new(Self {
            sandbox,
            files,
            log: Arc::default(),
            basis: basis.into(),
            denials: Mutex::default(),
            guarding: Guarding { resources: Some(resources), ..Guarding::default() }.into(),
            runs: AtomicU64::default(),
            pids: OnceLock::new(),
        });
        confinement.guard();
        confinement
    }

    pub(super) fn started(&self, keeper: u32, program: u32) {
        self.pids.get_or_init(|| (keeper, program));
    }

    /// Whether a new tree would get other rules for files.
    pub fn is_outdated(&self) -> bool {
        !Arc::ptr_eq(self.files.named(), self.sandbox.files().named()) || self.basis.lock().is_stale()
    }

    /// Runs a step on the spot if it has no files to look at, as is usual, and otherwise where it holds up no other task.
    async fn step<T: Default + Send + 'static>(self: &Arc<Self>, step: impl FnOnce(&Self) -> T + Send + 'static) -> T {
        let are_guards_quiet =
            |guarding: &Guarding| guarding.resources.iter().flat_map(|all| &all.guards).all(|guard| guard.is_quiet());
        if self.guarding.try_lock().is_some_and(|guarding| are_guards_quiet(&guarding))
            && !self.denials.lock().has_lines()
        {
            return step(self);
        }
        let this = self.clone();
        off_worker(move || step(&this)).await.unwrap_or_default()
    }

    pub async fn begin_run(self: &Arc<Self>) {
        self.step(Self::guard).await;
    }

    fn guard(&self) {
        let mut guarding = self.guarding.lock();
        self.runs.fetch_add(1, Relaxed);
        if guarding.watches.is_empty()
            && let Some(resources) = &guarding.resources
        {
            let watch = |guard: &Arc<GitGuard>| guard.watch(self.files.named().clone(), self.log.clone());
            guarding.watches = resources.guards.iter().map(watch).collect();
        }
    }

    /// For a shell that goes on after a command, whose result has had `told`.
    pub async fn end_run(self: &Arc<Self>, told: &[Refusal]) {
        self.log.forget(told);
        *self.denials.lock() = Denials::default();
        let (run, this) = (self.runs.load(Relaxed), Arc::downgrade(self));
        if !self.step(move |this| this.rest_after(run)).await {
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(LEFTOVER_INTERVAL).await;
                    let Some(this) = this.upgrade() else { return };
                    if this.step(move |this| this.rest_after(run)).await {
                        return;
                    }
                }
            });
        }
    }

    /// False while something that `run` has left is still there.
    fn rest_after(&self, run: u64) -> bool {
        let mut guarding = self.guarding.lock();
        if self.runs.load(Relaxed) == run && !guarding.watches.is_empty() {
            if !self.is_shell_alone() {
                return false;
            }
            guarding.watches.clear();
        }
        true
    }

    /// The shell's children come first, as an orphan moves from there to the keeper.
    pub fn is_shell_alone(&self) -> bool {
        let children = |pid| fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).ok();
        self.pids.get().is_some_and(|(keeper, shell)| {
            children(shell).is_some_and(|list| list.is_empty())
                && children(keeper).is_some_and(|list| list.trim() == shell.to_string())
        })
    }

    /// No process is left.
    pub async fn end(self: &Arc<Self>) {
        self.step(Self::release).await;
    }

    pub(super) fn release(&self) {
        *self.guarding.lock() = Guarding::default();
    }

    /// Landlock tells nobody what it refuses, so that is taken from what programs print.
    pub fn note_output(&self, bytes: &[u8]) {
        self.denials.lock().push(bytes);
    }

    /// At the end of a command, when the last of its changes to git's files has been put back.
    pub async fn final_refusals(self: &Arc<Self>, cwd: &Path) -> Vec<Refusal> {
        let cwd = cwd.to_owned();
        let check = move |this: &Self| {
            this.guarding.lock().watches.iter().for_each(Watch::check);
            this.refusals(&cwd)
        };
        self.step(check).await
    }

    /// So far. Relative paths in the output are taken from `cwd`.
    pub fn refusals(&self, cwd: &Path) -> Vec<Refusal> {
        let lines = self.denials.lock().take_lines();
        if !lines.is_empty() {
            let newcomers = self.basis.lock().newcomers();
            let refusals = lines.iter().filter_map(|line| explain(line, cwd, &self.files, &newcomers));
            refusals.for_each(|refusal| self.log.add(refusal));
        }
        self.log.all()
    }
}
