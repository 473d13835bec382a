//! A command that bash has been sent. It holds that bash, so it can leave its session and go on as a job.

use std::{path::PathBuf, time::Duration};

use natives_base::CancelToken;

use super::{bash::Bash, command::Outcome, input::Stdin, pipes::OutputPipes};
use crate::process::Exit;

pub struct Run {
    pub bash: Bash,
    pub pipes: OutputPipes,
    pub _stdin: Stdin,
    /// Where it started.
    pub cwd: PathBuf,
    pub grace: Duration,
}

impl Run {
    /// `None` means that `token` has stopped. Safe to drop in `select!`.
    pub async fn wait(&mut self, token: &CancelToken) -> Option<Exit> {
        self.pipes.pump_during(token.race(self.bash.ended())).await.ok()
    }

    /// Takes what `wait` gave, and stops the command if it has not ended.
    pub async fn finish(mut self, exit: Option<Exit>) -> (Bash, Outcome) {
        if exit.is_none() {
            self.bash.stop(&mut self.pipes, self.grace).await;
        }
        self.pipes.close().await;
        let cwd = self.bash.replies.cwd.take().unwrap_or(self.cwd);
        let refusals = self.bash.tree.refusals(&cwd).await;
        (self.bash, Outcome { exit, output: self.pipes.transcript.finish().await, refusals, ..Outcome::not_run(cwd) })
    }
}
