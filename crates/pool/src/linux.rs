//! Ties a process to its host while it starts, when it runs none of our code yet and may never get to.

use std::{
    io::{self, PipeReader, PipeWriter},
    os::fd::{AsRawFd, RawFd},
};

/// The same on every architecture that we build for.
const F_SETSIG: libc::c_int = 10;

/// A pipe whose reading end the process inherits. When the writing end closes, the kernel signals that end's owner.
pub struct StartGuard {
    reader: PipeReader,
    _writer: PipeWriter,
}

impl StartGuard {
    pub fn new() -> io::Result<Self> {
        io::pipe().map(|(reader, _writer)| Self { reader, _writer })
    }

    pub fn descriptor(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    /// From now on, `pid` is killed when this is dropped or the host dies.
    pub fn arm(&self, pid: i32) -> io::Result<()> {
        self.set(libc::F_SETOWN, pid)?;
        self.set(F_SETSIG, libc::SIGKILL)?;
        self.set(libc::F_SETFL, libc::O_ASYNC)
    }

    pub fn disarm(self) -> io::Result<()> {
        self.set(libc::F_SETFL, 0)
    }

    fn set(&self, command: libc::c_int, value: libc::c_int) -> io::Result<()> {
        // SAFETY: the descriptor is open, and each of these commands takes an integer.
        match unsafe { libc::fcntl(self.descriptor(), command, value) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
