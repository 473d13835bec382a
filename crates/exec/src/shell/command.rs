//! A checked command, the session it is for, and how it ended.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use natives_base::{Error, Result};
use natives_sandbox::{Refusal, Sandbox};

use super::{
    bash::Program,
    input::Input,
    standard_commands::is_bash_setting,
    sys,
    transcript::{Output, OutputOptions},
};
use crate::process::{
    Environment, EnvironmentChanges, Exit, change_environment, confine_environment, find_program, host_environment,
    respell,
};

/// How a session starts.
#[derive(Clone)]
pub struct Config {
    pub shell: Option<String>,
    /// The host's, which `sessionEnv` does not replace for finding bash.
    pub search_path: Option<String>,
    pub host_env: Environment,
    pub session_env: EnvironmentChanges,
    pub snapshot: Option<PathBuf>,
    pub resets_options: bool,
    /// Every bash of the session is in it, as saved state is code and must never reach a freer one.
    pub sandbox: Option<Arc<Sandbox>>,
}

/// For commands that have no terminal, where an editor or a prompt would hang and buffered output would come late.
pub const UNATTENDED: [(&str, &str); 5] = [
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

impl Config {
    pub fn new(
        shell: Option<String>,
        host_env: Environment,
        session_env: EnvironmentChanges,
        snapshot: Option<PathBuf>,
        resets_options: bool,
    ) -> Self {
        let mut host_env = host_environment(host_env);
        host_env.retain(|name, _| !is_bash_setting(name));
        let (search_path, session_env) = (host_env.get("PATH").cloned(), respell(session_env, &host_env));
        Self { shell, search_path, host_env, session_env, snapshot, resets_options, sandbox: None }
    }

    /// What the session puts on top of the host's variables, or of the user's.
    pub fn changes(&self) -> EnvironmentChanges {
        let defaults = UNATTENDED.iter().map(|(name, value)| (name.to_string(), Some(value.to_string())));
        let of_sandbox = self.sandbox.iter().flat_map(|sandbox| sandbox.variables().clone());
        defaults.chain(of_sandbox).chain(self.session_env.clone()).collect()
    }

    /// What bash starts with.
    pub fn env(&self) -> Environment {
        let mut env = self.host_env.clone();
        self.sandbox.iter().for_each(|sandbox| confine_environment(&mut env, sandbox));
        change_environment(&mut env, self.changes());
        env
    }

    /// `changes` as a bash that is already running has to be given them.
    pub fn for_bash(&self, changes: EnvironmentChanges) -> EnvironmentChanges {
        let mut changes = respell(changes, &self.host_env);
        if let Some(Some(path)) = changes.get_mut("PATH") {
            *path = sys::bash_search_path(path);
        }
        changes
    }

    pub fn program(&self) -> Result<Program> {
        let (shell, mut search_path) = (&self.shell, self.search_path.clone());
        if let (Some(sandbox), Some(path)) = (&self.sandbox, &mut search_path) {
            *path = trusted_search_path(path, sandbox);
        }
        let path = match shell {
            Some(shell) => {
                find_program(shell.as_ref(), search_path.as_ref(), &std::env::current_dir().unwrap_or_default())
            }
            None => sys::default_bash(search_path.as_ref()),
        };
        let name = shell.clone().unwrap_or_else(|| "bash".into());
        let missing =
            || format!("Failed to start the shell: {name} was not found; set the `shell` option to the path of a bash");
        Ok(Program { path: path.ok_or_else(|| Error::new("ENOENT", missing()))?, name })
    }
}

/// Without the folders in which a confined command could leave a program.
pub fn trusted_search_path(path: &str, sandbox: &Sandbox) -> String {
    let is_trusted = |folder: &&str| folder.starts_with('/') && !sandbox.may_tamper_with(Path::new(folder));
    let folders: Vec<&str> = path.split(':').filter(is_trusted).collect();
    // An empty one would stand for the current folder.
    if folders.is_empty() { "/usr/bin:/bin".into() } else { folders.join(":") }
}

pub struct Command {
    pub text: String,
    pub cwd: Option<PathBuf>,
    pub env: EnvironmentChanges,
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
    pub has_lost_state: bool,
    pub warnings: Vec<String>,
    /// `None` with no sandbox.
    pub refusals: Option<Vec<Refusal>>,
}

impl Outcome {
    pub fn not_run(cwd: PathBuf) -> Self {
        Self {
            exit: None,
            output: Output::default(),
            cwd,
            reset: false,
            has_lost_state: false,
            warnings: Vec::new(),
            refusals: None,
        }
    }
}
