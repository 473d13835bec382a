//! Handles and job objects, which commands and the pool both need.

use std::{
    io,
    os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle},
    ptr::null,
};

use windows_sys::Win32::{
    Foundation::{HANDLE, INVALID_HANDLE_VALUE},
    System::{JobObjects::*, Threading::GetCurrentProcess},
};

/// # Safety
///
/// `handle` is what a call has just returned, and nothing else owns it.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller vouches for it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A job object with `process` in it. It kills its members when its last handle closes.
pub fn job_around(process: BorrowedHandle) -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: handles are checked by the system, and `limits` is passed with its size.
    unsafe {
        let job = owned(CreateJobObjectW(null(), null()))?;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        succeeded(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
        succeeded(AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle()))?;
        Ok(job)
    }
}

/// A job object with this process in it, and all that it starts from now on.
pub fn job_around_host() -> io::Result<OwnedHandle> {
    // SAFETY: this handle needs no closing, and is always valid.
    job_around(unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) })
}
