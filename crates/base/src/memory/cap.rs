//! A host's cap on memory, as from `ulimit -d` or `-v`. At the cap an allocation fails, and one of the host's own ends it.

/// What work that can be refused leaves to the host.
const HOST_BYTES: u64 = 64 << 20;

/// Whether the host has room under its caps after `bytes` more.
pub fn has_room_for(bytes: usize) -> bool {
    // Each cap, and the field of `statm` that counts against it.
    [(libc::RLIMIT_AS, 0), (libc::RLIMIT_DATA, 5)].into_iter().all(|(resource, field)| {
        let mut cap = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: it only writes to `cap`.
        unsafe { libc::getrlimit(resource, &raw mut cap) };
        cap.rlim_cur == libc::RLIM_INFINITY
            || used_bytes(field).is_none_or(|used| used + bytes as u64 + HOST_BYTES <= cap.rlim_cur)
    })
}

fn used_bytes(field: usize) -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(field)?.parse().ok()?;
    // SAFETY: it only reads a constant.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}
