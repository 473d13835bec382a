//! Process trees with no keeper: on macOS, and on Linux where the keeper may not run.
//!
//! A tree is a session and whatever has been seen to descend from it. A `sh` beside it kills it if the host dies.

use std::{
    collections::{BTreeSet, HashSet},
    fs::File,
    io::{self, Write},
    os::unix::{fs::OpenOptionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, SystemTime},
};

use natives_base::task::off_worker;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::{Exit, Launch, Process, ProcessTable, Signal, WAKE_FIFO, sys, tree::TreeStatus};

/// How often an idle tree is looked at. Far too short for process ids to wrap round.
const SCAN_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct GuardedTree(Arc<Shared>);

struct Shared {
    root: Process,
    /// The members that have left the session, by pid and start time.
    outside: Mutex<HashSet<(u32, u64)>>,
    released: CancellationToken,
    /// Somebody is ending the members, so the tree may be empty soon.
    has_changed: Notify,
}

impl GuardedTree {
    pub fn spawn(launch: &Launch, report: watch::Sender<TreeStatus>) -> io::Result<(Self, Process)> {
        // macOS cannot open a pipe as close-on-exec, so a concurrent start could inherit a guard's and keep it open.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock();
        let mut guard = start_guard(launch.scratch.as_deref())?;
        let (pass_child, child) = std::sync::mpsc::channel::<Child>();
        let (report_exit, exit) = oneshot::channel();
        // Tokio's own waiting needs a handler for SIGCHLD, which belongs to the host.
        let wait = move || child.recv().map(|mut child| report_exit.send(child.wait().map(Exit::from)));
        let waiter = std::thread::Builder::new().name("agent-wait".into()).stack_size(64 << 10).spawn(wait);
        let child = waiter.and_then(|_| start_program(launch)).inspect_err(|_| dismiss(&mut guard))?;
        let root = sys::find(child.id()).unwrap_or(Process::gone(child.id()));
        tell_groups(&mut guard, [root.pid]);
        let _ = pass_child.send(child);
        let (outside, released, has_changed) = Default::default();
        let tree = Self(Arc::new(Shared { root, outside, released, has_changed }));
        tokio::spawn(tree.clone().follow(exit, guard, launch.scratch.clone(), report));
        Ok((tree, root))
    }

    async fn follow(
        self,
        mut root_exit: oneshot::Receiver<io::Result<Exit>>,
        mut guard: Child,
        scratch: Option<PathBuf>,
        report: watch::Sender<TreeStatus>,
    ) {
        let (mut exit, mut is_released, mut pause) = (None, false, SCAN_INTERVAL);
        loop {
            tokio::select! {
                ended = &mut root_exit, if exit.is_none() => {
                    exit = Some(ended.ok().and_then(Result::ok).unwrap_or(Exit::Signal(Signal::KILL)));
                    report.send_modify(|status| status.exit = exit);
                    pause = Duration::from_millis(1);
                }
                () = self.0.released.cancelled(), if !is_released => (is_released, pause) = (true, Duration::from_millis(1)),
                () = self.0.has_changed.notified(), if exit.is_some() => pause = Duration::from_millis(1),
                () = next_multiple_of(pause) => pause = (pause * 2).min(SCAN_INTERVAL),
            }
            let mut members = self.members(&*ProcessTable::current().await);
            members.retain(|process| !process.is_zombie);
            if members.is_empty() && exit.is_some() {
                break;
            }
            // SAFETY: the call takes a number.
            let groups = members.iter().map(|process| unsafe { libc::getpgid(process.pid as i32) });
            let groups = groups.filter(|group| *group > 1).map(|group| group as u32);
            tell_groups(&mut guard, groups.chain(exit.is_none().then_some(self.0.root.pid)));
            if is_released {
                members
                    .iter()
                    .chain(exit.is_none().then_some(&self.0.root))
                    .for_each(|process| process.send(Signal::KILL));
            }
        }
        report.send_modify(|status| status.is_empty = true);
        let _ = off_worker(move || {
            let _ = scratch.map(std::fs::remove_dir_all);
            dismiss(&mut guard);
        })
        .await;
        report.send_modify(|status| status.is_over = true);
    }

    fn members(&self, table: &ProcessTable) -> Vec<Process> {
        let (root, mut outside) = (self.0.root, self.0.outside.lock());
        let is_known = |process: &Process| {
            process.session == root.pid
                || (process.pid, process.started) == (root.pid, root.started)
                || outside.contains(&(process.pid, process.started))
        };
        let members = table.subtrees(table.all().filter(is_known));
        let others = members.iter().filter(|process| process.session != root.pid);
        outside.retain(|(pid, started)| sys::find(*pid).is_some_and(|now| now.started == *started));
        outside.extend(others.map(|process| (process.pid, process.started)));
        members
    }

    /// The processes from which the rest of the tree descends.
    pub fn tops(&self, table: &ProcessTable) -> Vec<Process> {
        self.0.has_changed.notify_one();
        let members = self.members(table);
        let pids: HashSet<u32> = members.iter().map(|process| process.pid).collect();
        members.into_iter().filter(|process| !pids.contains(&process.parent)).collect()
    }

    /// The parent is the host.
    pub fn resume_keeper(&self) {}

    /// Has whatever is left killed.
    pub fn release(&self) {
        self.0.released.cancel();
    }
}

/// Trees that wake together share a scan.
fn next_multiple_of(pause: Duration) -> tokio::time::Sleep {
    let past = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() % pause.as_nanos();
    tokio::time::sleep(pause - Duration::from_nanos(past as u64))
}

fn start_guard(scratch: Option<&Path>) -> io::Result<Child> {
    let wake = scratch.and_then(|folder| File::options().read(true).write(true).open(folder.join(WAKE_FIFO)).ok());
    let guard = Command::new("/bin/sh")
        .args(["-c", include_str!("guard.sh"), "agent-guard"])
        .arg(scratch.unwrap_or(Path::new("")))
        .arg(if sys::knows_parents() { "ps" } else { "" })
        .env_clear()
        .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(wake.map_or_else(Stdio::null, Stdio::from))
        .stderr(Stdio::null())
        .spawn()?;
    // A guard that somebody has stopped must not block us.
    let _ = guard.stdin.as_ref().map(|line| rustix::io::ioctl_fionbio(line, true));
    Ok(guard)
}

fn tell_groups(guard: &mut Child, groups: impl IntoIterator<Item = u32>) {
    let line: String = BTreeSet::from_iter(groups).iter().map(|group| format!("{group} ")).collect();
    let _ = guard.stdin.as_mut().map(|input| input.write_all((line + "\n").as_bytes()));
}

fn dismiss(guard: &mut Child) {
    let _ = guard.kill();
    let _ = guard.wait();
}

fn start_program(launch: &Launch) -> io::Result<Child> {
    let device = launch.terminal.as_deref().unwrap_or(Path::new("/dev/null"));
    let device = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(device)?;
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).env_clear().envs(&launch.env).current_dir(&launch.cwd);
    command.stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device);
    let has_terminal = launch.terminal.is_some();
    // SAFETY: the closure makes only async-signal-safe calls, on numbers and on a local. TIOCSCTTY takes a number.
    unsafe {
        command.pre_exec(move || {
            // What the host ignores, blocks or holds open would be inherited.
            (1..=64).for_each(|number| _ = libc::signal(number, libc::SIG_DFL));
            libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
            (3..1024).for_each(|fd| _ = libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC));
            let failed = libc::setsid() < 0 || (has_terminal && libc::ioctl(0, libc::TIOCSCTTY as _, 0) != 0);
            if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
        });
    }
    command.spawn()
}
