use std::{
    collections::HashSet,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use natives_base::{Error, Result, task::runtime};
use natives_sandbox::{Confinement, Refusal};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Epoch, Escalation, Exit, Launch, Process, ProcessName, ProcessTable, Signal, sys};

#[derive(Clone, Copy, Default)]
pub struct TreeStatus {
    /// How the first process ended.
    pub exit: Option<Exit>,
    /// Nothing that it started is left either.
    pub is_empty: bool,
    /// What kept the tree has been cleared away too.
    pub is_over: bool,
}

/// A process and everything that it starts. Dropping it kills them all, and so does the host's death.
pub struct ProcessTree {
    root: Process,
    handle: Arc<sys::TreeHandle>,
    status: watch::Receiver<TreeStatus>,
    owner_end: OnceLock<CancellationToken>,
    pub confinement: Option<Arc<Confinement>>,
}

impl ProcessTree {
    /// Blocks for about a millisecond, until the program is running.
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let _inside = runtime()?.enter();
        let (report, status) = watch::channel(TreeStatus::default());
        #[cfg(linux_design)]
        if let Some(sandbox) = &launch.sandbox {
            let (handle, root, confinement) = sys::TreeHandle::spawn_confined(launch, sandbox, report)?;
            return Ok(Self {
                root,
                handle: handle.into(),
                status,
                owner_end: OnceLock::new(),
                confinement: Some(confinement),
            });
        }
        let (handle, root) = sys::TreeHandle::spawn(launch, report)
            .map_err(|cause| Error::io(format_args!("start {}", launch.program.display()), cause))?;
        Ok(Self { root, handle: handle.into(), status, owner_end: OnceLock::new(), confinement: None })
    }

    /// Like `spawn`, with a pseudo-console for the terminal.
    #[cfg(windows)]
    pub fn spawn_on(console: windows_sys::Win32::System::Console::HPCON, launch: &Launch) -> Result<Self> {
        let _inside = runtime()?.enter();
        let (report, status) = watch::channel(TreeStatus::default());
        let (handle, root) = sys::TreeHandle::spawn_on(Some(console), launch, report)
            .map_err(|cause| Error::io(format_args!("start {}", launch.program.display()), cause))?;
        Ok(Self { root, handle: handle.into(), status, owner_end: OnceLock::new(), confinement: None })
    }

    /// Has everything killed once `end` is cancelled, even in the middle of a grace period. Call it inside the runtime.
    pub fn die_with(&self, end: CancellationToken) {
        let _ = self.owner_end.set(end.clone());
        let (handle, mut status) = (Arc::downgrade(&self.handle), self.status.clone());
        tokio::spawn(async move {
            if end.run_until_cancelled(status.wait_for(|status| status.is_empty)).await.is_none()
                && let Some(handle) = handle.upgrade()
            {
                handle.release();
                handle.resume_keeper();
            }
        });
    }

    /// Drops `value` once no process is left. Call it inside the runtime.
    #[cfg(linux_design)]
    pub fn keep_until_empty(&self, value: impl Send + 'static) {
        let mut status = self.status.clone();
        tokio::spawn(async move {
            let _ = status.wait_for(|status| status.is_empty).await;
            drop(value);
        });
    }

    /// What the sandbox has refused so far, if there is one. `cwd` is where the tree works.
    pub async fn refusals(&self, cwd: &Path) -> Option<Vec<Refusal>> {
        Some(self.confinement.as_ref()?.final_refusals(cwd).await)
    }

    pub fn pid(&self) -> u32 {
        self.root.pid
    }

    pub fn exit(&self) -> Option<Exit> {
        self.status.borrow().exit
    }

    pub fn is_empty(&self) -> bool {
        self.status.borrow().is_empty
    }

    pub fn is_over(&self) -> bool {
        self.status.borrow().is_over
    }

    /// Resolves when the first process has ended.
    pub async fn wait(&self) -> Exit {
        self.until(|status| status.exit.is_some()).await.exit.unwrap_or(Exit::Signal(Signal::KILL))
    }

    async fn until(&self, reached: impl FnMut(&TreeStatus) -> bool) -> TreeStatus {
        self.status.clone().wait_for(reached).await.map(|status| *status).unwrap_or_default()
    }

    /// Signals the first process alone.
    pub fn signal(&self, signal: Signal) {
        if self.exit().is_none() {
            sys::send(&self.root, signal);
        }
    }

    /// The first process's name now.
    pub fn current_name(&self) -> ProcessName {
        sys::find(self.root.pid).unwrap_or(self.root).name
    }

    pub fn root_in(&self, table: &ProcessTable) -> Option<Process> {
        table.get(self.root.pid).filter(|found| found.started == self.root.started && !found.is_zombie)
    }

    /// Lets the end of the first process be noticed, even if a command has stopped its parent.
    pub fn resume_keeper(&self) {
        self.handle.resume_keeper();
    }

    /// Every process in the tree, parents first.
    pub fn members(&self, table: &ProcessTable) -> Vec<Process> {
        if self.is_empty() { Vec::new() } else { table.subtrees(self.handle.tops(table)) }
    }

    /// Signals every process in the tree.
    pub fn signal_all(&self, signal: Signal) {
        self.signal_each(signal, |_| true);
    }

    /// Signals the processes in the tree that `is_chosen` accepts.
    pub fn signal_each(&self, signal: Signal, is_chosen: impl FnMut(&Process) -> bool) {
        // Reading the table takes longer than all else that a short program costs.
        if self.is_empty() {
            return;
        }
        for process in self.members(&ProcessTable::read()).into_iter().filter(is_chosen) {
            sys::send(&process, signal);
        }
    }

    /// Starts a new period in the life of the first process, for `started_in`.
    pub fn begin_epoch(&self, previous: Option<Epoch>) -> Epoch {
        Epoch::begin(&self.root, previous)
    }

    /// What the first process has started in `epoch`, and all below that, wherever it has moved since.
    pub fn started_in(&self, table: &ProcessTable, epoch: Epoch) -> Vec<Process> {
        let mut others = self.members(table);
        others.retain(|process| process.pid != self.root.pid);
        let pids: HashSet<u32> = others.iter().map(|process| process.pid).collect();
        let tops = others.iter().filter(|process| !pids.contains(&process.parent));
        table.subtrees(tops.filter(|process| !epoch.started_before(process, &self.root, &others)).copied())
    }

    /// Sends TERM to everything, and KILL after `grace`. Resolves when nothing is left.
    pub async fn end(&self, grace: Duration) {
        let mut escalation = Escalation::new(grace);
        while !self.is_empty() && !escalation.has_given_up(Instant::now()) {
            self.resume_keeper();
            let members = self.members(&*ProcessTable::current().await);
            if members.is_empty() {
                break;
            }
            for (process, signal) in escalation.due(Instant::now(), &members) {
                process.send(signal);
                process.send(Signal::CONT);
            }
            let pause = escalation.pause(Instant::now());
            let _ = tokio::time::timeout(pause, self.until(|status| status.is_empty)).await;
        }
        self.release();
        // A process that we may not signal, such as one under sudo, must not hold up the caller.
        let _ = tokio::time::timeout(Duration::from_secs(1), self.until(|status| status.is_over)).await;
    }

    fn release(&self) {
        #[cfg(linux_design)]
        if self.confinement.is_some() && !self.owner_end.get().is_some_and(CancellationToken::is_cancelled) {
            self.handle.dismiss();
        }
        self.handle.release();
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.release();
        if !self.is_over() {
            self.resume_keeper();
        }
    }
}
