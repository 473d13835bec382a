//! Checks for values from JavaScript. Numbers arrive as `f64`, because napi's integer conversions wrap round silently.

use std::ops::RangeInclusive;

use crate::{Error, Result};

/// In UTF-16 units. The text functions are synchronous, so this bounds how long one can hold the host.
pub const MAX_TEXT_LENGTH: usize = 1 << 26;
/// The largest text that is worked on whole.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

/// A whole number inside `range`.
pub fn integer(name: &str, value: f64, range: RangeInclusive<usize>) -> Result<usize> {
    let (least, most) = range.into_inner();
    if value.fract() == 0.0 && value >= least as f64 && value <= most as f64 {
        return Ok(value as usize);
    }
    Err(Error::invalid(format!("Invalid {name}: expected an integer from {least} to {most}, got {value}")))
}

/// An upper bound. Absent and `Infinity` both give `usize::MAX`.
pub fn bound(name: &str, value: Option<f64>) -> Result<usize> {
    match value {
        None | Some(f64::INFINITY) => Ok(usize::MAX),
        Some(value) if value >= 0.0 && value.fract() == 0.0 => Ok(value as usize),
        Some(value) => Err(Error::invalid(format!("Invalid {name}: expected an integer of 0 or more, got {value}"))),
    }
}

/// An upper bound that is `default` when absent.
pub fn bound_or(name: &str, value: Option<f64>, default: usize) -> Result<usize> {
    value.map_or(Ok(default), |value| bound(name, Some(value)))
}

/// A time span in milliseconds. One too long to represent, such as `Infinity`, is `Duration::MAX`.
pub fn duration(name: &str, milliseconds: f64) -> Result<std::time::Duration> {
    if milliseconds >= 0.0 {
        return Ok(std::time::Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or(std::time::Duration::MAX));
    }
    Err(Error::invalid(format!("Invalid {name}: expected 0 or more milliseconds, got {milliseconds}")))
}

/// An absolute path. It is resolved at the call, because the host may change its directory while a task is queued.
pub fn path(name: &str, path: &str) -> Result<std::path::PathBuf> {
    if path.contains('\0') {
        return Err(Error::invalid(format!("Invalid {name}: it contains a NUL character")));
    }
    let absolute = std::path::absolute(if path.is_empty() { "." } else { path });
    Ok(absolute.map_err(|cause| Error::io(format_args!("resolve {name}"), cause))?.components().as_path().into())
}

/// The encoding that a WHATWG label names.
pub fn encoding(label: &str) -> Result<&'static encoding_rs::Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid(format!("Invalid encoding: expected a WHATWG label such as latin1 or utf-16le, got {label:?}"))
    })
}

pub fn check_size(what: impl std::fmt::Display, bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Error::limit(format!("{what} is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    Ok(())
}
