//! What is to run on a terminal.

use std::{path::PathBuf, sync::Arc};

use natives_base::{Error, Result};
use natives_sandbox::Sandbox;

use super::sys;
use crate::process::{
    Environment, EnvironmentChanges, Launch, Launcher, change_environment, check_directory, confine_environment,
    host_environment,
};

pub enum PtyProgram<'a> {
    Direct(Launch),
    UnderShell { launcher: &'a dyn Launcher, command: String, cwd: Option<PathBuf>, env: EnvironmentChanges },
}

impl<'a> PtyProgram<'a> {
    /// Without `program`, the one argument is a command line. `launcher` stands for the shell that it starts from.
    pub fn new(
        program: Option<String>,
        args: Vec<String>,
        cwd: Option<String>,
        changes: EnvironmentChanges,
        host_env: Environment,
        launcher: Option<&'a dyn Launcher>,
        sandbox: Option<Arc<Sandbox>>,
    ) -> Result<Self> {
        Ok(match launcher {
            Some(launcher) => {
                let quote = |word: &String| format!(" '{}'", word.replace('\'', r"'\''"));
                let command = match program {
                    Some(file) => format!("exec --{}", [file].iter().chain(&args).map(quote).collect::<String>()),
                    None => args.concat(),
                };
                Self::UnderShell { launcher, command, cwd: cwd.map(Into::into), env: changes }
            }
            None => {
                let cwd = std::path::absolute(cwd.as_deref().unwrap_or("."))
                    .map_err(|cause| Error::io("resolve cwd", cause))?;
                check_directory(&cwd)?;
                let mut env = host_environment(host_env);
                sandbox.iter().for_each(|sandbox| confine_environment(&mut env, sandbox));
                env.insert("PWD".into(), cwd.to_string_lossy().into());
                change_environment(&mut env, changes);
                let (program, args) = match program {
                    Some(file) => (file, args),
                    None => (sys::SHELL.to_owned(), [vec!["-c".to_owned()], args].concat()),
                };
                let args = args.into_iter().map(Into::into).collect();
                Self::Direct(Launch { program: program.into(), args, cwd, env, terminal: None, scratch: None, sandbox })
            }
        })
    }
}
