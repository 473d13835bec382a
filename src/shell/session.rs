//! A shell's life across the bash processes that carry it.

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use super::{
    bash::{Bash, Ending},
    command::{Command, Config, Outcome},
    direct,
    driver::{NULL_DEVICE, Request, Then, Unwind},
    input::Stdin,
    inspect,
    overrides::Overrides,
    snapshot,
    state::{Saved, nearest_directory},
    taps::Taps,
    transcript::{Follower, Transcript},
    trees::Trees,
};
use crate::{
    error::{Error, Result},
    process::{Exit, Signal, check_directory},
    task::CancelToken,
};

/// All that a new bash needs to take over.
#[derive(Clone, Default)]
pub struct Memory {
    pub cwd: PathBuf,
    /// `None` while the state is that of a new bash.
    saved: Option<Arc<Saved>>,
    /// Commands to run after `saved` is restored: the end of a run's overrides that its bash did not live to see.
    unfinished: Vec<u8>,
    status: i32,
}

impl Memory {
    pub fn starting_in(cwd: PathBuf) -> Self {
        Self { cwd, ..Self::default() }
    }
}

pub struct Session {
    config: Arc<Config>,
    pub memory: Memory,
    trees: Trees,
    /// It runs one command, and bash then exits as under `bash -c`.
    is_single: bool,
    bash: Option<Bash>,
    /// The current bash has taken over the memory.
    is_prepared: bool,
    has_started: bool,
}

impl Session {
    pub fn new(config: Arc<Config>, memory: Memory, trees: Trees, is_single: bool) -> Self {
        let has_started = memory.saved.is_some();
        Self { config, memory, trees, is_single, bash: None, is_prepared: false, has_started }
    }

    /// Starts bash now rather than at the first run.
    pub fn spawn(&mut self) -> Result<&mut Bash> {
        if let Some(bash) = self.bash.take() {
            return Ok(self.bash.insert(bash));
        }
        if !self.has_started {
            check_directory(&self.memory.cwd)?;
        }
        self.memory.cwd = nearest_directory(&self.memory.cwd).to_owned();
        let bash = Bash::spawn(&self.config.program()?, &self.memory.cwd, self.config.env.clone(), !self.is_single)?;
        self.trees.add(bash.tree.clone());
        self.is_prepared = false;
        Ok(self.bash.insert(bash))
    }

    /// Ends the current bash. What it left in the background stays in `trees`.
    pub fn release(&mut self) {
        if let Some(bash) = self.bash.take() {
            bash.tree.signal(Signal::KILL);
        }
    }

    pub fn directory_for(&self, cwd: Option<&Path>) -> Result<Option<PathBuf>> {
        let Some(cwd) = cwd else { return Ok(None) };
        // As `cd` does, `..` is taken from the spelling of the path.
        let mut dir = PathBuf::new();
        for component in self.memory.cwd.join(cwd).components() {
            match component {
                Component::ParentDir => drop(dir.pop()),
                other => dir.push(other),
            }
        }
        check_directory(&dir).map(|()| Some(dir))
    }

    pub async fn run(&mut self, command: &Command, follower: Follower, token: &CancelToken) -> Result<Outcome> {
        let overrides = Overrides { cwd: self.directory_for(command.cwd.as_deref())?, env: &command.env };
        let mut transcript = Transcript::new(command.output, follower)?;
        if self.is_single
            && self.bash.is_none()
            && self.config.snapshot.is_none()
            && direct::suits(command, &self.config.env)
        {
            let cwd = self.memory.cwd.clone();
            let exit = direct::run(
                &self.config.program()?,
                &cwd,
                &self.config.env,
                command,
                &self.trees,
                &mut transcript,
                token,
            )
            .await?;
            return Ok(Outcome { exit, output: transcript.finish(), cwd, reset: false });
        }
        let was_lost = self.bash.as_ref().is_some_and(|bash| !bash.is_usable());
        if was_lost {
            self.release();
        }
        let (mut ended_in, before) = (None, (!self.is_prepared || self.bash.is_none()).then(|| self.memory.clone()));
        let exit = match self.prepare(token, command.grace).await {
            Ok(()) if token.reason().is_none() => {
                let (exit, cwd) = self.run_prepared(command, &overrides, &mut transcript, token).await?;
                ended_in = Some(cwd);
                exit
            }
            Ok(()) => None,
            Err(error) => {
                // Half a snapshot must not pass for the session's state.
                self.memory = before.unwrap_or_else(|| self.memory.clone());
                self.release();
                token.unless_stopped(Err(error)).map(|()| None)?
            }
        };
        let reset = !self.is_single && (was_lost || (ended_in.is_some() && self.bash.is_none()));
        Ok(Outcome {
            exit,
            output: transcript.finish(),
            cwd: ended_in.unwrap_or_else(|| self.memory.cwd.clone()),
            reset,
        })
    }

    /// Makes sure of a bash that has the session's state.
    async fn prepare(&mut self, token: &CancelToken, grace: Duration) -> Result<()> {
        token.heartbeat()?;
        self.spawn()?;
        if self.is_prepared {
            return Ok(());
        }
        let bash = self.spawn()?;
        token.race(bash.ready()).await??;
        bash.begin_run();
        let scratch = bash.scratch.clone();
        let script = match (&self.memory.saved, &self.config.snapshot) {
            (Some(saved), _) => Some([&saved.script(&self.config.env), &b"\n"[..], &self.memory.unfinished].concat()),
            (None, Some(snapshot)) => Some(snapshot::source_command(snapshot, &scratch)?.into_bytes()),
            (None, None) => None,
        };
        if let Some(script) = script {
            let exit = self.perform(&Request::internal(&script, Then::SaveAndReply), None, token, grace).await?;
            token.heartbeat()?;
            if self.bash.is_none() {
                let status = exit.map_or(1, Exit::status);
                return Err(Error::new(
                    "ERR_SHELL_START",
                    format!(
                        "Failed to start the shell: it ended with status {status} while loading snapshotPath or its state"
                    ),
                ));
            }
            if exit != Some(Exit::Code(0)) {
                snapshot::check_syntax(&scratch)?;
            }
            self.memory.unfinished.clear();
        }
        (self.is_prepared, self.has_started) = (true, true);
        Ok(())
    }

    /// Returns how the command ended, and in which directory.
    async fn run_prepared(
        &mut self,
        command: &Command,
        overrides: &Overrides<'_>,
        transcript: &mut Transcript,
        token: &CancelToken,
    ) -> Result<(Option<Exit>, PathBuf)> {
        if overrides.is_empty() {
            let exit = self.run_command(command, transcript, token).await?;
            return Ok((exit, self.memory.cwd.clone()));
        }
        if self.memory.saved.is_none() && !self.is_single {
            self.tidy(b"", Then::SaveAndReply).await?;
        }
        let before = self.memory.saved.clone().unwrap_or_default();
        let exit = match self.tidy(overrides.apply().as_bytes(), Then::Reply).await? {
            Some(Exit::Code(0)) => {
                self.memory.cwd = overrides.cwd.clone().unwrap_or_else(|| self.memory.cwd.clone());
                self.run_command(command, transcript, token).await
            }
            _ => Err(Error::invalid("Invalid env or cwd: bash refused it, as it does for a read-only variable")),
        };
        let ended_in = if exit.is_ok() { self.memory.cwd.clone() } else { overrides.cwd.clone().unwrap_or_default() };
        if !self.is_single {
            self.memory.unfinished = overrides.revert(&before, &ended_in);
            if overrides.cwd.as_ref() == Some(&ended_in) {
                self.memory.cwd = before.cwd.clone();
            }
            if self.bash.is_some() {
                let was_saved = self.memory.saved.as_ref().is_some_and(|saved| !Arc::ptr_eq(saved, &before));
                let script = std::mem::take(&mut self.memory.unfinished);
                self.tidy(&script, if was_saved { Then::SaveAndReply } else { Then::Reply }).await?;
            }
        }
        Ok((exit?, ended_in))
    }

    async fn run_command(
        &mut self,
        command: &Command,
        transcript: &mut Transcript,
        token: &CancelToken,
    ) -> Result<Option<Exit>> {
        self.spawn()?.begin_run();
        let stdin = Stdin::new(&command.stdin)?;
        let before = self.memory.saved.clone();
        let mut exit = self.run_text(command.text.as_bytes(), &stdin.path, transcript, token, command.grace).await?;
        // As under `bash -c`, an EXIT trap runs when the command that set it ends.
        let is_fresh = |saved: &&Arc<Saved>| before.as_ref().is_none_or(|before| !Arc::ptr_eq(before, saved));
        if let Some(trap) = self.memory.saved.as_ref().filter(is_fresh).and_then(|saved| saved.exit_trap())
            && exit.is_some()
            && self.bash.is_some()
        {
            let trap_exit = self.run_text(&trap, NULL_DEVICE, transcript, token, command.grace).await?;
            if trap_exit.is_none() || self.bash.is_none() {
                exit = trap_exit;
            }
            self.memory.status = exit.map_or(self.memory.status, Exit::status);
        }
        if exit.is_none() && self.bash.is_some() {
            // Bash would otherwise report the killed jobs during the next run.
            self.tidy(br"\builtin jobs", Then::Reply).await?;
        }
        Ok(exit)
    }

    async fn run_text(
        &mut self,
        text: &[u8],
        stdin: &str,
        transcript: &mut Transcript,
        token: &CancelToken,
        grace: Duration,
    ) -> Result<Option<Exit>> {
        let taps = Taps::open(&self.spawn()?.scratch, transcript)
            .map_err(|cause| Error::io("open the output channel", cause))?;
        let (stdout, stderr) = (taps.path(0).unwrap_or(NULL_DEVICE).to_owned(), taps.path(1).map(str::to_owned));
        let (readable, saved) = (String::from_utf8_lossy(text), self.memory.saved.as_deref());
        let mut traps = inspect::traps_for(&readable, saved);
        let then = if self.is_single {
            traps.unwind = traps.unwind.filter(|unwind| *unwind == Unwind::Exit);
            Then::Exit
        } else if inspect::leaves_state_alone(&readable, saved) {
            Then::Reply
        } else {
            Then::SaveAndReply
        };
        let is_short = then == Then::Reply
            && traps.unwind == Some(Unwind::ToDriver)
            && stdin == NULL_DEVICE
            && stderr.is_none()
            && inspect::is_short(&readable, saved);
        let request = Request {
            is_short,
            command: text,
            stdin,
            stdout: &stdout,
            stderr: stderr.as_deref(),
            previous_status: self.memory.status,
            then,
            traps,
        };
        let exit = self.perform(&request, Some(taps), token, grace).await?;
        self.memory.status = exit.unwrap_or(Exit::Signal(Signal::TERM)).status();
        Ok(exit)
    }

    /// Runs brief commands of our own. The caller's stop does not apply, as half of them would leave a wrong state.
    async fn tidy(&mut self, script: &[u8], then: Then) -> Result<Option<Exit>> {
        const STUCK_MS: f64 = 10_000.0;
        self.perform(&Request::internal(script, then), None, &CancelToken::new(Some(STUCK_MS), None)?, Duration::ZERO)
            .await
    }

    /// Runs a request, and remembers any state that bash saved.
    async fn perform(
        &mut self,
        request: &Request<'_>,
        taps: Option<Taps<'_>>,
        token: &CancelToken,
        grace: Duration,
    ) -> Result<Option<Exit>> {
        let bash = self.spawn()?;
        let Ending { exit, replies } = bash.perform(request, taps, token, grace).await?;
        if bash.tree.exit().is_some() {
            self.release();
        }
        if let Some(saved) = Saved::parse(&replies, self.memory.saved.as_deref()) {
            if saved.cwd.is_absolute() {
                self.memory.cwd = saved.cwd.clone();
            }
            // A single session's saves hold only the directory.
            if !self.is_single {
                self.memory.saved = Some(Arc::new(saved));
            }
        }
        Ok(exit)
    }
}
