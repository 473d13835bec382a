//! Runs work off the JavaScript thread. `docs/architecture.md` says which scheduler suits which work.

mod cancel;
mod runtime;
mod thread_end;
mod trace;

use std::{
    cell::Cell,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use napi::{
    Env, JsError, ScopedTask,
    bindgen_prelude::{AsyncTask, PromiseRaw, ToNapiValue, TypeName},
    sys,
};
use napi_derive::napi;
use tokio::sync::Semaphore;

use self::trace::Trace;
pub use self::{
    cancel::{AbortReason, AbortToken, CancelToken},
    runtime::runtime,
    thread_end::thread_end,
};
use crate::error::{Error, Result};

thread_local! {
    /// How many libuv threads the environment on this thread may occupy.
    static LIBUV_SHARE: Cell<usize> = const { Cell::new(0) };
}
static LIBUV_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// Bounds the overflow, so that a thousand calls at once do not starve the host of processor time.
static OVERFLOW: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new((2 * parallelism()).max(12)));

/// Called once per JavaScript environment.
#[napi]
pub fn configure_tasks(env: &Env, libuv_share: u32, log: bool) -> napi::Result<()> {
    LIBUV_SHARE.set(libuv_share as usize);
    trace::LOGGING.fetch_or(log, Relaxed);
    thread_end::watch(env)
}

pub fn parallelism() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs work that computes or reads files. It does not start if `token` has stopped by its turn.
pub fn blocking<T>(
    tag: &'static str,
    token: impl Into<CancelToken>,
    work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
) -> Promise<T> {
    Promise { trace: Trace::queue(tag), token: token.into(), work: Box::new(work), paced: false }
}

/// Runs work that waits on processes, descriptors or timers.
pub fn future<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    tag: &'static str,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<PromiseRaw<'env, T>> {
    Ok(promise(env, traced(tag, work))?)
}

/// The logging and panic handling of [`future`], for work that has no promise.
pub fn traced<T>(tag: &'static str, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    Trace::queue(tag).run_async(work)
}

/// A promise of `work` that is plumbing, not a task to log.
pub fn promise<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> napi::Result<PromiseRaw<'env, T>> {
    env.spawn_future_with_callback(async { Ok(work.await) }, settle)
}

fn settle<T>(env: &Env, outcome: Result<T>) -> napi::Result<T> {
    outcome.map_err(|error| JsError::from(error).into_unknown(*env).into())
}

type Work<T> = Box<dyn FnOnce(&CancelToken) -> Result<T> + Send>;

/// Blocking work that is scheduled when an export returns it. The name makes napi type it as `Promise<T>`.
pub struct Promise<T> {
    trace: Trace,
    token: CancelToken,
    work: Work<T>,
    paced: bool,
}

impl<T: Send + 'static> Promise<T> {
    /// Marks work that waits on a caller's callback. It takes no shared slot: the callback may start more work.
    pub fn paced(self, paced: bool) -> Self {
        Self { paced, ..self }
    }

    /// Runs the work with no promise, so that it does not keep the host alive.
    pub fn detach(self, done: impl FnOnce(Result<T>) + Send + 'static) -> Result<()> {
        runtime()?.spawn_blocking(move || done(self.run()));
        Ok(())
    }

    fn run(self) -> Result<T> {
        self.trace.run(|| self.token.heartbeat().and_then(|()| (self.work)(&self.token)))
    }

    async fn run_on_tokio(self) -> Result<T> {
        let _slot = match self.paced {
            true => None,
            false => match self.token.race(OVERFLOW.acquire()).await {
                Ok(slot) => slot.ok(),
                Err(stopped) => return self.trace.run(|| Err(stopped)),
            },
        };
        tokio::task::spawn_blocking(|| self.run()).await.map_err(|cause| Error::internal(cause.to_string()))?
    }
}

impl<T: ToNapiValue + TypeName + Send + 'static> ToNapiValue for Promise<T> {
    unsafe fn to_napi_value(raw_env: sys::napi_env, task: Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(raw_env);
        let slot = if task.paced { None } else { LibuvSlot::take() };
        // SAFETY: our caller guarantees that `raw_env` is the live environment of this thread.
        unsafe {
            match slot {
                Some(slot) => ToNapiValue::to_napi_value(raw_env, AsyncTask::new(OnLibuv(Some((task, slot))))),
                None => ToNapiValue::to_napi_value(raw_env, promise(&env, task.run_on_tokio())?),
            }
        }
    }
}

struct LibuvSlot;

impl LibuvSlot {
    fn take() -> Option<Self> {
        let share = LIBUV_SHARE.get();
        LIBUV_IN_USE.fetch_update(Relaxed, Relaxed, |used| (used < share).then_some(used + 1)).ok().map(|_| Self)
    }
}

impl Drop for LibuvSlot {
    fn drop(&mut self) {
        LIBUV_IN_USE.fetch_sub(1, Relaxed);
    }
}

struct OnLibuv<T>(Option<(Promise<T>, LibuvSlot)>);

impl<'task, T: ToNapiValue + TypeName + Send + 'static> ScopedTask<'task> for OnLibuv<T> {
    type Output = Result<T>;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        let (task, _slot) = self.0.take().ok_or_else(|| napi::Error::from_reason("A task ran twice"))?;
        Ok(task.run())
    }

    fn resolve(&mut self, env: &'task Env, outcome: Self::Output) -> napi::Result<T> {
        settle(env, outcome)
    }
}
