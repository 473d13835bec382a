//! What runs work, apart from the promise that JavaScript gets for it.

mod resumable;
mod runtime;
mod thread_end;
mod trace;

use std::sync::LazyLock;

use tokio::sync::Semaphore;

pub use self::{
    resumable::resumable,
    runtime::{has_room_for_threads, runtime},
    thread_end::{announce_thread_end, thread_end},
    trace::{Unfinished, enable_logging},
};
use self::{runtime::spawn_blocking, trace::Trace};
use crate::{CancelToken, Error, Fence, Result, memory::released_later};

/// Bounds the overflow, so that a thousand calls at once do not starve the host of processor time.
static OVERFLOW: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new((2 * parallelism()).max(12)));

pub fn parallelism() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs `work` on this thread and on others, up to `max_threads` in all.
pub fn on_threads(name: &str, max_threads: usize, work: impl Fn() + Sync) {
    let fence = Fence::current();
    let work = || released_later(|| Fence::within(fence.clone(), &work));
    std::thread::scope(|threads| {
        for _ in 1..parallelism().min(max_threads) {
            // With no thread to be had, the work is slower and still right.
            let _ = std::thread::Builder::new().name(name.into()).spawn_scoped(threads, work);
        }
        work();
    });
}

/// Runs a brief blocking step of a future, such as a spawn, where it holds up no other.
pub async fn off_worker<T: Send + 'static>(step: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    match spawn_blocking(step) {
        Ok(running) => join(running).await,
        // A command that has taken every process left is the one that most needs stopping.
        Err((error, step)) => step.map(|step| step()).ok_or(error),
    }
}

async fn join<T>(running: tokio::task::JoinHandle<Option<T>>) -> Result<T> {
    running
        .await
        .map_err(|cause| Error::internal(cause.to_string()))?
        .ok_or_else(|| Error::internal("A task ran twice"))
}

/// The logging and panic handling that every task has, for a future.
pub fn traced<T>(tag: &'static str, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    Trace::queue(tag).run_async(work)
}

type Work<T> = Box<dyn FnOnce(&CancelToken) -> Result<T> + Send>;

/// Work that computes or reads files. It does not start if its token has stopped by its turn.
pub struct Task<T> {
    trace: Trace,
    token: CancelToken,
    work: Work<T>,
}

impl<T> Task<T> {
    pub fn new(
        tag: &'static str,
        token: CancelToken,
        work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
    ) -> Self {
        Self { trace: Trace::queue(tag), token, work: Box::new(work) }
    }
}

impl<T: Send + 'static> Task<T> {
    /// Runs the work with no promise, so that it does not keep the host alive.
    pub fn detach(self, done: impl FnOnce(Result<T>) + Send + 'static) -> Result<()> {
        spawn_blocking(move || done(self.run())).map(drop).map_err(|(error, _)| error)
    }

    pub fn run(self) -> Result<T> {
        let work = || self.token.heartbeat().and_then(|()| (self.work)(&self.token));
        self.trace.run(|| Fence::within(self.token.fence(), work))
    }

    pub async fn run_on_tokio(self) -> Result<T> {
        let _slot = match self.token.race(OVERFLOW.acquire()).await {
            Ok(slot) => slot,
            Err(stopped) => return self.trace.run(|| Err(stopped)),
        };
        join(spawn_blocking(|| self.run()).map_err(|(error, _)| error)?).await?
    }
}
