//! Ties a worker process, and what it starts, to the life of its host.
//!
//! The worker leads a session of its own, and a thread in it kills the group when a pipe from the host closes.
//! `PR_SET_PDEATHSIG` would be for Linux alone, and would spare the children.

use std::{fs::File, io, os::fd::FromRawFd, thread, time::Duration};

use rustix::{
    io::{FdFlags, fcntl_setfd},
    process::{Signal, getpid, kill_process_group, setsid},
};

/// `lifeline` is a pipe whose other end only the host holds. A thread watches it, since JavaScript may be in a loop.
pub fn follow_host(lifeline: i32, grace: Duration) -> io::Result<()> {
    // A group of its own can be killed whole, and a Ctrl-C at the terminal is then for the host alone to act on.
    setsid()?;
    // SAFETY: the host opened this descriptor for this call, which the worker's entry makes once.
    let mut lifeline = unsafe { File::from_raw_fd(lifeline) };
    fcntl_setfd(&lifeline, FdFlags::CLOEXEC)?;
    rustix::io::ioctl_fionbio(&lifeline, false)?;
    thread::Builder::new().name("pool-lifeline".into()).spawn(move || {
        let _ = io::copy(&mut lifeline, &mut io::sink());
        thread::sleep(grace);
        let _ = kill_process_group(getpid(), Signal::KILL);
    })?;
    Ok(())
}
