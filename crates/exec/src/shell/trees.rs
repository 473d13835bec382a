use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::process::{Epoch, Escalation, Process, ProcessTable, ProcessTree, Signal};

/// No event tells that a part of a tree has ended.
const SCAN_INTERVAL: Duration = Duration::from_millis(200);

/// Every tree that a session and its jobs have started.
#[derive(Clone)]
pub struct ProcessTrees {
    trees: Arc<Mutex<Vec<Arc<ProcessTree>>>>,
    owner_end: CancellationToken,
}

impl ProcessTrees {
    pub fn dying_with(owner_end: CancellationToken) -> Self {
        Self { trees: Arc::default(), owner_end }
    }

    pub fn add(&self, tree: Arc<ProcessTree>) {
        tree.die_with(self.owner_end.clone());
        let mut trees = self.trees.lock();
        trees.retain(|tree| !tree.is_over());
        trees.push(tree);
    }

    pub fn members(&self, table: &ProcessTable) -> Vec<Process> {
        let trees = self.trees.lock().clone();
        trees.iter().flat_map(|tree| tree.members(table)).collect()
    }

    pub async fn end(&self, grace: Duration) {
        let trees = self.trees.lock().clone();
        let endings: Vec<_> =
            trees.into_iter().map(|tree| tokio::spawn(async move { tree.end(grace).await })).collect();
        for ending in endings {
            let _ = ending.await;
        }
        self.trees.lock().retain(|tree| !tree.is_over());
    }
}

/// The processes of a job.
#[derive(Clone)]
pub struct JobProcesses {
    pub tree: Arc<ProcessTree>,
    /// For a job that began as a run, whose tree also holds what earlier runs left.
    pub since: Option<Epoch>,
}

impl JobProcesses {
    fn started_in(&self, table: &ProcessTable, epoch: Epoch) -> Vec<Process> {
        self.tree.root_in(table).into_iter().chain(self.tree.started_in(table, epoch)).collect()
    }

    pub fn living_in(&self, table: &ProcessTable) -> Vec<Process> {
        let mut processes = self.since.map_or_else(|| self.tree.members(table), |epoch| self.started_in(table, epoch));
        processes.retain(|process| !process.is_zombie);
        processes
    }

    pub async fn gone(&self) {
        while !self.living_in(&*ProcessTable::current().await).is_empty() {
            tokio::time::sleep(SCAN_INTERVAL).await;
        }
    }

    pub fn signal(&self, signal: Signal) {
        match self.since {
            Some(epoch) => {
                self.started_in(&ProcessTable::read(), epoch).iter().for_each(|process| process.send(signal))
            }
            None => self.tree.signal_all(signal),
        }
    }

    /// Sends TERM, and KILL after `grace`. Resolves when they are gone.
    pub async fn end(&self, grace: Duration) {
        let Some(epoch) = self.since else { return self.tree.end(grace).await };
        let mut escalation = Escalation::new(grace);
        while !escalation.has_given_up(Instant::now()) {
            self.tree.resume_keeper();
            let processes = self.started_in(&*ProcessTable::current().await, epoch);
            if processes.is_empty() {
                return;
            }
            for (process, signal) in escalation.due(Instant::now(), &processes) {
                process.send(signal);
                process.send(Signal::CONT);
            }
            tokio::time::sleep(escalation.pause(Instant::now())).await;
        }
    }
}
