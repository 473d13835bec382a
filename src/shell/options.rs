//! The options and results of commands, and their checks.

use std::{collections::HashMap, path::PathBuf};

use napi::{Either, bindgen_prelude::Uint8Array};
use napi_derive::napi;

use super::{
    command::{Command, Config, Outcome},
    input::Input,
    state::is_name,
    transcript::OutputOptions,
};
use crate::{
    check,
    error::{Error, Result},
    process::{Environment, Exit, KILL_GRACE, check_text},
    task::{AbortReason, CancelToken},
};

const LONGEST_COMMAND_BYTES: usize = 16 << 20;
/// Half of the longest string that V8 can hold.
const MOST_OUTPUT_BYTES: usize = 256 << 20;

/// How a session starts.
#[napi(object, object_to_js = false)]
pub struct SessionOptions {
    /// Variables for the whole session, on top of the host's environment.
    pub session_env: Option<HashMap<String, String>>,
    /// A file to source when the session starts. Its output is dropped.
    pub snapshot_path: Option<String>,
    /// The path of a bash, 3.2 or later. Default: `bash` on the host's `PATH`.
    pub shell: Option<String>,
}

/// One command.
#[napi(object, object_to_js = false)]
pub struct CommandOptions {
    /// Bash source, of up to 16 MiB.
    pub command: String,
    /// The directory for this run alone. A relative one starts from the session's.
    pub cwd: Option<String>,
    /// Variables for this run alone.
    pub env: Option<HashMap<String, String>>,
    /// The command's standard input. Default: empty, or for a job, what `write` is given.
    pub stdin: Option<Either<String, Uint8Array>>,
    /// Past this many bytes, `output` and `stderr` each keep their head and tail. Default: 1 MiB. Most: 256 MiB.
    pub max_output_bytes: Option<f64>,
    /// Also write all output, as raw bytes, to `outputFile`. Default: false.
    pub spill: Option<bool>,
    /// Strip escapes from `output` and keep the last frame of each redrawn line. Default: false.
    pub plain: Option<bool>,
    /// Return standard error as `stderr`, apart from `output`. Default: false.
    pub split_stderr: Option<bool>,
    /// On a stop, the milliseconds between TERM and KILL. Default: 2,000.
    pub kill_grace_ms: Option<f64>,
}

/// How a command ended.
#[napi(object, object_from_js = false)]
pub struct ShellResult {
    /// Absent after a stop, and when `signal` is set.
    pub exit_code: Option<i32>,
    /// The signal that ended the shell itself, such as `SIGKILL`. A program's shows as an `exitCode` above 128.
    pub signal: Option<String>,
    /// It was stopped by a signal, `abort()`, `kill()`, `close()` or Ctrl-C.
    pub cancelled: bool,
    /// It was stopped by `timeoutMs`.
    pub timed_out: bool,
    /// Standard output and standard error, in the order written.
    pub output: String,
    /// Standard error, with `splitStderr`.
    pub stderr: Option<String>,
    /// How many bytes `maxOutputBytes` cut from `output` and `stderr`.
    pub omitted_bytes: f64,
    /// The index in `output` at which its tail starts, if it was cut.
    pub omitted_at: Option<f64>,
    /// With `spill`, a file that only this user can read. The caller removes it.
    pub output_file: Option<String>,
    /// Why `outputFile` is absent despite `spill`, such as `ENOSPC`.
    pub spill_error: Option<String>,
    /// The directory in which the command ended.
    pub cwd: String,
    /// The bash process had to be replaced. Its state is carried over.
    pub session_reset: bool,
}

impl ShellResult {
    pub fn new(Outcome { exit, output, cwd, reset }: Outcome, token: &CancelToken) -> Self {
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
                .then(|| stdout.text[..stdout.head_bytes].encode_utf16().count() as f64),
            output: stdout.text,
            stderr: output.stderr.map(|stderr| stderr.text),
            spill_error: output.file.clone().and_then(Result::err).map(|error| error.code.into()),
            output_file: output.file.and_then(Result::ok).map(|path| path.to_string_lossy().into()),
            cwd: cwd.to_string_lossy().into(),
            session_reset: reset,
        }
    }
}

fn check_env(option: &str, env: Option<Environment>) -> Result<Environment> {
    let env = env.unwrap_or_default();
    for (name, value) in &env {
        if !is_name(name) {
            return Err(Error::invalid(format!("Invalid {option}: {name:?} is not a variable name")));
        }
        check_text(&format!("{option}.{name}"), value)?;
    }
    Ok(env)
}

impl SessionOptions {
    pub fn check(self, mut env: Environment) -> Result<Config> {
        let search_path = env.get("PATH").cloned();
        env.extend([("GIT_EDITOR".into(), "true".into()), ("GIT_TERMINAL_PROMPT".into(), "0".into())]);
        env.extend(check_env("sessionEnv", self.session_env)?);
        self.shell.as_deref().map_or(Ok(()), |shell| check_text("shell", shell))?;
        let snapshot = self.snapshot_path.map(|path| check::path("snapshotPath", &path)).transpose()?;
        Ok(Config { shell: self.shell, search_path, env, snapshot })
    }
}

pub fn into_bytes(data: Either<String, Uint8Array>) -> Vec<u8> {
    match data {
        Either::A(text) => text.into_bytes(),
        Either::B(bytes) => bytes.to_vec(),
    }
}

impl CommandOptions {
    pub fn check(self) -> Result<Command> {
        if self.command.len() > LONGEST_COMMAND_BYTES {
            return Err(Error::limit("Invalid command: it is longer than 16 MiB; pass data as stdin"));
        }
        check_text("command", &self.command)?;
        check_text("cwd", self.cwd.as_deref().unwrap_or(""))?;
        Ok(Command {
            text: self.command,
            cwd: self.cwd.map(PathBuf::from),
            env: check_env("env", self.env)?,
            stdin: self.stdin.map_or(Input::None, |data| Input::Bytes(into_bytes(data))),
            output: OutputOptions {
                max_bytes: check::bound_or("maxOutputBytes", self.max_output_bytes, 1 << 20)?.min(MOST_OUTPUT_BYTES),
                plain: self.plain.unwrap_or(false),
                spill: self.spill.unwrap_or(false),
                split_stderr: self.split_stderr.unwrap_or(false),
            },
            grace: self.kill_grace_ms.map_or(Ok(KILL_GRACE), |ms| check::duration("killGraceMs", ms))?,
        })
    }
}
