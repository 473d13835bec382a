//! A background job: a bash of its own that starts from the session's state, or a run that has left its session.

use std::{path::PathBuf, sync::Arc, time::Duration};

use natives_base::{
    CancelToken, Error, Result,
    bridge::Sender,
    task::{self, runtime},
};
use natives_sandbox::Refusal;
use parking_lot::Mutex;
use tokio::{
    io::AsyncWriteExt,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch},
};

use super::{
    command::{Command, Outcome},
    input::Input,
    job_output::JobOutput,
    run::Run,
    session::Session,
    sys,
    transcript::{Followers, Output},
    trees::JobProcesses,
};
use crate::{
    output::CaptureOptions,
    process::{Condition, ProcessTable, Signal, Watched},
};

const MAX_UNREAD_INPUT_BYTES: usize = 64 << 20;

type Piece = (Vec<u8>, OwnedSemaphorePermit);

pub struct Job {
    pub output: Arc<JobOutput>,
    pub token: CancelToken,
    processes: JobProcesses,
    /// Where it started.
    cwd: PathBuf,
    grace: Duration,
    /// The queue for the input pipe, and its path.
    input: Mutex<Option<(mpsc::UnboundedSender<Piece>, Arc<PathBuf>)>>,
    input_room: Arc<Semaphore>,
    outcome: watch::Receiver<Option<Result<Outcome>>>,
}

impl Job {
    /// Without `stdin` in the command, the job reads what `write` is given.
    pub fn start(
        mut session: Session,
        mut command: Command,
        callback: Option<Sender>,
        token: CancelToken,
    ) -> Result<Self> {
        let _inside = runtime()?.enter();
        let cwd = session.directory_for(command.cwd.as_deref())?.unwrap_or_else(|| session.state.cwd.clone());
        let bash = session.spawn(None)?;
        let processes = JobProcesses { tree: bash.tree.clone(), since: None };
        let (queue, mut pieces) = mpsc::unbounded_channel::<Piece>();
        let (mut input, mut writer) = (None, None);
        if matches!(command.stdin, Input::None) {
            match sys::input_pipe(&bash.scratch) {
                Ok((path, opened)) => {
                    input = Some((queue, Arc::new(PathBuf::from(&path))));
                    (command.stdin, writer) = (Input::Path(path), Some(opened));
                }
                // The shell has ended already, and its folder with it. The run will say why.
                Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {}
                Err(cause) => return Err(Error::io("open the job's input", cause)),
            }
        }
        let feeder = tokio::spawn(async move {
            let mut writer = writer?.await.ok()?;
            while let Some((bytes, _room)) = pieces.recv().await {
                writer.write_all(&bytes).await.ok()?;
            }
            Some(())
        });

        let output = JobOutput::new(command.output.capture);
        let followers = Followers { callback, job: Some(output.clone()) };
        let job = Self::supervise(processes, cwd, command.grace, output, token.clone(), async move {
            let outcome =
                task::traced("shell.start", session.run(&command, followers, &token, std::future::pending())).await;
            feeder.abort();
            Ok(outcome?.0)
        });
        Ok(Self { input: input.into(), ..job })
    }

    /// Takes over a running command. Returns its output so far too.
    pub fn adopt(mut run: Run, capture: CaptureOptions, token: CancelToken) -> (Self, Output) {
        let output = JobOutput::new(capture);
        let so_far = run.pipes.transcript.hand_over(output.clone());
        let processes = JobProcesses { tree: run.bash.tree.clone(), since: run.bash.epoch };
        let job = Self::supervise(processes, run.cwd.clone(), run.grace, output, token.clone(), async move {
            let exit = run.wait(&token).await;
            let (bash, outcome) = run.finish(exit).await;
            bash.tree.signal(Signal::KILL);
            bash.tree.resume_keeper();
            bash.tree.wait().await;
            bash.check_overrides().map(|()| outcome)
        });
        (job, so_far)
    }

    fn supervise(
        processes: JobProcesses,
        cwd: PathBuf,
        grace: Duration,
        output: Arc<JobOutput>,
        token: CancelToken,
        work: impl Future<Output = Result<Outcome>> + Send + 'static,
    ) -> Self {
        let (report, outcome) = watch::channel(None);
        let (to_end, to_close) = (processes.clone(), output.clone());
        tokio::spawn(async move {
            let outcome = work.await;
            if !outcome.as_ref().is_ok_and(|outcome| outcome.exit.is_some()) {
                to_end.end(grace).await;
            }
            report.send_replace(Some(outcome));
            to_close.end();
        });
        let input_room = Arc::new(Semaphore::new(MAX_UNREAD_INPUT_BYTES));
        Self { output, token, processes, cwd, grace, input: Mutex::default(), input_room, outcome }
    }

    pub fn pid(&self) -> u32 {
        self.processes.tree.pid()
    }

    /// Does nothing once the job or its input has ended.
    pub fn write(&self, bytes: Vec<u8>) -> Result<()> {
        let room = self.input_room.clone().try_acquire_many_owned(u32::try_from(bytes.len()).unwrap_or(u32::MAX));
        let room = room.map_err(|_| {
            Error::limit("Failed to write to the job: more than 64 MiB would be waiting for it to read")
        })?;
        if let Some((queue, _)) = &*self.input.lock() {
            self.output.activity.note_input();
            let _ = queue.send((bytes, room));
        }
        Ok(())
    }

    pub fn end_input(&self) {
        self.input.lock().take();
    }

    pub fn signal(&self, signal: Signal) {
        self.processes.signal(signal);
    }

    pub fn is_running(&self) -> bool {
        self.outcome.borrow().is_none()
    }

    /// The ids of the processes that have outlived the job. It blocks while there are any, to read the process table.
    pub fn leftovers(&self) -> Vec<u32> {
        if self.is_running() || self.processes.tree.is_empty() {
            return Vec::new();
        }
        let living = self.processes.living_in(&ProcessTable::read());
        living.iter().map(|process| process.pid).filter(|pid| *pid != self.pid()).collect()
    }

    /// So far, with those of what it has left running.
    pub fn refusals(&self) -> Vec<Refusal> {
        self.processes.tree.confinement.as_ref().map(|confinement| confinement.refusals(&self.cwd)).unwrap_or_default()
    }

    pub fn outcome(&self) -> Option<Result<Outcome>> {
        self.outcome.borrow().clone()
    }

    pub async fn ended(&self) {
        let _ = self.outcome.clone().wait_for(Option::is_some).await;
    }

    /// False if the job ends first.
    pub async fn wait_for(&self, condition: Condition) -> Result<bool> {
        self.wait_until(self.ended(), condition).await
    }

    /// The same for what the job has left running: false once that has ended too.
    pub async fn wait_for_leftovers(&self, condition: Condition) -> Result<bool> {
        let gone = async {
            self.ended().await;
            self.processes.gone().await;
        };
        self.wait_until(gone, condition).await
    }

    async fn wait_until(&self, end: impl Future<Output = ()>, condition: Condition) -> Result<bool> {
        let input = || {
            let is_all_written = self.input_room.available_permits() == MAX_UNREAD_INPUT_BYTES;
            self.input.lock().as_ref().filter(|_| is_all_written).map(|(_, path)| path.clone())
        };
        tokio::select! {
            biased;
            () = end => Ok(false),
            met = condition.wait(Watched { pid: self.pid(), activity: &self.output.activity, input: &input }) => met.map(|()| true),
        }
    }

    pub async fn wait(&self) -> Result<Outcome> {
        self.ended().await;
        self.outcome().unwrap_or_else(|| Err(Error::internal("The job ended without a result")))
    }

    /// Waits for the job to end, and then ends what it left running.
    pub async fn kill_leftovers(&self) {
        self.ended().await;
        self.processes.end(self.grace).await;
    }
}
