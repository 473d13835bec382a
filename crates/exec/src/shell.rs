//! A bash that keeps its state between commands. Every command takes one route, on every system.
//!
//! Bash runs the loop in `shell/driver/main.bash`. Requests, replies and each run's output have channels of their own, which
//! bash opens by name, so a command cannot close them. `protocol.rs` has their format.
//!
//! | step     | how                                                                                                      |
//! | -------- | -------------------------------------------------------------------------------------------------------- |
//! | position | bash cannot be asked while it waits, so a `DEBUG` trap reports beforehand whether a command can be left  |
//! | reply    | the status and the directory, which settle the run                                                       |
//! | save     | bash then prints its state, while the caller goes on. The next run and any job wait for it               |
//! | stop     | `stop.rs` freezes bash, and then has it abandon the command or save and exit                             |
//! | restore  | only declarations are replayed. Function bodies are read under a trap that skips any command             |
//!
//! `executeShell`, a job and a terminal `from` a shell are sessions that exit after one command. For a trivial command that
//! costs about 1.5 ms more than `bash -c`, which is not worth a second route. A `Run` owns its bash and its pipes, so moving
//! it to the background hands that one value to a job, and the session starts another bash from its last save.

mod bash;
mod command;
mod confined_variables;
#[cfg(linux_design)]
mod descriptors;
mod driver;
mod input;
mod job;
mod job_output;
mod overrides;
mod pipes;
mod protocol;
mod quoting;
mod run;
mod scratch;
mod search_path;
mod session;
mod snapshot;
mod spill;
mod standard_commands;
mod state;
mod stop;
#[cfg_attr(unix, path = "shell/unix.rs")]
#[cfg_attr(windows, path = "shell/windows.rs")]
mod sys;
mod terminal;
mod transcript;
mod trees;
mod user_environment;
mod user_overrides;
mod user_shell;

use std::{net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use natives_base::{
    AbortReason, CancelToken, Result,
    bridge::Sender,
    task::{off_worker, thread_end},
};
use natives_sandbox::Sandbox;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::{
    command::{Command, Config, Outcome},
    input::Input,
    job::Job,
    protocol::Replies,
    state::check_changes,
    transcript::OutputOptions,
};
use self::{
    session::{Owner, Session},
    state::SessionState,
    terminal::TerminalLauncher,
    transcript::Followers,
    trees::ProcessTrees,
    user_environment::UserEnvironment,
};
use crate::process::{KILL_GRACE, Launcher, ProcessTable, is_served_by};

/// When a run goes on as a job.
pub struct Background {
    pub after: Duration,
    pub keeps_timeout: bool,
}

/// Dropping it drops the trees, which kills them.
pub struct Shell {
    owner: Owner,
    session: Arc<tokio::sync::Mutex<Session>>,
    /// As of the last run that ended, so that a job need not wait for a running one.
    state: Arc<Mutex<SessionState>>,
    is_single: bool,
    /// Ends the waits for a state that nobody will need.
    closing: CancelToken,
    /// Moves the latest run to the background.
    to_background: CancellationToken,
}

impl Shell {
    /// With `has_user`, it starts from what the user's terminal has. With `is_single`, it closes after its one run.
    pub fn new(config: Config, cwd: PathBuf, has_user: bool, is_single: bool) -> Self {
        let (config, trees, closing) =
            (Arc::new(config), ProcessTrees::dying_with(thread_end()), CancelToken::default());
        let user = has_user
            .then(|| Arc::new(UserEnvironment::new(config.clone(), cwd.clone(), trees.clone(), closing.clone())));
        let (owner, state) = (Owner { config, user, trees }, SessionState::starting_in(cwd));
        let session = Arc::new(Session::new(owner.clone(), state.clone(), is_single).into());
        Self {
            owner,
            session,
            state: Arc::new(state.into()),
            is_single,
            closing,
            to_background: CancellationToken::new(),
        }
    }

    /// It gives a job if the command has been moved to the background. `callback` gets the output as it comes.
    pub fn run(
        &mut self,
        command: Command,
        callback: Option<Sender>,
        background: Background,
        token: CancelToken,
    ) -> impl Future<Output = Result<(Outcome, Option<Job>)>> + use<> {
        let (session, state, closing) = (self.session.clone(), self.state.clone(), self.closing.clone());
        self.to_background = CancellationToken::new();
        let (asked, is_single) = (self.to_background.clone(), self.is_single);
        let refusals = self.sandbox().map(|_| Vec::new());
        async move {
            let timer = tokio::time::sleep(background.after);
            let to_background = async { asked.run_until_cancelled(timer).await.unwrap_or(()) };
            let Ok(mut session) = token.race(session.lock_owned()).await else {
                return Ok((Outcome { refusals, ..Outcome::not_run(state.lock().cwd.clone()) }, None));
            };
            let ran = session.run(&command, Followers { callback, job: None }, &token, to_background).await;
            *state.lock() = session.state.clone();
            if is_single {
                end(&mut session, &closing, command.grace).await;
            }
            // The next run waits for the lock, and this one's caller for nothing.
            tokio::spawn(async move { closing.race(session.finish_saving()).await });
            let (outcome, run) = ran?;
            let Some(run) = run else { return Ok((outcome, None)) };
            let job_token = if background.keeps_timeout { token.with_deadline_alone() } else { CancelToken::default() };
            let (job, output) = Job::adopt(run, command.output.capture, job_token);
            Ok((Outcome { output, ..outcome }, Some(job)))
        }
    }

    pub fn move_to_background(&self) {
        self.to_background.cancel();
    }

    pub fn not_run(&self) -> Outcome {
        Outcome { refusals: self.sandbox().map(|_| Vec::new()), ..Outcome::not_run(self.cwd()) }
    }

    pub fn sandbox(&self) -> Option<&Arc<Sandbox>> {
        self.owner.config.sandbox.as_ref()
    }

    pub fn cwd(&self) -> PathBuf {
        self.state.lock().cwd.clone()
    }

    pub fn start(&self, command: Command, callback: Option<Sender>, token: CancelToken) -> Result<Job> {
        Job::start(Session::new(self.owner.clone(), self.state.lock().clone(), true), command, callback, token)
    }

    /// Tells whether the loopback `address` is served only by what its commands and jobs have started, or by the processes
    /// `others` and theirs. The function that it gives blocks.
    pub fn serves(&self, address: SocketAddr, others: Vec<u32>) -> impl FnOnce() -> bool + Send + use<> {
        let trees = self.owner.trees.clone();
        move || {
            let table = ProcessTable::read();
            let others = table.subtrees(others.into_iter().filter_map(|pid| table.get(pid)));
            is_served_by(address, &[trees.members(&table), others].concat())
        }
    }

    /// What a terminal starts from. Its processes are the terminal's to end.
    pub fn launcher(&self) -> Box<dyn Launcher> {
        let owner = Owner { trees: ProcessTrees::dying_with(thread_end()), ..self.owner.clone() };
        Box::new(TerminalLauncher { owner, state: self.state.lock().clone() })
    }

    /// The future ends when every process has.
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let (session, closing) = (self.session.clone(), self.closing.clone());
        closing.abort_token().abort(AbortReason::User);
        async move { end(&mut *session.lock().await, &closing, KILL_GRACE).await }
    }
}

async fn end(session: &mut Session, closing: &CancelToken, grace: Duration) {
    closing.abort_token().abort(AbortReason::User);
    session.release();
    // The user's shell may be starting still.
    if let Some(user) = &session.owner.user {
        user.state().await;
    }
    session.owner.trees.end(grace).await;
    if let Some(sandbox) = session.owner.config.sandbox.clone() {
        let _ = off_worker(move || sandbox.close()).await;
    }
}
