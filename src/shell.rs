//! `Shell`, its jobs, and `executeShell`. `lib/exec/` queues the runs.

mod options;

use std::{collections::HashMap, net::IpAddr, sync::Arc, time::Duration};

use napi::{
    Either, Env,
    bindgen_prelude::{External, Function, PromiseRaw, Uint8Array},
    threadsafe_function::ThreadsafeFunctionCallMode,
};
use napi_derive::napi;
use natives_base::{AbortReason, check};
use natives_exec::{
    process::{Condition, EnvironmentChanges, Launcher, Signal},
    shell::{Background, Job, Shell},
};

use crate::{
    call::Call,
    js,
    sandbox::{NativeSandbox, Refusal, SandboxRequest, to_refusals},
    task,
};

/// How a session starts.
#[napi(object, object_to_js = false)]
pub struct SessionOptions {
    /// Variables for the whole session, on top of the host's environment or the user's. `null` removes one.
    #[napi(ts_type = "Record<string, string | null | undefined>")]
    pub session_env: Option<EnvironmentChanges>,
    /// Start from what the user's terminal has, by running `$SHELL` as an interactive login shell. Default: false.
    pub user_environment: Option<bool>,
    /// End `set -e`, `-u`, `-x`, `-v` and `-o pipefail` with the run that set them. Default: false.
    pub reset_shell_options: Option<bool>,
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
    /// Variables for this run alone. `null` removes one.
    #[napi(ts_type = "Record<string, string | null | undefined>")]
    pub env: Option<EnvironmentChanges>,
    /// The command's standard input. Default: empty, or for a job, what `write` is given.
    pub stdin: Option<Either<String, Uint8Array>>,
    /// Past this many bytes, `output` and `stderr` each keep their head and tail. Default: 1 MiB. Most: 256 MiB.
    pub max_output_bytes: Option<f64>,
    /// Where output is cut, put a line that says how many bytes are left out. Default: false.
    pub mark_omitted: Option<bool>,
    /// The encoding of the output, as a WHATWG label such as `shift_jis`. Default: `utf-8`.
    pub encoding: Option<String>,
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
pub struct CommandResult {
    /// Absent after a stop, while the command goes on as a job, and when `signal` is set.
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
    /// Bash ended without saving its state, as when it is killed. The session goes on with an earlier run's.
    pub state_lost: Option<bool>,
    /// What went wrong with `userEnvironment`, in the first result; or that a sandbox has replaced a bash that had jobs.
    pub warnings: Option<Vec<String>>,
    /// With `sandbox`, what the command was not let do.
    pub refusals: Option<Vec<Refusal>>,
}

#[napi]
pub struct NativeShell {
    shell: Shell,
    is_single: bool,
}

#[napi(object, object_from_js = false)]
pub struct RunEnd {
    pub result: CommandResult,
    pub job: Option<NativeJob>,
}

#[napi]
impl NativeShell {
    /// With `is_single`, it closes after its one run.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        options: SessionOptions,
        cwd: Option<String>,
        host_env: HashMap<String, String>,
        is_single: bool,
        sandbox: Option<SandboxRequest>,
    ) -> js::Result<Self> {
        let has_user = options.user_environment.unwrap_or(false);
        let (mut config, path) = (options.check(host_env)?, check::path("cwd", cwd.as_deref().unwrap_or(""))?);
        let open = |request: SandboxRequest| request.open(cwd.as_deref(), &config.host_env, Some(&config.session_env));
        config.sandbox = sandbox.map(open).transpose()?;
        Ok(Self { shell: Shell::new(config, path, has_user, is_single), is_single })
    }

    #[napi(catch_unwind)]
    pub fn run<'env>(
        &mut self,
        env: &'env Env,
        call: &Call,
        options: CommandOptions,
        streams: bool,
        background_after_ms: Option<f64>,
        job_keeps_timeout: Option<bool>,
    ) -> js::Result<PromiseRaw<'env, RunEnd>> {
        let (command, token) = (options.check()?, call.token());
        let background_after =
            background_after_ms.map_or(Ok(Duration::MAX), |ms| check::duration("backgroundAfterMs", ms))?;
        let background = Background { after: background_after, keeps_timeout: job_keeps_timeout == Some(true) };
        let running = self.shell.run(command, streams.then(|| call.sender()).transpose()?, background, token.clone());
        task::future(env, if self.is_single { "executeShell" } else { "shell.run" }, async move {
            let (outcome, job) = running.await?;
            let result = CommandResult::new(outcome, &token);
            Ok(match job {
                None => RunEnd { result, job: None },
                Some(job) => RunEnd {
                    result: CommandResult { cancelled: false, timed_out: false, ..result },
                    job: Some(NativeJob { job: Arc::new(job) }),
                },
            })
        })
    }

    #[napi]
    pub fn background(&self) {
        self.shell.move_to_background();
    }

    #[napi]
    pub fn cwd(&self) -> String {
        self.shell.cwd().to_string_lossy().into()
    }

    #[napi]
    pub fn sandbox(&self) -> Option<NativeSandbox> {
        self.shell.sandbox().cloned().map(|sandbox| NativeSandbox { sandbox })
    }

    /// The result of a run that was stopped before its turn.
    #[napi]
    pub fn not_run(&self, call: &Call) -> CommandResult {
        CommandResult::new(self.shell.not_run(), &call.token())
    }

    #[napi(catch_unwind)]
    pub fn start(&self, call: &Call, options: CommandOptions, streams: bool) -> js::Result<NativeJob> {
        let (command, callback) = (options.check()?, streams.then(|| call.sender()).transpose()?);
        Ok(NativeJob { job: Arc::new(self.shell.start(command, callback, call.token())?) })
    }

    /// Whether only its own processes, or `others` and theirs, listen on this port of a loopback address.
    #[napi(catch_unwind)]
    pub fn serves(&self, call: &Call, address: String, port: u16, others: Vec<u32>) -> task::Promise<bool> {
        let address = address.parse().map(|address: IpAddr| (address.to_canonical(), port).into());
        let serves = address.map(|address| self.shell.serves(address, others));
        task::blocking("shell.serves", call.token(), move |_| Ok(serves.is_ok_and(|serves| serves())))
    }

    /// What a terminal starts from. Its processes are the terminal's to end.
    #[napi(ts_return_type = "object")]
    pub fn launcher(&self) -> External<Box<dyn Launcher>> {
        External::new(self.shell.launcher())
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> js::Result<PromiseRaw<'env, ()>> {
        let closing = self.shell.close();
        task::future(env, "shell.close", async move {
            closing.await;
            Ok(())
        })
    }
}

#[napi(object, object_from_js = false)]
pub struct JobText {
    pub text: String,
    pub omitted_bytes: f64,
}

#[napi]
pub struct NativeJob {
    job: Arc<Job>,
}

#[napi]
impl NativeJob {
    #[napi]
    pub fn pid(&self) -> u32 {
        self.job.pid()
    }

    /// `ended` is called when the job has ended, and does not keep the host alive.
    #[napi(catch_unwind)]
    pub fn on_end(&self, ended: Function<(), ()>) -> js::Result<()> {
        let (job, ended) = (self.job.clone(), ended.build_threadsafe_function::<()>().weak::<true>().build()?);
        task::runtime()?.spawn(async move {
            job.ended().await;
            ended.call((), ThreadsafeFunctionCallMode::NonBlocking);
        });
        Ok(())
    }

    #[napi]
    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    /// `null` while it runs, and if it failed to start.
    #[napi(catch_unwind)]
    pub fn result(&self) -> Option<CommandResult> {
        Some(CommandResult::new(self.job.outcome()?.ok()?, &self.job.token))
    }

    #[napi]
    pub fn stop(&self) {
        self.job.token.abort_token().abort(AbortReason::User);
    }

    #[napi(catch_unwind)]
    pub fn read(&self) -> JobText {
        let captured = self.job.output.read();
        JobText { text: captured.text, omitted_bytes: captured.omitted_bytes as f64 }
    }

    /// Streams the unread output to `call`, and all that follows, without consuming it.
    #[napi(catch_unwind)]
    pub fn follow(&self, call: &Call) -> js::Result<()> {
        Ok(self.job.output.follow(call.sender()?, call.token())?)
    }

    /// With neither number, it waits until the job wants input. False if the job ends first.
    #[napi(catch_unwind)]
    pub fn wait_for<'env>(
        &self,
        env: &'env Env,
        call: &Call,
        idle_ms: Option<f64>,
        port: Option<f64>,
    ) -> js::Result<PromiseRaw<'env, bool>> {
        let (job, token, condition) = (self.job.clone(), call.token(), Condition::new(idle_ms, port)?);
        task::future(env, "job.waitFor", async move { token.race(job.wait_for(condition)).await? })
    }

    #[napi(catch_unwind)]
    pub fn write(&self, data: Either<String, Uint8Array>) -> js::Result<()> {
        Ok(self.job.write(into_bytes(data))?)
    }

    #[napi]
    pub fn end_input(&self) {
        self.job.end_input();
    }

    #[napi(catch_unwind)]
    pub fn signal(&self, signal: String) -> js::Result<()> {
        Ok(Signal::parse(&signal).map(|signal| self.job.signal(signal))?)
    }

    #[napi(catch_unwind)]
    pub fn wait<'env>(&self, env: &'env Env, call: &Call) -> js::Result<PromiseRaw<'env, CommandResult>> {
        let (job, token) = (self.job.clone(), call.token());
        task::future(env, "job.wait", async move { Ok(CommandResult::new(token.race(job.wait()).await??, &job.token)) })
    }

    #[napi(catch_unwind)]
    pub fn refusals(&self) -> Vec<Refusal> {
        to_refusals(self.job.refusals())
    }

    /// The ids of the processes that have outlived the job.
    #[napi(catch_unwind)]
    pub fn leftovers(&self) -> Vec<u32> {
        self.job.leftovers()
    }

    /// Waits for a port. False if the job ends first, and all that it has left running.
    #[napi(catch_unwind)]
    pub fn wait_for_leftovers<'env>(
        &self,
        env: &'env Env,
        call: &Call,
        port: f64,
    ) -> js::Result<PromiseRaw<'env, bool>> {
        let (job, token, condition) = (self.job.clone(), call.token(), Condition::new(None, Some(port))?);
        task::future(env, "job.waitFor", async move { token.race(job.wait_for_leftovers(condition)).await? })
    }

    #[napi(catch_unwind)]
    pub fn kill_leftovers<'env>(&self, env: &'env Env) -> js::Result<PromiseRaw<'env, ()>> {
        let job = self.job.clone();
        task::future(env, "job.kill", async move {
            job.kill_leftovers().await;
            Ok(())
        })
    }
}

fn into_bytes(data: Either<String, Uint8Array>) -> Vec<u8> {
    match data {
        Either::A(text) => text.into_bytes(),
        Either::B(bytes) => bytes.to_vec(),
    }
}
