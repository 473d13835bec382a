//! `Shell`, its jobs, and `executeShell`. `lib/commands/` queues the runs.

mod bash;
mod command;
mod direct;
mod driver;
mod input;
mod inspect;
mod job;
pub mod options;
mod overrides;
mod session;
mod snapshot;
mod state;
#[cfg_attr(unix, path = "shell/unix.rs")]
#[cfg_attr(windows, path = "shell/windows.rs")]
mod sys;
mod taps;
mod transcript;
mod trees;

use std::{collections::HashMap, sync::Arc};

use napi::{
    Either, Env,
    bindgen_prelude::{Function, PromiseRaw, Uint8Array},
    threadsafe_function::ThreadsafeFunctionCallMode,
};
use napi_derive::napi;
use parking_lot::Mutex;

use self::{
    command::{Config, Outcome},
    job::Job,
    options::{CommandOptions, SessionOptions, ShellResult, into_bytes},
    session::{Memory, Session},
    transcript::Follower,
    trees::Trees,
};
use crate::{
    call::Call,
    check,
    error::Result,
    process::{KILL_GRACE, Signal},
    task::{self, CancelToken},
};

/// Dropping it drops the trees, which kills them.
#[napi]
pub struct NativeShell {
    config: Arc<Config>,
    trees: Trees,
    session: Arc<tokio::sync::Mutex<Session>>,
    /// As of the last run that ended, so that a job need not wait for a running one.
    memory: Arc<Mutex<Memory>>,
    is_single: bool,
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
    ) -> Result<Self> {
        let (config, trees) = (Arc::new(options.check(host_env)?), Trees::dying_with(task::thread_end()));
        let memory = Memory::starting_in(check::path("cwd", cwd.as_deref().unwrap_or(""))?);
        let session = Session::new(config.clone(), memory.clone(), trees.clone(), is_single);
        Ok(Self { config, trees, session: Arc::new(session.into()), memory: Arc::new(memory.into()), is_single })
    }

    #[napi(catch_unwind)]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        call: &Call,
        options: CommandOptions,
        streams: bool,
    ) -> Result<PromiseRaw<'env, ShellResult>> {
        let (command, token) = (options.check()?, call.token());
        let follower = if streams { Follower::Callback(call.sender()?) } else { Follower::None };
        let (session, memory) = (self.session.clone(), self.memory.clone());
        let to_end = self.is_single.then(|| self.trees.clone());
        task::future(env, if self.is_single { "executeShell" } else { "shell.run" }, async move {
            let mut session = session.lock().await;
            let outcome = session.run(&command, follower, &token).await;
            *memory.lock() = session.memory.clone();
            if let Some(trees) = to_end {
                session.release();
                trees.end(command.grace).await;
            }
            Ok(ShellResult::new(outcome?, &token))
        })
    }

    /// The result of a run that was stopped before its turn.
    #[napi]
    pub fn not_run(&self, call: &Call) -> ShellResult {
        let outcome =
            Outcome { exit: None, output: Default::default(), cwd: self.memory.lock().cwd.clone(), reset: false };
        ShellResult::new(outcome, &call.token())
    }

    /// `ended` is called when the job has ended, and does not keep the host alive.
    #[napi(catch_unwind)]
    pub fn start(&self, call: &Call, options: CommandOptions, ended: Function<(), ()>) -> Result<NativeJob> {
        let command = options.check()?;
        let ended = ended.build_threadsafe_function::<()>().weak::<true>().build()?;
        let session = Session::new(self.config.clone(), self.memory.lock().clone(), self.trees.clone(), true);
        let notify = move || {
            ended.call((), ThreadsafeFunctionCallMode::NonBlocking);
        };
        Ok(NativeJob { job: Arc::new(Job::start(session, command, call.token(), notify)?), token: call.token() })
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, ()>> {
        let (session, trees) = (self.session.clone(), self.trees.clone());
        task::future(env, "shell.close", async move {
            session.lock().await.release();
            trees.end(KILL_GRACE).await;
            Ok(())
        })
    }
}

#[napi(object, object_from_js = false)]
pub struct JobOutput {
    pub text: String,
    pub omitted_bytes: f64,
}

#[napi]
pub struct NativeJob {
    job: Arc<Job>,
    token: CancelToken,
}

#[napi]
impl NativeJob {
    #[napi]
    pub fn pid(&self) -> u32 {
        self.job.pid()
    }

    #[napi(catch_unwind)]
    pub fn read(&self) -> JobOutput {
        let captured = self.job.read();
        JobOutput { text: captured.text, omitted_bytes: captured.omitted_bytes as f64 }
    }

    #[napi(catch_unwind)]
    pub fn write(&self, data: Either<String, Uint8Array>) -> Result<()> {
        self.job.write(into_bytes(data))
    }

    #[napi]
    pub fn end_input(&self) {
        self.job.end_input();
    }

    #[napi(catch_unwind)]
    pub fn signal(&self, signal: String) -> Result<()> {
        Signal::parse(&signal).map(|signal| self.job.signal(signal))
    }

    #[napi(catch_unwind)]
    pub fn wait<'env>(&self, env: &'env Env, call: &Call) -> Result<PromiseRaw<'env, ShellResult>> {
        let (job, job_token, token) = (self.job.clone(), self.token.clone(), call.token());
        task::future(env, "job.wait", async move { Ok(ShellResult::new(token.race(job.wait()).await??, &job_token)) })
    }

    #[napi(catch_unwind)]
    pub fn clear_away<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, ()>> {
        let job = self.job.clone();
        task::future(env, "job.kill", async move {
            job.clear_away().await;
            Ok(())
        })
    }
}
