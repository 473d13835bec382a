//! Process trees on macOS. With no subreaper, a tree is a session and whatever descends from it.

use std::{
    fs::File,
    io,
    os::{
        fd::OwnedFd,
        unix::{fs::OpenOptionsExt, net::UnixStream},
    },
    path::Path,
    process::Stdio,
    time::{Duration, SystemTime},
};

use tokio::{process::Command, sync::watch};

use super::{Exit, Launch, Signal, tree::Life};

/// Waits for the host's end of a socket to close, then kills the process group `$0`, and removes the folder `$1`.
const GUARD: &str =
    r#"trap '' HUP INT TERM; read -r line; [ "$line" ] || kill -KILL -- "-$0"; [ -z "$1" ] || /bin/rm -rf "$1""#;

#[derive(Debug, Clone, Copy)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub session: u32,
    /// In microseconds since 1970.
    pub started: u64,
    /// Changes when it executes another program.
    pub name: [u8; 16],
    pub is_zombie: bool,
}

pub fn table() -> Vec<Process> {
    // SAFETY: a null buffer asks for the count, and the second call is told the buffer's size in bytes.
    let pids = unsafe {
        let mut pids = vec![0i32; libc::proc_listallpids(std::ptr::null_mut(), 0).max(0) as usize + 256];
        let count = libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as i32);
        pids.truncate(count.max(0) as usize);
        pids
    };
    pids.into_iter().filter(|pid| *pid > 0).filter_map(|pid| find(pid as u32)).collect()
}

fn find(pid: u32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: the struct is plain numbers, so zeros are valid, and the call is told its size.
    let (info, written, session) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let written = libc::proc_pidinfo(pid as i32, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (info, written, libc::getsid(pid as i32))
    };
    (written == size).then_some(Process {
        pid,
        parent: info.pbi_ppid,
        session: session as u32,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        name: info.pbi_comm.map(|byte| byte as u8),
        is_zombie: info.pbi_status == libc::SZOMB,
    })
}

/// Signals `process`, unless another has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    let is_same = find(process.pid).is_some_and(|now| now.started == process.started);
    // SAFETY: the call takes only numbers.
    is_same && unsafe { libc::kill(process.pid as i32, signal.0) } == 0
}

/// Tells a process of this period from an earlier one by its start time.
#[derive(Clone, Copy)]
pub struct Epoch(u64);

impl Epoch {
    pub(super) fn begin(_root: &Process, _previous: Option<Self>) -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64)
    }

    pub(super) fn came_after(&self, process: &Process) -> bool {
        process.started < self.0
    }
}

pub struct Family {
    session: u32,
    line: UnixStream,
}

impl Family {
    pub fn spawn(launch: &Launch, streams: [&Path; 3], report: watch::Sender<Life>) -> io::Result<(Self, Process)> {
        let [stdin, stdout, stderr] =
            streams.map(|path| File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path));
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).env_clear().envs(&launch.env).current_dir(&launch.cwd).kill_on_drop(true);
        command.stdin(stdin?).stdout(stdout?).stderr(stderr?);
        let terminal = launch.terminal.is_some();
        // SAFETY: the closure makes only async-signal-safe calls, and TIOCSCTTY takes a number.
        unsafe {
            command.pre_exec(move || {
                let failed = libc::setsid() < 0 || (terminal && libc::ioctl(0, libc::TIOCSCTTY.into(), 0) != 0);
                if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
            });
        }
        let mut child = command.spawn()?;
        let pid = child.id().ok_or(io::ErrorKind::NotFound)?;
        let root = find(pid).unwrap_or(Process {
            pid,
            parent: 0,
            session: pid,
            started: u64::MAX,
            name: [0; 16],
            is_zombie: true,
        });

        let (line, far_end) = UnixStream::pair()?;
        let mut dismiss = line.try_clone()?;
        let mut guard = Command::new("/bin/sh")
            .args(["-c", GUARD, &pid.to_string()])
            .args(&launch.scratch)
            .current_dir("/")
            .process_group(0)
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        tokio::spawn(async move {
            let exit = Some(child.wait().await.map_or(Exit::Signal(Signal::KILL), Exit::from));
            let mut pause = Duration::from_millis(1);
            while table().iter().any(|process| process.session == pid) {
                report.send_replace(Life { exit, is_empty: false, is_over: false });
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_millis(500));
            }
            // The group's number is free now, so the guard must not use it.
            let _ = io::Write::write_all(&mut dismiss, b"empty\n");
            report.send_replace(Life { exit, is_empty: true, is_over: false });
            let _ = guard.wait().await;
            report.send_modify(|life| life.is_over = true);
        });
        Ok((Self { session: pid, line }, root))
    }

    /// Whether `process` is one from which the rest of the tree descends.
    pub fn includes(&self, process: &Process) -> bool {
        process.session == self.session
    }

    /// Has whatever is left killed.
    pub fn release(&self) {
        let _ = self.line.shutdown(std::net::Shutdown::Write);
    }
}
