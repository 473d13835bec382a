//! The limits that more than one step checks.

use natives_base::{Error, Result};

/// Browsers stop nesting here too. A deeper page is flattened.
pub const MAX_DEPTH: u32 = 512;
/// The parser's cost for each tag grows with the depth.
pub const MAX_PARSED_DEPTH: u32 = 4096;
const MAX_OUTPUT_BYTES: usize = 128 << 20;

pub fn too_much(cause: std::fmt::Arguments) -> Error {
    Error::limit(format!("Failed to convert HTML: {cause}"))
}

pub fn too_deep(limit: u32) -> Error {
    too_much(format_args!("elements are nested over {limit} deep"))
}

/// Indents, table padding and a long base URL can each multiply the input, so the output has a limit of its own.
pub fn check_output(bytes: usize) -> Result<()> {
    if bytes > MAX_OUTPUT_BYTES {
        return Err(too_much(format_args!("the Markdown is over {} MiB", MAX_OUTPUT_BYTES >> 20)));
    }
    Ok(())
}
