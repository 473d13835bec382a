//! What the user's own terminal has. A session and its jobs share it, and it is loaded on first use.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use natives_base::{CancelToken, Error, Result, task::off_worker};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{
    command::Config,
    confined_variables, driver,
    pipes::OutputPipes,
    protocol::Replies,
    scratch::{Scratch, ScratchFile},
    search_path::keep_hosts_front,
    standard_commands::users_variables,
    state::{Saved, is_name},
    transcript::{Followers, OutputOptions, Transcript},
    trees::ProcessTrees,
    user_shell::UserShell,
};
use crate::{
    output::CaptureOptions,
    process::{Environment, Exit, Launch, ProcessTree},
};

const START_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPORT_BYTES: u64 = 256 << 20;
const MESSAGES: OutputOptions = OutputOptions {
    capture: CaptureOptions { max_bytes: 2000, plain: true, mark_omitted: true },
    encoding: encoding_rs::UTF_8,
    spill: false,
    split_stderr: false,
};
/// What an interactive shell says only because it has no terminal.
const EXPECTED_MESSAGES: [&str; 4] =
    ["cannot set terminal process group", "no job control", "Inappropriate ioctl for device", "not a tty"];

pub struct UserEnvironment {
    config: Arc<Config>,
    cwd: PathBuf,
    trees: ProcessTrees,
    closing: CancelToken,
    /// Final once its sender is gone.
    state: OnceLock<watch::Receiver<Option<Arc<Saved>>>>,
    warnings: Mutex<Vec<String>>,
}

impl UserEnvironment {
    pub fn new(config: Arc<Config>, cwd: PathBuf, trees: ProcessTrees, closing: CancelToken) -> Self {
        Self { config, cwd, trees, closing, state: OnceLock::new(), warnings: Mutex::default() }
    }

    /// Call it inside the runtime. Loading goes on when the run that first needed it is stopped, for the next to use.
    pub fn start(self: &Arc<Self>) {
        self.state.get_or_init(|| {
            let ((sender, receiver), this) = (watch::channel(None), self.clone());
            tokio::spawn(async move {
                match this.load().await {
                    Ok(state) => drop(sender.send_replace(Some(state.into()))),
                    Err(error) => this.warn(format!("The session has the host's environment, not the user's: {error}")),
                }
            });
            receiver
        });
    }

    /// `None` if it failed, or was never started.
    pub async fn state(&self) -> Option<Arc<Saved>> {
        let mut state = self.state.get()?.clone();
        while state.changed().await.is_ok() {}
        state.borrow().clone()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock())
    }

    fn warn(&self, warning: String) {
        self.warnings.lock().push(warning);
    }

    async fn load(&self) -> Result<Saved> {
        let deadline = Instant::now() + START_TIMEOUT;
        let (mut exit, mut stderr, mut state) = self.run_shell(false, deadline).await?;
        if state.is_none() && exit == Some(Exit::Code(0)) {
            (exit, stderr, state) = self.run_shell(true, deadline).await?;
            if state.is_some() {
                self.warn("The start-up files of $SHELL exec another shell, whose own may not have been read".into());
            }
        }
        let is_expected = |line: &&str| {
            ["", "exit", "logout"].contains(&line.trim()) || EXPECTED_MESSAGES.iter().any(|part| line.contains(part))
        };
        let messages: Vec<&str> = stderr.lines().filter(|line| !is_expected(line)).collect();
        if !messages.is_empty() {
            self.warn(format!("While $SHELL started, it reported:\n{}", messages.join("\n")));
        }
        let cause = match exit {
            Some(exit) => format!("$SHELL ended with status {} before its start-up files did", exit.status()),
            None => "the start-up files of $SHELL did not finish within 5 s".into(),
        };
        state.ok_or_else(|| Error::new("ERR_SHELL_START", cause))
    }

    /// Returns how the user's shell ended unless it was stopped, its errors, and its state.
    async fn run_shell(&self, uses_input: bool, deadline: Instant) -> Result<(Option<Exit>, String, Option<Saved>)> {
        let (config, cwd) = (self.config.clone(), self.cwd.clone());
        let UserShell { program, cwd, mut env, sandbox, withheld } =
            off_worker(move || UserShell::plan(&config, cwd)).await??;
        let (scratch, failed) =
            (Scratch::new(sandbox.as_deref())?, |cause| Error::io("set up the shell's channels", cause));
        let mut report = scratch.file("report").map_err(failed)?;
        let mut pipes =
            OutputPipes::open(&scratch, Transcript::new(MESSAGES, Followers::default())?).map_err(failed)?;
        let main = format!("{} {}", *driver::ALIAS_WITHOUT_ASKING, *driver::START_USER_SHELL);
        let settings = [
            ("main", main.as_str()),
            ("report", &report.path),
            ("messages", pipes.path(0).unwrap_or_default()),
            ("uses_input", if uses_input { "1" } else { "" }),
        ];
        env.extend(settings.map(driver::variable));
        let launch = program.launch(driver::BOOTSTRAP, &cwd, env);
        let launch = Launch { scratch: sandbox.as_ref().and(scratch.folder()).map(Into::into), sandbox, ..launch };
        let tree = Arc::new(off_worker(move || ProcessTree::spawn(&launch)).await??);
        // What the files leave running, such as `ssh-agent`, lives as long as the session.
        self.trees.add(tree.clone());
        let ended = self.closing.race(tokio::time::timeout_at(deadline.into(), tree.wait()));
        let (exit, mut state) = (pipes.pump_during(ended).await.ok().and_then(|exit| exit.ok()), None);
        pipes.close().await;
        if exit.is_none() {
            tree.end(Duration::ZERO).await;
        } else {
            let config = self.config.clone();
            state = off_worker(move || read_report(&mut report, &config, withheld)).await?;
        }
        Ok((exit, pipes.transcript.finish().await.stdout.text, state))
    }
}

/// What the session takes of the state that the user's shell has written, if it has.
fn read_report(report: &mut ScratchFile, config: &Config, withheld: Environment) -> Option<Saved> {
    let printed = report.read(MAX_REPORT_BYTES).ok()?;
    let path = printed.split(|byte| *byte == 0).find_map(|record| record.strip_prefix(b"path="))?;
    let changes = std::str::from_utf8(path).map(|path| keep_hosts_front(&config.host_env, path)).unwrap_or_default();
    let mut replies = Replies::default();
    replies.push(&printed);
    replies.push(b"\0saved=\0");
    let theirs = users_variables(replies.saved?);
    let declared = theirs.declarations();
    let restored = (withheld.into_iter())
        .filter(|(name, _)| is_name(name) && !declared.contains_key(name.as_str()))
        .map(|(name, value)| (name, Some(value)));
    let changes = restored.chain(changes).collect();
    Some(confined_variables::without_secrets(config, theirs.with_exports(&changes)))
}
