//! One bash process that runs the driver.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    driver::{self, Paths, Request, Unwind},
    sys::{self, Bell, Inlet},
    taps::Taps,
};
use crate::{
    error::{Error, Result},
    process::{Environment, Epoch, Exit, Launch, Signal, Stop, Tree},
    task::{CancelToken, runtime},
};

/// How long bash gets to wind up after its programs are gone, before the next harsher measure.
const WIND_UP: Duration = Duration::from_millis(250);
/// Time enough for a builtin, and too little for a program.
const QUICK: Duration = Duration::from_micros(300);

pub struct Program {
    pub path: PathBuf,
    /// Becomes `$0`.
    pub name: String,
}

/// How a request ended.
pub struct Ending {
    /// `None` after a stop.
    pub exit: Option<Exit>,
    pub replies: Vec<u8>,
}

pub struct Bash {
    pub tree: Arc<Tree>,
    pub scratch: PathBuf,
    request: File,
    bell: Bell,
    inlet: Inlet,
    replies: Vec<u8>,
    epoch: Option<Epoch>,
    /// The last request was answered within `QUICK`.
    was_quick: bool,
}

impl Bash {
    /// The driver sends one reply when it is ready.
    pub fn spawn(program: &Program, cwd: &Path, mut env: Environment, keeps_state: bool) -> Result<Self> {
        let _inside = runtime()?.enter();
        let failed = |cause| Error::io("set up the shell's channels", cause);
        let folder = scratch_folder()?;
        let scratch = folder.path().to_owned();
        let (replies, bell) = (sys::channel_path(&scratch, "replies"), sys::channel_path(&scratch, "bell"));
        let request = scratch.join("request");
        let script = driver::script(
            &Paths {
                replies: &replies,
                bell: &bell,
                request: &request.to_string_lossy(),
                stdout: &sys::channel_path(&scratch, "stdout"),
            },
            keeps_state,
        );
        let request = File::create(request).map_err(failed)?;
        let (bell, inlet) = (Bell::open(&bell).map_err(failed)?, Inlet::open(&replies, true).map_err(failed)?);
        // Bash keeps the spelling of its directory, links included, if PWD names it.
        env.insert("PWD".into(), cwd.to_string_lossy().into());
        let tree = Tree::spawn(&Launch {
            program: program.path.clone(),
            args: ["-c", &script, &program.name].map(Into::into).into(),
            cwd: cwd.into(),
            env,
            terminal: None,
            scratch: Some(scratch.clone()),
        })?;
        // The tree removes it from here on.
        let _ = folder.keep();
        Ok(Self {
            tree: Arc::new(tree),
            scratch,
            request,
            bell,
            inlet,
            replies: Vec::new(),
            epoch: None,
            was_quick: false,
        })
    }

    /// False also when somebody has removed its temporary folder.
    pub fn is_usable(&self) -> bool {
        self.tree.exit().is_none() && self.scratch.join("request").exists()
    }

    /// Waits for the first reply.
    pub async fn ready(&mut self) -> Result<()> {
        let exit = self.settled().await;
        match driver::reply_status(&std::mem::take(&mut self.replies)) {
            Some(_) => Ok(()),
            None => Err(Error::new(
                "ERR_SHELL_START",
                format!(
                    "Failed to start the shell: it ended with status {}; the `shell` option must name a bash",
                    exit.status()
                ),
            )),
        }
    }

    /// What is started from now on belongs to a new run.
    pub fn begin_run(&mut self) {
        self.epoch = Some(self.tree.begin_epoch(self.epoch));
    }

    /// Runs a request to its end, or stops it when `token` does.
    pub async fn perform(
        &mut self,
        request: &Request<'_>,
        mut taps: Option<Taps<'_>>,
        token: &CancelToken,
        grace: Duration,
    ) -> Result<Ending> {
        self.send(request).map_err(|cause| Error::io("send the command to the shell", cause))?;
        let sent = Instant::now();
        if request.is_short && self.was_quick {
            self.poll_for_reply(sent + QUICK);
        }
        let exit = while_pumping(&mut taps, token.race(self.settled())).await.ok();
        self.was_quick = sent.elapsed() < QUICK;
        if exit.is_none() {
            taps.iter_mut().for_each(|taps| taps.transcript.stopping = true);
            while_pumping(&mut taps, self.stop(request.traps.unwind, grace)).await;
        }
        taps.into_iter().for_each(Taps::finish);
        Ok(Ending { exit, replies: std::mem::take(&mut self.replies) })
    }

    /// All but short commands go through a file, because bash reads a pipe one byte at a time.
    fn send(&mut self, request: &Request) -> io::Result<()> {
        if request.is_short {
            // The space keeps `read` from dropping a last character that is in IFS.
            return self.bell.ring(&[request.command, b" \n"].concat());
        }
        self.request.rewind()?;
        self.request.write_all(&request.encode())?;
        self.bell.ring(b"\n")
    }

    /// Going to sleep and being woken takes as long as a builtin does.
    fn poll_for_reply(&mut self, deadline: Instant) {
        while self.replies.is_empty() && Instant::now() < deadline {
            std::thread::yield_now();
            self.inlet.read_rest(&mut self.replies);
        }
    }

    /// Resolves when the driver has replied or bash has ended. Safe to drop in `select!`.
    async fn settled(&mut self) -> Exit {
        loop {
            if let Some(status) = driver::reply_status(&self.replies) {
                return Exit::Code(status);
            }
            self.replies.reserve(1024);
            tokio::select! {
                biased;
                Ok(_) = self.inlet.read(&mut self.replies) => {}
                exit = self.tree.wait() => {
                    self.inlet.read_rest(&mut self.replies);
                    return exit;
                }
            }
        }
    }

    /// Ends what this run started. Bash lives on if it can abandon the command safely; if not, it saves and exits.
    async fn stop(&mut self, unwind: Option<Unwind>, grace: Duration) {
        let (tree, epoch) = (self.tree.clone(), self.epoch);
        let started = || epoch.map(|epoch| tree.started_in(epoch)).unwrap_or_default();
        let mut processes = started();
        let mut must_exit = unwind != Some(Unwind::ToDriver) || processes.is_empty();
        // Bash hears first, or it would go on to the next command when this one dies.
        if must_exit {
            tree.signal(Signal::TERM);
        }
        #[cfg(unix)]
        {
            if !must_exit || unwind == Some(Unwind::Exit) {
                tree.signal(Signal(libc::SIGURG));
            }
            tree.signal(Signal(libc::SIGCONT));
        }
        let (mut stop, mut quiet_since) = (Stop::new(grace), Instant::now());
        let mut is_done = false;
        loop {
            let is_busy = stop.signal(&processes);
            if is_done && !is_busy {
                return;
            }
            if is_busy && !stop.is_past_grace() {
                quiet_since = Instant::now();
            } else if !is_done && quiet_since.elapsed() > WIND_UP {
                if !must_exit {
                    tree.signal(Signal::TERM);
                    (must_exit, quiet_since) = (true, Instant::now());
                } else if stop.is_past_grace() {
                    tree.signal(Signal::KILL);
                }
            }
            tokio::select! {
                () = stop.pause() => {}
                () = self.wound_up(must_exit), if !is_done => is_done = true,
            }
            processes = started();
        }
    }

    async fn wound_up(&mut self, must_exit: bool) {
        self.settled().await;
        // A reply that crossed our TERM does not save bash from it, unless it has a trap for TERM and is idle by now.
        if must_exit && self.tree.exit().is_none() {
            self.tree.signal(Signal::KILL);
            self.tree.wait().await;
        }
    }
}

pub async fn while_pumping<T>(taps: &mut Option<Taps<'_>>, work: impl Future<Output = T>) -> T {
    let Some(taps) = taps else { return work.await };
    tokio::select! {
        biased;
        value = work => value,
        never = taps.pump() => match never {},
    }
}

/// Private to the user. The dot keeps it out of `rm -rf /tmp/*`.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".agent-natives-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    // Each write to a FIFO updates its time, which on a disk goes through the journal.
    let in_memory =
        (cfg!(target_os = "linux") && std::env::var_os("TMPDIR").is_none()).then(|| builder.tempdir_in("/dev/shm"));
    in_memory
        .and_then(io::Result::ok)
        .map_or_else(|| builder.tempdir(), Ok)
        .map_err(|cause| Error::io("create the shell's temporary folder", cause))
}
