//! A host's cap on memory, as from `ulimit -d` or `-v`. At the cap an allocation fails, and one of the host's own ends it.

use rustix::{
    param::page_size,
    process::{Resource, getrlimit},
};

/// What work that can be refused leaves to the host.
const HOST_BYTES: u64 = 64 << 20;

/// Whether the host has room under its caps after `bytes` more.
pub fn has_room_for(bytes: usize) -> bool {
    // Each cap, and the field of `statm` that counts against it.
    [(Resource::As, 0), (Resource::Data, 5)].into_iter().all(|(resource, field)| {
        let Some(cap) = getrlimit(resource).current else { return true };
        used_bytes(field).is_none_or(|used| used + bytes as u64 + HOST_BYTES <= cap)
    })
}

fn used_bytes(field: usize) -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(field)?.parse().ok()?;
    Some(pages * page_size() as u64)
}
