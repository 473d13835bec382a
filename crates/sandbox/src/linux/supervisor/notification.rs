//! The seccomp listener, on which a confined thread's call arrives and is answered.

use std::{
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
};

use rustix::io::Errno;

const RECEIVE: u32 = 0xc050_2100;
const SEND: u32 = 0xc018_2101;
const IS_VALID: u32 = 0x4008_2102;
const ADD_DESCRIPTOR: u32 = 0x4018_2103;
const SET_FLAGS: u32 = 0x4008_2104;

pub enum Answer {
    Done,
    /// The kernel performs it. Only for a call that would be allowed whatever its arguments have become.
    Continue,
    /// It has had its answer.
    Sent,
    /// It would block, and is to be tried again.
    Later,
}

#[derive(Clone, Copy)]
pub struct Call {
    id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

impl Call {
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }
}

/// Once it is closed, every call that it would have got fails with ENOSYS.
pub struct Notifications(OwnedFd);

impl AsFd for Notifications {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Notifications {
    pub fn new(listener: OwnedFd) -> Self {
        /// From Linux 6.6, the caller and the supervisor take turns on one processor.
        const SYNCHRONOUS_WAKE_UP: usize = 1;
        // SAFETY: the request takes a number.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNCHRONOUS_WAKE_UP) };
        Self(listener)
    }

    /// `T` has to be the plain struct that `request` takes.
    fn request<T>(&self, request: u32, argument: &mut T) -> Result<i32, Errno> {
        assert_eq!(request as usize >> 16 & 0x3fff, size_of::<T>());
        // SAFETY: the kernel touches only as many bytes as the request's number says, which is the size of `T`.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), request as _, std::ptr::from_mut(argument)) } {
            ..0 => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
            result => Ok(result),
        }
    }

    /// It fails if the caller has been interrupted meanwhile.
    pub fn receive(&self) -> Result<Call, Errno> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut received = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        self.request(RECEIVE, &mut received)?;
        Ok(Call {
            id: received.id,
            thread: received.pid,
            number: received.data.nr.into(),
            arguments: received.data.args,
        })
    }

    /// Whether the caller still waits. If so, what was read under its id was read from it.
    pub fn check(&self, call: &Call) -> Result<(), Errno> {
        self.request(IS_VALID, &mut { call.id }).map(drop)
    }

    pub fn answer(&self, call: &Call, answer: Result<Answer, Errno>) {
        let (error, flags) = match answer {
            Ok(Answer::Sent | Answer::Later) => return,
            Ok(Answer::Done) => (0, 0),
            Ok(Answer::Continue) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (-errno.raw_os_error(), 0),
        };
        // The caller may have been killed.
        let _ = self.request(SEND, &mut libc::seccomp_notif_resp { id: call.id, val: 0, error, flags });
    }

    /// Makes a copy of `file` the result of the call, and returns its number there.
    pub fn answer_with(&self, call: &Call, file: &OwnedFd, closes_on_exec: bool) -> Result<i32, Errno> {
        let mut addition = libc::seccomp_notif_addfd {
            id: call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        self.request(ADD_DESCRIPTOR, &mut addition)
    }
}
