#[cfg(target_os = "linux")]
pub mod linux;
mod queue;
pub mod scheduler;
#[cfg(test)]
mod simulation;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod sys;
pub mod tickets;
