//! What a job has printed and nobody has read, and the waits that look through it.

use std::sync::{Arc, Weak};

use natives_base::{CancelToken, Result, bridge::Sender, task::runtime};
use parking_lot::Mutex;

use crate::output::{Activity, Capture, CaptureOptions, Captured};

/// A new wait sees all that a read would give, and at least this much.
const MIN_SEARCHABLE_BYTES: usize = 1 << 20;

pub struct JobOutput {
    pub activity: Activity,
    state: Mutex<State>,
}

struct State {
    unread: Capture,
    /// The same for a new wait, which must not settle a line that `plain` may still redraw.
    searchable: Capture,
    /// `None` once the job has ended.
    waits: Option<Vec<Arc<(Sender, CancelToken)>>>,
}

impl JobOutput {
    pub fn new(options: CaptureOptions) -> Arc<Self> {
        // The mark keeps a pattern from matching across the cut.
        let searchable =
            CaptureOptions { max_bytes: options.max_bytes.max(MIN_SEARCHABLE_BYTES), plain: false, mark_omitted: true };
        let state =
            State { unread: Capture::new(options), searchable: Capture::new(searchable), waits: Some(Vec::new()) };
        Arc::new(Self { activity: Activity::default(), state: state.into() })
    }

    /// Lets waits find what the command printed before it became a job.
    pub fn recall(&self, text: &str) {
        self.state.lock().searchable.push(text);
    }

    pub fn push(&self, text: &str) {
        let mut state = self.state.lock();
        state.unread.push(text);
        state.searchable.push(text);
        state.waits.iter().flatten().for_each(|wait| wait.0.push_text(text));
        self.activity.note_output(text.as_bytes());
    }

    pub fn read(&self) -> Captured {
        let mut state = self.state.lock();
        state.searchable.clear();
        state.unread.finish()
    }

    /// Sends the unread output and all that follows, until `token` stops or the job ends.
    pub fn follow(self: &Arc<Self>, sender: Sender, token: CancelToken) -> Result<()> {
        let (mut state, wait) = (self.state.lock(), Arc::new((sender, token.clone())));
        wait.0.push_lines(&state.searchable.peek().text);
        let Some(waits) = &mut state.waits else { return Ok(()) };
        let this = Arc::downgrade(self);
        runtime()?.spawn(async move {
            token.wait().await;
            if let Some(this) = this.upgrade()
                && let Some(waits) = &mut this.state.lock().waits
            {
                waits.retain(|wait| wait.1.reason().is_none());
            }
        });
        waits.push(wait);
        Ok(())
    }

    /// Resolves once `callback_ready` has and every wait can take more, so that none misses a line in a flood.
    pub async fn ready(&self, callback_ready: impl Future<Output = ()>) {
        let waits = self.state.lock().waits.as_ref().map(|waits| waits.iter().map(Arc::downgrade).collect::<Vec<_>>());
        let all_ready = async {
            callback_ready.await;
            for wait in waits.iter().flatten().filter_map(Weak::upgrade) {
                let _ = wait.1.race(wait.0.ready()).await;
            }
        };
        self.activity.held_during(all_ready).await;
    }

    pub fn end(&self) {
        self.state.lock().waits = None;
    }
}
