//! WebP, through libwebp. Of an animated file it reads the first frame.

use std::{
    ffi::{CStr, c_int},
    ptr::{from_mut, from_ref, null, null_mut},
    slice,
};

use libwebp_sys::*;
use natives_base::{CancelToken, Error, Result};

use super::{
    Raster, Rows, Size, Stored,
    decoder::{Decoder, Header, Opened},
    orient, pixels,
    resize::Extent,
    undecodable, unencodable,
};

/// The decoder sees this much more of the file between heartbeats.
const STEP_BYTES: usize = 16 << 10;
/// After the file's header and the `VP8X` chunk.
const ALPHA_CHUNK_AT: usize = 30;
/// Those of the file, of the `VP8L` chunk and of its stream.
const LOSSLESS_HEADERS_BYTES: usize = 25;
/// From 25 on, libwebp adds a long pass that cannot be stopped.
const ALPHA_EFFORT: f32 = 24.0;

/// Splits a file into its chunks and frames, which point into the file.
struct Container<'a> {
    demuxer: *mut WebPDemuxer,
    file: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Container<'a> {
    fn parse(file: &'a [u8]) -> Option<Self> {
        let data = WebPData { bytes: file.as_ptr(), size: file.len() };
        // SAFETY: `data` describes `file`, which outlives the demuxer.
        let demuxer = unsafe { WebPDemuxInternal(&data, 0, null_mut(), WebPGetDemuxABIVersion()) };
        (!demuxer.is_null()).then(|| Self { demuxer, file: std::marker::PhantomData })
    }

    fn canvas(&self) -> Size {
        // SAFETY: the demuxer is live.
        let get = |feature| unsafe { WebPDemuxGetI(self.demuxer, feature) } as usize;
        Size::new(get(WebPFormatFeature::WEBP_FF_CANVAS_WIDTH), get(WebPFormatFeature::WEBP_FF_CANVAS_HEIGHT))
    }

    fn chunk(&self, name: &CStr) -> Option<Vec<u8>> {
        // SAFETY: the iterator is plain data that needs no release, and on success it points into the file.
        unsafe {
            let mut found: WebPChunkIterator = std::mem::zeroed();
            (WebPDemuxGetChunk(self.demuxer, name.as_ptr(), 1, &mut found) != 0)
                .then(|| slice::from_raw_parts(found.chunk.bytes, found.chunk.size).to_vec())
        }
    }

    fn first_frame(&self) -> Option<(WebPIterator, &'a [u8])> {
        // SAFETY: as in `chunk`.
        unsafe {
            let mut frame: WebPIterator = std::mem::zeroed();
            (WebPDemuxGetFrame(self.demuxer, 1, &mut frame) != 0)
                .then(|| (frame, slice::from_raw_parts(frame.fragment.bytes, frame.fragment.size)))
        }
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        // SAFETY: the demuxer is live, and is not used again.
        unsafe { WebPDemuxDelete(self.demuxer) }
    }
}

pub fn open<'a>(file: &'a [u8], token: &'a CancelToken) -> Result<Opened<'a>> {
    let container = Container::parse(file).ok_or_else(damaged)?;
    let (frame, bytes) = container.first_frame().ok_or_else(damaged)?;
    let canvas = container.canvas();
    let orientation = container.chunk(c"EXIF").and_then(|exif| orient::from_exif(&exif));
    let header = Header { size: canvas, orientation, icc_profile: container.chunk(c"ICCP") };
    let size = Size::new(frame.width as usize, frame.height as usize);
    let (left, top) = (frame.x_offset as usize, frame.y_offset as usize);
    Ok((header, Box::new(Frame { bytes, size, left, top, canvas, token })))
}

fn damaged() -> natives_base::Error {
    undecodable("the WebP is truncated or damaged")
}

/// The demuxer has checked that it lies inside the canvas.
struct Frame<'a> {
    bytes: &'a [u8],
    size: Size,
    left: usize,
    top: usize,
    canvas: Size,
    token: &'a CancelToken,
}

impl<'a> Decoder<'a> for Frame<'a> {
    fn start(self: Box<Self>, wanted: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        let raster = if self.size == self.canvas {
            // libwebp's scaler averages boxes of pixels, so a proper kernel does the last halving.
            let double = wanted.scaled(2.0);
            self.decode(Size::new(double.width.min(self.size.width), double.height.min(self.size.height)))?
        } else {
            self.decode(self.size)?.on_canvas(self.canvas, self.left, self.top, self.token)?
        };
        Ok((Box::new(Stored { data: raster.data, offset: 0 }), raster.size.into()))
    }
}

impl Frame<'_> {
    fn decode(&self, size: Size) -> Result<Raster> {
        let mut raster = Raster::transparent(size);
        let mut config = WebPDecoderConfig::new().map_err(|()| damaged())?;
        config.options.use_scaling = (size != self.size).into();
        (config.options.scaled_width, config.options.scaled_height) = (size.width as c_int, size.height as c_int);
        config.output.colorspace = WEBP_CSP_MODE::MODE_RGBA;
        config.output.is_external_memory = 1;
        config.output.u.RGBA =
            WebPRGBABuffer { rgba: raster.data.as_mut_ptr(), stride: size.stride() as c_int, size: raster.data.len() };

        let (mut status, mut seen) = (VP8StatusCode::VP8_STATUS_SUSPENDED, 0);
        // SAFETY: `config`, the pixels and the file outlive the decoder, and libwebp checks the pixels' length.
        // It accepts a null decoder, which is how it reports a lack of memory.
        unsafe {
            let decoder = WebPIDecode(null(), 0, &mut config);
            while status == VP8StatusCode::VP8_STATUS_SUSPENDED && seen < self.bytes.len() {
                if self.token.reason().is_some() {
                    break;
                }
                seen = self.bytes.len().min(seen + STEP_BYTES);
                status = WebPIUpdate(decoder, self.bytes.as_ptr(), seen);
            }
            WebPIDelete(decoder);
        }
        self.token.heartbeat()?;
        if status == VP8StatusCode::VP8_STATUS_OK { Ok(raster) } else { Err(damaged()) }
    }
}

unsafe extern "C" fn append(data: *const u8, length: usize, picture: *const WebPPicture) -> c_int {
    if length > 0 {
        // SAFETY: `encode` points `custom_ptr` at its output, and libwebp passes `length` readable bytes.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend_from_slice(slice::from_raw_parts(data, length)) };
    }
    1
}

unsafe extern "C" fn may_continue(_percent: c_int, picture: *const WebPPicture) -> c_int {
    // SAFETY: `encode` points `user_data` at its token.
    unsafe { &*(*picture).user_data.cast::<CancelToken>() }.reason().is_none().into()
}

/// libwebp compresses transparency in one step, which can take seconds. So it is told to leave that as it is, and then
/// given it as a lossless picture, which is what the chunk holds, and which it can be stopped in.
pub fn encode(raster: &Raster, quality: u8, token: &CancelToken) -> Result<Vec<u8>> {
    let config = WebPConfig::new_with_preset(WebPPreset::WEBP_PRESET_DEFAULT, quality.into()).map_err(mismatch)?;
    let mut file = encode_with(&WebPConfig { alpha_compression: 0, ..config }, raster, token)?;
    if file.get(ALPHA_CHUNK_AT..ALPHA_CHUNK_AT + 4) != Some(b"ALPH") {
        return Ok(file);
    }
    let alpha_as_green = Raster::from_rows(raster.size, token, |y, row| {
        for (to, from) in row.chunks_exact_mut(4).zip(pixels(raster.row(y))) {
            to.copy_from_slice(&[0, from[3], 0, 255]);
        }
        Ok(())
    })?;
    let lossless = encode_with(&WebPConfig { lossless: 1, quality: ALPHA_EFFORT, ..config }, &alpha_as_green, token)?;
    // The 1 names the method. The stream is already padded to an even length.
    let data = [&[1], &lossless[LOSSLESS_HEADERS_BYTES..]].concat();
    let plain_bytes = (1 + raster.size.width * raster.size.height).next_multiple_of(2);
    if data.len() < plain_bytes {
        let length_at = ALPHA_CHUNK_AT + 4;
        file.splice(length_at..length_at + 4 + plain_bytes, (data.len() as u32).to_le_bytes().into_iter().chain(data));
        let riff_length = file.len() as u32 - 8;
        file[4..8].copy_from_slice(&riff_length.to_le_bytes());
    }
    Ok(file)
}

fn mismatch((): ()) -> Error {
    unencodable("libwebp has the wrong version")
}

fn encode_with(config: &WebPConfig, raster: &Raster, token: &CancelToken) -> Result<Vec<u8>> {
    let (mut picture, mut file) = (WebPPicture::new().map_err(mismatch)?, Vec::<u8>::new());
    picture.use_argb = config.lossless;
    (picture.width, picture.height) = (raster.size.width as c_int, raster.size.height as c_int);
    picture.writer = Some(append);
    picture.custom_ptr = from_mut(&mut file).cast();
    picture.progress_hook = Some(may_continue);
    picture.user_data = from_ref(token).cast_mut().cast();
    // SAFETY: the pixels have the picture's size, and `file` and `token` outlive the calls that use them.
    let encoded = unsafe {
        let imported = WebPPictureImportRGBA(&mut picture, raster.data.as_ptr(), raster.size.stride() as c_int);
        let encoded = imported != 0 && WebPEncode(config, &mut picture) != 0;
        WebPPictureFree(&mut picture);
        encoded
    };
    if encoded { Ok(file) } else { Err(unencodable(format!("{:?}", picture.error_code))) }
}
