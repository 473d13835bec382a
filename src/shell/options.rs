//! Checks the options of commands, and builds their results.

use std::path::PathBuf;

use natives_base::{AbortReason, Error, Result, check};
use natives_exec::{
    output::CaptureOptions,
    process::{Environment, EnvironmentChanges, Exit, KILL_GRACE, check_text},
    shell::{Command, Config, Input, Outcome, OutputOptions, check_changes},
};

use super::{CommandOptions, CommandResult, SessionOptions, into_bytes};
use crate::{sandbox::to_refusals, task::CancelToken};

const MAX_COMMAND_BYTES: usize = 16 << 20;
/// Half of the longest string that V8 can hold.
const MAX_OUTPUT_BYTES: usize = 256 << 20;

impl CommandResult {
    pub fn new(outcome: Outcome, token: &CancelToken) -> Self {
        let Outcome { exit, output, cwd, reset, has_lost_state, warnings, refusals } = outcome;
        let timed_out = exit.is_none() && token.reason() == Some(AbortReason::Timeout);
        let stdout = output.stdout;
        Self {
            exit_code: exit.and_then(Exit::code),
            signal: exit.and_then(Exit::signal_name),
            cancelled: exit.is_none() && !timed_out,
            timed_out,
            omitted_bytes: (stdout.omitted_bytes + output.stderr.as_ref().map_or(0, |stderr| stderr.omitted_bytes))
                as f64,
            omitted_at: (stdout.omitted_bytes > 0)
                .then(|| stdout.text[..stdout.tail_start].encode_utf16().count() as f64),
            output: stdout.text,
            stderr: output.stderr.map(|stderr| stderr.text),
            spill_error: output.file.clone().and_then(Result::err).map(|error| error.code.into()),
            output_file: output.file.and_then(Result::ok).map(|path| path.to_string_lossy().into()),
            cwd: cwd.to_string_lossy().into(),
            session_reset: reset,
            state_lost: has_lost_state.then_some(true),
            warnings: Some(warnings).filter(|warnings| !warnings.is_empty()),
            refusals: refusals.map(to_refusals),
        }
    }
}

fn check_env(option: &str, env: Option<EnvironmentChanges>) -> Result<EnvironmentChanges> {
    let env = env.unwrap_or_default();
    check_changes(option, &env).map(|()| env)
}

impl SessionOptions {
    pub fn check(self, host_env: Environment) -> Result<Config> {
        let session_env = check_env("sessionEnv", self.session_env)?;
        self.shell.as_deref().map_or(Ok(()), |shell| check_text("shell", shell))?;
        let snapshot = self.snapshot_path.map(|path| check::path("snapshotPath", &path)).transpose()?;
        Ok(Config::new(self.shell, host_env, session_env, snapshot, self.reset_shell_options.unwrap_or(false)))
    }
}

impl CommandOptions {
    pub fn check(self) -> Result<Command> {
        if self.command.len() > MAX_COMMAND_BYTES {
            return Err(Error::limit("Invalid command: it is longer than 16 MiB; pass data as stdin"));
        }
        check_text("command", &self.command)?;
        check_text("cwd", self.cwd.as_deref().unwrap_or(""))?;
        Ok(Command {
            text: self.command,
            cwd: self.cwd.map(PathBuf::from),
            env: check_env("env", self.env)?,
            stdin: self.stdin.map_or(Input::None, |data| Input::Bytes(into_bytes(data).into())),
            output: OutputOptions {
                capture: CaptureOptions {
                    max_bytes: check::bound_or("maxOutputBytes", self.max_output_bytes, 1 << 20)?.min(MAX_OUTPUT_BYTES),
                    plain: self.plain.unwrap_or(false),
                    mark_omitted: self.mark_omitted.unwrap_or(false),
                },
                encoding: self.encoding.as_deref().map_or(Ok(encoding_rs::UTF_8), check::encoding)?,
                spill: self.spill.unwrap_or(false),
                split_stderr: self.split_stderr.unwrap_or(false),
            },
            grace: self.kill_grace_ms.map_or(Ok(KILL_GRACE), |ms| check::duration("killGraceMs", ms))?,
        })
    }
}
