//! The escalation from TERM to KILL, over a set of processes that changes meanwhile.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::{Process, ProcessName, Signal};

/// How long to wait for a process that survives KILL: it is another user's, or stuck in the kernel.
const KILL_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_millis(20);

pub struct Escalation {
    /// The first call of `due`.
    began: Option<Instant>,
    grace: Duration,
    warned: HashSet<Key>,
}

impl Escalation {
    pub fn new(grace: Duration) -> Self {
        Self { began: None, grace, warned: HashSet::new() }
    }

    fn elapsed(&self, now: Instant) -> Duration {
        self.began.map_or(Duration::ZERO, |began| now - began)
    }

    pub fn has_given_up(&self, now: Instant) -> bool {
        self.elapsed(now) >= self.grace.saturating_add(KILL_TIMEOUT)
    }

    /// The signals that `processes` (parents first) are due.
    pub fn due(&mut self, now: Instant, processes: &[Process]) -> Vec<(Process, Signal)> {
        if now - *self.began.get_or_insert(now) >= self.grace {
            return processes.iter().map(|process| (*process, Signal::KILL)).collect();
        }
        // What a TERM handler starts is its clean-up, and shares its grace.
        let (mut cleaning_up, mut due) = (HashSet::new(), Vec::new());
        for process in processes {
            if cleaning_up.contains(&process.parent) || !self.warned.insert(key(process)) {
                cleaning_up.insert(process.pid);
            } else {
                due.push((*process, Signal::TERM));
            }
        }
        due
    }

    /// How long to wait before looking again: briefly at first, and then longer.
    pub fn pause(&self, now: Instant) -> Duration {
        let elapsed = self.elapsed(now);
        let pause = match self.grace.checked_sub(elapsed) {
            Some(left) => (elapsed / 4).min(left),
            None => (elapsed - self.grace) / 4,
        };
        pause.clamp(Duration::from_micros(500), MAX_PAUSE)
    }
}

type Key = (u32, u64, ProcessName);

/// With the name, because a TERM that a shell's child catches between `fork` and `exec` is lost, and has to be repeated.
fn key(process: &Process) -> Key {
    (process.pid, process.started, process.name)
}
