//! The lines of a text.

use natives_base::{CancelToken, Error, Result};

pub const MAX_LINES: usize = 10_000_000;

/// Each line with its `\n`, which only the last may lack.
pub fn split_lines<'a>(text: &'a str, token: &CancelToken) -> Result<Vec<&'a str>> {
    let count = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    if count > MAX_LINES {
        return Err(Error::limit(format!("The text has {count} lines, more than the limit of {MAX_LINES}")));
    }
    let (mut lines, mut start) = (Vec::with_capacity(count + 1), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        if lines.len() % 16_384 == 0 {
            token.heartbeat()?;
        }
        lines.push(&text[start..=end]);
        start = end + 1;
    }
    if start < text.len() {
        lines.push(&text[start..]);
    }
    Ok(lines)
}
