//! The escalation from TERM to KILL, over a set of processes that changes meanwhile.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::{Process, Signal, sys};

/// How long to wait for a process that survives KILL: it is another user's, or stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub struct Stop {
    began: Instant,
    grace: Duration,
    warned: HashSet<Key>,
}

impl Stop {
    pub fn new(grace: Duration) -> Self {
        Self { began: Instant::now(), grace, warned: HashSet::new() }
    }

    pub fn is_past_grace(&self) -> bool {
        self.began.elapsed() >= self.grace
    }

    /// Signals `processes` (parents first) as is due. Returns whether any is worth waiting for.
    pub fn signal(&mut self, processes: &[Process]) -> bool {
        let cleaning_up: HashSet<u32> =
            processes.iter().filter(|process| self.warned.contains(&key(process))).map(|process| process.pid).collect();
        let mut spared = HashSet::new();
        for process in processes {
            if self.is_past_grace() {
                sys::send(process, Signal::KILL);
            } else if cleaning_up.contains(&process.parent) || spared.contains(&process.parent) {
                // What a TERM handler starts is its clean-up, and shares its grace.
                spared.insert(process.pid);
            } else if self.warned.insert(key(process)) {
                sys::send(process, Signal::TERM);
                #[cfg(unix)]
                sys::send(process, Signal(libc::SIGCONT));
            }
        }
        !processes.is_empty() && self.began.elapsed() < self.grace.saturating_add(PATIENCE)
    }

    /// Waits until it is time to look again: soon at first, and then less often.
    pub async fn pause(&self) {
        let elapsed = self.began.elapsed();
        let pause = match self.grace.checked_sub(elapsed) {
            Some(left) => (elapsed / 4).min(left),
            None => (elapsed - self.grace) / 4,
        };
        tokio::time::sleep(pause.clamp(Duration::from_micros(500), LONGEST_PAUSE)).await;
    }
}

type Key = (u32, u64, [u8; 16]);

/// With the name, because a TERM that a shell's child catches between `fork` and `exec` is lost, and has to be repeated.
fn key(process: &Process) -> Key {
    (process.pid, process.started, process.name)
}
