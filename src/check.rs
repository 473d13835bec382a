//! Checks for numbers from JavaScript. They arrive as `f64`, because napi's integer conversions wrap round silently.

use std::ops::RangeInclusive;

use crate::error::{Error, Result};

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
