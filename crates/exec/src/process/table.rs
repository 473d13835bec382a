//! A snapshot of the process table, and questions about it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use natives_base::{Error, Result, task::off_worker};

use super::{Signal, sys};

pub type ProcessName = [u8; 16];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// 0 on Windows.
    pub session: u32,
    /// In the system's own unit. With the pid, it names one process for good.
    pub started: u64,
    /// Changes when it executes another program.
    pub name: ProcessName,
    pub is_zombie: bool,
    /// It has executed no program since it was forked.
    pub is_fork: bool,
}

impl Process {
    /// Stands for a process that ended before it could be looked up. Its start time matches no other.
    pub(super) fn gone(pid: u32) -> Self {
        Self { pid, session: pid, started: u64::MAX, is_zombie: true, ..Self::default() }
    }

    /// Signals this process, and never another that has its pid by now.
    pub fn send(&self, signal: Signal) {
        sys::send(self, signal);
    }

    /// False also if the system does not tell.
    pub fn has_descriptor(&self, number: i32) -> bool {
        sys::has_descriptor(self.pid, number)
    }

    /// `None` if the system does not tell.
    #[cfg(unix)]
    pub fn ignores(&self, signal: Signal) -> Option<bool> {
        sys::ignored_signals(self.pid).map(|ignored| ignored >> (signal.0 - 1) & 1 == 1)
    }
}

#[derive(Default)]
pub struct ProcessTable {
    by_pid: HashMap<u32, Process>,
    by_parent: HashMap<u32, Vec<Process>>,
}

impl ProcessTable {
    /// Blocks for about 10 µs for each process on the machine.
    pub fn read() -> Self {
        let mut table = Self::default();
        for process in sys::processes() {
            table.by_pid.insert(process.pid, process);
            table.by_parent.entry(process.parent).or_default().push(process);
        }
        table
    }

    /// A table that was read after this call began. Callers that wait together share one.
    pub async fn current() -> Arc<Self> {
        static LATEST: tokio::sync::Mutex<Option<(Instant, Arc<ProcessTable>)>> = tokio::sync::Mutex::const_new(None);
        let asked = Instant::now();
        let mut latest = LATEST.lock().await;
        if let Some((_, table)) = latest.as_ref().filter(|(began, _)| *began > asked) {
            return table.clone();
        }
        let began = Instant::now();
        let table = Arc::new(off_worker(Self::read).await.unwrap_or_default());
        latest.insert((began, table)).1.clone()
    }

    pub fn get(&self, pid: u32) -> Option<Process> {
        self.by_pid.get(&pid).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = Process> {
        self.by_pid.values().copied()
    }

    pub fn children(&self, parent: u32) -> impl Iterator<Item = Process> {
        self.by_parent.get(&parent).into_iter().flatten().copied()
    }

    /// `tops` and all below them. A parent comes before its children, so that signalling in this order gives it no
    /// chance to react to their end.
    pub fn subtrees(&self, tops: impl IntoIterator<Item = Process>) -> Vec<Process> {
        let mut found: Vec<Process> = tops.into_iter().collect();
        found.sort_by_key(|process| (process.started, process.pid));
        let mut seen: HashSet<u32> = found.iter().map(|process| process.pid).collect();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            // A child that is older than its parent belongs to an earlier holder of that pid.
            found.extend(
                self.children(parent.pid).filter(|child| child.started >= parent.started && seen.insert(child.pid)),
            );
            next += 1;
        }
        found
    }
}

fn living_tree(pid: u32) -> Vec<Process> {
    let table = ProcessTable::read();
    let mut tree = table.subtrees(table.get(pid));
    tree.retain(|process| !process.is_zombie);
    tree
}

/// Fails where no process can be traced to its parent.
pub fn check_ancestry() -> Result<()> {
    let cause =
        "Failed to list processes: /proc is missing, or shows another PID namespace; mount one for this namespace";
    if sys::knows_parents() { Ok(()) } else { Err(Error::new("ENOTSUP", cause)) }
}

pub fn descendants(pid: u32) -> Vec<u32> {
    living_tree(pid).iter().map(|process| process.pid).filter(|found| *found != pid).collect()
}

/// Returns how many processes were signalled.
pub fn kill_tree(pid: u32, signal: Signal) -> usize {
    let host = std::process::id();
    let mut tree = living_tree(pid);
    // A process that forks between the listing and its death would leave an orphan, so the tree is frozen first.
    #[cfg(unix)]
    if signal == Signal::KILL {
        let mut frozen = HashSet::from([host]);
        for _ in 0..16 {
            let fresh = tree.iter().filter(|process| frozen.insert(process.pid));
            if fresh.filter(|process| sys::send(process, Signal::STOP)).count() == 0 {
                break;
            }
            tree = living_tree(pid);
        }
    }
    tree.sort_by_key(|process| process.pid == host);
    tree.iter().filter(|process| sys::send(process, signal)).count()
}
