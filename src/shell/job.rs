//! A background job: a bash of its own that starts from the session's state.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::AsyncWriteExt,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch},
};

use super::{
    command::{Command, Outcome},
    input::Input,
    session::Session,
    sys,
    transcript::Follower,
};
use crate::{
    error::{Error, Result},
    output::{Capture, Captured},
    process::{Signal, Tree},
    task::{self, CancelToken, runtime},
};

const MOST_UNREAD_INPUT_BYTES: usize = 64 << 20;

type Piece = (Vec<u8>, OwnedSemaphorePermit);

pub struct Job {
    tree: Arc<Tree>,
    grace: Duration,
    unread: Arc<Mutex<Capture>>,
    input: Mutex<Option<mpsc::UnboundedSender<Piece>>>,
    input_room: Arc<Semaphore>,
    outcome: watch::Receiver<Option<Result<Outcome>>>,
}

impl Job {
    /// Without `stdin` in the command, the job reads what `write` is given.
    pub fn start(
        mut session: Session,
        mut command: Command,
        token: CancelToken,
        ended: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let _inside = runtime()?.enter();
        session.directory_for(command.cwd.as_deref())?;
        let bash = session.spawn()?;
        let (tree, path) = (bash.tree.clone(), sys::channel_path(&bash.scratch, "input"));
        let (input, mut pieces) = mpsc::unbounded_channel::<Piece>();
        let mut outlet = None;
        if matches!(command.stdin, Input::None) {
            outlet = Some(sys::outlet(path.clone()).map_err(|cause| Error::io("open the job's input", cause))?);
            command.stdin = Input::Path(path);
        }
        let feeder = tokio::spawn(async move {
            let mut outlet = outlet?.await.ok()?;
            while let Some((bytes, _room)) = pieces.recv().await {
                outlet.write_all(&bytes).await.ok()?;
            }
            Some(())
        });

        let unread = Arc::new(Mutex::new(Capture::new(command.output.max_bytes, command.output.plain)));
        let (report, outcome) = watch::channel(None);
        let input_room = Arc::new(Semaphore::new(MOST_UNREAD_INPUT_BYTES));
        let job = Self {
            tree: tree.clone(),
            grace: command.grace,
            unread: unread.clone(),
            input: Mutex::new(Some(input)),
            input_room,
            outcome,
        };
        tokio::spawn(async move {
            let outcome = task::traced("shell.start", session.run(&command, Follower::Buffer(unread), &token)).await;
            feeder.abort();
            if !outcome.as_ref().is_ok_and(|outcome| outcome.exit.is_some()) {
                tree.end(command.grace).await;
            }
            report.send_replace(Some(outcome));
            ended();
        });
        Ok(job)
    }

    pub fn pid(&self) -> u32 {
        self.tree.pid()
    }

    pub fn read(&self) -> Captured {
        self.unread.lock().finish()
    }

    /// Does nothing once the job or its input has ended.
    pub fn write(&self, bytes: Vec<u8>) -> Result<()> {
        let room = self.input_room.clone().try_acquire_many_owned(u32::try_from(bytes.len()).unwrap_or(u32::MAX));
        let room = room.map_err(|_| {
            Error::limit("Failed to write to the job: more than 64 MiB would be waiting for it to read")
        })?;
        if let Some(input) = &*self.input.lock() {
            let _ = input.send((bytes, room));
        }
        Ok(())
    }

    pub fn end_input(&self) {
        self.input.lock().take();
    }

    pub fn signal(&self, signal: Signal) {
        self.tree.signal_all(signal);
    }

    pub async fn wait(&self) -> Result<Outcome> {
        let outcome = self.outcome.clone().wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        outcome.unwrap_or_else(|| Err(Error::internal("The job ended without a result")))
    }

    /// Waits for the job to end, and then ends what it left running.
    pub async fn clear_away(&self) {
        let _ = self.wait().await;
        self.tree.end(self.grace).await;
    }
}
