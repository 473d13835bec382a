//! Leaves the host its memory. Of the allocators that we run on, only glibc's must be asked to give freed memory back.

#[cfg(target_os = "linux")]
mod cap;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc;
mod meter;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
use std::alloc::System as Allocator;

#[cfg(target_os = "linux")]
pub use self::cap::has_room_for;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use self::glibc::MapLargeBlocks as Allocator;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::glibc::{release_arena, release_when_idle};
pub use self::meter::{exit_at_once, exit_past_memory};

#[global_allocator]
static ALLOCATOR: meter::Metered<Allocator> = meter::Metered(Allocator);

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_when_idle(_: std::time::Duration) {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_arena() {}

#[cfg(not(target_os = "linux"))]
pub fn has_room_for(_: usize) -> bool {
    true
}
