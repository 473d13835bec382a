//! A checked command, the session it is for, and how it ended.

use std::{path::PathBuf, time::Duration};

use super::{
    bash::Program,
    input::Input,
    sys,
    transcript::{Output, OutputOptions},
};
use crate::{
    error::{Error, Result},
    process::{Environment, Exit},
};

/// How a session starts.
pub struct Config {
    pub shell: Option<String>,
    /// The host's, which `sessionEnv` does not replace for finding bash.
    pub search_path: Option<String>,
    pub env: Environment,
    pub snapshot: Option<PathBuf>,
}

impl Config {
    pub fn program(&self) -> Result<Program> {
        let Config { shell, search_path, .. } = self;
        let path = match shell {
            Some(shell) => {
                which::which_in(shell, search_path.as_ref(), std::env::current_dir().unwrap_or_default()).ok()
            }
            None => sys::default_bash(search_path.as_ref()),
        };
        let name = shell.clone().unwrap_or_else(|| "bash".into());
        let missing =
            || format!("Failed to start the shell: {name} was not found; set the `shell` option to the path of a bash");
        Ok(Program { path: path.ok_or_else(|| Error::new("ENOENT", missing()))?, name })
    }
}

pub struct Command {
    pub text: String,
    pub cwd: Option<PathBuf>,
    pub env: Environment,
    pub stdin: Input,
    pub output: OutputOptions,
    pub grace: Duration,
}

#[derive(Clone)]
pub struct Outcome {
    /// `None` after a stop.
    pub exit: Option<Exit>,
    pub output: Output,
    pub cwd: PathBuf,
    pub reset: bool,
}
