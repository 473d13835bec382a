//! The native parts of the process pool.
//!
//! The [`Scheduler`] takes events and the time and gives [`Action`]s, so it is tested on a virtual clock. [`Tickets`] let the
//! host withdraw tasks that a busy worker has already been sent. [`follow_host`] ends a worker with its host.

#[cfg(target_os = "linux")]
mod linux;
mod queue;
mod scheduler;
#[cfg(test)]
mod simulation;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod sys;
mod tickets;

#[cfg(target_os = "linux")]
pub use self::linux::StartGuard;
pub use self::{
    scheduler::{Action, Limits, Outcome, Scheduler, State, Task, Worker},
    sys::follow_host,
    tickets::Tickets,
};
