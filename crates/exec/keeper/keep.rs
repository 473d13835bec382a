use core::ffi::CStr;

use crate::{
    confine::confine,
    folders,
    sys::{self, CURRENT_DIRECTORY, Environment, PollFd, Word},
};

const HOST: isize = 0;
const REPORTS: isize = 1;
const SCRATCH: usize = 1;
const SANDBOX_FOLDER: usize = 2;
const TERMINAL: usize = 3;
const DEVICE: usize = 4;
const PROGRAM: usize = 5;
const NOT_CONFINED: isize = -4096;
const SHARED_LOCK: usize = 1 | 4;
const EXCLUSIVE_LOCK: usize = 2 | 4;
const SIGCONT: usize = 18;

const LAST_SIGNAL: usize = 64;
const NO_CONTROLLING_TERMINAL: usize = 0o400;
const ENOENT: isize = -2;
const ENOEXEC: isize = -8;
const EACCES: isize = -13;
const ENOTDIR: isize = -20;

pub fn run(arguments: &mut [Word], environment: Environment) {
    // Out of reach of the host's terminal and of `kill $PPID`.
    sys::new_session();
    sys::block_signals(&u64::MAX);
    // A keeper that a command has stopped must still see the host go.
    sys::signal_on_parent_death(SIGCONT);
    sys::become_subreaper();
    sys::set_name(c"agent-keeper");
    sys::close_from(3);
    // The host may ignore signals, and that would be inherited.
    for number in 1..=LAST_SIGNAL {
        sys::reset_signal(number);
    }
    let sandbox_folder = folders::open(CURRENT_DIRECTORY, arguments[SANDBOX_FOLDER].text());
    sys::lock(sandbox_folder, SHARED_LOCK);
    let (pid, failure) = start(arguments, environment);
    report(pid as i32, -failure as i32);
    // Holding the directory would keep its file system from being unmounted.
    sys::change_directory(c"/");
    let was_abandoned = supervise(pid) && sys::read(HOST, &mut [0]) != 1;

    folders::remove(arguments[SCRATCH].text());
    if sandbox_folder >= 0 && is_last_holder(sandbox_folder, was_abandoned) {
        folders::remove(arguments[SANDBOX_FOLDER].text());
    }
}

/// A try that fails gives up the shared lock. A host that is ending lets go of its trees some time before its own lock.
fn is_last_holder(folder: isize, may_host_be_ending: bool) -> bool {
    for _ in 0..if may_host_be_ending { 200 } else { 0 } {
        if sys::lock(folder, EXCLUSIVE_LOCK) == 0 {
            break;
        }
        sys::poll(&mut [], Some(&mut [0, 10_000_000]));
    }
    sys::lock(folder, EXCLUSIVE_LOCK) == 0
}

fn report(first: i32, second: i32) {
    sys::write(REPORTS, [first, second].map(i32::to_ne_bytes).as_flattened());
}

/// Returns the pid, and a negative errno or 0.
fn start(arguments: &mut [Word], environment: Environment) -> (isize, isize) {
    let mut ends = [0; 2];
    let pid = match sys::pipe(&mut ends) {
        0 => sys::fork(),
        failure => failure,
    };
    if pid == 0 {
        sys::write(ends[1] as isize, &become_program(arguments, environment).to_ne_bytes());
        sys::exit(127);
    }
    // A successful `exec` closes the pipe with nothing written.
    let mut failure = pid.min(0).to_ne_bytes();
    if pid > 0 {
        sys::close(ends[1] as isize);
        sys::read(ends[0] as isize, &mut failure);
    }
    (pid, isize::from_ne_bytes(failure))
}

/// Returns only if it fails.
fn become_program(arguments: &mut [Word], environment: Environment) -> isize {
    sys::new_session();
    let device = sys::open(CURRENT_DIRECTORY, arguments[DEVICE].text(), sys::READ_WRITE | NO_CONTROLLING_TERMINAL);
    if device < 0 {
        return device;
    }
    if !arguments[SANDBOX_FOLDER].text().is_empty()
        && let failure @ ..0 = confine()
    {
        return NOT_CONFINED + failure;
    }
    for stream in 0..3 {
        sys::duplicate(device, stream);
    }
    if !arguments[TERMINAL].text().is_empty()
        && let failure @ ..0 = sys::take_terminal(0)
    {
        return failure;
    }
    sys::block_signals(&0);

    // As `execvp` does.
    let program = arguments[PROGRAM];
    let name = program.text().to_bytes();
    let folders = if name.contains(&b'/') { &[] } else { environment.search_path() };
    let (mut failure, mut buffer) = (ENOENT, [0; 4096]);
    for folder in folders.split(|byte| *byte == b':') {
        let Some(path) = join(&mut buffer, &[folder, if folder.is_empty() { b"" } else { b"/" }, name]) else {
            continue;
        };
        match sys::execute(path, &arguments[PROGRAM..], environment) {
            ENOEXEC => {
                (arguments[PROGRAM - 1], arguments[PROGRAM]) = (Word::of(c"/bin/sh"), Word::of(path));
                return sys::execute(c"/bin/sh", &arguments[PROGRAM - 1..], environment);
            }
            ENOENT | ENOTDIR => {}
            EACCES => failure = EACCES,
            other => return other,
        }
    }
    failure
}

/// Returns whether it had to kill the tree.
fn supervise(mut program: isize) -> bool {
    const READABLE: i16 = 1;
    let signals = sys::child_signals();
    let mut watched = [signals, HOST].map(|fd| PollFd { fd: fd as i32, events: READABLE, returned: 0 });
    let (mut host_is_gone, mut has_killed) = (false, false);
    loop {
        let (mut status, mut program_status) = (0, None);
        let any_left = loop {
            match sys::reap_any(&mut status) {
                ..0 => break false,
                0 => break true,
                pid if pid == program => (program, program_status) = (0, Some(status)),
                _ => {}
            }
        };
        if let Some(status) = program_status {
            report(status, any_left.into());
        }
        if !any_left {
            return has_killed;
        }
        if host_is_gone {
            has_killed = true;
            kill_children();
        }
        let mut pause = (host_is_gone || signals < 0).then_some([0, 100_000_000]);
        sys::poll(&mut watched[..if host_is_gone { 1 } else { 2 }], pause.as_mut());
        if watched[0].returned != 0 {
            sys::read(signals, &mut [0; 128]);
        }
        host_is_gone |= watched[1].returned != 0;
    }
}

/// Their own children are ours in the next round.
fn kill_children() {
    const MAX_PID: isize = 1 << 22;
    let mut has_found = false;
    let processes = sys::open(CURRENT_DIRECTORY, c"/proc", 0);
    folders::for_each_entry(processes, &mut |_, name| has_found |= number(name.to_bytes()).is_some_and(kill_if_child));
    // With no `/proc`, or that of another namespace, the ids after our own are tried.
    let (own_pid, mut tried) = (sys::own_pid(), 0);
    while (!has_found || tried % 4096 != 0) && tried < MAX_PID {
        tried += 1;
        has_found |= kill_if_child((own_pid + tried) % MAX_PID);
    }
}

/// The kernel says whose child it is. A child's pid and group cannot be reused before we reap it.
fn kill_if_child(pid: isize) -> bool {
    let is_child = pid > 0 && sys::look_at_child(pid, &mut [0; 16]) == 0;
    if is_child {
        let group = sys::group_of(pid);
        sys::kill(pid);
        if group > 1 {
            sys::kill(-group);
        }
    }
    is_child
}

fn number(digits: &[u8]) -> Option<isize> {
    digits.iter().try_fold(0, |number, digit| digit.is_ascii_digit().then(|| number * 10 + isize::from(digit - b'0')))
}

fn join<'a>(buffer: &'a mut [u8], parts: &[&[u8]]) -> Option<&'a CStr> {
    let mut slots = buffer.iter_mut();
    for byte in parts.iter().copied().flatten().chain(&[0]) {
        *slots.next()? = *byte;
    }
    CStr::from_bytes_until_nul(buffer).ok()
}
