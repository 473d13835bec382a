//! Process trees that can be ended as a whole, and that end with the host. The shell and the PTY share this.

#[cfg(windows)]
mod create_windows;
mod environment;
mod epoch;
mod escalation;
#[cfg(unix)]
mod guard;
#[cfg_attr(target_os = "linux", path = "process/input_wait_linux.rs")]
mod input_wait;
#[cfg(linux_design)]
mod keeper;
mod launcher;
#[cfg(linux_design)]
mod marks;
#[cfg(windows)]
pub(crate) mod msys;
mod ports;
#[cfg(target_os = "linux")]
mod probe;
#[cfg(target_os = "linux")]
mod procfs;
mod signal;
#[cfg_attr(target_os = "linux", path = "process/linux.rs")]
#[cfg_attr(target_os = "macos", path = "process/macos.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod sys;
mod table;
mod tree;
mod wait;

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use natives_base::{Error, Result};
use natives_sandbox::Sandbox;

pub use self::{
    environment::{Environment, EnvironmentChanges},
    launcher::{Launcher, Startup},
    signal::Signal,
    table::{check_ancestry, descendants, kill_tree},
    wait::Condition,
};
pub(crate) use self::{
    environment::{change_environment, confine_environment, find_program, host_environment, respell},
    epoch::Epoch,
    escalation::Escalation,
    launcher::Spawn,
    ports::is_served_by,
    table::{Process, ProcessName, ProcessTable},
    tree::ProcessTree,
    wait::Watched,
};

/// The default time between TERM and KILL.
pub const KILL_GRACE: Duration = Duration::from_secs(2);

/// If a tree's scratch folder has a FIFO of this name, its reader is not to end before the rest of the tree has been found.
#[cfg(unix)]
pub(crate) const WAKE_FIFO: &str = "wake";

/// A program to start in a session of its own.
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment.
    pub env: Environment,
    /// The device that becomes its controlling terminal and its standard streams. Without one they are the null device.
    pub terminal: Option<PathBuf>,
    /// A folder, with none inside, to remove once the tree is empty.
    pub scratch: Option<PathBuf>,
    pub sandbox: Option<Arc<Sandbox>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(Signal),
}

impl From<std::process::ExitStatus> for Exit {
    fn from(status: std::process::ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(Signal(number));
        }
        Self::Code(status.code().unwrap_or(1))
    }
}

impl Exit {
    pub fn code(self) -> Option<i32> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }

    pub fn signal_name(self) -> Option<String> {
        if let Self::Signal(signal) = self { Some(signal.name()) } else { None }
    }

    /// As `$?` shows it.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal.0,
        }
    }
}

/// No system call can carry a NUL, so text with one is refused rather than cut short.
pub fn check_text(name: &str, text: &str) -> Result<()> {
    if text.contains('\0') {
        Err(Error::invalid(format!("Invalid {name}: it contains a NUL character")))
    } else {
        Ok(())
    }
}

/// Fails unless a process could start in `cwd`.
pub(crate) fn check_directory(cwd: &Path) -> Result<()> {
    // Looking inside it needs the same permission as entering it.
    let is_dir = cwd.join(".").metadata().map(|meta| meta.is_dir());
    is_dir
        .and_then(|is_dir| if is_dir { Ok(()) } else { Err(io::ErrorKind::NotADirectory.into()) })
        .map_err(|cause| Error::io(format_args!("enter cwd {}", cwd.display()), cause))
}
