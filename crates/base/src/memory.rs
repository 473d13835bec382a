//! Leaves the host its memory. Of the allocators that we run on, only glibc's must be asked to give freed memory back.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod arenas;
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
pub use self::glibc::release_when_idle;
pub use self::meter::{exit_at_once, exit_past_memory};
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use self::{arenas::note_arena, glibc::MapLargeBlocks as Allocator};

#[global_allocator]
static ALLOCATOR: meter::Metered<Allocator> = meter::Metered(Allocator);

/// Runs a part of a task on a thread of its own, so that what it frees there is released with the rest of the task's.
pub fn released_later<T>(work: impl FnOnce() -> T) -> T {
    let value = work();
    note_arena();
    value
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_when_idle(_: std::time::Duration) {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn note_arena() {}

#[cfg(not(target_os = "linux"))]
pub fn has_room_for(_: usize) -> bool {
    true
}
