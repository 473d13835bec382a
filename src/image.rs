//! `PhotonImage` and `fitImage`.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use napi::{
    Env,
    bindgen_prelude::{Buffer, ObjectFinalize},
};
use napi_derive::napi;
use natives_base::{Error, Result, check};
use natives_media::{Budget, DEFAULT_MAX_PIXELS, EncodedImage, Filter, Format, Kernel, Raster, Size, copy_file, fit};

use crate::{
    call::Call,
    js,
    task::{self, CancelToken, Promise},
};

const DEFAULT_QUALITY: u8 = 80;
/// A failed allocation would abort the host, so `maxPixels` cannot be raised without bound.
const MAX_PIXELS: usize = 1 << 29;

/// Limits on decoding.
#[napi(object, object_to_js = false)]
pub struct DecodeOptions {
    /// Refuse an image of more pixels, with `ERR_LIMIT`. It also limits `resize`. Default: 128,000,000; at most 2²⁹.
    pub max_pixels: Option<f64>,
}

/// The limits that the result of `fitImage` keeps.
#[napi(object, object_to_js = false)]
pub struct ImageBudget {
    /// The greatest width, in pixels. Default: none.
    pub max_width: Option<f64>,
    /// The greatest height, in pixels. Default: none.
    pub max_height: Option<f64>,
    /// The greatest length of `data`. Base64 adds a third to it. Default: none.
    pub max_bytes: Option<f64>,
    /// The quality of JPEG and WebP, from 1 to 100, before `maxBytes` lowers it. Default: 80.
    pub quality: Option<f64>,
    /// Always encode anew, so that no metadata or animation is left, and without `format` give only PNG or JPEG. Default: false.
    pub portable: Option<bool>,
}

/// The result of `fitImage`.
#[napi(object, object_from_js = false)]
pub struct FittedImage {
    /// The encoded image.
    pub data: Buffer,
    /// The format of `data`.
    #[napi(ts_type = "'image/png' | 'image/jpeg' | 'image/webp' | 'image/gif'")]
    pub mime_type: &'static str,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The width of the input once it is upright, for mapping a position in the result back to it.
    pub original_width: u32,
    /// The height of the input once it is upright.
    pub original_height: u32,
}

impl DecodeOptions {
    fn check(&self) -> Result<usize> {
        Ok(check::bound_or("maxPixels", self.max_pixels, DEFAULT_MAX_PIXELS)?.min(MAX_PIXELS))
    }
}

fn check_format(value: f64) -> Result<Format> {
    Ok([Format::Png, Format::Jpeg, Format::Webp, Format::Gif][check::integer("format", value, 0..=3)?])
}

fn check_kernel(value: f64) -> Result<Kernel> {
    use Kernel::*;
    Ok([Nearest, Triangle, CatmullRom, Gaussian, Lanczos3][check::integer("filter", value, 1..=5)? - 1])
}

fn check_quality(value: Option<f64>) -> Result<u8> {
    value.map_or(Ok(DEFAULT_QUALITY), |value| Ok(check::integer("quality", value, 1..=100)? as u8))
}

fn check_side(name: &str, value: f64) -> Result<usize> {
    check::integer(name, value, 1..=u32::MAX as usize)
}

#[napi(catch_unwind)]
pub fn fit_image(
    call: &Call,
    bytes: &[u8],
    decode: DecodeOptions,
    budget: ImageBudget,
    format: Option<f64>,
) -> js::Result<Promise<FittedImage>> {
    let side = |name, value: Option<f64>| match value {
        None | Some(f64::INFINITY) => Ok(usize::MAX),
        Some(value) => check::integer(name, value, 1..=(1 << 53)),
    };
    let budget = Budget {
        bounds: Size::new(side("maxWidth", budget.max_width)?, side("maxHeight", budget.max_height)?),
        max_bytes: check::bound("maxBytes", budget.max_bytes)?,
        max_pixels: decode.check()?,
        format: format.map(check_format).transpose()?,
        quality: check_quality(budget.quality)?,
        is_portable: budget.portable.unwrap_or(false),
    };
    let file = copy_file(bytes)?;
    Ok(task::blocking("fitImage", call.token(), move |token| {
        let (fitted, original) = fit(file, &budget, token)?;
        Ok(FittedImage {
            data: fitted.data.into(),
            mime_type: fitted.format.mime_type(),
            width: fitted.size.width as u32,
            height: fitted.size.height as u32,
            original_width: original.width as u32,
            original_height: original.height as u32,
        })
    }))
}

#[napi(catch_unwind)]
pub fn parse_image(call: &Call, bytes: &[u8], options: DecodeOptions) -> js::Result<Promise<Pixels>> {
    let (max_pixels, file) = (options.check()?, copy_file(bytes)?);
    Ok(task::blocking("image.parse", call.token(), move |token| {
        let source = EncodedImage::open(&file, max_pixels, token)?;
        let size = source.size();
        Ok(Pixels::new(source.decode(size)?, max_pixels))
    }))
}

/// The native half of a `PhotonImage`.
#[napi(custom_finalize)]
pub struct Pixels {
    // napi refuses `&mut self` while a call on the object is pending, hence the cells.
    raster: RefCell<Option<Arc<Raster>>>,
    max_pixels: usize,
    reported_bytes: Cell<i64>,
    #[napi(readonly)]
    pub width: u32,
    #[napi(readonly)]
    pub height: u32,
}

#[napi]
impl Pixels {
    /// Tells the garbage collector what this small object holds, so that dropped images do not pile up.
    #[napi]
    pub fn report_memory(&self, env: Env) -> napi::Result<()> {
        let bytes = self.raster.borrow().as_ref().map_or(0, |raster| raster.data.len() as i64);
        let change = bytes - self.reported_bytes.replace(bytes);
        env.adjust_external_memory(change).map(drop)
    }

    #[napi]
    pub fn close(&self, env: Env) -> napi::Result<()> {
        self.raster.take();
        self.report_memory(env)
    }

    #[napi(catch_unwind)]
    pub fn resize(&self, call: &Call, width: f64, height: f64, filter: f64) -> js::Result<Promise<Pixels>> {
        let size = Size::new(check_side("width", width)?, check_side("height", height)?);
        let (size, kernel) = (size.check("resize", self.max_pixels)?, check_kernel(filter)?);
        self.derive("image.resize", call, move |raster, token| raster.resize(size, kernel, token))
    }

    #[napi(catch_unwind)]
    pub fn crop(&self, call: &Call, x: f64, y: f64, width: f64, height: f64) -> js::Result<Promise<Pixels>> {
        let (columns, rows) = (self.width as usize, self.height as usize);
        let (x, y) = (check::integer("x", x, 0..=columns - 1)?, check::integer("y", y, 0..=rows - 1)?);
        let width = check::integer("width", width, 1..=columns - x)?;
        let size = Size::new(width, check::integer("height", height, 1..=rows - y)?);
        self.derive("image.crop", call, move |raster, token| raster.crop(x, y, size, token))
    }

    #[napi(catch_unwind)]
    pub fn filter(&self, call: &Call, name: String) -> js::Result<Promise<Pixels>> {
        let filter = Filter::named(&name)?;
        self.derive("image.filter", call, move |raster, token| filter.apply(raster, token))
    }

    #[napi(catch_unwind)]
    pub fn encode(&self, call: &Call, format: f64, quality: Option<f64>) -> js::Result<Promise<Buffer>> {
        let (format, quality, raster) = (check_format(format)?, check_quality(quality)?, self.raster()?);
        Ok(task::blocking("image.encode", call.token(), move |token| Ok(raster.encode(format, quality, token)?.into())))
    }
}

impl Pixels {
    fn new(raster: Raster, max_pixels: usize) -> Self {
        let (width, height) = (raster.size.width as u32, raster.size.height as u32);
        Self { raster: Some(Arc::new(raster)).into(), max_pixels, reported_bytes: 0.into(), width, height }
    }

    fn raster(&self) -> Result<Arc<Raster>> {
        self.raster.borrow().clone().ok_or_else(|| Error::new("ERR_CLOSED", "The image is closed"))
    }

    fn derive(
        &self,
        tag: &'static str,
        call: &Call,
        work: impl FnOnce(&Raster, &CancelToken) -> Result<Raster> + Send + 'static,
    ) -> js::Result<Promise<Self>> {
        let (raster, max_pixels) = (self.raster()?, self.max_pixels);
        Ok(task::blocking(tag, call.token(), move |token| Ok(Self::new(work(&raster, token)?, max_pixels))))
    }
}

impl ObjectFinalize for Pixels {
    fn finalize(self, env: Env) -> napi::Result<()> {
        // This fails only while the environment shuts down, when the count no longer matters.
        drop(self.close(env));
        Ok(())
    }
}
