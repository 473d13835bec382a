mod errors;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
pub mod queue;

#[cfg(target_os = "linux")]
pub use self::linux::System;
#[cfg(not(target_os = "linux"))]
pub use self::portable::System;
