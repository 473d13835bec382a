//! Process trees on Windows, each in a job object that kills its members when its last handle closes.

use std::{
    io,
    os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle},
    process::Stdio,
    ptr::{null, null_mut},
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::{process::Command, sync::watch};
use windows_sys::Win32::{
    Foundation::{FILETIME, HANDLE, INVALID_HANDLE_VALUE},
    System::{Diagnostics::ToolHelp::*, JobObjects::*, Threading::*},
};

use super::{Exit, Launch, Signal, tree::Life};

#[derive(Debug, Clone, Copy)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// In units of 100 ns since 1601.
    pub started: u64,
    /// Unused, as a Windows process never changes its program.
    pub name: [u8; 16],
    pub is_zombie: bool,
}

fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: every caller passes a handle that it has just opened.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A handle, which keeps the pid from being reused, and the start time.
fn open(pid: u32, access: u32) -> io::Result<(OwnedHandle, u64)> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is open for the call, and the four pointers refer to locals.
    unsafe {
        let handle = owned(OpenProcess(access | PROCESS_QUERY_LIMITED_INFORMATION, 0, pid))?;
        succeeded(GetProcessTimes(handle.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user))?;
        Ok((handle, u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime)))
    }
}

pub fn table() -> Vec<Process> {
    let mut found = Vec::new();
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the snapshot is open for the calls, and `entry` states its size.
    unsafe {
        let Ok(snapshot) = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) else { return found };
        let mut more = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while more != 0 {
            let (pid, parent) = (entry.th32ProcessID, entry.th32ParentProcessID);
            found.extend(open(pid, 0).map(|(_, started)| Process {
                pid,
                parent,
                started,
                name: [0; 16],
                is_zombie: false,
            }));
            more = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    found
}

/// Windows has no signals: all but 0 terminate the process, unless another has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    let Ok((handle, started)) = open(process.pid, PROCESS_TERMINATE) else { return false };
    // SAFETY: the handle is open for the call.
    started == process.started && (signal.0 == 0 || unsafe { TerminateProcess(handle.as_raw_handle(), 1) } != 0)
}

/// Tells a process of this period from an earlier one by its start time.
#[derive(Clone, Copy)]
pub struct Epoch(u64);

impl Epoch {
    pub(super) fn begin(_root: &Process, _previous: Option<Self>) -> Self {
        const FROM_1601_TO_1970: Duration = Duration::from_secs(11_644_473_600);
        Self(((SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + FROM_1601_TO_1970).as_nanos() / 100) as u64)
    }

    pub(super) fn came_after(&self, process: &Process) -> bool {
        process.started < self.0
    }
}

#[derive(Clone)]
pub struct Family(Arc<OwnedHandle>);

impl Family {
    /// The shell starts nothing before its first request, so it can join the job after it has started.
    pub fn spawn(
        launch: &Launch,
        _streams: [&std::path::Path; 3],
        report: watch::Sender<Life>,
    ) -> io::Result<(Self, Process)> {
        let mut child = Command::new(&launch.program)
            .args(&launch.args)
            .env_clear()
            .envs(&launch.env)
            .current_dir(&launch.cwd)
            .creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()?;
        let pid = child.id().ok_or(io::ErrorKind::NotFound)?;
        let exit = async move { child.wait().await.map_or(Exit::Code(1), Exit::from) };
        Self::adopt(pid, exit, launch.scratch.clone(), report)
    }

    /// Puts a running process into a new job. `exit` resolves when it ends.
    pub fn adopt(
        pid: u32,
        exit: impl Future<Output = Exit> + Send + 'static,
        scratch: Option<std::path::PathBuf>,
        report: watch::Sender<Life>,
    ) -> io::Result<(Self, Process)> {
        let (process, started) = open(pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE)?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: both handles are open for the calls, and `limits` is passed with its size.
        let family = unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            succeeded(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            succeeded(AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle()))?;
            Self(Arc::new(job))
        };
        let watched = family.clone();
        tokio::spawn(async move {
            let exit = Some(exit.await);
            let mut pause = Duration::from_millis(1);
            while watched.active_processes() > 0 {
                report.send_replace(Life { exit, is_empty: false, is_over: false });
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_millis(500));
            }
            let _ = scratch.map(std::fs::remove_dir_all);
            report.send_replace(Life { exit, is_empty: true, is_over: true });
        });
        Ok((family, Process { pid, parent: std::process::id(), started, name: [0; 16], is_zombie: false }))
    }

    fn active_processes(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the job is open, and `counts` is passed with its size.
        unsafe { QueryInformationJobObject(self.0.as_raw_handle(), class, (&raw mut counts).cast(), size, null_mut()) };
        counts.ActiveProcesses
    }

    /// Whether `process` is one from which the rest of the tree descends.
    pub fn includes(&self, process: &Process) -> bool {
        let mut inside = 0;
        if let Ok((handle, _)) = open(process.pid, 0) {
            // SAFETY: both handles are open, and the pointer refers to a local.
            unsafe { IsProcessInJob(handle.as_raw_handle(), self.0.as_raw_handle(), &mut inside) };
        }
        inside != 0
    }

    /// Has whatever is left killed.
    pub fn release(&self) {
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
