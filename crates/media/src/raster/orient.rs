//! Applies an EXIF orientation.

use image::metadata::Orientation::{self, *};
use natives_base::{CancelToken, Result};

use super::{Raster, Size, pixels, pixels_mut};

pub const EXIF_TAG: &[u8] = b"Exif\0\0";

pub fn from_exif(exif: &[u8]) -> Option<Orientation> {
    Orientation::from_exif_chunk(exif.strip_prefix(EXIF_TAG).unwrap_or(exif))
}

fn swaps_sides(orientation: Orientation) -> bool {
    matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)
}

pub fn turn_size(size: Size, orientation: Orientation) -> Size {
    if swaps_sides(orientation) { size.transposed() } else { size }
}

pub fn turn(stored: Raster, orientation: Orientation, token: &CancelToken) -> Result<Raster> {
    if orientation == NoTransforms {
        return Ok(stored);
    }
    let Size { width, height } = stored.size;
    let from_right = matches!(orientation, FlipHorizontal | Rotate180 | Rotate270 | Rotate270FlipH);
    let from_bottom = matches!(orientation, FlipVertical | Rotate180 | Rotate90 | Rotate270FlipH);
    let (swapped, source) = (swaps_sides(orientation), pixels(&stored.data));
    Raster::from_rows(turn_size(stored.size, orientation), token, |y, row| {
        for (x, pixel) in pixels_mut(row).iter_mut().enumerate() {
            let (x, y) = if swapped { (y, x) } else { (x, y) };
            let x = if from_right { width - 1 - x } else { x };
            let y = if from_bottom { height - 1 - y } else { y };
            *pixel = source[y * width + x];
        }
        Ok(())
    })
}
