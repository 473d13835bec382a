//! Confines commands.

#[cfg(target_os = "linux")]
pub mod linux;
mod types;

pub use self::types::{Grant, Refusal, RefusalKind};
