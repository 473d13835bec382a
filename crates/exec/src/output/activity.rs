//! When a program last wrote, and what.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;

use super::plain::Plain;

/// Enough for the end of a line, with its escapes.
const TAIL_BYTES: usize = 512;

#[derive(Default)]
pub struct Activity {
    /// While output is held back, the program is not quiet by its own choice. Any output counts as a change.
    is_held: watch::Sender<bool>,
    /// The end of the output since the last input, and when it came.
    tail: Mutex<Option<(Vec<u8>, Instant)>>,
}

impl Activity {
    pub fn note_output(&self, bytes: &[u8]) {
        let mut tail = self.tail.lock();
        let mut kept = tail.take().map(|(kept, _)| kept).unwrap_or_default();
        kept.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        kept.drain(..kept.len().saturating_sub(TAIL_BYTES));
        *tail = Some((kept, Instant::now()));
        self.is_held.send_replace(false);
    }

    /// Whatever the program had asked is answered.
    pub fn note_input(&self) {
        self.tail.lock().take();
    }

    /// The line that the program has left unfinished for `span`, without escapes. Empty if there is none.
    pub fn open_line(&self, span: Duration) -> String {
        let Some((tail, _)) = self.tail.lock().clone().filter(|(_, came)| came.elapsed() >= span) else {
            return String::new();
        };
        let (mut plain, mut text) = (Plain::default(), String::new());
        plain.push(&String::from_utf8_lossy(&tail), &mut |settled| text += settled);
        plain.flush(&mut |settled| text += settled);
        text.rsplit('\n').next().unwrap_or_default().into()
    }

    /// Waits for a consumer to want more.
    pub async fn held_during<T>(&self, wait: impl Future<Output = T>) -> T {
        let mut wait = std::pin::pin!(wait);
        // One poll for each of ours: a second would end a yield before anything else had run.
        let result = std::future::poll_fn(|context| {
            let poll = wait.as_mut().poll(context);
            if poll.is_pending() {
                self.is_held.send_if_modified(|is_held| !std::mem::replace(is_held, true));
            }
            poll
        })
        .await;
        self.is_held.send_if_modified(std::mem::take);
        result
    }

    pub async fn next_output(&self) {
        let _ = self.is_held.subscribe().changed().await;
    }

    /// Resolves once `span` has passed with no output, counted from this call at the earliest.
    pub async fn quiet_for(&self, span: Duration) {
        let mut changes = self.is_held.subscribe();
        loop {
            let _ = changes.wait_for(|is_held| !is_held).await;
            if tokio::time::timeout(span, changes.changed()).await.is_err() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_wait_that_yields_lets_other_work_run() {
        let activity = Activity::default();
        let has_yielded = tokio::select! {
            biased;
            () = activity.held_during(tokio::task::yield_now()) => false,
            () = async {} => true,
        };
        assert!(has_yielded);
    }
}
