//! Pixels and their codecs, shared by images and the clipboard. All pixels are 8-bit RGBA with straight alpha.

mod bmp;
mod colour;
mod decoder;
mod encoded;
mod gif;
mod jpeg;
mod orient;
mod pipeline;
mod png;
mod resize;
mod size;
mod tiff;
mod webp;

use std::fmt::Display;

use natives_base::{CancelToken, Error, Result};

pub use natives_base::ImageFormat as Format;

pub use self::{
    encoded::{EncodedImage, copy_file},
    resize::{Kernel, premultiply, unpremultiply},
    size::{DEFAULT_MAX_PIXELS, Size},
};

/// The longest side that the encoder accepts.
pub fn max_side(format: Format) -> usize {
    match format {
        Format::Jpeg => 65_500,
        Format::Webp => 16_383,
        _ => size::MAX_SIDE,
    }
}

/// Rows of pixels from top to bottom. Decoders yield them, so that a large source never has to be whole in memory.
trait Rows {
    /// Fills `row` with the next one.
    fn read(&mut self, row: &mut [u8]) -> Result<()>;
}

/// The rows of pixels that are already in memory.
struct Stored<Data> {
    data: Data,
    offset: usize,
}

impl<Data: AsRef<[u8]>> Rows for Stored<Data> {
    fn read(&mut self, row: &mut [u8]) -> Result<()> {
        row.copy_from_slice(&self.data.as_ref()[self.offset..][..row.len()]);
        self.offset += row.len();
        Ok(())
    }
}

pub struct Raster {
    pub size: Size,
    pub data: Vec<u8>,
}

impl Raster {
    pub fn transparent(size: Size) -> Self {
        Self { size, data: vec![0; size.pixels() * 4] }
    }

    /// Builds an image by calling `fill` with each row and its index, stopping when `token` does.
    pub fn from_rows(
        size: Size,
        token: &CancelToken,
        mut fill: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<Self> {
        let mut raster = Self::transparent(size);
        for (y, row) in raster.data.chunks_exact_mut(size.stride()).enumerate() {
            token.heartbeat()?;
            fill(y, row)?;
        }
        Ok(raster)
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.data[y * self.size.stride()..][..self.size.stride()]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.data.chunks_exact(self.size.stride())
    }

    pub fn is_opaque(&self) -> bool {
        self.rows().all(is_opaque)
    }

    /// Tells a screenshot or a drawing from a photograph, by a sample of its rows.
    fn is_mostly_flat(&self) -> bool {
        let pairs = || self.rows().step_by(61).flat_map(|row| pixels(row).windows(2));
        pairs().filter(|pair| pair[0] == pair[1]).count() * 3 > pairs().count() * 2
    }

    /// The area must lie inside the image.
    pub fn crop(&self, left: usize, top: usize, size: Size, token: &CancelToken) -> Result<Self> {
        Self::from_rows(size, token, |y, row| {
            row.copy_from_slice(&self.row(top + y)[left * 4..][..row.len()]);
            Ok(())
        })
    }

    /// Places this image on a transparent canvas, inside which it must lie.
    fn on_canvas(self, canvas: Size, left: usize, top: usize, token: &CancelToken) -> Result<Self> {
        if self.size == canvas {
            return Ok(self);
        }
        Self::from_rows(canvas, token, |y, row| {
            if (top..top + self.size.height).contains(&y) {
                row[left * 4..][..self.size.stride()].copy_from_slice(self.row(y - top));
            }
            Ok(())
        })
    }

    pub fn resize(&self, target: Size, kernel: Kernel, token: &CancelToken) -> Result<Self> {
        resize::resize(&mut Stored { data: &self.data, offset: 0 }, self.size.into(), target, kernel, token)
    }

    /// `quality` runs from 1 to 100, for the formats that have one.
    pub fn encode(&self, format: Format, quality: u8, token: &CancelToken) -> Result<Vec<u8>> {
        let (size, longest) = (self.size, max_side(format));
        if size.width.max(size.height) > longest {
            let name = format.mime_type();
            return Err(Error::limit(format!(
                "Failed to encode image: {size} is over {name}'s {longest} pixels a side"
            )));
        }
        let encoded = match format {
            Format::Png => png::encode(self, token),
            Format::Jpeg => jpeg::encode(self, quality, token),
            Format::Webp => webp::encode(self, quality, token),
            Format::Gif => gif::encode(self, token),
            Format::Bmp | Format::Tiff => Err(unencodable(format.mime_type())),
        };
        token.heartbeat().and(encoded)
    }
}

fn pixels(row: &[u8]) -> &[[u8; 4]] {
    row.as_chunks().0
}

fn pixels_mut(row: &mut [u8]) -> &mut [[u8; 4]] {
    row.as_chunks_mut().0
}

/// It has no early exit, so that it is vectorised.
fn is_opaque(row: &[u8]) -> bool {
    pixels(row).iter().fold(u32::MAX, |all, pixel| all & u32::from_le_bytes(*pixel)) >> 24 == 255
}

pub fn undecodable(cause: impl Display) -> Error {
    Error::new("ERR_INVALID_IMAGE", format!("Failed to decode image: {cause}"))
}

fn unencodable(cause: impl Display) -> Error {
    Error::internal(format!("Failed to encode image: {cause}"))
}
