//! Conversion to sRGB. As in a browser, a profile that cannot be used is ignored.

use std::sync::Arc;

use moxcms::{ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, TransformOptions};
use natives_base::{CancelToken, Result};

use super::{Raster, pixels, pixels_mut, undecodable};

fn to_srgb(profile: &[u8], space: DataColorSpace) -> Option<Arc<Transform8BitExecutor>> {
    let profile = ColorProfile::new_from_slice(profile).ok().filter(|profile| profile.color_space == space)?;
    // moxcms takes the four channels of CMYK under the name `Rgba` too.
    profile
        .create_transform_8bit(Layout::Rgba, &ColorProfile::new_srgb(), Layout::Rgba, TransformOptions::default())
        .ok()
}

/// Most profiles are sRGB under some name, and converting those would only add rounding errors.
fn changes_colours(transform: &Transform8BitExecutor) -> bool {
    let probes = [[200, 60, 60, 255], [60, 200, 60, 255], [60, 60, 200, 255], [128, 128, 128, 255], [24, 24, 24, 255]];
    let (before, mut after) = (probes.as_flattened(), [0; 20]);
    transform.transform(before, &mut after).is_ok() && before.iter().zip(after).any(|(a, b)| a.abs_diff(b) > 1)
}

pub fn convert_to_srgb(raster: &mut Raster, profile: &[u8], token: &CancelToken) -> Result<()> {
    let Some(transform) = to_srgb(profile, DataColorSpace::Rgb).filter(|transform| changes_colours(&**transform))
    else {
        return Ok(());
    };
    let mut original = vec![0; raster.size.stride()];
    for row in raster.data.chunks_exact_mut(original.len()) {
        token.heartbeat()?;
        original.copy_from_slice(row);
        transform.transform(&original, row).map_err(undecodable)?;
    }
    Ok(())
}

/// Converts the CMYK of JPEG files, in which 255 means no ink.
pub struct Cmyk(Option<Arc<Transform8BitExecutor>>);

impl Cmyk {
    pub fn new(profile: Option<&[u8]>) -> Self {
        Self(profile.and_then(|profile| to_srgb(profile, DataColorSpace::Cmyk)))
    }

    pub fn convert(&self, row: &mut [u8]) -> Result<()> {
        let inks: Vec<u8> = row.iter().map(|sample| !sample).collect();
        if let Some(transform) = &self.0 {
            transform.transform(&inks, row).map_err(undecodable)?;
            pixels_mut(row).iter_mut().for_each(|pixel| pixel[3] = 255);
            return Ok(());
        }
        for (pixel, &[cyan, magenta, yellow, black]) in pixels_mut(row).iter_mut().zip(pixels(&inks)) {
            let light = |ink: u8| (u16::from(!ink) * u16::from(!black) / 255) as u8;
            *pixel = [light(cyan), light(magenta), light(yellow), 255];
        }
        Ok(())
    }
}
