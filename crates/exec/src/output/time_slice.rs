//! Keeps output that never runs dry from holding a thread of the runtime, which may have only one.

use std::time::{Duration, Instant};

/// A short command needs about ten turns of the runtime, and in each it waits this long for every flood.
const LENGTH: Duration = Duration::from_micros(500);

/// Tokio's own budget counts reads, however long the work on each takes.
pub struct TimeSlice {
    began: Instant,
}

impl TimeSlice {
    pub fn begin() -> Self {
        Self { began: Instant::now() }
    }

    pub fn is_over(&self) -> bool {
        self.began.elapsed() >= LENGTH
    }

    /// Once it is over, lets timers, other tasks and the rest of this task run, and begins the next.
    pub async fn yield_if_over(&mut self) {
        if self.is_over() {
            tokio::task::yield_now().await;
            *self = Self::begin();
        }
    }
}
