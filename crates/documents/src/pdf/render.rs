//! A page as a PNG.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use hayro::{
    PixmapSettings, RenderCache, RenderSettings,
    hayro_interpret::{InterpreterSettings, InterpreterWarning, font::FontQuery},
    hayro_syntax::page::Page,
    vello_cpu::color::palette::css::WHITE,
};
use natives_base::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::document::too_large;

/// 150 pixels to the inch.
const DEFAULT_SCALE: f32 = 150.0 / 72.0;
const MAX_SIDE_PIXELS: usize = 5000;
/// Fourteen times what the standard allows.
const MAX_SIDE_POINTS: f32 = 200_000.0;

/// In pixels.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct Bounds {
    pub max_width: Option<usize>,
    pub max_height: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PageImage {
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
    pub is_complete: bool,
}

impl Bounds {
    fn size_for(self, width: f32, height: f32) -> (f32, f32) {
        let scale_to = |bound: Option<usize>, side| bound.unwrap_or(usize::MAX).min(MAX_SIDE_PIXELS) as f32 / side;
        let fitting = scale_to(self.max_width, width).min(scale_to(self.max_height, height));
        let scale = if self.max_width.or(self.max_height).is_some() { fitting } else { fitting.min(DEFAULT_SCALE) };
        ((width * scale).round().max(1.0), (height * scale).round().max(1.0))
    }
}

pub fn render<'a>(page: &'a Page<'a>, bounds: Bounds) -> Result<PageImage> {
    let (page_width, page_height) = page.render_dimensions();
    if !(page_width <= MAX_SIDE_POINTS && page_height <= MAX_SIDE_POINTS) {
        return Err(too_large(format_args!(
            "the page is {page_width} by {page_height} points, and a side may be {MAX_SIDE_POINTS}"
        )));
    }
    let (width, height) = bounds.size_for(page_width, page_height);
    // The renderer rounds down.
    let (x_scale, y_scale) = ((width + 0.01) / page_width, (height + 0.01) / page_height);
    let lacks_something = Arc::default();
    let pixmap = hayro::render(
        page,
        &RenderCache::new(),
        &settings_that_report(&lacks_something),
        // Hinting bends small letters out of shape.
        &RenderSettings { hinting: false, ..RenderSettings::default() },
        &PixmapSettings { x_scale, y_scale, bg_color: WHITE },
    );
    let (width, height) = (u32::from(pixmap.width()), u32::from(pixmap.height()));
    let rgb: Vec<[u8; 3]> = pixmap.data().iter().map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(rgb.as_flattened()));
    written.map_err(|cause| Error::internal(cause.to_string()))?;
    Ok(PageImage { png, width, height, is_complete: !lacks_something.load(Relaxed) })
}

fn settings_that_report(lacks_something: &Arc<AtomicBool>) -> InterpreterSettings {
    let (settings, after_warning, after_font) =
        (InterpreterSettings::default(), lacks_something.clone(), lacks_something.clone());
    InterpreterSettings {
        warning_sink: Arc::new(move |warning| {
            let is_lost =
                matches!(warning, InterpreterWarning::ImageDecodeFailure | InterpreterWarning::UnsupportedFont);
            after_warning.fetch_or(is_lost, Relaxed);
        }),
        font_resolver: Arc::new(move |query| {
            // The standard fonts stand in only for Latin ones.
            after_font
                .fetch_or(matches!(query, FontQuery::Fallback(font) if font.character_collection.is_some()), Relaxed);
            (settings.font_resolver)(query)
        }),
        ..InterpreterSettings::default()
    }
}
