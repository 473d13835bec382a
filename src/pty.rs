//! `PtySession`. `lib/exec/pty.ts` holds the session; this is one run of a program in it.

mod options;

use std::{
    path::PathBuf,
    sync::{Arc, Weak},
};

use napi::{
    Either, Env,
    bindgen_prelude::{External, PromiseRaw, Uint8Array},
};
use napi_derive::napi;
use natives_base::{AbortReason, Error, Result};
use natives_exec::{
    process::{Condition, Environment, EnvironmentChanges, Exit, Launcher, Signal, Startup},
    pty::{PtyRun, Screen},
};
use natives_sandbox::Confinement;

use self::options::check_size;
use crate::{
    call::Call,
    js,
    sandbox::{Refusal, SandboxRequest, to_refusals},
    task,
};

/// What runs on a terminal.
#[napi(object, object_to_js = false)]
pub struct PtyProgramOptions {
    /// A command line for `sh -c`, or for the bash of `from`. Give this or `file`.
    pub command: Option<String>,
    /// A program to run with no shell: a path, or a name to find on `PATH`.
    pub file: Option<String>,
    /// The arguments of `file`, passed as they are.
    pub args: Option<Vec<String>>,
    /// The directory to run in. Default: the host's, or that of `from`.
    pub cwd: Option<String>,
    /// Variables to add to the host's. `null` removes one. `TERM` is `xterm-256color` unless it is set here.
    #[napi(ts_type = "Record<string, string | null | undefined>")]
    pub env: Option<EnvironmentChanges>,
    /// The terminal's width. Default: 120.
    pub cols: Option<f64>,
    /// The terminal's height. Default: 40.
    pub rows: Option<f64>,
    /// Emulate the screen, for `screen()` and `waitFor`, and answer the program's queries. Default: false.
    pub screen: Option<bool>,
    /// How many rows to keep above the screen. Needs `screen`. Default: 0.
    pub scrollback: Option<f64>,
    /// The milliseconds between TERM and KILL. Default: 2,000.
    pub kill_grace_ms: Option<f64>,
}

/// How a program on a terminal ended.
#[napi(object, object_from_js = false)]
pub struct PtyResult {
    /// Absent after a stop, and when a signal ended the program.
    pub exit_code: Option<i32>,
    /// The signal that ended the program, such as `SIGINT`. Absent after a stop.
    pub signal: Option<String>,
    /// It was stopped by `signal`, `cancelOnCtrlC`, `kill()` or `close()`.
    pub cancelled: bool,
    /// It was stopped by `timeoutMs`.
    pub timed_out: bool,
    /// In a sandbox, what the program was not let do.
    pub refusals: Option<Vec<Refusal>>,
}

/// A place on the screen.
#[napi(object, object_from_js = false)]
pub struct PtyCursor {
    /// From 0, so it indexes `lines`.
    pub row: u32,
    /// In columns, from 0.
    pub col: u32,
}

/// What a person would see on the terminal.
#[napi(object, object_from_js = false)]
pub struct PtyScreen {
    /// One for each row, with no escapes and no trailing spaces.
    pub lines: Vec<String>,
    /// Where the next character goes.
    pub cursor: PtyCursor,
    /// The rows above the screen, oldest first. Only from `screen({ scrollback: true })`.
    pub scrollback: Option<Vec<String>>,
}

/// How the system collects what is typed, while a program reads whole lines.
#[napi(object, object_from_js = false)]
pub struct PtyLineMode {
    /// The rest of a longer line is dropped.
    pub max_bytes: u32,
    pub echoes: bool,
}

#[napi]
pub struct NativePty {
    pid: u32,
    /// Until `finish` takes it.
    unstarted: Option<(Arc<PtyRun>, Startup)>,
    /// Weak, so that the descriptors close when the run ends and not when this object is collected.
    run: Weak<PtyRun>,
    screen: Option<Arc<Screen>>,
    scrollback: Option<usize>,
    confinement: Option<Arc<Confinement>>,
    cwd: PathBuf,
}

#[napi]
impl NativePty {
    /// Starts the program, so that its pid is known at once.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        options: PtyProgramOptions,
        host_env: Environment,
        #[napi(ts_arg_type = "object | undefined")] launcher: Option<&External<Box<dyn Launcher>>>,
        sandbox: Option<SandboxRequest>,
    ) -> js::Result<Self> {
        let plan = options.check(host_env, launcher.map(|launcher| &***launcher), sandbox)?;
        let scrollback = plan.scrollback;
        let (run, startup) = PtyRun::spawn(plan)?;
        let (pid, screen, run) = (run.tree.pid(), run.screen.clone(), Arc::new(run));
        let (confinement, cwd) = (run.tree.confinement.clone(), run.cwd.clone());
        Ok(Self {
            pid,
            screen,
            scrollback,
            confinement,
            cwd,
            run: Arc::downgrade(&run),
            unstarted: Some((run, startup)),
        })
    }

    #[napi(catch_unwind)]
    pub fn finish<'env>(
        &mut self,
        env: &'env Env,
        call: &Call,
        streams: bool,
    ) -> js::Result<PromiseRaw<'env, PtyResult>> {
        let (run, startup) = self.unstarted.take().ok_or_else(|| Error::internal("A terminal was run twice"))?;
        let (token, chunks) = (call.token(), streams.then(|| call.sender()).transpose()?);
        task::future(env, "pty.start", async move {
            let exit = run.finish(startup, chunks, &token).await?;
            let timed_out = exit.is_none() && token.reason() == Some(AbortReason::Timeout);
            Ok(PtyResult {
                exit_code: exit.and_then(Exit::code),
                signal: exit.and_then(Exit::signal_name),
                cancelled: exit.is_none() && !timed_out,
                timed_out,
                refusals: run.tree.refusals(&run.cwd).await.map(to_refusals),
            })
        })
    }

    #[napi]
    pub fn pid(&self) -> u32 {
        self.pid
    }

    #[napi(catch_unwind)]
    pub fn refusals(&self) -> Vec<Refusal> {
        self.confinement.as_ref().map(|confinement| to_refusals(confinement.refusals(&self.cwd))).unwrap_or_default()
    }

    #[napi(catch_unwind)]
    pub fn write(&self, data: Either<String, Uint8Array>) -> js::Result<()> {
        Ok(self.run.upgrade().map_or(Ok(()), |run| run.write(data.as_ref()))?)
    }

    #[napi(catch_unwind)]
    pub fn resize(&self, cols: f64, rows: f64) -> js::Result<()> {
        let size = check_size(cols, rows, self.scrollback)?;
        Ok(self.run.upgrade().map_or(Ok(()), |run| run.resize(size))?)
    }

    #[napi(catch_unwind)]
    pub fn signal(&self, signal: String) -> js::Result<()> {
        let signal = Signal::parse(&signal)?;
        if let Some(run) = self.run.upgrade() {
            run.tree.signal_all(signal);
        }
        Ok(())
    }

    #[napi]
    pub fn set_paused(&self, paused: bool) {
        if let Some(run) = self.run.upgrade() {
            run.paused.send_replace(paused);
        }
    }

    #[napi]
    pub fn has_application_cursor_keys(&self) -> bool {
        self.run.upgrade().is_some_and(|run| run.cursor_keys.lock().is_application_mode)
    }

    /// `null` while the program takes single keys, and where the system does not tell.
    #[napi(catch_unwind)]
    pub fn line_mode(&self) -> Option<PtyLineMode> {
        let mode = self.run.upgrade()?.line_mode()?;
        Some(PtyLineMode { max_bytes: mode.max_bytes, echoes: mode.echoes })
    }

    /// With neither number, it waits until the program wants input. False if the program ends first.
    #[napi(catch_unwind)]
    pub fn wait_for<'env>(
        &self,
        env: &'env Env,
        call: &Call,
        idle_ms: Option<f64>,
        port: Option<f64>,
    ) -> js::Result<PromiseRaw<'env, bool>> {
        let (run, token, condition) = (self.run.upgrade(), call.token(), Condition::new(idle_ms, port)?);
        task::future(env, "pty.waitFor", async move {
            let Some(run) = run else { return Ok(false) };
            token.race(run.wait_for(condition)).await?
        })
    }

    #[napi]
    pub fn has_screen(&self) -> bool {
        self.screen.is_some()
    }

    #[napi(catch_unwind)]
    pub fn screen(&self, with_scrollback: bool) -> js::Result<PtyScreen> {
        let mut scrollback = with_scrollback.then(Vec::new);
        let (lines, (row, col)) = self.emulator()?.rows(scrollback.as_mut());
        Ok(PtyScreen { lines, cursor: PtyCursor { row: row as u32, col: col as u32 }, scrollback })
    }

    /// The screen as it was printed: wrapped rows are joined, and the spaces before the cursor are kept.
    #[napi(catch_unwind)]
    pub fn screen_text(&self) -> js::Result<String> {
        Ok(self.emulator()?.text())
    }

    /// Leaves what is there now out of `new_lines`. Returns the cursor's line.
    #[napi(catch_unwind)]
    pub fn mark_screen(&self) -> js::Result<String> {
        Ok(self.emulator()?.mark())
    }

    /// The lines on and above the screen in which something was printed since `mark_screen`, as in `screen_text`.
    #[napi(catch_unwind)]
    pub fn new_lines(&self) -> js::Result<Vec<String>> {
        Ok(self.emulator()?.new_lines())
    }

    /// A number that grows when the screen may have changed, or `null` once it no longer can.
    #[napi]
    pub fn screen_version(&self) -> js::Result<Option<f64>> {
        Ok(self.emulator()?.version().map(|version| version as f64))
    }

    #[napi(catch_unwind)]
    pub fn screen_changed<'env>(&self, env: &'env Env, call: &Call, since: f64) -> js::Result<PromiseRaw<'env, ()>> {
        let (screen, token) = (self.emulator()?.clone(), call.token());
        Ok(task::promise(env, async move { token.race(screen.changed(since as u64)).await })?)
    }
}

impl NativePty {
    fn emulator(&self) -> Result<&Arc<Screen>> {
        let missing = || Error::new("ERR_INVALID_STATE", "Failed to read the screen: start needs `screen: true`");
        self.screen.as_ref().ok_or_else(missing)
    }
}
