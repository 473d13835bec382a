use std::{
    ffi::{CStr, OsStr, c_int, c_long, c_ulong},
    fs::{self, File},
    io::{self, Write},
    os::{
        fd::FromRawFd,
        unix::{ffi::OsStrExt, fs::OpenOptionsExt, process::CommandExt},
    },
    process::Command,
};

use crate::procfs;

// These numbers are the same on x86-64 and arm64.
const PR_SET_NAME: c_int = 15;
const PR_SET_CHILD_SUBREAPER: c_int = 36;
const SYS_CLOSE_RANGE: c_long = 436;
const TIOCSCTTY: c_ulong = 0x540e;
const SIG_SETMASK: c_int = 2;
const SIGKILL: c_int = 9;
const SIGCHLD: u64 = 17;
const O_CLOEXEC: c_int = 0o2_000_000;
const WNOHANG: c_int = 1;
const POLLIN: i16 = 1;

type SignalSet = [u64; 16];

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: i16,
    returned: i16,
}

// SAFETY: the signatures are libc's. Those marked safe take no pointers, or references of the size that libc expects.
unsafe extern "C" {
    safe fn setsid() -> c_int;
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn getpgid(pid: c_int) -> c_int;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn sigprocmask(how: c_int, set: &SignalSet, old: Option<&mut SignalSet>) -> c_int;
    safe fn signalfd(fd: c_int, set: &SignalSet, flags: c_int) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn poll(fds: *mut PollFd, count: c_ulong, timeout: c_int) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}

pub fn run<'a>(arguments: impl Iterator<Item = &'a CStr>) {
    let arguments: Vec<&OsStr> = arguments.map(|argument| OsStr::from_bytes(argument.to_bytes())).collect();
    let [scratch, terminal, stdin, stdout, stderr, program, arguments @ ..] = &arguments[..] else { return };
    // Out of reach of the host's terminal and of `kill $PPID`.
    setsid();
    sigprocmask(SIG_SETMASK, &[u64::MAX; 16], None);
    // SAFETY: the name is a C string, no descriptor above 2 has an owner here, and descriptor 0 gets exactly one.
    let mut host = unsafe {
        prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong);
        prctl(PR_SET_NAME, c"agent-keeper".as_ptr());
        syscall(SYS_CLOSE_RANGE, 3 as c_long, c_int::MAX as c_long, 0 as c_long);
        // The host may ignore signals, and that would be inherited.
        for number in 1..32 {
            signal(number, 0);
        }
        File::from_raw_fd(0)
    };
    let mut report =
        |first: i32, second: i32| drop(host.write_all([first, second].map(i32::to_ne_bytes).as_flattened()));
    match start(Command::new(program).args(arguments), [stdin, stdout, stderr], !terminal.is_empty()) {
        Ok(pid) => {
            report(pid, 0);
            // Holding the directory would keep its file system from being unmounted.
            let _ = std::env::set_current_dir("/");
            supervise(pid, report);
        }
        Err(error) => report(0, error.raw_os_error().unwrap_or(22)),
    }
    if !scratch.is_empty() {
        let _ = fs::remove_dir_all(scratch);
    }
}

fn start(command: &mut Command, [stdin, stdout, stderr]: [&OsStr; 3], terminal: bool) -> io::Result<i32> {
    const O_NOCTTY: c_int = 0o400;
    let open = |path| File::options().read(true).write(true).custom_flags(O_NOCTTY).open(path);
    command.stdin(open(stdin)?).stdout(open(stdout)?).stderr(open(stderr)?);
    // SAFETY: the closure makes only async-signal-safe calls, and TIOCSCTTY takes a number.
    unsafe {
        command.pre_exec(move || {
            sigprocmask(SIG_SETMASK, &[0; 16], None);
            setsid();
            if terminal && ioctl(0, TIOCSCTTY, 0 as c_ulong) != 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        });
    }
    let child = command.spawn();
    // A terminal reports its end only when the last descriptor to it is closed.
    *command = Command::new("");
    Ok(child?.id() as i32)
}

fn supervise(program: i32, mut report: impl FnMut(i32, i32)) {
    let mut child_ended = [0; 16];
    child_ended[0] = 1 << (SIGCHLD - 1);
    let signals = signalfd(-1, &child_ended, O_CLOEXEC);
    // SAFETY: the descriptor is new, so it has no other owner.
    let mut pending = (signals >= 0).then(|| unsafe { File::from_raw_fd(signals) });
    let mut watched = [signals, 0].map(|fd| PollFd { fd, events: POLLIN, returned: 0 });
    let (mut program, mut host_is_gone) = (Some(program), false);
    loop {
        let (mut status, mut program_status) = (0, None);
        let any_left = loop {
            match waitpid(-1, &mut status, WNOHANG) {
                ..0 => break false,
                0 => break true,
                pid if program.take_if(|program| *program == pid).is_some() => program_status = Some(status),
                _ => {}
            }
        };
        if let Some(status) = program_status {
            report(status, any_left.into());
        }
        if !any_left {
            return;
        }
        if host_is_gone {
            kill_children();
        }
        let timeout = if host_is_gone || pending.is_none() { 100 } else { -1 };
        // SAFETY: `watched` holds at least as many entries as the count says.
        unsafe { poll(watched.as_mut_ptr(), if host_is_gone { 1 } else { 2 }, timeout) };
        if let Some(pending) = pending.as_mut().filter(|_| watched[0].returned != 0) {
            let _ = io::Read::read(pending, &mut [0; 128]);
        }
        host_is_gone |= watched[1].returned != 0;
    }
}

/// A child's pid and group cannot be reused before we reap it. Its own children are ours in the next round.
fn kill_children() {
    for child in procfs::table().iter().filter(|process| process.parent == std::process::id()) {
        let group = getpgid(child.pid as c_int);
        kill(child.pid as c_int, SIGKILL);
        if group > 1 {
            kill(-group, SIGKILL);
        }
    }
}
