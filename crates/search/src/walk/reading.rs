//! What `grep` and the index have to agree on when they read a file.

/// A NUL within this many bytes makes a file binary as a whole. So much also stays in the processor's cache.
pub const BINARY_PROBE_BYTES: usize = 128 << 10;

pub fn has_utf16_mark(head: &[u8]) -> bool {
    head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff")
}
