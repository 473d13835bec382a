//! A shell's life across the bash processes that carry it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::{CancelToken, Error, Result, task::off_worker};
use natives_fs::joined;

use super::{
    bash::Bash,
    command::{Command, Config, Outcome},
    confined_variables, driver,
    input::Stdin,
    overrides::Overrides,
    pipes::OutputPipes,
    protocol::{AfterCommand, Position, Request},
    run::Run,
    snapshot, standard_commands,
    state::{PendingSave, Saved, SessionState, nearest_directory},
    transcript::{Followers, Transcript},
    trees::ProcessTrees,
    user_environment::UserEnvironment,
    user_overrides,
};
use crate::process::{Exit, Signal, Spawn, check_directory};

const JOBS_LOST: &str = "The sandbox has replaced bash, as its files have changed. What was started with & goes on, \
    but wait and %1 no longer know it: use its process id";

/// What a shell shares with its jobs.
#[derive(Clone)]
pub struct Owner {
    pub config: Arc<Config>,
    pub user: Option<Arc<UserEnvironment>>,
    pub trees: ProcessTrees,
}

pub struct Session {
    pub owner: Owner,
    pub state: SessionState,
    /// It runs one command, and bash then exits as under `bash -c`.
    is_single: bool,
    bash: Option<Bash>,
    /// The current bash has taken over the state.
    is_prepared: bool,
    pending_save: Option<PendingSave>,
    /// Bash ended before it had saved what the last run did, and no result has said so yet.
    has_lost_state: bool,
    was_stopped: bool,
}

impl Session {
    pub fn new(owner: Owner, state: SessionState, is_single: bool) -> Self {
        Self {
            owner,
            state,
            is_single,
            bash: None,
            is_prepared: false,
            pending_save: None,
            has_lost_state: false,
            was_stopped: false,
        }
    }

    /// Starts bash now rather than at the first run. It blocks.
    pub fn spawn(&mut self, on_terminal: Option<Spawn>) -> Result<&mut Bash> {
        let bash = self.spawner()(on_terminal)?;
        Ok(self.adopt(bash))
    }

    fn spawner(&mut self) -> impl FnOnce(Option<Spawn>) -> Result<Bash> + Send + use<> {
        let has_started = self.state.has_started();
        if has_started {
            self.state.cwd = nearest_directory(&self.state.cwd).to_owned();
        }
        let (config, cwd, keeps_state) = (self.owner.config.clone(), self.state.cwd.clone(), !self.is_single);
        move |on_terminal| {
            check_directory(&cwd)?;
            let mut env = config.env();
            // What these did is part of the saved state.
            env.retain(|name, _| !has_started || (name != "BASH_ENV" && !name.starts_with("BASH_FUNC_")));
            Bash::spawn(&config.program()?, &cwd, env, keeps_state, config.sandbox.clone(), on_terminal)
        }
    }

    fn adopt(&mut self, bash: Bash) -> &mut Bash {
        self.owner.trees.add(bash.tree.clone());
        self.is_prepared = false;
        self.bash.insert(bash)
    }

    /// Ends the current bash. What it left in the background stays in `trees`.
    pub fn release(&mut self) {
        self.pending_save = None;
        if let Some(bash) = self.bash.take() {
            bash.tree.signal(Signal::KILL);
        }
    }

    pub fn directory_for(&self, cwd: Option<&Path>) -> Result<Option<PathBuf>> {
        let Some(cwd) = cwd else { return Ok(None) };
        // As `cd` does, `..` is taken from the spelling of the path.
        let dir = joined(&self.state.cwd, cwd);
        check_directory(&dir).map(|()| Some(dir))
    }

    /// Resolves before bash has saved its state. Call `finish_saving` next.
    ///
    /// If `to_background` resolves first, the command is returned as it runs, and the session keeps its earlier state.
    pub async fn run(
        &mut self,
        command: &Command,
        followers: Followers,
        token: &CancelToken,
        to_background: impl Future<Output = ()>,
    ) -> Result<(Outcome, Option<Run>)> {
        let env = &self.owner.config.for_bash(command.env.clone());
        let overrides = Overrides { cwd: self.directory_for(command.cwd.as_deref())?, env };
        let transcript = Transcript::new(command.output, followers)?;
        let is_unfit = |bash: &Bash| !bash.is_usable() || bash.has_outdated_rules();
        let is_replaced = self.is_prepared && self.bash.as_ref().is_some_and(is_unfit);
        let loses_jobs =
            is_replaced && self.bash.as_ref().is_some_and(|bash| bash.is_usable() && bash.has_confined_leftovers());
        if is_replaced {
            self.release();
        }
        let (mut outcome, run) = match token.race(self.prepare()).await.flatten() {
            Ok(()) => self.run_command(command, &overrides, transcript, token, to_background).await?,
            Err(error) => {
                // Half a snapshot must not pass for the session's state.
                if let Some(Bash { tree, .. }) = self.bash.take_if(|_| !self.is_prepared) {
                    tree.signal(Signal::KILL);
                    tree.end(command.grace).await;
                }
                token.unless_stopped(Err(error))?;
                let refusals = self.owner.config.sandbox.as_ref().map(|_| Vec::new());
                (
                    Outcome { output: transcript.finish().await, refusals, ..Outcome::not_run(self.state.cwd.clone()) },
                    None,
                )
            }
        };
        outcome.reset |= is_replaced;
        outcome.has_lost_state = std::mem::take(&mut self.has_lost_state);
        outcome.warnings = self.owner.user.as_ref().map(|user| user.take_warnings()).unwrap_or_default();
        outcome.warnings.extend(loses_jobs.then(|| JOBS_LOST.into()));
        Ok((outcome, run))
    }

    pub async fn finish_saving(&mut self) {
        let (Some(pending), Some(bash)) = (self.pending_save.take(), &mut self.bash) else { return };
        match bash.saved().await {
            Some(saved) => pending.fill(saved),
            None => {
                self.has_lost_state = true;
                bash.tree.signal(Signal::KILL);
                bash.tree.resume_keeper();
                bash.tree.wait().await;
            }
        }
    }

    /// Makes sure of a bash that has the session's state.
    pub async fn prepare(&mut self) -> Result<()> {
        let Owner { config, user, .. } = self.owner.clone();
        user.iter().for_each(|user| user.start());
        if self.bash.is_none() {
            let spawn = self.spawner();
            let bash = off_worker(|| spawn(None)).await??;
            self.adopt(bash);
        }
        let (Some(bash), false) = (&mut self.bash, self.is_prepared) else { return Ok(()) };
        bash.ready().await?;
        let mut saved = bash.saved().await;
        if let Some(earlier) = self.state.saved().await {
            saved = load(bash, &earlier.restore_script(&config.env())).await?;
        } else {
            let mut load_user = None;
            if let Some(user) = &user
                && let Some(theirs) = user.state().await
                && let Some(fresh) = saved.take()
            {
                let changes = config.for_bash(config.changes());
                load_user = Some(fresh.with_user(&theirs, &changes).restore_script(&config.env()));
            }
            if let Some(script) = standard_commands::first_script(&config, load_user) {
                saved = load(bash, &script).await?;
            }
            if let Some(path) = &config.snapshot {
                let source = snapshot::SourcedFile::open(path.clone(), &bash.scratch, config.sandbox.clone()).await?;
                saved = load(bash, &source.script).await?;
                if bash.replies.status.is_some_and(|status| status != 0) {
                    source.check_syntax()?;
                }
            }
            if let Some(script) = saved.as_ref().and_then(|saved| confined_variables::after_start_up(&config, saved)) {
                saved = load(bash, &script).await?;
            }
        }
        let (Some(saved), Some(_)) = (saved, bash.replies.status) else {
            let status = bash.ended().await.status();
            let cause = format!("it ended with status {status} while loading snapshotPath or its state");
            return Err(Error::new("ERR_SHELL_START", format!("Failed to start the shell: {cause}")));
        };
        self.state.cwd = bash.replies.cwd.take().unwrap_or_else(|| self.state.cwd.clone());
        self.state.expect_save().fill(saved);
        self.is_prepared = true;
        Ok(())
    }

    fn setup_script(&self, command: &str, overrides: &Overrides) -> String {
        let script = match self.owner.user {
            Some(_) => overrides.apply_script(&user_overrides::PROMPT_SCRIPT) + &user_overrides::setup_script(command),
            None => overrides.apply_script(""),
        };
        script + if self.was_stopped { &driver::FORGET_JOBS } else { "" }
    }

    /// Runs `command` on the terminal that `spawn` started bash on, which then exits.
    pub async fn run_on_terminal(&mut self, command: &str, overrides: &Overrides<'_>) -> Result<()> {
        let setup = self.setup_script(command, overrides) + &driver::USE_TERMINAL;
        let mut bash = self.bash.take().ok_or_else(|| Error::internal("A command ran without a shell"))?;
        let (previous_status, after) = (self.state.status, AfterCommand::Exit);
        bash.send(&Request { command, setup: &setup, stdout: Some(""), previous_status, after, ..Request::default() })?;
        // A task of its own outlives a stop. Bash reports as it exits, and would wait for a reader until it is killed.
        let replies = tokio::spawn(async move {
            bash.ended().await;
            bash.saved().await;
            bash.check_overrides()
        });
        replies.await.map_err(|cause| Error::internal(cause.to_string()))?
    }

    async fn run_command(
        &mut self,
        command: &Command,
        overrides: &Overrides<'_>,
        transcript: Transcript,
        token: &CancelToken,
        to_background: impl Future<Output = ()>,
    ) -> Result<(Outcome, Option<Run>)> {
        let no_shell = || Error::internal("A command ran without a shell");
        let stdin = Stdin::open(&command.stdin, &self.bash.as_ref().ok_or_else(no_shell)?.scratch).await?;
        let mut cleanup = String::new();
        if let Some(earlier) = self.state.saved().await.filter(|_| !self.is_single) {
            if self.owner.config.resets_options {
                cleanup += &earlier.reset_options_script();
            }
            if self.owner.user.is_some() {
                cleanup += &user_overrides::cleanup_script(&command.text);
            }
            cleanup += &overrides.revert_script(&earlier, &self.state.cwd);
        }
        let mut bash = self.bash.take().ok_or_else(no_shell)?;
        if let Some(confinement) = &bash.tree.confinement {
            confinement.begin_run().await;
        }
        let sent = OutputPipes::open(&bash.scratch, transcript.showing_to(bash.tree.confinement.clone()))
            .map_err(|cause| Error::io("open the output pipe", cause))
            .and_then(|pipes| {
                let request = Request {
                    command: &command.text,
                    setup: &self.setup_script(&command.text, overrides),
                    cleanup: &cleanup,
                    stdin: stdin.path(),
                    stdout: pipes.path(0),
                    stderr: pipes.path(1),
                    previous_status: self.state.status,
                    after: if self.is_single { AfterCommand::Exit } else { AfterCommand::ReplyAndSave },
                    is_watched: true,
                };
                bash.send(&request).map(|()| pipes)
            });
        let pipes = match sent {
            Ok(pipes) => pipes,
            Err(error) => {
                self.bash = Some(bash);
                return Err(error);
            }
        };
        let cwd = overrides.cwd.clone().unwrap_or_else(|| self.state.cwd.clone());
        let mut run = Run { bash, pipes, _stdin: stdin, cwd, grace: command.grace };
        let ended_or_moved = async {
            tokio::select! {
                biased;
                exit = token.race(run.bash.ended()) => Some(exit.ok()),
                () = to_background => None,
            }
        };
        // Both come before the output, which in a flood would leave them none of the task's budget.
        let Some(exit) = run.pipes.pump_during(ended_or_moved).await else {
            let refusals = run.bash.tree.refusals(&run.cwd).await;
            return Ok((Outcome { reset: true, refusals, ..Outcome::not_run(run.cwd.clone()) }, Some(run)));
        };
        let (bash, outcome) = run.finish(exit).await;
        let checked = bash.check_overrides();
        if let Some(confinement) = bash.tree.confinement.as_ref().filter(|_| !self.is_single) {
            confinement.end_run(outcome.refusals.as_deref().unwrap_or_default()).await;
        }
        self.take_back(bash, &outcome, overrides, cleanup);
        checked.map(|()| (Outcome { reset: !self.is_single && self.bash.is_none(), ..outcome }, None))
    }

    /// Takes over what a command has left: the bash itself if that can go on, and otherwise its state.
    fn take_back(&mut self, bash: Bash, outcome: &Outcome, overrides: &Overrides, cleanup: String) {
        let bash = self.bash.insert(bash);
        if overrides.cwd.as_ref() != Some(&outcome.cwd) {
            self.state.cwd = outcome.cwd.clone();
        }
        self.state.status = outcome.exit.unwrap_or(Exit::Signal(Signal::TERM)).status();
        self.was_stopped = outcome.exit.is_none();
        let pending = self.state.expect_save();
        if bash.replies.position == Position::Done && bash.tree.exit().is_none() {
            self.pending_save = Some(pending);
            return;
        }
        match bash.replies.saved.take() {
            // It was stopped before the command, perhaps halfway through a variable.
            _ if !overrides.is_empty() && bash.replies.are_overrides_set.is_none() => {}
            Some(saved) => pending.fill(saved.with_cleanup(cleanup)),
            None => self.has_lost_state = !self.is_single,
        }
        self.release();
    }
}

/// Runs a script of the session's own, and returns the state after it.
async fn load(bash: &mut Bash, script: &str) -> Result<Option<Saved>> {
    bash.send(&Request { command: script, ..Request::default() })?;
    bash.ended().await;
    Ok(bash.saved().await)
}
