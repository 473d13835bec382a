//! When a program last wrote.

use std::time::Duration;

use tokio::sync::watch;

/// The value says whether output is being held back, in which case the program is not quiet by its own choice.
#[derive(Default)]
pub struct Activity(watch::Sender<bool>);

impl Activity {
    pub fn note_output(&self) {
        self.0.send_replace(false);
    }

    /// Waits for a consumer to want more.
    pub async fn held_during<T>(&self, wait: impl Future<Output = T>) -> T {
        let mut wait = std::pin::pin!(wait);
        let result = tokio::select! {
            biased;
            result = &mut wait => result,
            _ = async { self.0.send_replace(true) } => wait.await,
        };
        self.0.send_if_modified(std::mem::take);
        result
    }

    pub async fn next_output(&self) {
        let _ = self.0.subscribe().changed().await;
    }

    /// Resolves once `span` has passed with no output, counted from this call at the earliest.
    pub async fn quiet_for(&self, span: Duration) {
        let mut changes = self.0.subscribe();
        loop {
            let _ = changes.wait_for(|is_held| !is_held).await;
            if tokio::time::timeout(span, changes.changed()).await.is_err() {
                return;
            }
        }
    }
}
