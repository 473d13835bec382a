//! Whether this system can keep the promise, and in which way.

use std::{fs, io, path::Path, sync::LazyLock};

use rustix::process::{PidfdFlags, PidfdGetfdFlags, geteuid, getpid, pidfd_getfd, pidfd_open};

use super::filter::{ALLOW_ALL, FILTER_FLAGS};

/// The first that lets a file move between folders.
const MIN_LANDLOCK_ABI: i64 = 2;

/// Negative for an errno.
static LANDLOCK_ABI: LazyLock<i64> = LazyLock::new(|| {
    const VERSION: libc::c_long = 1;
    // SAFETY: with this flag the call reads no memory.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, VERSION) };
    if abi < 0 { -i64::from(io::Error::last_os_error().raw_os_error().unwrap_or(0)) } else { abi }
});

pub fn landlock_covers_truncate() -> bool {
    *LANDLOCK_ABI >= 3
}

/// Docker's default filter refuses the call.
pub fn can_borrow_descriptors() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        pidfd_open(getpid(), PidfdFlags::empty())
            .and_then(|own| pidfd_getfd(&own, std::os::fd::AsRawFd::as_raw_fd(&own), PidfdGetfdFlags::empty()))
            .is_ok()
    });
    *ANSWER
}

/// The error is the reason.
pub fn check_support() -> Result<(), String> {
    // Only a yes is kept, as a no may come from a passing lack of threads or descriptors.
    static IS_SUPPORTED: std::sync::OnceLock<()> = std::sync::OnceLock::new();
    if IS_SUPPORTED.get().is_none() {
        check_landlock().and_then(|()| check_proc()).and_then(|()| check_seccomp())?;
        IS_SUPPORTED.get_or_init(|| ());
    }
    Ok(())
}

fn check_landlock() -> Result<(), String> {
    match *LANDLOCK_ABI {
        MIN_LANDLOCK_ABI.. => Ok(()),
        abi @ 1.. => Err(format!("it needs Landlock ABI 2, from Linux 5.19, and this kernel has ABI {abi}")),
        errno if errno == -i64::from(libc::EOPNOTSUPP) => {
            Err("Landlock is turned off: add `landlock` to the kernel's `lsm=` parameter".into())
        }
        _ => {
            Err("this kernel has no Landlock, or a container's filter refuses it: it needs Linux 5.19 or later".into())
        }
    }
}

/// The supervisor reads a call's arguments through `/proc`.
fn check_proc() -> Result<(), String> {
    if !fs::read_link("/proc/self").is_ok_and(|id| id == Path::new(&std::process::id().to_string())) {
        return Err("it needs a /proc that shows this process under its own id".into());
    }
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    match scope.trim() {
        "2" if geteuid().is_root() => Ok(()),
        scope @ ("2" | "3") => Err(format!("kernel.yama.ptrace_scope is {scope}, so commands cannot be supervised")),
        _ => Ok(()),
    }
}

/// A filter belongs to one thread, so it is tried on one that then ends.
fn check_seccomp() -> Result<(), String> {
    let install = || {
        let program = libc::sock_fprog { len: 1, filter: std::ptr::from_ref(&ALLOW_ALL).cast_mut() };
        // SAFETY: the kernel only reads `program`, which outlives the call, and the listener that it returns is ours alone.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
            let mode = libc::SECCOMP_SET_MODE_FILTER as usize;
            match libc::syscall(libc::SYS_seccomp, mode, FILTER_FLAGS, &raw const program) {
                ..0 => Err(io::Error::last_os_error()),
                listener => Ok(libc::close(listener as i32)),
            }
        }
    };
    let thread = std::thread::Builder::new().spawn(install).map_err(|cause| format!("no thread can start: {cause}"))?;
    match thread.join() {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(cause)) if cause.raw_os_error() == Some(libc::EBUSY) => {
            Err("this process is already under another supervisor of system calls, and Linux allows only one".into())
        }
        _ => Err("this kernel has no seccomp with a supervisor, or a container's filter refuses it".into()),
    }
}
