//! How a terminal runs a command under a shell, without either knowing the other.

use std::{path::PathBuf, pin::Pin, sync::Arc};

use natives_base::Result;

use super::{EnvironmentChanges, Launch, ProcessTree};

/// Starts a program, on a terminal or not.
pub type Spawn<'a> = &'a mut dyn FnMut(Launch) -> Result<Arc<ProcessTree>>;

/// Brings the program to the point of running the command, and lasts until it has ended.
pub type Startup = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

pub trait Launcher {
    /// Calls `spawn` once. A relative `cwd` starts from the launcher's own.
    fn launch(&self, command: String, cwd: Option<PathBuf>, env: EnvironmentChanges, spawn: Spawn) -> Result<Startup>;
}
