//! Brings an image inside a budget: by its bounds first, then by quality, then by size.

use natives_base::{CancelToken, Error, Result};

use crate::raster::{EncodedImage, Format, Kernel, Raster, Size, max_side};

/// Below this, artefacts hide more than a smaller size does.
const LOWEST_QUALITY: u8 = 40;
/// The search for a quality ends when it is this close.
const QUALITY_STEP: u8 = 5;

pub struct Budget {
    pub bounds: Size,
    pub max_bytes: usize,
    pub max_pixels: usize,
    pub format: Option<Format>,
    pub quality: u8,
    pub is_portable: bool,
}

pub struct Fitted {
    pub data: Vec<u8>,
    pub format: Format,
    pub size: Size,
}

/// Also returns the size of the input, once it is upright.
pub fn fit(file: Vec<u8>, budget: &Budget, token: &CancelToken) -> Result<(Fitted, Size)> {
    let source = EncodedImage::open(&file, budget.max_pixels, token)?;
    let (original, format) =
        (source.size(), budget.format.unwrap_or(if source.format.has_encoder() { source.format } else { Format::Png }));
    let size = original.within(budget.bounds);
    let fits = size == original && format == source.format && file.len() <= budget.max_bytes;
    if fits && source.is_upright() && !budget.is_portable {
        source.verify()?;
        return Ok((Fitted { data: file, format, size }, original));
    }

    // A resized GIF has more colours than GIF can hold.
    let becomes_png = format == Format::Gif || (format == Format::Webp && budget.is_portable);
    let format = budget.format.unwrap_or(if becomes_png { Format::Png } else { format });
    let raster = source.decode(size.within(largest(format)))?;
    drop(file);
    let mut search = Search { format, budget, original, token };
    let mut attempt = search.encode(&raster, budget.quality)?;
    if !search.fits(&attempt) && budget.format.is_none() && !format.has_quality() {
        let lossy = if raster.is_opaque() { Format::Jpeg } else { Format::Webp };
        if raster.size.within(largest(lossy)) == raster.size && (lossy == Format::Jpeg || !budget.is_portable) {
            search.format = lossy;
            attempt = search.encode(&raster, budget.quality)?;
        }
    }
    if !search.fits(&attempt) && search.format.has_quality() && budget.quality > LOWEST_QUALITY {
        attempt = search.lower_quality(&raster)?;
    }
    Ok((search.shrink(&raster, attempt)?, original))
}

fn largest(format: Format) -> Size {
    Size::new(max_side(format), max_side(format))
}

struct Search<'a> {
    format: Format,
    budget: &'a Budget,
    /// Sizes are worked out from this one, so that rounding does not add up and change the shape.
    original: Size,
    token: &'a CancelToken,
}

impl Search<'_> {
    fn encode(&self, raster: &Raster, quality: u8) -> Result<Fitted> {
        Ok(Fitted { data: raster.encode(self.format, quality, self.token)?, format: self.format, size: raster.size })
    }

    fn fits(&self, attempt: &Fitted) -> bool {
        attempt.data.len() <= self.budget.max_bytes
    }

    /// The best quality that fits, or else the lowest.
    fn lower_quality(&self, raster: &Raster) -> Result<Fitted> {
        let (mut low, mut high) = (LOWEST_QUALITY, self.budget.quality);
        let mut best = self.encode(raster, low)?;
        while self.fits(&best) && high - low > QUALITY_STEP {
            let middle = low.midpoint(high);
            match self.encode(raster, middle)? {
                attempt if self.fits(&attempt) => (best, low) = (attempt, middle),
                _ => high = middle,
            }
        }
        Ok(best)
    }

    fn shrink(&self, raster: &Raster, mut attempt: Fitted) -> Result<Fitted> {
        let longest = |size: Size| size.width.max(size.height);
        while !self.fits(&attempt) {
            let (length, max_bytes) = (attempt.data.len(), self.budget.max_bytes);
            if attempt.size.pixels() == 1 {
                let name = self.format.mime_type();
                return Err(Error::limit(format!(
                    "Failed to fit image: maxBytes is {max_bytes}, and one pixel of {name} takes {length} bytes"
                )));
            }
            // Bytes roughly follow the area. Aiming a little low saves rounds, and the floor stops an overshoot.
            let factor = (0.96 * (max_bytes as f64 / length as f64).sqrt()).max(0.25);
            let side = (longest(attempt.size) as f64 * factor).floor();
            let size = self.original.scaled(side / longest(self.original) as f64);
            let smaller = raster.resize(size, Kernel::Lanczos3, self.token)?;
            attempt = self.encode(&smaller, self.budget.quality.min(LOWEST_QUALITY))?;
        }
        Ok(attempt)
    }
}
