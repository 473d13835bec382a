//! Process trees on Windows, each in a job object that kills its members when its last handle closes.

use std::{
    collections::BTreeMap,
    io,
    mem::offset_of,
    os::windows::io::{AsHandle, AsRawHandle, OwnedHandle},
    ptr::null_mut,
    sync::Arc,
    time::Duration,
};

use natives_base::windows::{job_around, owned, succeeded};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use windows_sys::Win32::{
    Foundation::{FILETIME, WAIT_OBJECT_0},
    System::{
        Console::HPCON, Diagnostics::ToolHelp::*, JobObjects::*, SystemInformation::GetSystemTimeAsFileTime,
        Threading::*,
    },
};

use super::{
    Exit, Launch, Process, ProcessTable, Signal,
    create_windows::{Suspended, create},
    find_program, msys,
    tree::TreeStatus,
};

/// The first process of each tree, by pid, with the signal in whose name we have terminated it.
static ROOTS: Mutex<BTreeMap<u32, Option<Signal>>> = Mutex::new(BTreeMap::new());

fn ticks(time: FILETIME) -> u64 {
    u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)
}

/// A handle, which keeps the pid from being reused, and the start time.
fn open(pid: u32, access: u32) -> io::Result<(OwnedHandle, u64)> {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is open for the call, and the four pointers refer to locals.
    unsafe {
        let handle = owned(OpenProcess(access | PROCESS_QUERY_LIMITED_INFORMATION, 0, pid))?;
        succeeded(GetProcessTimes(handle.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user))?;
        Ok((handle, ticks(created)))
    }
}

/// Without its parent.
pub fn find(pid: u32) -> Option<Process> {
    open(pid, 0).ok().map(|(_, started)| Process { pid, started, ..Process::default() })
}

pub fn processes() -> Vec<Process> {
    let mut found = Vec::new();
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the snapshot is open for the calls, and `entry` states its size.
    unsafe {
        let Ok(snapshot) = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) else { return found };
        let mut more = Process32FirstW(snapshot.as_raw_handle(), &mut entry);
        while more != 0 {
            let (pid, parent) = (entry.th32ProcessID, entry.th32ParentProcessID);
            found.extend(find(pid).map(|process| Process { parent, ..process }));
            more = Process32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    found
}

/// Windows has no signals: they terminate the process, unless another has its pid by now.
pub fn send(process: &Process, signal: Signal) -> bool {
    let Ok((handle, started)) = open(process.pid, PROCESS_TERMINATE | PROCESS_SYNCHRONIZE) else { return false };
    // SAFETY: the handle is open for the call.
    if started != process.started || unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) } == WAIT_OBJECT_0 {
        return false;
    }
    if [Signal(0), Signal::CONT, Signal::CHLD].contains(&signal) {
        return true;
    }
    ROOTS.lock().entry(process.pid).and_modify(|first| _ = first.get_or_insert(signal));
    // SAFETY: the handle is open for the call.
    unsafe { TerminateProcess(handle.as_raw_handle(), 1) != 0 }
}

pub fn has_descriptor(_pid: u32, _number: i32) -> bool {
    false
}

pub fn knows_parents() -> bool {
    true
}

/// In the unit of `Process::started`: 100 ns since 1601.
#[derive(Clone, Copy)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        // Not the precise clock, which can be a tick ahead of the one that dates a new process.
        let mut now = FILETIME::default();
        // SAFETY: the pointer refers to a local.
        unsafe { GetSystemTimeAsFileTime(&mut now) };
        Self(ticks(now))
    }

    pub fn is_after_start_of(self, process: &Process) -> bool {
        process.started < self.0
    }
}

/// Blocks until the first process of a tree has ended.
fn wait(pid: u32, process: OwnedHandle, is_msys: bool) -> Exit {
    let mut code = 1;
    // SAFETY: the handle is open, and the pointer refers to a local.
    unsafe {
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        GetExitCodeProcess(process.as_raw_handle(), &mut code);
    }
    match (ROOTS.lock().remove(&pid).flatten(), code.to_le_bytes()) {
        (Some(signal), [1, 0, 0, 0]) => Exit::Signal(signal),
        // The top bit of that byte says that it dumped core.
        (_, [0, signal @ 1..=255, 0, 0]) if is_msys => Exit::Signal(Signal((signal & 0x7f).into())),
        _ => Exit::Code(code as i32),
    }
}

#[derive(Clone)]
pub struct TreeHandle(Arc<OwnedHandle>);

impl TreeHandle {
    pub fn spawn(launch: &Launch, report: watch::Sender<TreeStatus>) -> io::Result<(Self, Process)> {
        Self::spawn_on(None, launch, report)
    }

    pub fn spawn_on(
        console: Option<HPCON>,
        launch: &Launch,
        report: watch::Sender<TreeStatus>,
    ) -> io::Result<(Self, Process)> {
        let program = find_program(&launch.program, launch.env.get("PATH"), &launch.cwd);
        let program = program.ok_or(io::ErrorKind::NotFound)?;
        let adapted = msys::adapt(&program, launch);
        let Suspended { pid, process, thread } = match &adapted {
            Some(adapted) => create(&adapted.program, adapted, console)?,
            None => create(&program, launch, console)?,
        };
        let root = Process { parent: std::process::id(), ..find(pid).unwrap_or(Process::gone(pid)) };
        let handle = job_around(process.as_handle()).inspect_err(|_| root.send(Signal::KILL))?;
        let (handle, is_msys, (report_exit, exit)) = (Self(handle.into()), adapted.is_some(), oneshot::channel());
        std::thread::Builder::new()
            .stack_size(64 << 10)
            .spawn(move || report_exit.send(wait(pid, process, is_msys)))?;
        ROOTS.lock().insert(pid, None);
        // SAFETY: the handle is open. Only now may the program run, so that whatever it starts is inside the job.
        unsafe { ResumeThread(thread.as_raw_handle()) };

        let (watched, scratch) = (handle.clone(), launch.scratch.clone());
        tokio::spawn(async move {
            let exit = Some(exit.await.unwrap_or(Exit::Code(1)));
            let mut pause = Duration::from_millis(1);
            while watched.active_processes() > 0 {
                report.send_replace(TreeStatus { exit, is_empty: false, is_over: false });
                tokio::time::sleep(pause).await;
                pause = (pause * 9 / 8).min(Duration::from_millis(500));
            }
            report.send_replace(TreeStatus { exit, is_empty: true, is_over: false });
            let _ = natives_base::task::off_worker(|| scratch.map(std::fs::remove_dir_all)).await;
            report.send_modify(|status| status.is_over = true);
        });
        Ok((handle, root))
    }

    fn active_processes(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the job is open, and `counts` is passed with its size.
        unsafe { QueryInformationJobObject(self.0.as_raw_handle(), class, (&raw mut counts).cast(), size, null_mut()) };
        counts.ActiveProcesses
    }

    /// The processes from which the rest of the tree descends.
    pub fn tops(&self, table: &ProcessTable) -> Vec<Process> {
        self.member_ids().into_iter().filter_map(|pid| table.get(pid as u32)).collect()
    }

    /// The parent is the host.
    pub fn resume_keeper(&self) {}

    /// If the job grows past the spare room meanwhile, the next look finds the rest.
    fn member_ids(&self) -> Vec<usize> {
        const HEADER: usize = offset_of!(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / size_of::<usize>();
        let mut list = vec![0usize; HEADER + 2 * self.active_processes() as usize + 64];
        let (class, size) = (JobObjectBasicProcessIdList, size_of_val(&list[..]) as u32);
        // SAFETY: the job is open, and `list` is passed with its size.
        unsafe { QueryInformationJobObject(self.0.as_raw_handle(), class, list.as_mut_ptr().cast(), size, null_mut()) };
        list.into_iter().skip(HEADER).take_while(|pid| *pid != 0).collect()
    }

    /// Has whatever is left killed.
    pub fn release(&self) {
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
