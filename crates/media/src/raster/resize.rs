//! Resizes in bands of rows, which bounds both the memory and the time between heartbeats.

use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};
use natives_base::{CancelToken, Error, Result};

use super::{Raster, Rows, Size, is_opaque, pixels_mut};

/// Each band works out the horizontal weights again, so smaller ones cost more.
const BAND_PIXELS: f64 = 5e5;
/// The reach of the widest kernel, in pixels of the smaller image.
const KERNEL_RADIUS: f64 = 3.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Nearest,
    Triangle,
    CatmullRom,
    Gaussian,
    Lanczos3,
}

impl Kernel {
    fn algorithm(self) -> ResizeAlg {
        ResizeAlg::Convolution(match self {
            Self::Nearest => return ResizeAlg::Nearest,
            Self::Triangle => FilterType::Bilinear,
            Self::CatmullRom => FilterType::CatmullRom,
            Self::Gaussian => FilterType::Gaussian,
            Self::Lanczos3 => FilterType::Lanczos3,
        })
    }
}

/// The size of a source's rows, and how much of that the picture covers: scaled decoding rounds the size up.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub size: Size,
    pub width: f64,
    pub height: f64,
}

impl From<Size> for Extent {
    fn from(size: Size) -> Self {
        Self { size, width: size.width as f64, height: size.height as f64 }
    }
}

pub(super) fn resize(
    rows: &mut dyn Rows,
    source: Extent,
    target: Size,
    kernel: Kernel,
    token: &CancelToken,
) -> Result<Raster> {
    if source.size == target {
        return Raster::from_rows(target, token, |_, row| rows.read(row));
    }
    let scale = source.height / target.height as f64;
    let margin = (KERNEL_RADIUS * scale.max(1.0)).ceil() as usize + 1;
    let band_rows = (BAND_PIXELS / (source.width * scale.max(1.0)).max(target.width as f64)).ceil() as usize;
    let mut window = Window::new(rows, source.size, kernel != Kernel::Nearest);
    let (mut raster, mut resizer) = (Raster::transparent(target), Resizer::new());

    for (index, band) in raster.data.chunks_mut(band_rows * target.stride()).enumerate() {
        token.heartbeat()?;
        let height = band.len() / target.stride();
        let (top, bottom) = ((index * band_rows) as f64 * scale, (index * band_rows + height) as f64 * scale);
        let first = (top as usize).saturating_sub(margin);
        let end = (bottom.ceil() as usize + margin).min(source.size.height);
        let view = window.advance(first, end, token)?;

        let top = top - first as f64;
        // Rounding must not push the last band past the last row.
        let covered = (height as f64 * scale).min((end - first) as f64 - top - 1e-9);
        let options = ResizeOptions::new().resize_alg(kernel.algorithm()).use_alpha(false);
        let mut output =
            Image::from_slice_u8(target.width as u32, height as u32, band, PixelType::U8x4).map_err(failed)?;
        resizer.resize(&view, &mut output, &options.crop(0.0, top, source.width, covered)).map_err(failed)?;
        if window.premultiplied {
            unpremultiply(band);
        }
    }
    Ok(raster)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("Failed to resize image: {cause}"))
}

/// The source rows that the current band needs.
struct Window<'a> {
    rows: &'a mut dyn Rows,
    size: Size,
    data: Vec<u8>,
    first: usize,
    end: usize,
    blends: bool,
    premultiplied: bool,
}

impl<'a> Window<'a> {
    fn new(rows: &'a mut dyn Rows, size: Size, blends: bool) -> Self {
        Self { rows, size, data: Vec::new(), first: 0, end: 0, blends, premultiplied: false }
    }

    fn advance(&mut self, first: usize, end: usize, token: &CancelToken) -> Result<ImageRef<'_>> {
        let stride = self.size.stride();
        self.data.copy_within((first - self.first) * stride..(self.end - self.first) * stride, 0);
        self.data.reserve(((end - first) * stride).saturating_sub(self.data.len()));
        for y in self.end..end {
            token.heartbeat()?;
            let offset = (y - first) * stride;
            self.data.resize(self.data.len().max(offset + stride), 0);
            let row = &mut self.data[offset..][..stride];
            self.rows.read(row)?;
            if self.blends && !is_opaque(row) {
                premultiply(row);
                self.premultiplied = true;
            }
        }
        (self.first, self.end) = (first, end);
        let data = &self.data[..(end - first) * stride];
        ImageRef::new(self.size.width as u32, (end - first) as u32, data, PixelType::U8x4).map_err(failed)
    }
}

/// Weights colours by their alpha, so that the colour of an invisible pixel does not bleed into its neighbours.
pub fn premultiply(row: &mut [u8]) {
    for [red, green, blue, alpha] in pixels_mut(row) {
        for channel in [red, green, blue] {
            *channel = ((u16::from(*channel) * u16::from(*alpha) + 127) / 255) as u8;
        }
    }
}

pub fn unpremultiply(row: &mut [u8]) {
    for [red, green, blue, alpha] in pixels_mut(row).iter_mut().filter(|pixel| pixel[3] != 255) {
        let factor = if *alpha == 0 { 0.0 } else { 255.0 / f32::from(*alpha) };
        for channel in [red, green, blue] {
            *channel = (f32::from(*channel) * factor + 0.5) as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_leave_no_seams() {
        let mut random = fastrand::Rng::with_seed(1);
        let size = Size::new(6000, 400);
        let mut source = Raster::transparent(size);
        pixels_mut(&mut source.data).fill_with(|| (random.u32(..) | 0xff00_0000).to_le_bytes());
        for target in [Size::new(37, 171), Size::new(11, 523)] {
            let banded = source.resize(target, Kernel::Lanczos3, &().into()).unwrap();
            let view = ImageRef::new(6000, 400, &source.data, PixelType::U8x4).unwrap();
            let mut whole = Image::new(target.width as u32, target.height as u32, PixelType::U8x4);
            Resizer::new().resize(&view, &mut whole, &ResizeOptions::new().use_alpha(false)).unwrap();
            assert!(banded.data.iter().zip(whole.buffer()).all(|(a, b)| a.abs_diff(*b) <= 1));
        }
    }
}
