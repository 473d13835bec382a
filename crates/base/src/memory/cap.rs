//! A host's cap on memory, as from `ulimit -d` or `-v`. At the cap an allocation fails, and one of the host's own ends it.

use rustix::{
    param::page_size,
    process::{Resource, getrlimit},
};

/// What work that can be refused leaves to the host.
const HOST_BYTES: u64 = 64 << 20;

/// Each with the field of `statm` that counts against it.
const CAPS: [(Resource, usize); 2] = [(Resource::As, 0), (Resource::Data, 5)];

#[cfg(target_env = "gnu")]
pub fn is_capped() -> bool {
    CAPS.into_iter().any(|(resource, _)| getrlimit(resource).current.is_some())
}

/// Whether the host has room under its caps after `bytes` more.
pub fn has_room_for(bytes: usize) -> bool {
    CAPS.into_iter().all(|(resource, field)| {
        let Some(cap) = getrlimit(resource).current else { return true };
        used_bytes(field).is_none_or(|used| used + bytes as u64 + HOST_BYTES <= cap)
    })
}

fn used_bytes(field: usize) -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(field)?.parse().ok()?;
    Some(pages * page_size() as u64)
}
