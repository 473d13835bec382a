//! Gives freed memory back to the system. Of the allocators that we run on, only glibc's needs asking.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::glibc::{release_arena, release_when_idle};

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_when_idle(_: std::time::Duration) {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_arena() {}
