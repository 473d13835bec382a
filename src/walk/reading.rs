//! What `grep` and the index have to agree on when they read a file.

use std::io::{self, Read};

/// A NUL within this many bytes makes a file binary as a whole. So much also stays in the processor's cache.
pub const BINARY_PROBE_BYTES: usize = 128 << 10;

pub fn has_utf16_mark(head: &[u8]) -> bool {
    head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff")
}

/// Fills `buffer`, or as much of it as the file has.
pub fn read_up_to(file: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match file.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(read) => length += read,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(length)
}
