//! One bash process that runs the driver.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use natives_base::{Error, Result, task::runtime};
use natives_sandbox::Sandbox;

use super::{
    driver,
    pipes::OutputPipes,
    protocol::{Position, Replies, Request},
    scratch::{Scratch, ScratchFile},
    state::Saved,
    stop::{Action, Observation, SAVE_TIMEOUT, Stop},
    sys::{self, PipeReader, WakeFifo},
};
use crate::process::{Environment, Epoch, Exit, Launch, ProcessName, ProcessTable, ProcessTree, Signal, Spawn};

pub struct Program {
    pub path: PathBuf,
    /// Becomes `$0`.
    pub name: String,
}

impl Program {
    pub fn launch(&self, script: &str, cwd: &Path, mut env: Environment) -> Launch {
        // Bash keeps the spelling of its directory, links included, if PWD names it.
        env.insert("PWD".into(), cwd.to_string_lossy().into());
        let args = ["-c", script, &self.name].map(Into::into).into();
        Launch { program: self.path.clone(), args, cwd: cwd.into(), env, terminal: None, scratch: None, sandbox: None }
    }
}

pub struct Bash {
    pub tree: Arc<ProcessTree>,
    pub scratch: Scratch,
    pub replies: Replies,
    request: ScratchFile,
    wake: WakeFifo,
    reader: PipeReader,
    buffer: Vec<u8>,
    /// The last request's.
    pub epoch: Option<Epoch>,
    /// In the process table, until it becomes another program.
    name: ProcessName,
}

impl Bash {
    /// Blocks until bash runs.
    pub fn spawn(
        program: &Program,
        cwd: &Path,
        mut env: Environment,
        keeps_state: bool,
        sandbox: Option<Arc<Sandbox>>,
        on_terminal: Option<Spawn>,
    ) -> Result<Self> {
        let _inside = runtime()?.enter();
        let failed = |cause| Error::io("set up the shell's channels in the temporary folder", cause);
        let mut scratch = Scratch::new(sandbox.as_deref())?;
        let request = scratch.file("request").map_err(failed)?;
        let notes = scratch.file("notes").map_err(failed)?.path;
        let wake = WakeFifo::open(&scratch).map_err(failed)?;
        let reader = PipeReader::open(&scratch, "replies", true).map_err(failed)?;
        let settings = [
            ("replies", reader.path()),
            ("wake", wake.path()),
            ("request", &request.path),
            ("notes", &notes),
            ("pwd_flag", sys::PWD_FLAG),
        ];
        env.extend(driver::environment(keeps_state).chain(settings.map(driver::variable)));
        let bootstrap = if on_terminal.is_some() { driver::TERMINAL_BOOTSTRAP } else { driver::BOOTSTRAP };
        let launch =
            Launch { scratch: scratch.folder().map(Into::into), sandbox, ..program.launch(bootstrap, cwd, env) };
        let tree = match on_terminal {
            Some(spawn) => spawn(launch)?,
            None => Arc::new(ProcessTree::spawn(&launch)?),
        };
        scratch.leave_removal_to(&tree);
        Ok(Self {
            tree,
            scratch,
            replies: Replies::default(),
            request,
            wake,
            reader,
            buffer: Vec::with_capacity(64 << 10),
            epoch: None,
            name: ProcessName::default(),
        })
    }

    /// False also when somebody has cleaned the temporary folder.
    pub fn is_usable(&self) -> bool {
        let paths = [self.wake.path(), self.reader.path(), &self.request.path];
        self.tree.exit().is_none() && paths.into_iter().all(sys::exists)
    }

    /// Whether its sandbox has been granted a path since, or a file has come that it has no rule for.
    pub fn has_outdated_rules(&self) -> bool {
        self.tree.confinement.as_ref().is_some_and(|confinement| confinement.is_outdated())
    }

    /// Whether it is confined, and an earlier command has left something in the background.
    pub fn has_confined_leftovers(&self) -> bool {
        self.tree.confinement.as_ref().is_some_and(|confinement| !confinement.is_shell_alone())
    }

    /// Waits for the reply that the driver sends when it starts.
    pub async fn ready(&mut self) -> Result<()> {
        let status = self.ended().await.status();
        if self.replies.status.is_none() {
            let cause = format!("it ended with status {status}; the `shell` option must name a bash");
            return Err(Error::new("ERR_SHELL_START", format!("Failed to start the shell: {cause}")));
        }
        self.name = self.tree.current_name();
        Ok(())
    }

    /// What bash starts from now on belongs to this request.
    pub fn send(&mut self, request: &Request) -> Result<()> {
        self.replies = Replies::default();
        self.epoch = Some(self.tree.begin_epoch(self.epoch));
        let sent: io::Result<()> = self.request.overwrite(request.encode().as_bytes()).and_then(|()| self.wake.wake());
        sent.map_err(|cause| Error::io("send the command to the shell", cause))
    }

    /// Resolves when the command has ended, or bash has. Safe to drop in `select!`.
    pub async fn ended(&mut self) -> Exit {
        loop {
            if let Some(status) = self.replies.status {
                return Exit::Code(status);
            }
            if let Some(exit) = self.next_event().await {
                return self.replies.status.map_or(exit, Exit::Code);
            }
        }
    }

    /// Fails if the last request's command was dropped for its `cwd` or `env`.
    pub fn check_overrides(&self) -> Result<()> {
        if self.replies.are_overrides_set == Some(false) {
            return Err(Error::invalid("Invalid env or cwd: bash refused it, as it does for a read-only variable"));
        }
        Ok(())
    }

    /// The state after the last request, unless bash has ended or is stuck without saving it.
    pub async fn saved(&mut self) -> Option<Saved> {
        let saving = async { while self.replies.saved.is_none() && self.next_event().await.is_none() {} };
        let _ = tokio::time::timeout(SAVE_TIMEOUT, saving).await;
        self.replies.saved.take()
    }

    /// Waits for more replies, or for the end of bash, which it returns.
    async fn next_event(&mut self) -> Option<Exit> {
        let exit = tokio::select! {
            biased;
            Ok(1..) = self.reader.read(&mut self.buffer) => None,
            exit = self.tree.wait() => Some(exit),
        };
        self.take_replies(exit.is_some()).await;
        exit
    }

    async fn take_replies(&mut self, all: bool) {
        if all {
            self.reader.read_rest(&mut self.buffer).await;
        }
        self.replies.push(&self.buffer);
        self.buffer.clear();
    }

    /// Ends what the last request started. Bash lives on if it can abandon the command; if not, it saves and exits.
    pub async fn stop(&mut self, pipes: &mut OutputPipes, grace: Duration) {
        self.tree.signal(Signal::STOP);
        let _ = self.request.clear();
        let mut stop = Stop::new(Instant::now(), grace, self.name);
        loop {
            let table = pipes.pump_during(ProcessTable::current()).await;
            let mut processes = self.epoch.map(|epoch| self.tree.started_in(&table, epoch)).unwrap_or_default();
            let has_exited = self.tree.exit().is_some();
            self.take_replies(true).await;
            let mut position = self.replies.position;
            match self.tree.root_in(&table) {
                Some(bash) if position == Position::Exec || bash.name != self.name => {
                    position = Position::Exec;
                    processes.insert(0, bash);
                }
                // No trap announces a substitution in the redirection of a compound command, but its pipe shows.
                Some(bash) if position == Position::Plain && !processes.is_empty() && bash.has_descriptor(3) => {
                    position = Position::Doubtful;
                }
                _ => {}
            }
            #[cfg(unix)]
            let heeds_exit_signal =
                self.tree.root_in(&table).is_some_and(|bash| bash.ignores(Signal::VTALRM) == Some(false));
            #[cfg(windows)]
            let heeds_exit_signal = false;
            let seen =
                Observation { position: (!has_exited).then_some(position), heeds_exit_signal, processes: &processes };
            let Some(actions) = stop.step(Instant::now(), &seen) else { return };
            for action in actions {
                match action {
                    Action::SignalBash(signal) => self.tree.signal(signal),
                    Action::Signal(process, signal) => process.send(signal),
                    Action::CloseOutput => pipes.close().await,
                }
            }
            self.tree.resume_keeper();
            let pause = tokio::time::sleep(stop.pause(Instant::now()));
            pipes
                .pump_during(async {
                    tokio::select! { () = pause => {}, () = self.moved_on(), if !has_exited => {} }
                })
                .await;
        }
    }

    async fn moved_on(&mut self) {
        let position = self.replies.position;
        while self.next_event().await.is_none() && self.replies.position == position {}
    }
}
