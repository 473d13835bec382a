//! A reader's process, from within.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use natives_base::{Result, exit_at_once, exit_past_memory};
use serde::Serialize;

use super::message::{Job, OUT_OF_MEMORY, OUT_OF_TIME, Reply, Request, encode, read_frame, write_frame};
use crate::document::{invalid, read, render};

/// Beside the file itself.
const MAX_MEMORY_BYTES: usize = 1 << 30;
const STACK_BYTES: usize = 16 << 20;
const BASE_TIME: Duration = Duration::from_secs(4);
const TIME_PER_MIB: Duration = Duration::from_secs(4);
const TICK: Duration = Duration::from_millis(100);

/// Answers requests until stdin closes, and then ends the process.
pub fn serve() -> ! {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
    exit_past_memory(usize::MAX >> 2, OUT_OF_MEMORY);
    // This thread is reading whenever another works, so it sees at once that the host has gone.
    let mut stdin = io::stdin().lock();
    while let (Ok(request), Ok(file)) = (read_frame(&mut stdin), read_frame(&mut stdin)) {
        let Ok(request) = postcard::from_bytes(&request) else { break };
        spawn(move || supervise(request, file));
    }
    exit_at_once(0)
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(work).is_err() {
        exit_at_once(OUT_OF_MEMORY);
    }
}

fn supervise(request: Request, file: Vec<u8>) {
    exit_past_memory(MAX_MEMORY_BYTES, OUT_OF_MEMORY);
    let deadline = time_used() + BASE_TIME + TIME_PER_MIB.mul_f64(file.len() as f64 / f64::from(1 << 20));
    let (sender, receiver) = mpsc::channel();
    spawn(move || drop(sender.send(answer(request, file))));
    let reply = loop {
        match receiver.recv_timeout(TICK) {
            Ok(reply) => break reply,
            Err(RecvTimeoutError::Timeout) if time_used() < deadline => {}
            Err(_) => exit_at_once(OUT_OF_TIME),
        }
    };
    if write_frame(&mut io::stdout().lock(), &reply[..], reply.len() as u64).is_err() {
        exit_at_once(0);
    }
}

fn answer(Request { password, job }: Request, file: Vec<u8>) -> Vec<u8> {
    match job {
        Job::Read(selection) => reply(|| read(file, password.as_deref(), &selection)),
        Job::Render { page, bounds } => reply(|| render(file, password.as_deref(), page, bounds)),
    }
}

fn reply<T: Serialize>(work: impl FnOnce() -> Result<T>) -> Vec<u8> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(invalid("it is damaged")));
    let reply: Reply<T> = outcome.map_err(|error| (error.code.into_owned(), error.message));
    encode(&reply)
}

/// The processor's time, so that a busy or sleeping machine refuses no document.
#[cfg(unix)]
fn time_used() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

#[cfg(windows)]
fn time_used() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}
