//! One program on a terminal, from its start until nothing of it is left.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use portable_pty::PtySize;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::{
    screen::Screen,
    sys::{self, Terminal},
};
use crate::{
    bridge::Sender,
    error::{Error, Result},
    output::Decoder,
    process::{Exit, Launch, Tree},
    task::{CancelToken, runtime, thread_end},
};

const MOST_UNREAD_INPUT_BYTES: usize = 64 << 20;
const PIECE_BYTES: usize = 16 << 10;
/// More than a terminal holds. Output past this comes from a process outside the tree, which may never stop.
const MOST_FINAL_BYTES: usize = 1 << 20;

pub struct Plan {
    pub launch: Launch,
    pub size: PtySize,
    pub has_screen: bool,
    pub grace: Duration,
}

pub struct Run {
    pub tree: Tree,
    pub screen: Option<Arc<Screen>>,
    pub paused: watch::Sender<bool>,
    terminal: Terminal,
    grace: Duration,
    input: Mutex<VecDeque<u8>>,
    has_input: Notify,
}

impl Run {
    pub fn spawn(Plan { launch, size, has_screen, grace }: Plan) -> Result<Self> {
        let _inside = runtime()?.enter();
        let (terminal, tree) = Terminal::spawn(launch, size)?;
        tree.die_with(thread_end());
        let screen = has_screen.then(|| Arc::new(Screen::new(size)));
        let paused = watch::Sender::new(false);
        Ok(Self { tree, screen, paused, terminal, grace, input: Mutex::default(), has_input: Notify::new() })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut input = self.input.lock();
        if input.len() + bytes.len() > MOST_UNREAD_INPUT_BYTES {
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
    pub async fn finish(&self, chunks: Option<Sender>, token: &CancelToken) -> Option<Exit> {
        let gone = CancellationToken::new();
        let supervise = async {
            let exit = token.race(self.tree.wait()).await.ok();
            sys::hang_up_on_shells(&self.tree);
            self.tree.end(self.grace).await;
            self.terminal.hang_up();
            gone.cancel();
            exit
        };
        tokio::join!(supervise, self.pump_output(chunks, token, &gone), gone.run_until_cancelled(self.pump_input())).0
    }

    async fn pump_input(&self) {
        loop {
            let piece: Vec<u8> = self.input.lock().iter().take(PIECE_BYTES).copied().collect();
            if piece.is_empty() {
                *self.input.lock() = VecDeque::new();
                self.has_input.notified().await;
                continue;
            }
            let Ok(written) = self.terminal.write(&piece).await else { return };
            self.input.lock().drain(..written);
        }
    }

    async fn pump_output(&self, chunks: Option<Sender>, token: &CancelToken, gone: &CancellationToken) {
        let (mut buffer, mut decoder) = (vec![0; PIECE_BYTES], Decoder::default());
        let mut pass_on = async |bytes: &[u8]| {
            self.unpaused(token).await;
            // The screen goes first, so that a callback finds its chunk there.
            if let Some(screen) = &self.screen {
                // A program that asks without ever reading loses the answers.
                let _ = self.write(screen.feed(bytes).await.as_bytes());
            }
            if let Some(chunks) = &chunks {
                chunks.push(decoder.decode(bytes));
            }
        };
        while let Some(length @ 1..) = gone.run_until_cancelled(self.read(&mut buffer, chunks.as_ref())).await {
            pass_on(&buffer[..length]).await;
        }
        gone.cancelled().await;
        let mut total = 0;
        while total < MOST_FINAL_BYTES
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
            chunks.ready().await;
        }
        // Output may never run dry, and the stop is noticed by this same task.
        tokio::task::consume_budget().await;
        self.terminal.read(buffer).await
    }

    /// A stop ends the pause, because a program that cannot write cannot finish its TERM handler.
    async fn unpaused(&self, token: &CancelToken) {
        if *self.paused.borrow() {
            let _ = token.race(self.paused.subscribe().wait_for(|paused| !paused)).await;
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(screen) = &self.screen {
            screen.freeze();
        }
    }
}
