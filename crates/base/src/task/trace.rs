//! Wraps each task: a panic becomes an error, and `NODE_DEBUG=agent-natives` logs the timings.

use std::{
    any::Any,
    future::poll_fn,
    io::Write,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    task::Poll,
    time::Instant,
};

use crate::{Error, Result, memory};

static LOGGING: AtomicBool = AtomicBool::new(false);

static UNFINISHED: AtomicUsize = AtomicUsize::new(0);

pub fn enable_logging() {
    LOGGING.store(true, Relaxed);
}

/// Counts as one unfinished task until it is dropped.
pub struct Unfinished(());

impl Unfinished {
    pub fn begin() -> Self {
        UNFINISHED.fetch_add(1, Relaxed);
        Self(())
    }

    pub fn count() -> usize {
        UNFINISHED.load(Relaxed)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        UNFINISHED.fetch_sub(1, Relaxed);
    }
}

pub struct Trace {
    tag: &'static str,
    queued: Instant,
    _unfinished: Unfinished,
}

impl Trace {
    pub fn queue(tag: &'static str) -> Self {
        Self { tag, queued: Instant::now(), _unfinished: Unfinished::begin() }
    }

    pub fn run<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        self.log(started, catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(self.panicked(&*panic))))
    }

    pub async fn run_async<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let started = Instant::now();
        let mut work = pin!(work);
        let outcome = poll_fn(|context| {
            catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)))
                .unwrap_or_else(|panic| Poll::Ready(Err(self.panicked(&*panic))))
        });
        self.log(started, outcome.await)
    }

    fn panicked(&self, panic: &(dyn Any + Send)) -> Error {
        let cause =
            panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(|text| &**text));
        Error::internal(format!("Task {} panicked: {}", self.tag, cause.unwrap_or("no message")))
    }

    fn log<T>(&self, started: Instant, outcome: Result<T>) -> Result<T> {
        memory::release_when_idle(started.elapsed());
        if LOGGING.load(Relaxed) {
            let line = format!(
                "AGENT-NATIVES {}: {} queue={:.3}ms run={:.3}ms outcome={}\n",
                std::process::id(),
                self.tag,
                (started - self.queued).as_secs_f64() * 1e3,
                started.elapsed().as_secs_f64() * 1e3,
                outcome.as_ref().map_or_else(|error| &*error.code, |_| "ok"),
            );
            // A closed stderr must not fail the task.
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_an_error_that_names_the_tag() {
        let blocking = Trace::queue("grep").run::<()>(|| panic!("boom {}", 1));
        assert_eq!(blocking, Err(Error::internal("Task grep panicked: boom 1")));
        let future = Trace::queue("shell.run").run_async::<()>(async { panic!("boom") }).await;
        assert_eq!(future, Err(Error::internal("Task shell.run panicked: boom")));
    }
}
