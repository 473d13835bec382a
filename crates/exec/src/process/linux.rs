//! Processes on Linux.

use std::os::fd::AsRawFd;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

#[cfg(not(linux_design))]
pub use super::guard::GuardedTree as TreeHandle;
#[cfg(linux_design)]
pub use super::keeper::TreeHandle;
pub use super::procfs::is_usable as knows_parents;
use super::{Process, Signal, probe, procfs};

pub fn processes() -> Vec<Process> {
    if procfs::is_usable() { procfs::processes() } else { probe::processes() }
}

pub fn find(pid: u32) -> Option<Process> {
    if procfs::is_usable() { procfs::find(pid) } else { probe::find(pid) }
}

/// Signals `process`, and never another that has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    // The descriptor pins whoever has the pid, and the start time then tells whether that is still our process.
    let Some(pinned) = Pid::from_raw(process.pid as i32).map(|pid| pidfd_open(pid, PidfdFlags::empty())) else {
        return false;
    };
    let is_same = |now: Process| now.started == process.started && (knows_parents() || now.session == process.session);
    // SAFETY: neither call is given memory; a null `siginfo` is allowed.
    find(process.pid).is_some_and(is_same)
        && unsafe {
            match pinned.map(|fd| libc::syscall(libc::SYS_pidfd_send_signal, fd.as_raw_fd(), signal.0, 0usize, 0)) {
                Ok(0) => true,
                Ok(_) if std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH) => false,
                // Before Linux 5.3, or under a seccomp filter.
                _ => libc::kill(process.pid as i32, signal.0) == 0,
            }
        }
}

pub fn has_descriptor(pid: u32, number: i32) -> bool {
    procfs::is_usable() && std::fs::read_link(format!("/proc/{pid}/fd/{number}")).is_ok()
}

/// A bit for each signal, from 1 up.
pub fn ignored_signals(pid: u32) -> Option<u64> {
    u64::from_str_radix(&procfs::field(pid, "status", "SigIgn:")?, 16).ok()
}

#[derive(Clone, Copy)]
pub struct Moment {
    /// Clock ticks since boot.
    ticks: u64,
    /// The last pid that had been given out, as a tick is long enough for several runs.
    last_pid: Option<u32>,
}

impl Moment {
    pub fn now() -> Self {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
        let rate = rustix::param::clock_ticks_per_second();
        let last_pid = std::fs::read_to_string("/proc/sys/kernel/ns_last_pid");
        Self {
            ticks: now.tv_sec as u64 * rate + now.tv_nsec as u64 * rate / 1_000_000_000,
            last_pid: last_pid.ok().and_then(|text| text.trim().parse().ok()),
        }
    }

    pub fn is_after_start_of(self, process: &Process) -> bool {
        // Pids wrap round, but not by this many within a tick.
        let was_given_out = |last: u32| last.checked_sub(process.pid).is_some_and(|behind| behind < 4096);
        procfs::is_usable()
            && (process.started < self.ticks
                || (process.started == self.ticks && self.last_pid.is_some_and(was_given_out)))
    }
}
