//! Named filters: `photon-rs`'s presets, and three plain ones.
//!
//! Nothing else is `photon-rs`'s: its codecs and resizing are slow, panic on junk, and lack orientation and pixel limits.

use natives_base::{CancelToken, Error, Result};
use photon_rs::{PhotonImage, filters};

use crate::raster::{Raster, premultiply, unpremultiply};

/// The names that `filters::filter` knows. It takes any other for `mauve`.
#[rustfmt::skip]
const PRESETS: [&str; 22] = [
    "bluechrome", "cali", "diamante", "dramatic", "firenze", "flagblue", "golden", "islands", "liquid", "lofi",
    "marine", "mauve", "obsidian", "oceanic", "pastel_pink", "perfume", "radio", "rosetint", "seagreen", "serenity",
    "twenties", "vintage",
];

/// The presets that are functions of their own.
const EFFECTS: [(&str, Effect); 7] = [
    ("duotone_horizon", filters::duotone_horizon),
    ("duotone_lilac", filters::duotone_lilac),
    ("duotone_ochre", filters::duotone_ochre),
    ("duotone_violette", filters::duotone_violette),
    ("lix", filters::lix),
    ("neue", filters::neue),
    ("ryo", filters::ryo),
];

/// A binomial kernel, close to a Gaussian with a deviation of 1.2 pixels. It adds up to 64.
const BLUR_WEIGHTS: [u32; 7] = [1, 6, 15, 20, 15, 6, 1];
const BLUR_RADIUS: usize = BLUR_WEIGHTS.len() / 2;

type Effect = fn(&mut PhotonImage);

#[derive(Clone, Copy)]
pub enum Filter {
    Preset(&'static str),
    Effect(Effect),
    Grayscale,
    Blur,
    Sharpen,
}

impl Filter {
    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        [("grayscale", Self::Grayscale), ("blur", Self::Blur), ("sharpen", Self::Sharpen)]
            .into_iter()
            .chain(PRESETS.map(|name| (name, Self::Preset(name))))
            .chain(EFFECTS.map(|(name, effect)| (name, Self::Effect(effect))))
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::all().find(|(known, _)| *known == name).map(|(_, filter)| filter).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|(name, _)| name).collect();
            Error::invalid(format!("Invalid name: expected one of {}", names.join(", ")))
        })
    }

    pub fn apply(self, source: &Raster, token: &CancelToken) -> Result<Raster> {
        Raster::from_rows(source.size, token, |y, row| {
            row.copy_from_slice(source.row(y));
            match self {
                Self::Preset(name) => recolour(row, |image| filters::filter(image, name)),
                Self::Effect(effect) => recolour(row, effect),
                Self::Grayscale => grayscale(row),
                Self::Blur => blend_with_blur(source, y, row, |_, blurred| blurred),
                Self::Sharpen => blend_with_blur(source, y, row, |sharp, blurred| 2 * sharp - blurred),
            }
            Ok(())
        })
    }
}

/// Some presets skip the last pixel, hence the spare one, and some drop alpha, hence only colours are copied back.
fn recolour(row: &mut [u8], effect: impl FnOnce(&mut PhotonImage)) {
    let mut image = PhotonImage::new([row, &[0; 4][..]].concat(), row.len() as u32 / 4 + 1, 1);
    effect(&mut image);
    for (pixel, result) in row.chunks_exact_mut(4).zip(image.get_raw_pixels().chunks_exact(4)) {
        pixel[..3].copy_from_slice(&result[..3]);
    }
}

fn grayscale(row: &mut [u8]) {
    for pixel in row.chunks_exact_mut(4) {
        // Rec. 709 luma, in 256ths.
        let luma = (54 * u32::from(pixel[0]) + 183 * u32::from(pixel[1]) + 19 * u32::from(pixel[2]) + 128) >> 8;
        pixel[..3].fill(luma as u8);
    }
}

/// Replaces each sample of row `y` with `blend(sample, blurred)`. `photon-rs`'s kernels blacken the border.
fn blend_with_blur(source: &Raster, y: usize, row: &mut [u8], blend: impl Fn(i32, i32) -> i32) {
    let mut columns = vec![0; row.len()];
    for (tap, weight) in BLUR_WEIGHTS.into_iter().enumerate() {
        let mut line = source.row((y + tap).saturating_sub(BLUR_RADIUS).min(source.size.height - 1)).to_vec();
        premultiply(&mut line);
        columns.iter_mut().zip(line).for_each(|(sum, sample)| *sum += weight * u32::from(sample));
    }
    let (first, last) = (&columns[..4], &columns[row.len() - 4..]);
    let padded = [&first.repeat(BLUR_RADIUS)[..], &columns, &last.repeat(BLUR_RADIUS)].concat();
    premultiply(row);
    for (sample, taps) in row.iter_mut().zip(padded.windows(8 * BLUR_RADIUS + 1)) {
        let sum: u32 = BLUR_WEIGHTS.iter().enumerate().map(|(tap, weight)| weight * taps[4 * tap]).sum();
        *sample = blend(i32::from(*sample), (sum as i32 + 2048) >> 12).clamp(0, 255) as u8;
    }
    unpremultiply(row);
}
