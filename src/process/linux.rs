//! Process trees on Linux, each under a keeper (see `keeper/main.rs`).

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    sync::OnceLock,
};

use rustix::{
    fs::{MemfdFlags, memfd_create},
    process::{Pid, PidfdFlags, pidfd_open},
};
use tokio::{io::AsyncReadExt, sync::watch};

pub use super::procfs::{Process, table};
use super::{Exit, Launch, Signal, procfs, table::subtrees, tree::Life};

static KEEPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/keeper"));

/// Signals `process`, and never another that has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    // The descriptor pins whoever has the pid, and the start time then tells whether that is still our process.
    let pinned = Pid::from_raw(process.pid as i32).map(|pid| pidfd_open(pid, PidfdFlags::empty()));
    if procfs::find(process.pid).is_none_or(|now| now.started != process.started) {
        return false;
    }
    // SAFETY: neither call is given memory; a null `siginfo` is allowed.
    unsafe {
        match pinned {
            Some(Ok(fd)) => libc::syscall(libc::SYS_pidfd_send_signal, fd.as_raw_fd(), signal.0, 0usize, 0) == 0,
            // Before Linux 5.3.
            Some(Err(_)) => libc::kill(process.pid as i32, signal.0) == 0,
            None => false,
        }
    }
}

/// Tells a process of this period from one of an earlier period.
///
/// Ancestry cannot, after a double fork, nor the start time, when an old server forks. So each period has a number,
/// stored as the soft `RLIMIT_LOCKS`: the kernel has ignored that limit since 2.4, and every descendant inherits it.
#[derive(Clone, Copy)]
pub struct Epoch {
    first: u64,
    current: u64,
    /// The start in clock ticks, where the limit cannot be set.
    fallback: Option<u64>,
}

impl Epoch {
    pub(super) fn begin(root: &Process, previous: Option<Self>) -> Self {
        // Random, so that a host that runs inside one of our commands picks other numbers.
        let first = previous.map_or_else(|| fastrand::u64(1 << 61..1 << 62), |epoch| epoch.first);
        let current = previous.map_or(first, |epoch| epoch.current + 1);
        let marked = lock_limit(root.pid, Some(current)).is_some();
        let ticks = || {
            let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
            let rate = rustix::param::clock_ticks_per_second();
            now.tv_sec as u64 * rate + now.tv_nsec as u64 * rate / 1_000_000_000
        };
        Self { first, current, fallback: (!marked).then(ticks) }
    }

    pub(super) fn came_after(&self, process: &Process) -> bool {
        match self.fallback {
            Some(began) => process.started < began,
            // One that cannot be asked is another user's, and could not be signalled either.
            None => lock_limit(process.pid, None).is_none_or(|mark| (self.first..self.current).contains(&mark)),
        }
    }
}

/// Returns the soft limit, and then sets it to `new`.
fn lock_limit(pid: u32, new: Option<u64>) -> Option<u64> {
    let new = new.map(|soft| libc::rlimit { rlim_cur: soft, rlim_max: libc::RLIM_INFINITY });
    let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: both pointers are null or refer to locals that outlive the call.
    (unsafe { libc::prlimit(pid as i32, libc::RLIMIT_LOCKS, new, &mut old) } == 0).then_some(old.rlim_cur)
}

pub struct Family {
    keeper: u32,
    line: UnixStream,
}

impl Family {
    pub fn spawn(launch: &Launch, streams: [&Path; 3], report: watch::Sender<Life>) -> io::Result<(Self, Process)> {
        let (mut line, far_end) = UnixStream::pair()?;
        let mut keeper = Command::new(format!("/proc/self/fd/{}", keeper_file()?.as_raw_fd()))
            .arg(launch.scratch.as_deref().unwrap_or(Path::new("")))
            .arg(if launch.terminal.is_some() { "terminal" } else { "" })
            .args(streams)
            .arg(&launch.program)
            .args(&launch.args)
            .env_clear()
            .envs(&launch.env)
            .current_dir(&launch.cwd)
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut message = [0; 8];
        let started = line.read_exact(&mut message).and_then(|()| match numbers(message) {
            (pid, 0) => line
                .set_nonblocking(true)
                .and_then(|()| Ok((pid as u32, tokio::net::UnixStream::from_std(line.try_clone()?)?))),
            (_, errno) => Err(io::Error::from_raw_os_error(errno)),
        });
        match started {
            Ok((pid, listener)) => {
                // A program that has already ended gets a start time that matches no process.
                let gone = Process {
                    pid,
                    parent: keeper.id(),
                    session: pid,
                    started: u64::MAX,
                    name: [0; 16],
                    is_zombie: true,
                };
                let root = procfs::find(pid).filter(|found| found.parent == keeper.id()).unwrap_or(gone);
                let family = Self { keeper: keeper.id(), line };
                tokio::spawn(follow(keeper, root, listener, report));
                Ok((family, root))
            }
            Err(cause) => {
                drop(line);
                let _ = keeper.wait();
                Err(cause)
            }
        }
    }

    /// Whether `process` is one from which the rest of the tree descends.
    pub fn includes(&self, process: &Process) -> bool {
        process.parent == self.keeper
    }

    /// Has whatever is left killed.
    pub fn release(&self) {
        let _ = self.line.shutdown(std::net::Shutdown::Write);
    }
}

async fn follow(mut keeper: Child, root: Process, mut line: tokio::net::UnixStream, report: watch::Sender<Life>) {
    let mut message = [0; 8];
    let exit = match line.read_exact(&mut message).await {
        Ok(_) => {
            let (status, any_left) = numbers(message);
            let exit = ExitStatus::from_raw(status).into();
            report.send_replace(Life { exit: Some(exit), is_empty: any_left == 0, is_over: false });
            let _ = line.read(&mut message).await;
            exit
        }
        // Somebody killed the keeper. What is still recognisable goes with it.
        Err(_) => {
            for process in subtrees(&table(), |process| process.session == root.pid && process.started >= root.started)
            {
                send(&process, Signal::KILL);
            }
            Exit::Signal(Signal::KILL)
        }
    };
    // Its pid must not be looked for once it has been reaped. The socket closes as it exits, so the wait is brief.
    report.send_replace(Life { exit: Some(exit), is_empty: true, is_over: false });
    let _ = keeper.wait();
    drop(line);
    report.send_modify(|life| life.is_over = true);
}

fn numbers([a, b, c, d, e, f, g, h]: [u8; 8]) -> (i32, i32) {
    (i32::from_ne_bytes([a, b, c, d]), i32::from_ne_bytes([e, f, g, h]))
}

/// The keeper runs from memory, so that a bundled host needs no second file and no writable folder that allows programs.
fn keeper_file() -> io::Result<&'static File> {
    static FILE: OnceLock<File> = OnceLock::new();
    if let Some(file) = FILE.get() {
        return Ok(file);
    }
    // Kernels before 6.3 refuse the `EXEC` flag, and do not need it.
    let create = |flags| memfd_create("agent-keeper", MemfdFlags::CLOEXEC | flags);
    let mut writable = File::from(create(MemfdFlags::EXEC).or_else(|_| create(MemfdFlags::empty()))?);
    writable.write_all(KEEPER)?;
    let file = File::open(format!("/proc/self/fd/{}", writable.as_raw_fd()))?;
    Ok(FILE.get_or_init(|| file))
}
