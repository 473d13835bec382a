//! Dimensions, and the limits on them.

use std::fmt;

use natives_base::{Error, Result};

/// Room for a 108 MP phone photo, which takes 432 MB when it is decoded whole.
pub const DEFAULT_MAX_PIXELS: usize = 128_000_000;
/// The most that JPEG and GIF can hold. It also bounds the work between two heartbeats, which is a row.
pub const MAX_SIDE: usize = 65_535;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub fn pixels(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// The bytes in a row.
    pub fn stride(self) -> usize {
        self.width * 4
    }

    pub fn transposed(self) -> Self {
        Self::new(self.height, self.width)
    }

    /// `stage` completes "Failed to … image".
    pub fn check(self, stage: &str, max_pixels: usize) -> Result<Self> {
        let excess = if self.pixels() > max_pixels {
            format!("maxPixels, {max_pixels}")
        } else if self.width.max(self.height) > MAX_SIDE {
            format!("{MAX_SIDE} pixels a side")
        } else {
            return Ok(self);
        };
        Err(Error::limit(format!("Failed to {stage} image: {self} is over {excess}")))
    }

    /// The largest size of this shape inside `bounds`, and no larger than this one.
    pub fn within(self, bounds: Self) -> Self {
        self.scaled((bounds.width as f64 / self.width as f64).min(bounds.height as f64 / self.height as f64).min(1.0))
    }

    pub fn scaled(self, factor: f64) -> Self {
        let scale = |side: usize| ((side as f64 * factor).round() as usize).max(1);
        Self::new(scale(self.width), scale(self.height))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", self.width, self.height)
    }
}
