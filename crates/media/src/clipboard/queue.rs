//! One thread does all clipboard work, in the order of the calls.
//!
//! A call to a frozen display server never returns. On a pooled thread it would keep the host from exiting.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc,
    thread,
};

use natives_base::{CancelToken, Error, Result, released_later, task::runtime};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::System;

type Request = Box<dyn FnOnce(&mut System) + Send>;

/// The thread starts with the first call that can start one.
fn requests() -> Result<mpsc::Sender<Request>> {
    static JOBS: Mutex<Option<mpsc::Sender<Request>>> = Mutex::new(None);
    let mut running = JOBS.lock();
    if let Some(sender) = &*running {
        return Ok(sender.clone());
    }
    let (sender, requests) = mpsc::channel::<Request>();
    let serve = || {
        let mut system = System::default();
        // A panic drops the request's reply, which fails its call.
        for request in requests {
            released_later(|| drop(catch_unwind(AssertUnwindSafe(|| request(&mut system)))));
        }
    };
    let started = thread::Builder::new().name("clipboard".into()).spawn(serve);
    started.map_err(|cause| Error::io("start the clipboard's thread", cause))?;
    Ok(running.insert(sender).clone())
}

/// Queues `work` at once. It does not start if `token` has stopped by its turn.
pub fn submit<T: Send + 'static>(
    token: CancelToken,
    work: impl FnOnce(&mut System, &CancelToken) -> Result<T> + Send + 'static,
) -> Result<impl Future<Output = Result<T>>> {
    // Without the runtime the call would fail, and its work still take effect.
    runtime()?;
    let lost = || Error::internal("The clipboard task panicked");
    let ((reply, outcome), job_token) = (oneshot::channel(), token.clone());
    let request: Request =
        Box::new(move |system| drop(reply.send(job_token.heartbeat().and_then(|()| work(system, &job_token)))));
    requests()?.send(request).map_err(|_| lost())?;
    Ok(async move { token.race(outcome).await?.map_err(|_| lost())? })
}
