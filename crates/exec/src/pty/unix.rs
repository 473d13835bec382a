//! A pseudo-terminal whose controlling end never blocks.

use std::{
    io,
    os::fd::{AsRawFd, BorrowedFd, RawFd},
};

use natives_base::{Error, Result};
use nix::sys::termios::{InputFlags, LocalFlags, SetArg, tcgetattr, tcsetattr};
use parking_lot::Mutex;
use portable_pty::{PtyPair, PtySize, native_pty_system};
use tokio::io::{Interest, unix::AsyncFd};

// Not rustix's, which need an ioctl that emulators such as qemu lack.

use super::line_mode::LineMode;
use crate::process::{Launch, ProcessTree, Signal};

pub const SHELL: &str = "/bin/sh";
/// The kernel's buffer, less the line break. `fpathconf` gives 255 on Linux.
const MAX_LINE_BYTES: u32 = if cfg!(target_os = "linux") { 4095 } else { 1023 };

pub struct Terminal(AsyncFd<Ends>);

struct Ends {
    /// The program's end stays open here too, so that a program may close its terminal and open it again.
    pair: Mutex<PtyPair>,
    master: RawFd,
}

impl AsRawFd for Ends {
    fn as_raw_fd(&self) -> RawFd {
        self.master
    }
}

impl Ends {
    fn master(&self) -> BorrowedFd<'_> {
        // SAFETY: `pair` owns the descriptor, and lives as long as `self`.
        unsafe { BorrowedFd::borrow_raw(self.master) }
    }

    fn open(size: PtySize) -> io::Result<Self> {
        // portable-pty's errors are only text, and `errno` still holds the cause.
        let pair = native_pty_system().openpty(size).map_err(|_| io::Error::last_os_error())?;
        let ends = Self { master: pair.master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?, pair: pair.into() };
        // Without this, a backspace erases one byte of a character.
        let mut modes = tcgetattr(ends.master())?;
        modes.input_flags |= InputFlags::IUTF8;
        tcsetattr(ends.master(), SetArg::TCSANOW, &modes)?;
        rustix::io::ioctl_fionbio(ends.master(), true)?;
        Ok(ends)
    }
}

impl Terminal {
    pub fn spawn(launch: Launch, size: PtySize) -> Result<(Self, ProcessTree)> {
        let failed = |cause| Error::io("open a terminal", cause);
        let ends = Ends::open(size).map_err(failed)?;
        // SAFETY: `ends` owns its descriptor, and never closes or replaces it.
        let ends = unsafe { AsyncFd::register(ends) }.map_err(|cause| failed(cause.into()))?;
        let device = ends.get_ref().pair.lock().master.tty_name();
        let terminal = Some(device.ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?);
        Ok((Self(ends), ProcessTree::spawn(&Launch { terminal, ..launch })?))
    }

    /// The path of the program's end.
    pub fn device(&self) -> Option<std::path::PathBuf> {
        self.0.get_ref().pair.lock().master.tty_name()
    }

    pub fn line_mode(&self) -> Option<LineMode> {
        let flags = tcgetattr(self.0.get_ref().master()).ok()?.local_flags;
        let mode = LineMode { max_bytes: MAX_LINE_BYTES, echoes: flags.contains(LocalFlags::ECHO) };
        flags.contains(LocalFlags::ICANON).then_some(mode)
    }

    pub fn resize(&self, size: PtySize) -> io::Result<()> {
        self.0.get_ref().pair.lock().master.resize(size).map_err(io::Error::other)
    }

    /// Returns 0 if the terminal has ended. Safe to drop.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        self.0
            .async_io(Interest::READABLE, |ends| Ok(rustix::io::read(ends.master(), &mut *buffer)?))
            .await
            .unwrap_or(0)
    }

    pub async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.async_io(Interest::WRITABLE, |ends| Ok(rustix::io::write(ends.master(), bytes)?)).await
    }

    /// Nothing has to be closed before `read_rest` can tell the end.
    pub fn hang_up(&self) {}

    /// What the ended programs wrote, and then 0. The kernel finishes moving it to this end before it answers.
    pub async fn read_rest(&self, buffer: &mut [u8]) -> usize {
        rustix::io::retry_on_intr(|| rustix::io::read(self.0.get_ref().master(), &mut *buffer)).unwrap_or(0)
    }
}

/// An interactive shell ignores TERM, and would sit out the grace period. HUP to all would cut TERM handlers short.
pub fn hang_up_on_shells(tree: &ProcessTree) {
    // A shell has to ignore SIGTTOU to take the terminal back from a job.
    tree.signal_each(Signal(libc::SIGHUP), |process| process.ignores(Signal(libc::SIGTTOU)) == Some(true));
}
