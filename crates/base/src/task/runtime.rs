//! The Tokio runtime, which starts on first use, and what happens when the system has no thread or descriptor for it.

use std::{
    cell::Cell,
    io,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Once, OnceLock},
    thread,
};

use parking_lot::{Mutex, RwLock};
use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
};

use crate::{Error, Result};

/// Its tasks only wait on descriptors and copy bytes, so a few threads serve any number of them. Each more costs wake-ups.
const MAX_WORKER_THREADS: usize = 4;
/// A worker that is never idle looks at timers and descriptors this often. Tokio's 61 suits polls of microseconds.
const POLLS_BETWEEN_EVENTS: u32 = 4;

/// A start that fails is tried again by the next call.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    static STARTING: Mutex<()> = Mutex::new(());
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let _alone = STARTING.lock();
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let mut builder = Builder::new_multi_thread();
    builder
        .worker_threads((super::parallelism() / 2).clamp(1, MAX_WORKER_THREADS))
        .event_interval(POLLS_BETWEEN_EVENTS)
        .thread_name("agent-natives")
        .enable_all();
    let runtime =
        catch_os_error(|| builder.build()).flatten().map_err(|cause| Error::io("start the task runtime", cause))?;
    Ok(RUNTIME.get_or_init(|| runtime))
}

/// Starts `work` on one of Tokio's blocking threads. If there is none and none can start, it comes back with the error.
pub fn spawn_blocking<T, Work>(work: Work) -> std::result::Result<JoinHandle<Option<T>>, (Error, Option<Work>)>
where
    T: Send + 'static,
    Work: FnOnce() -> T + Send + 'static,
{
    let kept = Arc::new(Mutex::new(Some(work)));
    let sent = kept.clone();
    let run = move || {
        let work = sent.lock().take();
        work.map(crate::memory::released_later)
    };
    runtime()
        .and_then(|runtime| {
            catch_os_error(|| runtime.spawn_blocking(run)).map_err(|cause| Error::io("start a thread", cause))
        })
        .map_err(|error| (error, kept.lock().take()))
}

/// Whether `count` more threads can run at once.
pub fn has_room_for_threads(count: usize) -> bool {
    let gate = RwLock::new(());
    thread::scope(|scope| {
        let closed = gate.write();
        let start = |_| thread::Builder::new().spawn_scoped(scope, || drop(gate.read())).ok();
        let threads: Vec<_> = (0..count).map_while(start).collect();
        drop(closed);
        threads.into_iter().filter_map(|thread| thread.join().ok()).count() == count
    })
}

/// Tokio panics when the system refuses it a thread or its signal pipe. This gives the system's error, and prints nothing.
fn catch_os_error<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    // The hook belongs to this library's own copy of `std`, so no other addon is affected.
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                print(panic);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    outcome.map_err(|panic| {
        let message = panic.downcast::<String>().map_or_else(|_| "Tokio panicked".into(), |message| *message);
        // The two ways in which an `io::Error` is printed.
        let after_label = ["os error ", "code: "].iter().find_map(|label| message.split_once(label));
        let number = after_label.and_then(|(_, rest)| rest.split([',', ')']).next()?.parse().ok());
        number.map_or_else(|| io::Error::other(message), io::Error::from_raw_os_error)
    })
}
