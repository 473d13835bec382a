//! Runs work off the JavaScript thread. `docs/architecture.md` says which scheduler suits which work.

use std::{
    cell::Cell,
    pin::Pin,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use napi::{
    Env, JsError, ScopedTask, Unknown,
    bindgen_prelude::{
        AsyncRuntime, AsyncRuntimeRejection, AsyncRuntimeTask, AsyncTask, FnArgs, Function, JsObjectValue, Object,
        PromiseRaw, ToNapiValue, TypeName, register_async_runtime,
    },
    sys,
};
use napi_derive::napi;

pub use natives_base::{
    CancelToken,
    task::{resumable, runtime},
};
use natives_base::{
    Error, Result,
    task::{self, Task, Unfinished, traced},
};

use crate::js;

thread_local! {
    /// How many libuv threads the environment on this thread may occupy.
    static LIBUV_SHARE: Cell<usize> = const { Cell::new(0) };
}
static LIBUV_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// Called once per JavaScript environment.
#[napi]
pub fn configure_tasks(env: &Env, libuv_share: u32, log: bool) -> napi::Result<()> {
    LIBUV_SHARE.set(libuv_share as usize);
    if log {
        task::enable_logging();
    }
    env.add_env_cleanup_hook((), |()| task::announce_thread_end()).map(drop)
}

/// For the tests, which cannot tell from a promise whether the work behind it has ended.
#[napi]
pub fn unfinished_tasks() -> u32 {
    Unfinished::count() as u32
}

/// Runs work that computes or reads files. It does not start if `token` has stopped by its turn.
pub fn blocking<T>(
    tag: &'static str,
    token: impl Into<CancelToken>,
    work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
) -> Promise<T> {
    Promise(Task::new(tag, token.into(), work))
}

/// Runs work that waits on processes, descriptors or timers.
pub fn future<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    tag: &'static str,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> js::Result<PromiseRaw<'env, T>> {
    runtime()?;
    Ok(promise(env, traced(tag, work))?)
}

/// A promise of `work` that is plumbing, not a task to log.
pub fn promise<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> napi::Result<PromiseRaw<'env, T>> {
    // napi would report a runtime that cannot start without the error's code.
    settle(env, runtime())?;
    let unfinished = Unfinished::begin();
    let counted = async move {
        let _unfinished = unfinished;
        Ok(work.await)
    };
    env.spawn_future_with_callback(counted, settle)
}

fn settle<T>(env: &Env, outcome: Result<T>) -> napi::Result<T> {
    let mut error = match outcome {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let details = error.details.take();
    let thrown = JsError::from(js::Error::from(error)).into_unknown(*env);
    if let Some(details) = details {
        let global = env.get_global()?;
        let parse: Function<String, Unknown> =
            global.get_named_property::<Object>("JSON")?.get_named_property("parse")?;
        let assign: Function<FnArgs<(Unknown, Unknown)>, Unknown> =
            global.get_named_property::<Function>("Object")?.get_named_property("assign")?;
        assign.call((thrown, parse.call(details.to_string())?).into())?;
    }
    Err(thrown.into())
}

/// Blocking work that is scheduled when an export returns it. The name makes napi type it as `Promise<T>`.
pub struct Promise<T>(Task<T>);

impl<T: ToNapiValue + TypeName + Send + 'static> ToNapiValue for Promise<T> {
    unsafe fn to_napi_value(raw_env: sys::napi_env, Self(task): Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(raw_env);
        // SAFETY: our caller guarantees that `raw_env` is the live environment of this thread.
        unsafe {
            match LibuvSlot::take() {
                Some(slot) => ToNapiValue::to_napi_value(raw_env, AsyncTask::new(OnLibuv(Some((task, slot))))),
                None => ToNapiValue::to_napi_value(raw_env, promise(&env, task.run_on_tokio())?),
            }
        }
    }
}

struct LibuvSlot;

impl LibuvSlot {
    fn take() -> Option<Self> {
        static HAS_STARTED: AtomicBool = AtomicBool::new(false);
        let share = LIBUV_SHARE.get();
        // libuv starts all its threads on first use, and aborts the host if it cannot.
        if share == 0 || !(HAS_STARTED.load(Relaxed) || task::has_room_for_threads(2 * share + 1)) {
            return None;
        }
        HAS_STARTED.store(true, Relaxed);
        LIBUV_IN_USE.fetch_update(Relaxed, Relaxed, |used| (used < share).then_some(used + 1)).ok().map(|_| Self)
    }
}

impl Drop for LibuvSlot {
    fn drop(&mut self) {
        LIBUV_IN_USE.fetch_sub(1, Relaxed);
    }
}

struct OnLibuv<T>(Option<(Task<T>, LibuvSlot)>);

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

/// Takes the place of napi's own runtime, which starts its threads on load.
struct OnFirstUse;

fn unavailable(error: Error) -> napi::Error {
    napi::Error::from_reason(error.message)
}

// SAFETY: the contract is that no thread runs this library's code after it is unloaded. Registering a backend pins
// the library in memory, so it never is, and the runtime may outlive every JavaScript environment.
unsafe impl AsyncRuntime for OnFirstUse {
    fn spawn(&self, task: AsyncRuntimeTask) -> std::result::Result<(), AsyncRuntimeRejection<AsyncRuntimeTask>> {
        match runtime() {
            Ok(runtime) => drop(runtime.spawn(task)),
            Err(error) => return Err(AsyncRuntimeRejection::new(task, unavailable(error))),
        }
        Ok(())
    }

    fn block_on(&self, future: Pin<&mut dyn Future<Output = ()>>) -> napi::Result<()> {
        runtime().map_err(unavailable)?.block_on(future);
        Ok(())
    }

    /// Tasks stay alive on purpose: they still have processes to end after their environment is gone.
    fn shutdown(&self) -> napi::Result<()> {
        Ok(())
    }
}

#[napi_derive::module_init]
fn register() {
    register_async_runtime(OnFirstUse);
}
