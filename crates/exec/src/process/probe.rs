//! The process table where `/proc` is missing or foreign: the kernel is asked about each id that may be in use.
//!
//! That gives a process's session and whether it has ended, but no parent, name or start time.

use std::{collections::BTreeSet, os::fd::AsFd};

use parking_lot::Mutex;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Pid, PidfdFlags, pidfd_open},
};

use super::Process;

/// With the smallest usual `pid_max`, ids can wrap round between two scans, so these are always asked about.
const LOW_PIDS: u32 = 1 << 15;
const MAX_PID: u32 = 1 << 22;

pub fn thread_id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

pub fn processes() -> Vec<Process> {
    /// The newest id at the last scan, and what that scan found.
    static LAST: Mutex<Option<(u32, Vec<Process>)>> = Mutex::new(None);
    let mut last = LAST.lock();
    let (since, known) = last.take().unwrap_or((std::process::id(), Vec::new()));
    let newest = std::thread::Builder::new().spawn(thread_id).ok().and_then(|thread| thread.join().ok());
    let newest = newest.unwrap_or(since + LOW_PIDS);
    let (given_out, wrapped) = if newest >= since { (since..=newest, 0) } else { (since..=MAX_PID, newest) };
    let candidates = (1..=LOW_PIDS.max(wrapped)).chain(given_out).chain(known.iter().map(|process| process.pid));
    let pids: BTreeSet<u32> = candidates.filter(|pid| session_of(*pid).is_some()).collect();
    last.insert((newest, pids.into_iter().filter_map(find).collect())).1.clone()
}

fn session_of(pid: u32) -> Option<u32> {
    // SAFETY: the call takes a number.
    u32::try_from(unsafe { libc::getsid(pid as i32) }).ok()
}

pub fn find(pid: u32) -> Option<Process> {
    // SAFETY: the call takes numbers. Signal 0 is not sent, and ESRCH tells a thread from a process.
    let is_thread = unsafe { libc::syscall(libc::SYS_tgkill, pid, pid, 0) } != 0
        && std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH);
    let session = session_of(pid).filter(|_| !is_thread)?;
    let is_zombie = pidfd_open(Pid::from_raw(pid as i32)?, PidfdFlags::empty()).is_ok_and(|fd| {
        poll(&mut [PollFd::from_borrowed_fd(fd.as_fd(), PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    });
    Some(Process { pid, session, is_zombie, ..Process::default() })
}
