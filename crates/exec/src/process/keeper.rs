//! Process trees on Linux, each under a keeper (see `keeper/main.rs`).
//!
//! A keeper kills its tree when its socket to the host closes, which a dying host does without running any code.
//! `PR_SET_PDEATHSIG` would reach one process, and fires when a thread ends.

use std::{
    ffi::{CStr, OsStr},
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{ffi::OsStrExt, process::ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use natives_base::{Error, Result, task::off_worker};
use natives_sandbox::{Confinement, Handover, Sandbox, unsupported};
use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, memfd_create};
use tokio::{io::AsyncReadExt, net::unix::pipe, sync::watch};

use super::{
    Exit, Launch, Process, ProcessTable, Signal,
    guard::GuardedTree,
    sys::{find, knows_parents},
    tree::TreeStatus,
};

static KEEPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/keeper"));
/// The keeper adds it to the errno of a program that could not be confined.
const NOT_CONFINED: i32 = 4096;

pub enum TreeHandle {
    Kept(KeptTree),
    /// The system lets no keeper run.
    Guarded(GuardedTree),
}

impl TreeHandle {
    pub fn spawn(launch: &Launch, report: watch::Sender<TreeStatus>) -> io::Result<(Self, Process)> {
        match start_any_keeper(launch, None)? {
            Some(keeper) => KeptTree::new(keeper, None, report).map(|(tree, root, _)| (Self::Kept(tree), root)),
            None => GuardedTree::spawn(launch, report).map(|(tree, root)| (Self::Guarded(tree), root)),
        }
    }

    pub fn spawn_confined(
        launch: &Launch,
        sandbox: &Arc<Sandbox>,
        report: watch::Sender<TreeStatus>,
    ) -> Result<(Self, Process, Arc<Confinement>)> {
        let failed = |cause: io::Error| match cause.raw_os_error() {
            Some(errno @ NOT_CONFINED..) => unsupported(io::Error::from_raw_os_error(errno - NOT_CONFINED)),
            _ => Error::io(format_args!("start {}", launch.program.display()), cause),
        };
        let handover = sandbox.hand_over(launch.scratch.as_deref(), launch.terminal.as_deref())?;
        let keeper = start_any_keeper(launch, Some(&handover)).map_err(failed)?;
        let keeper = keeper.ok_or_else(|| unsupported("this system does not let the package's keeper run"))?;
        let (tree, root, confinement) = KeptTree::new(keeper, Some(handover), report).map_err(failed)?;
        Ok((Self::Kept(tree), root, confinement.ok_or_else(|| Error::internal("A tree lost its sandbox"))?))
    }

    /// The processes from which the rest of the tree descends.
    pub fn tops(&self, table: &ProcessTable) -> Vec<Process> {
        match self {
            Self::Kept(tree) if knows_parents() => table.children(tree.keeper.pid).collect(),
            Self::Kept(tree) if tree.has_session_ended.load(Relaxed) => Vec::new(),
            Self::Kept(tree) => table.all().filter(|process| process.session == tree.session).collect(),
            Self::Guarded(tree) => tree.tops(table),
        }
    }

    /// STOP is the one signal besides KILL that the keeper cannot block.
    pub fn resume_keeper(&self) {
        match self {
            Self::Kept(tree) => tree.keeper.send(Signal::CONT),
            Self::Guarded(tree) => tree.resume_keeper(),
        }
    }

    /// Has whatever is left killed.
    pub fn release(&self) {
        match self {
            Self::Kept(tree) => drop(tree.lifeline.lock().take()),
            Self::Guarded(tree) => tree.release(),
        }
    }

    /// Like `release`, for a confined tree whose host lives on.
    pub fn dismiss(&self) {
        if let Self::Kept(tree) = self {
            dismiss(tree.lifeline.lock().take());
        }
    }
}

/// The keeper kills the tree when this closes. A pipe, because seccomp filters deny the calls on sockets.
type Lifeline = Arc<Mutex<Option<ChildStdin>>>;

/// Without the byte, the keeper takes the host to be ending, and waits for it to let go of the sandbox's folder.
fn dismiss(lifeline: Option<ChildStdin>) {
    let _ = lifeline.map(|mut lifeline| lifeline.write_all(&[0]));
}

pub struct KeptTree {
    keeper: Process,
    session: u32,
    /// Its id may be a stranger's from then on.
    has_session_ended: Arc<AtomicBool>,
    lifeline: Lifeline,
}

/// `None` if none may run.
fn start_any_keeper(launch: &Launch, handover: Option<&Handover>) -> io::Result<Option<Child>> {
    // The keeper is not confined, and the package is often in the project. Once a command could change it, no tree uses it.
    static IS_TAINTED: AtomicBool = AtomicBool::new(false);
    let is_safe = |path: &PathBuf| {
        let is_exposed = launch.sandbox.as_ref().is_some_and(|sandbox| sandbox.may_tamper_with(path));
        !IS_TAINTED.fetch_or(is_exposed, Relaxed) && !is_exposed
    };
    for program in
        installed_keeper().filter(is_safe).into_iter().chain(std::iter::once_with(keeper_in_memory).flatten())
    {
        match start_keeper(&program, launch, handover) {
            Err(cause) if matches!(cause.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => {}
            started => return started.map(Some),
        }
    }
    Ok(None)
}

fn start_keeper(program: &Path, launch: &Launch, handover: Option<&Handover>) -> io::Result<Child> {
    Command::new(program)
        .arg(launch.scratch.as_deref().unwrap_or(Path::new("")))
        .arg(handover.map_or(Path::new(""), Handover::temporary_folder))
        .arg(if launch.terminal.is_some() { "terminal" } else { "" })
        .arg(launch.terminal.as_deref().unwrap_or(Path::new("/dev/null")))
        .arg(&launch.program)
        .args(&launch.args)
        .env_clear()
        .envs(&launch.env)
        .current_dir(&launch.cwd)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(handover.map(Handover::socket).transpose()?.map_or_else(Stdio::null, Stdio::from))
        .spawn()
}

impl KeptTree {
    fn new(
        mut keeper: Child,
        handover: Option<Handover>,
        report: watch::Sender<TreeStatus>,
    ) -> io::Result<(Self, Process, Option<Arc<Confinement>>)> {
        let (mut line, mut message) = (keeper.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, [0; 8]);
        let started = line.read_exact(&mut message).and_then(|()| match numbers(message) {
            (pid, 0) => {
                let confinement = handover.map(|handover| handover.supervise(keeper.id(), pid as u32)).transpose()?;
                Ok((pid as u32, pipe::Receiver::from_owned_fd(OwnedFd::from(line))?, confinement))
            }
            (_, errno) => Err(io::Error::from_raw_os_error(errno)),
        });
        let (pid, line, confinement) = started.inspect_err(|_| {
            dismiss(keeper.stdin.take());
            let _ = keeper.wait();
        })?;
        let root = find(pid).filter(|found| found.parent == keeper.id() || !knows_parents());
        let root = root.unwrap_or(Process::gone(pid));
        let tree = Self {
            keeper: find(keeper.id()).unwrap_or(Process::gone(keeper.id())),
            session: pid,
            has_session_ended: Arc::default(),
            lifeline: Arc::new(keeper.stdin.take().into()),
        };
        let (lifeline, has_session_ended) = (tree.lifeline.clone(), tree.has_session_ended.clone());
        tokio::spawn(follow(keeper, root, line, lifeline, has_session_ended, confinement.clone(), report));
        Ok((tree, root, confinement))
    }
}

async fn follow(
    mut keeper: Child,
    root: Process,
    mut line: pipe::Receiver,
    lifeline: Lifeline,
    has_session_ended: Arc<AtomicBool>,
    confinement: Option<Arc<Confinement>>,
    report: watch::Sender<TreeStatus>,
) {
    let mut message = [0; 8];
    let exit = match line.read_exact(&mut message).await {
        Ok(_) => {
            let (status, any_left) = numbers(message);
            let exit = ExitStatus::from_raw(status).into();
            report.send_replace(TreeStatus { exit: Some(exit), is_empty: any_left == 0, is_over: false });
            while tokio::time::timeout(Duration::from_secs(1), line.read(&mut message)).await.is_err() {
                if knows_parents() || has_session_ended.load(Relaxed) {
                    let _ = line.read(&mut message).await;
                } else if !ProcessTable::current().await.all().any(|process| process.session == root.pid) {
                    has_session_ended.store(true, Relaxed);
                }
            }
            if let Some(confinement) = confinement {
                confinement.end().await;
            }
            exit
        }
        // Somebody killed the keeper. What is still recognisable goes with it.
        Err(_) => {
            let table = ProcessTable::current().await;
            let mates = table.all().filter(|process| process.session == root.pid && process.started >= root.started);
            table.subtrees(mates).iter().for_each(|process| process.send(Signal::KILL));
            Exit::Signal(Signal::KILL)
        }
    };
    // Its pid must not be looked for once it has been reaped.
    report.send_replace(TreeStatus { exit: Some(exit), is_empty: true, is_over: false });
    if !matches!(keeper.try_wait(), Ok(Some(_))) {
        let _ = off_worker(move || keeper.wait()).await;
    }
    // The tree's owner may be kept for long, as a job is for its result.
    drop((line, lifeline.lock().take()));
    report.send_modify(|status| status.is_over = true);
}

fn numbers([a, b, c, d, e, f, g, h]: [u8; 8]) -> (i32, i32) {
    (i32::from_ne_bytes([a, b, c, d]), i32::from_ne_bytes([e, f, g, h]))
}

/// The copy that is shipped beside the addon. It comes first, as security monitors flag programs that have no file.
fn installed_keeper() -> Option<PathBuf> {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = PATH.get() {
        return Some(path.clone());
    }
    // SAFETY: the struct is plain pointers, and the name that the call stores lasts as long as this library.
    let addon = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(KEEPER.as_ptr().cast(), &mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| CStr::from_ptr(info.dli_fname))?
    };
    let path = Path::new(OsStr::from_bytes(addon.to_bytes())).with_extension("keeper");
    // Bun unpacks an embedded addon into a temporary folder, where a file of that name could be anybody's.
    let owner = |path: &Path| path.symlink_metadata().ok().map(|meta| std::os::unix::fs::MetadataExt::uid(&meta));
    let is_ours = owner(&path)? == owner(&path.with_extension("node"))? && std::fs::read(&path).ok()? == KEEPER;
    is_ours.then(|| PATH.get_or_init(|| path).clone())
}

/// For a bundled host, which has no such file.
fn keeper_in_memory() -> Option<PathBuf> {
    static FILE: OnceLock<File> = OnceLock::new();
    let path_of = |file: &File| PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    if let Some(file) = FILE.get() {
        return Some(path_of(file));
    }
    // Kernels before 6.3 refuse the `EXEC` flag, and do not need it.
    let create = |flags| memfd_create("agent-keeper", MemfdFlags::CLOEXEC | flags);
    let mut writable = File::from(create(MemfdFlags::EXEC).or_else(|_| create(MemfdFlags::empty())).ok()?);
    writable.write_all(KEEPER).ok()?;
    let file = File::open(path_of(&writable)).ok()?;
    Some(path_of(FILE.get_or_init(|| file)))
}
