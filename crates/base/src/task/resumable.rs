//! Work that computes, and holds no thread while it waits for its consumer.

use std::{
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use tokio::sync::Notify;

use super::{CancelToken, OVERFLOW, off_worker, traced};
use crate::{Fence, Result};

struct Wakeup(Notify);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Polls `work` on a blocking thread, so it may block between its waits. It is dropped if `token` stops during a wait.
pub fn resumable<T: Send + 'static>(
    tag: &'static str,
    token: CancelToken,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> {
    let (mut work, wakeup) = (Box::pin(traced(tag, work)), Arc::new(Wakeup(Notify::new())));
    async move {
        loop {
            let (slot, waker) = (token.race(OVERFLOW.acquire()).await?, Waker::from(wakeup.clone()));
            let fence = token.fence();
            let poll = move || (work.as_mut().poll(&mut Context::from_waker(&waker)), work);
            let polled;
            (polled, work) = off_worker(|| Fence::within(fence, poll)).await?;
            drop(slot);
            match polled {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => token.race(wakeup.0.notified()).await?,
            }
        }
    }
}
