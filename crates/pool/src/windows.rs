//! Ties a worker process, and what it starts, to the life of its host. `unix.rs` has the same interface.

use std::{
    fs::File,
    io,
    os::windows::io::{AsRawHandle, FromRawHandle, RawHandle},
    thread,
    time::Duration,
};

use natives_base::windows::job_around_host;
use windows_sys::Win32::System::{
    JobObjects::TerminateJobObject,
    Threading::{GetStartupInfoW, STARTUPINFOW},
};

/// libuv's job object ends a worker with the host's process, but not with a Worker thread. Ours ends what it started.
pub fn follow_host(lifeline: i32, grace: Duration) -> io::Result<()> {
    let job = job_around_host()?;
    let handle = inherited_handle(lifeline as usize).ok_or(io::ErrorKind::NotFound)?;
    // SAFETY: the host opened this handle for this call, which the worker's entry makes once.
    let mut lifeline = unsafe { File::from_raw_handle(handle) };
    thread::Builder::new().name("pool-lifeline".into()).spawn(move || {
        let _ = io::copy(&mut lifeline, &mut io::sink());
        thread::sleep(grace);
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
    })?;
    Ok(())
}

/// Descriptors belong to Node's copy of the C runtime, not to ours. Its table is a count, a flag for each, and the handles.
fn inherited_handle(descriptor: usize) -> Option<RawHandle> {
    let mut startup = STARTUPINFOW::default();
    // SAFETY: the pointer refers to a local. The table has the stated length, and lasts as long as the process.
    let table = unsafe {
        GetStartupInfoW(&mut startup);
        std::slice::from_raw_parts(
            startup.lpReserved2.as_ref().map(|_| startup.lpReserved2)?,
            startup.cbReserved2.into(),
        )
    };
    let (count, rest) = table.split_first_chunk()?;
    let (handles, _) = rest.get(u32::from_ne_bytes(*count) as usize..)?.as_chunks();
    Some(usize::from_ne_bytes(*handles.get(descriptor)?) as RawHandle)
}
