//! The Tokio runtime behind napi's `spawn_future`. napi's own starts its threads on load; this one, on first use.

use std::{pin::Pin, sync::LazyLock};

use napi::bindgen_prelude::{AsyncRuntime, AsyncRuntimeRejection, AsyncRuntimeTask, register_async_runtime};
use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

/// Its tasks only wait on descriptors and copy bytes, so a few threads serve any number of them. Each more costs wake-ups.
const MOST_WORKER_THREADS: usize = 4;

static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads((super::parallelism() / 2).clamp(1, MOST_WORKER_THREADS))
        .thread_name("agent-natives")
        .enable_all()
        .build()
        .map_err(|cause| Error::io("start the task runtime", cause))
});

pub fn runtime() -> Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(Error::clone)
}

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
