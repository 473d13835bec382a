//! One program on a terminal, from its start until nothing of it is left.

use std::{collections::VecDeque, path::PathBuf, sync::Arc, time::Duration};

use natives_base::{
    CancelToken, Error, Result,
    bridge::Sender,
    task::{runtime, thread_end},
};
use parking_lot::Mutex;
use portable_pty::PtySize;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::{
    cursor_keys::CursorKeys,
    line_mode::LineMode,
    program::PtyProgram,
    screen::Screen,
    sys::{self, Terminal},
};
use crate::{
    output::{Activity, Decoder, TimeSlice},
    process::{Condition, Exit, Launch, ProcessTree, Startup, Watched},
};

const MAX_UNREAD_INPUT_BYTES: usize = 64 << 20;
/// A program that asks without ever reading loses the answers.
const MAX_INPUT_BEFORE_ANSWER_BYTES: usize = 1 << 20;
const PIECE_BYTES: usize = 16 << 10;
/// More than a terminal holds. Output past this comes from a process outside the tree, which may never stop.
const MAX_FINAL_BYTES: usize = 1 << 20;
const SECOND_HANG_UP_AFTER: Duration = Duration::from_millis(100);

pub struct PtyPlan<'a> {
    pub program: PtyProgram<'a>,
    pub size: PtySize,
    /// `None` for no screen at all.
    pub scrollback: Option<usize>,
    pub grace: Duration,
}

pub struct PtyRun {
    pub tree: Arc<ProcessTree>,
    /// Where its first program started.
    pub cwd: PathBuf,
    pub screen: Option<Arc<Screen>>,
    pub paused: watch::Sender<bool>,
    pub cursor_keys: Mutex<CursorKeys>,
    terminal: Terminal,
    grace: Duration,
    input: Mutex<VecDeque<u8>>,
    has_input: Notify,
    activity: Activity,
    /// Everything is gone, and all output has been passed on.
    finished: CancellationToken,
}

impl PtyRun {
    pub fn spawn(PtyPlan { program, size, scrollback, grace }: PtyPlan) -> Result<(Self, Startup)> {
        let _inside = runtime()?.enter();
        let mut spawned = None;
        let mut spawn = |launch: Launch| {
            let cwd = launch.cwd.clone();
            let (terminal, tree) = Terminal::spawn(launch, size)?;
            tree.die_with(thread_end());
            Ok(spawned.insert((terminal, Arc::new(tree), cwd)).1.clone())
        };
        let startup: Startup = match program {
            PtyProgram::Direct(launch) => {
                let (sandbox, spawned) = (launch.sandbox.clone(), spawn(launch));
                // It is this program's alone, and what it holds now goes with the tree.
                sandbox.iter().for_each(|sandbox| sandbox.close());
                spawned.map(|_| Box::pin(async { Ok(()) }))?
            }
            PtyProgram::UnderShell { launcher, command, cwd, env } => launcher.launch(command, cwd, env, &mut spawn)?,
        };
        let (terminal, tree, cwd) = spawned.ok_or_else(|| Error::internal("A launcher started nothing"))?;
        let run = Self {
            tree,
            cwd,
            screen: scrollback.map(|scrollback| Arc::new(Screen::new(size, scrollback))),
            paused: watch::Sender::new(false),
            cursor_keys: Mutex::default(),
            terminal,
            grace,
            input: Mutex::default(),
            has_input: Notify::new(),
            activity: Activity::default(),
            finished: CancellationToken::new(),
        };
        Ok((run, startup))
    }

    /// False if the program ends first.
    pub async fn wait_for(&self, condition: Condition) -> Result<bool> {
        let device = self.terminal.device().map(Arc::new);
        let input = || device.clone().filter(|_| self.input.lock().is_empty());
        tokio::select! {
            biased;
            _ = self.tree.wait() => {}
            met = condition.wait(Watched { pid: self.tree.pid(), activity: &self.activity, input: &input }) => return met.map(|()| true),
        }
        self.finished.cancelled().await;
        Ok(false)
    }

    /// `None` while the program takes single keys, and where the system does not tell.
    pub fn line_mode(&self) -> Option<LineMode> {
        self.terminal.line_mode()
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.activity.note_input();
        self.queue_input(bytes)
    }

    fn queue_input(&self, bytes: &[u8]) -> Result<()> {
        let mut input = self.input.lock();
        if input.len() + bytes.len() > MAX_UNREAD_INPUT_BYTES {
            return Err(Error::limit("Failed to write to the terminal: more than 64 MiB would be waiting to be read"));
        }
        input.extend(bytes);
        self.has_input.notify_one();
        Ok(())
    }

    pub fn resize(&self, size: PtySize) -> Result<()> {
        if self.tree.exit().is_some() {
            return Ok(());
        }
        // The screen goes first, so that it is ready for the redraw.
        if let Some(screen) = &self.screen {
            screen.resize(size);
        }
        self.terminal.resize(size).map_err(|cause| Error::io("resize the terminal", cause))
    }

    /// Resolves when every process is gone and all output has been passed on. `None` means that `token` stopped it.
    pub async fn finish(
        &self,
        mut startup: Startup,
        chunks: Option<Sender>,
        token: &CancelToken,
    ) -> Result<Option<Exit>> {
        let _finished = self.finished.drop_guard_ref();
        let gone = CancellationToken::new();
        let supervise = async {
            // It is only borrowed, as a shell that is stopped while it starts needs its channels in order to exit.
            let program = async {
                startup.as_mut().await?;
                Ok(self.tree.wait().await)
            };
            let exit = token.race(program).await.ok().transpose();
            self.end_processes().await;
            self.terminal.hang_up();
            gone.cancel();
            exit
        };
        // On macOS a session leader's exit waits until its terminal is drained, so output is read meanwhile.
        tokio::join!(supervise, self.pump_output(chunks, token, &gone), gone.run_until_cancelled(self.pump_input())).0
    }

    async fn end_processes(&self) {
        sys::hang_up_on_shells(&self.tree);
        let mut ended = std::pin::pin!(self.tree.end(self.grace));
        // A bash on its way to a prompt can sleep through the first. More than two would keep restarting a trap.
        if tokio::time::timeout(SECOND_HANG_UP_AFTER, &mut ended).await.is_err() {
            sys::hang_up_on_shells(&self.tree);
            ended.await;
        }
    }

    async fn pump_input(&self) {
        loop {
            let piece: Vec<u8> = self.input.lock().iter().take(PIECE_BYTES).copied().collect();
            if piece.is_empty() {
                // A write may have come since, so the queue must not be replaced.
                self.input.lock().shrink_to_fit();
                self.has_input.notified().await;
                continue;
            }
            let Ok(written) = self.terminal.write(&piece).await else { return };
            self.input.lock().drain(..written);
        }
    }

    async fn pump_output(&self, chunks: Option<Sender>, token: &CancelToken, gone: &CancellationToken) {
        let (mut buffer, mut decoder) = (vec![0; PIECE_BYTES], Decoder::default());
        let mut slice = TimeSlice::begin();
        let mut pass_on = async |bytes: &[u8]| {
            self.activity.held_during(self.unpaused(token)).await;
            self.cursor_keys.lock().feed(bytes);
            // The screen goes first, so that a callback finds its chunk there.
            if let Some(screen) = &self.screen {
                let answers = self.activity.held_during(screen.feed(bytes, &mut slice, token)).await;
                if !answers.is_empty() && self.input.lock().len() < MAX_INPUT_BEFORE_ANSWER_BYTES {
                    let _ = self.queue_input(answers.as_bytes());
                }
            }
            self.tree.confinement.iter().for_each(|confinement| confinement.note_output(bytes));
            self.activity.note_output(bytes);
            if let Some(chunks) = &chunks {
                chunks.push(decoder.decode(bytes));
            }
            // Output may never run dry, and the stop is noticed by this same task.
            slice.yield_if_over().await;
        };
        while let Some(length @ 1..) = gone.run_until_cancelled(self.read(&mut buffer, chunks.as_ref())).await {
            pass_on(&buffer[..length]).await;
        }
        gone.cancelled().await;
        let mut total = 0;
        while total < MAX_FINAL_BYTES
            && let length @ 1.. = self.terminal.read_rest(&mut buffer).await
        {
            pass_on(&buffer[..length]).await;
            total += length;
        }
        if let Some(chunks) = &chunks {
            chunks.push(&decoder.finish());
        }
    }

    /// Reads once the consumer wants more. Until then the terminal fills up, and the program waits.
    async fn read(&self, buffer: &mut [u8], chunks: Option<&Sender>) -> usize {
        if let Some(chunks) = chunks {
            self.activity.held_during(chunks.ready()).await;
        }
        self.terminal.read(buffer).await
    }

    /// A stop ends the pause, because a program that cannot write cannot finish its TERM handler.
    async fn unpaused(&self, token: &CancelToken) {
        if *self.paused.borrow() {
            let _ = token.race(self.paused.subscribe().wait_for(|paused| !paused)).await;
        }
    }
}

impl Drop for PtyRun {
    fn drop(&mut self) {
        if let Some(screen) = &self.screen {
            screen.freeze();
        }
    }
}
