//! Only Linux tells which descriptor a process is waiting for.

use std::path::Path;

pub fn is_supported() -> bool {
    false
}

pub fn is_blocked_on(_root: u32, _input: &Path, _open_line: &str) -> Option<bool> {
    None
}
