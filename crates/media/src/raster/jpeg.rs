//! JPEG, through libjpeg-turbo's code in `mozjpeg`, which can decode at a half, a quarter or an eighth of the size.
//!
//! On x86 it uses SIMD only if `nasm` is installed at build time. Without that the build works, and JPEG is slower.

use std::{
    ffi::c_int,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    slice,
};

use mozjpeg::{ColorSpace, Compress, Decompress, Marker, decompress::DecompressStarted};
use mozjpeg_sys as sys;
use natives_base::{CancelToken, Result};

use super::{
    Raster, Rows, Size,
    colour::Cmyk,
    decoder::{Decoder, Header, Opened, Stoppable},
    is_opaque,
    orient::{self, EXIF_TAG},
    pixels_mut,
    resize::{Extent, premultiply},
    undecodable, unencodable,
};

const ICC_TAG: &[u8] = b"ICC_PROFILE\0";
/// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
const MAX_SCANS: c_int = 100;
/// From here on colour is kept at full resolution, as thin coloured text needs.
const FULL_CHROMA_QUALITY: u8 = 90;

/// `mozjpeg` reports a failure by unwinding, with a message and without running the panic hook.
fn guarded<T>(work: impl FnOnce() -> std::io::Result<T>) -> std::result::Result<T, String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|cause| cause.to_string()),
        Err(payload) => Err(*payload.downcast::<String>().unwrap_or_else(|other| resume_unwind(other))),
    }
}

fn fail(message: &str) -> ! {
    resume_unwind(Box::new(message.to_owned()))
}

extern "C-unwind" fn on_error(codec: &mut sys::jpeg_common_struct) {
    // SAFETY: libjpeg calls this through `err`, so it is valid.
    let code = unsafe { (*codec.err).msg_code };
    fail(&format!("the JPEG is damaged, or of a rare kind such as 12-bit or lossless (libjpeg error {code})"));
}

/// libjpeg only warns of missing data, and paints it grey.
extern "C-unwind" fn on_message(codec: &mut sys::jpeg_common_struct, _level: c_int) {
    // SAFETY: libjpeg calls this through `err`, and only decoders get this handler, so `codec` is the start of one.
    let (code, decoder) =
        unsafe { ((*codec.err).msg_code, &*std::ptr::from_mut(codec).cast::<sys::jpeg_decompress_struct>()) };
    let scan = decoder.input_scan_number;
    match code {
        // libjpeg supplies the end marker, and warns again if the current scan needs more than there was.
        sys::JWRN_JPEG_EOF if is_in_last_scan(decoder) => {}
        sys::JWRN_JPEG_EOF | sys::JWRN_HIT_MARKER => fail("the JPEG is truncated"),
        sys::JWRN_HUFF_BAD_CODE | sys::JWRN_MUST_RESYNC => fail("the JPEG is damaged"),
        _ if scan > MAX_SCANS => fail(&format!("the JPEG has over {MAX_SCANS} scans")),
        _ => {}
    }
}

/// Whether the scans begun so far cover every component, at full precision.
fn is_in_last_scan(decoder: &sys::jpeg_decompress_struct) -> bool {
    if decoder.input_scan_number == 0 || decoder.comp_info.is_null() {
        return false;
    }
    let count = decoder.num_components as usize;
    // SAFETY: once a scan has begun, `comp_info` has an entry for each component. `coef_bits` is null unless the file is
    // progressive, and then has a row of 64 for each.
    let (components, missing_bits) = unsafe {
        let bits = decoder.coef_bits.cast::<c_int>();
        let missing_bits = if bits.is_null() { &[] } else { slice::from_raw_parts(bits, 64 * count) };
        (slice::from_raw_parts(decoder.comp_info, count), missing_bits)
    };
    // A component gets its table when its first scan begins.
    components.iter().all(|component| !component.quant_table.is_null()) && missing_bits.iter().all(|bits| *bits == 0)
}

fn strict_errors() -> sys::jpeg_error_mgr {
    // SAFETY: the struct holds only integers and nullable pointers, and `jpeg_std_error` fills it in.
    let mut errors = unsafe {
        let mut errors = std::mem::zeroed();
        sys::jpeg_std_error(&mut errors);
        errors
    };
    errors.error_exit = Some(on_error);
    errors.emit_message = Some(on_message);
    errors
}

pub fn open(input: Stoppable<'_>) -> Result<Opened<'_>> {
    let builder = Decompress::with_err(strict_errors()).with_markers(&[Marker::APP(1), Marker::APP(2)]);
    let codec = guarded(|| builder.from_reader(input)).map_err(undecodable)?;
    let tagged = |tag| codec.markers().filter_map(move |marker| marker.data.strip_prefix(tag));
    // A profile comes in pieces, each led by its number and their count.
    let mut pieces: Vec<_> = tagged(ICC_TAG).filter_map(|piece| piece.split_at_checked(2)).collect();
    pieces.sort_by_key(|(number, _)| *number);
    let icc_profile = (!pieces.is_empty()).then(|| pieces.iter().flat_map(|(_, data)| *data).copied().collect());
    let size = Size::new(codec.width(), codec.height());
    let header = Header { size, orientation: tagged(EXIF_TAG).next().and_then(orient::from_exif), icc_profile };
    let is_cmyk = matches!(codec.color_space(), ColorSpace::JCS_CMYK | ColorSpace::JCS_YCCK);
    let cmyk = is_cmyk.then(|| Cmyk::new(header.icc_profile.as_deref()));
    Ok((header, Box::new(Jpeg { codec, cmyk })))
}

struct Jpeg<Codec> {
    codec: Codec,
    cmyk: Option<Cmyk>,
}

impl<'a> Decoder<'a> for Jpeg<Decompress<Stoppable<'a>>> {
    fn start(self: Box<Self>, wanted: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        let Self { mut codec, cmyk } = *self;
        let (width, height) = (codec.width() as f64, codec.height() as f64);
        // Scaled decoding averages boxes of pixels, so a proper kernel is left a share of the reduction.
        let needed = 1.25 * (wanted.width as f64 / width).max(wanted.height as f64 / height);
        let eighths = [1, 2, 4].into_iter().find(|eighths| f64::from(*eighths) / 8.0 >= needed).unwrap_or(8);
        codec.scale(eighths);
        let space = if cmyk.is_some() { ColorSpace::JCS_CMYK } else { ColorSpace::JCS_EXT_RGBA };
        let codec = guarded(|| codec.to_colorspace(space)).map_err(undecodable)?;
        let (size, scale) = (Size::new(codec.width(), codec.height()), f64::from(eighths) / 8.0);
        Ok((Box::new(Jpeg { codec, cmyk }), Extent { size, width: width * scale, height: height * scale }))
    }
}

impl Rows for Jpeg<DecompressStarted<Stoppable<'_>>> {
    fn read(&mut self, row: &mut [u8]) -> Result<()> {
        guarded(|| self.codec.read_scanlines_into(row).map(drop)).map_err(undecodable)?;
        self.cmyk.as_ref().map_or(Ok(()), |cmyk| cmyk.convert(row))
    }
}

pub fn encode(raster: &Raster, quality: u8, token: &CancelToken) -> Result<Vec<u8>> {
    guarded(|| {
        let mut codec = Compress::new(ColorSpace::JCS_EXT_RGBA);
        codec.set_fastest_defaults();
        codec.set_size(raster.size.width, raster.size.height);
        codec.set_quality(quality.into());
        // The standard Huffman tables are within a few percent of the best for photographs of ordinary quality, and
        // working out better ones doubles the time.
        codec.set_optimize_coding(!(75..FULL_CHROMA_QUALITY).contains(&quality) || raster.is_mostly_flat());
        if quality >= FULL_CHROMA_QUALITY {
            codec.set_chroma_sampling_pixel_sizes((1, 1), (1, 1));
        }
        let mut codec = codec.start_compress(Vec::new())?;
        for row in raster.rows() {
            token.heartbeat().map_err(std::io::Error::other)?;
            if is_opaque(row) { codec.write_scanlines(row) } else { codec.write_scanlines(&on_white(row)) }?;
        }
        codec.finish()
    })
    .map_err(unencodable)
}

fn on_white(row: &[u8]) -> Vec<u8> {
    let mut row = row.to_vec();
    premultiply(&mut row);
    pixels_mut(&mut row).iter_mut().for_each(|pixel| *pixel = pixel.map(|channel| channel + !pixel[3]));
    row
}
