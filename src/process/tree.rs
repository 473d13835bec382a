use std::{collections::HashSet, path::Path, sync::Arc, time::Duration};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Epoch, Exit, Launch, Process, Signal, Stop, sys, table::subtrees};
use crate::{
    error::{Error, Result},
    task::runtime,
};

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// How the first process ended.
    pub exit: Option<Exit>,
    /// Nothing that it started is left either.
    pub is_empty: bool,
    /// What kept the tree has been cleared away too.
    pub is_over: bool,
}

/// A process and everything that it starts. Dropping it kills them all, and so does the host's death.
pub struct Tree {
    root: Process,
    family: Arc<sys::Family>,
    life: watch::Receiver<Life>,
}

impl Tree {
    /// Blocks for about a millisecond, until the program is running.
    pub fn spawn(launch: &Launch) -> Result<Self> {
        Self::spawn_with_streams(launch, [launch.terminal.as_deref().unwrap_or(Path::new("/dev/null")); 3])
    }

    /// `streams` are the files to open as its standard input, output and error. Windows ignores them.
    pub fn spawn_with_streams(launch: &Launch, streams: [&Path; 3]) -> Result<Self> {
        let _inside = runtime()?.enter();
        let (report, life) = watch::channel(Life::default());
        let (family, root) = sys::Family::spawn(launch, streams, report)
            .map_err(|cause| Error::io(format_args!("start {}", launch.program.display()), cause))?;
        Ok(Self { root, family: family.into(), life })
    }

    /// Takes charge of a process that was started elsewhere, inside the runtime. `exit` resolves when it ends.
    #[cfg(windows)]
    pub fn adopt(pid: u32, exit: impl Future<Output = Exit> + Send + 'static) -> std::io::Result<Self> {
        let (report, life) = watch::channel(Life::default());
        let (family, root) = sys::Family::adopt(pid, exit, None, report)?;
        Ok(Self { root, family: family.into(), life })
    }

    /// Has everything killed once `end` is cancelled, even in the middle of a grace period. Call it inside the runtime.
    pub fn die_with(&self, end: CancellationToken) {
        let (family, mut life) = (Arc::downgrade(&self.family), self.life.clone());
        tokio::spawn(async move {
            if end.run_until_cancelled(life.wait_for(|life| life.is_empty)).await.is_none()
                && let Some(family) = family.upgrade()
            {
                family.release();
            }
        });
    }

    pub fn pid(&self) -> u32 {
        self.root.pid
    }

    pub fn exit(&self) -> Option<Exit> {
        self.life.borrow().exit
    }

    pub fn is_over(&self) -> bool {
        self.life.borrow().is_over
    }

    /// Resolves when the first process has ended.
    pub async fn wait(&self) -> Exit {
        self.until(|life| life.exit.is_some()).await.exit.unwrap_or(Exit::Signal(Signal::KILL))
    }

    async fn until(&self, reached: impl FnMut(&Life) -> bool) -> Life {
        self.life.clone().wait_for(reached).await.map(|life| *life).unwrap_or_default()
    }

    /// Signals the first process alone.
    pub fn signal(&self, signal: Signal) {
        if self.exit().is_none() {
            sys::send(&self.root, signal);
        }
    }

    /// Every process in the tree, parents first.
    pub fn members(&self) -> Vec<Process> {
        if self.life.borrow().is_empty {
            return Vec::new();
        }
        subtrees(&sys::table(), |process| self.family.includes(process))
    }

    /// Signals every process in the tree.
    pub fn signal_all(&self, signal: Signal) {
        self.signal_each(signal, |_| true);
    }

    /// Signals the processes in the tree that `is_chosen` accepts.
    pub fn signal_each(&self, signal: Signal, is_chosen: impl FnMut(&Process) -> bool) {
        for process in self.members().into_iter().filter(is_chosen) {
            sys::send(&process, signal);
        }
    }

    /// Starts a new period in the life of the first process, for `started_in`.
    pub fn begin_epoch(&self, previous: Option<Epoch>) -> Epoch {
        Epoch::begin(&self.root, previous)
    }

    /// What the first process has started in `epoch`, and all below that, wherever it has moved since.
    pub fn started_in(&self, epoch: Epoch) -> Vec<Process> {
        let mut others = self.members();
        others.retain(|process| process.pid != self.root.pid);
        let pids: HashSet<u32> = others.iter().map(|process| process.pid).collect();
        subtrees(&others, |process| !pids.contains(&process.parent) && !epoch.came_after(process))
    }

    /// Sends TERM to everything, and KILL after `grace`. Resolves when nothing is left.
    pub async fn end(&self, grace: Duration) {
        let mut stop = Stop::new(grace);
        while !self.life.borrow().is_empty && stop.signal(&self.members()) {
            tokio::select! {
                () = stop.pause() => {}
                _ = self.until(|life| life.is_empty) => {}
            }
        }
        self.family.release();
        // A process that we may not signal, such as one under sudo, must not hold up the caller.
        let _ = tokio::time::timeout(Duration::from_secs(1), self.until(|life| life.is_over)).await;
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.family.release();
    }
}
