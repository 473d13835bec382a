//! Processes on macOS. `sysctl` describes every user's, where `libproc` refuses those under `sudo`.
//!
//! What it assumes of the kernel comes from xnu 11417: `kern_sysctl.c`, `kern_prot.c`, `kern_fork.c` and `kern_exec.c`.

use std::{ptr::null_mut, time::SystemTime};

pub use super::guard::GuardedTree as TreeHandle;
use super::{Process, Signal};

/// `struct kinfo_proc` of `<sys/sysctl.h>`, which `libc` lacks. `scripts/link-macos.sh` checks the numbers below.
struct Record<'a>(&'a [u8]);

const RECORD_BYTES: usize = 648;
const P_STARTTIME: usize = 0;
const P_FLAG: usize = 32;
const P_STAT: usize = 36;
const P_PID: usize = 40;
const P_SIGIGNORE: usize = 232;
const P_COMM: usize = 243;
const E_PPID: usize = 560;
/// `exec` sets this, and a fork does not inherit it, which tells a subshell from a program.
const FLAG_EXEC: u32 = 0x4000;

impl Record<'_> {
    fn bytes<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }

    fn number(&self, offset: usize) -> u32 {
        u32::from_ne_bytes(self.bytes(offset))
    }

    fn process(&self) -> Process {
        let (pid, mut name) = (self.number(P_PID), self.bytes(P_COMM));
        // What follows the NUL is left over from an earlier name.
        name.iter_mut().skip_while(|byte| **byte != 0).for_each(|byte| *byte = 0);
        Process {
            pid,
            parent: self.number(E_PPID),
            // It answers for any user's process, so a session is followed below `sudo`.
            // SAFETY: the call takes a number.
            session: unsafe { libc::getsid(pid as i32) } as u32,
            started: u64::from_ne_bytes(self.bytes(P_STARTTIME)) * 1_000_000 + u64::from(self.number(P_STARTTIME + 8)),
            name,
            is_zombie: u32::from(self.0[P_STAT]) == libc::SZOMB,
            is_fork: self.number(P_FLAG) & FLAG_EXEC == 0,
        }
    }
}

/// The records that `selector` matches. It starts with room for `expected` of them.
fn records<T>(selector: i32, argument: u32, expected: usize, read: impl Fn(Record) -> T) -> Vec<T> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, selector, argument as i32];
    let mut buffer = vec![0u8; expected * RECORD_BYTES];
    loop {
        let mut length = buffer.len();
        // SAFETY: the call is told the lengths of the name and of the buffer.
        if unsafe { libc::sysctl(name.as_mut_ptr(), 4, buffer.as_mut_ptr().cast(), &mut length, null_mut(), 0) } == 0 {
            return buffer[..length].chunks_exact(RECORD_BYTES).map(Record).map(read).collect();
        }
        if std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM) || buffer.len() > 1 << 27 {
            return Vec::new();
        }
        buffer.resize(buffer.len() * 2, 0);
    }
}

pub fn knows_parents() -> bool {
    true
}

pub fn processes() -> Vec<Process> {
    let mut all = records(libc::KERN_PROC_ALL, 0, 1024, |record| record.process());
    all.retain(|process| process.pid != 0);
    all
}

pub fn find(pid: u32) -> Option<Process> {
    records(libc::KERN_PROC_PID, pid, 1, |record| record.process()).pop()
}

/// The system lists descriptors from the lowest, as far as there is room.
pub fn has_descriptor(pid: u32, number: i32) -> bool {
    let mut list: Vec<_> = (0..=number).map(|_| libc::proc_fdinfo { proc_fd: -1, proc_fdtype: 0 }).collect();
    let bytes = size_of_val(&list[..]) as i32;
    // SAFETY: the call is told the length of the buffer.
    unsafe { libc::proc_pidinfo(pid as i32, libc::PROC_PIDLISTFDS, 0, list.as_mut_ptr().cast(), bytes) };
    list.iter().any(|open| open.proc_fd == number)
}

/// A bit for each signal, from 1 up.
pub fn ignored_signals(pid: u32) -> Option<u64> {
    records(libc::KERN_PROC_PID, pid, 1, |record| record.number(P_SIGIGNORE).into()).pop()
}

/// Signals `process`, unless another has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    let is_same = find(process.pid).is_some_and(|now| now.started == process.started);
    // SAFETY: the call takes only numbers.
    is_same && unsafe { libc::kill(process.pid as i32, signal.0) } == 0
}

/// In the unit of `Process::started`: microseconds since 1970.
#[derive(Clone, Copy)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
    }

    pub fn is_after_start_of(self, process: &Process) -> bool {
        process.started < self.0
    }
}
