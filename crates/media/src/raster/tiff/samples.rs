//! Turns a TIFF's samples into RGBA.

use natives_base::{CancelToken, Result};
use tiff::{ColorType, decoder::DecodingResult, tags::Tag};

use super::{Codec, damaged, number};
use crate::raster::{Raster, Size, colour::Cmyk, pixels_mut, undecodable, unpremultiply};

const ASSOCIATED_ALPHA: u16 = 1;
const UNASSOCIATED_ALPHA: u16 = 2;

enum Model {
    Grey,
    /// All the reds, then the greens, then the blues.
    Palette(Vec<u16>),
    Rgb,
    Cmyk(Cmyk),
}

pub struct Samples {
    model: Model,
    bits: usize,
    /// For each pixel. Alpha, if there is any, is the last.
    count: usize,
    has_alpha: bool,
    is_premultiplied: bool,
    /// One, or one for each sample.
    pub planes: usize,
}

impl Samples {
    pub(super) fn of(codec: &mut Codec, palette: Option<Vec<u16>>) -> Result<Self> {
        let (colour, extra) = (codec.colortype().map_err(damaged)?, number(codec, Tag::ExtraSamples));
        let profile = codec.get_tag_u8_vec(Tag::IccProfile).ok();
        let (bits, count) = (usize::from(colour.bit_depth()), usize::from(colour.num_samples()));
        let (model, has_alpha) = match (colour, palette) {
            (ColorType::Gray(1 | 2 | 4 | 8), Some(palette)) if palette.len() == 3 << bits => {
                (Model::Palette(palette), false)
            }
            (ColorType::Gray(1 | 2 | 4 | 8 | 16 | 32), None) => (Model::Grey, false),
            (ColorType::Multiband { bit_depth: 8 | 16 | 32, num_samples: 2 }, None) => {
                (Model::Grey, matches!(extra, Some(ASSOCIATED_ALPHA | UNASSOCIATED_ALPHA)))
            }
            (ColorType::RGB(8 | 16 | 32) | ColorType::RGBA(8 | 16 | 32), _) => (Model::Rgb, count == 4),
            (ColorType::CMYK(8 | 16) | ColorType::CMYKA(8 | 16), _) => {
                (Model::Cmyk(Cmyk::new(profile.as_deref())), count == 5)
            }
            _ => return Err(undecodable(format_args!("the TIFF has samples of a rare kind, {colour:?}"))),
        };
        let planes = if number(codec, Tag::PlanarConfiguration) == Some(2) { count } else { 1 };
        Ok(Self { model, bits, count, has_alpha, is_premultiplied: extra == Some(ASSOCIATED_ALPHA), planes })
    }

    pub fn to_raster(&self, planes: &[DecodingResult], size: Size, token: &CancelToken) -> Result<Raster> {
        let mut samples = vec![0; size.width * self.count];
        Raster::from_rows(size, token, |y, row| {
            for (index, plane) in planes.iter().enumerate() {
                let places = samples[index..].iter_mut().step_by(self.planes);
                self.read_row(plane, y, size.width * self.count / self.planes, places)
                    .ok_or_else(|| undecodable("the TIFF has signed or too few samples"))?;
            }
            self.convert(&samples, row)
        })
    }

    /// Cuts deep samples to 8 bits, and leaves shallow ones as they are.
    fn read_row<'a>(
        &self,
        plane: &DecodingResult,
        y: usize,
        length: usize,
        places: impl Iterator<Item = &'a mut u8>,
    ) -> Option<()> {
        let row = y * length..(y + 1) * length;
        match plane {
            DecodingResult::U8(data) if self.bits < 8 => {
                let stride = (length * self.bits).div_ceil(8);
                let packed = data.get(y * stride..(y + 1) * stride)?;
                for (place, bit) in places.zip((0..).step_by(self.bits)) {
                    *place = packed[bit / 8] << (bit % 8) >> (8 - self.bits);
                }
            }
            DecodingResult::U8(data) => places.zip(data.get(row)?).for_each(|(place, sample)| *place = *sample),
            DecodingResult::U16(data) => {
                places.zip(data.get(row)?).for_each(|(place, sample)| *place = (sample >> 8) as u8)
            }
            DecodingResult::U32(data) => {
                places.zip(data.get(row)?).for_each(|(place, sample)| *place = (sample >> 24) as u8)
            }
            DecodingResult::F32(data) => {
                places.zip(data.get(row)?).for_each(|(place, sample)| *place = (sample * 255.0).round() as u8)
            }
            _ => return None,
        }
        Some(())
    }

    fn convert(&self, samples: &[u8], row: &mut [u8]) -> Result<()> {
        let to_full_range = u8::MAX / (u8::MAX >> 8_usize.saturating_sub(self.bits));
        for (pixel, samples) in pixels_mut(row).iter_mut().zip(samples.chunks_exact(self.count)) {
            *pixel = match &self.model {
                Model::Grey => [samples[0] * to_full_range; 4],
                Model::Palette(palette) => {
                    [0, 1, 2, 0].map(|channel| (palette[(channel << self.bits) + usize::from(samples[0])] >> 8) as u8)
                }
                Model::Rgb => [samples[0], samples[1], samples[2], 0],
                Model::Cmyk(_) => [!samples[0], !samples[1], !samples[2], !samples[3]],
            };
        }
        if let Model::Cmyk(cmyk) = &self.model {
            cmyk.convert(row)?;
        }
        for (pixel, samples) in pixels_mut(row).iter_mut().zip(samples.chunks_exact(self.count)) {
            pixel[3] = if self.has_alpha { samples[self.count - 1] } else { 255 };
        }
        if self.is_premultiplied {
            unpremultiply(row);
        }
        Ok(())
    }
}
