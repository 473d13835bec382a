//! The system clipboard. [`submit`] runs a request on the one thread that has the [`System`].

mod errors;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
mod queue;

#[cfg(target_os = "linux")]
pub use self::linux::System;
#[cfg(not(target_os = "linux"))]
pub use self::portable::System;
pub use self::queue::submit;
