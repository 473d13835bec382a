//! An encoded image: its header first, then its pixels at a chosen size.

use image::metadata::Orientation;
use natives_base::{CancelToken, Error, Result};

use super::{
    Format, Kernel, Raster, Rows, Size, bmp, colour,
    decoder::{Decoder, Header, Stoppable},
    gif, jpeg, orient, pipeline, png,
    resize::resize,
    tiff, undecodable, webp,
};

const MAX_FILE_BYTES: usize = 256 << 20;

/// Work on another thread needs its own copy, as JavaScript may change or detach the buffer meanwhile.
pub fn copy_file(bytes: &[u8]) -> Result<Vec<u8>> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::limit(format!("Failed to decode image: it is over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes.to_vec())
}

pub struct EncodedImage<'a> {
    pub format: Format,
    header: Header,
    orientation: Orientation,
    decoder: Box<dyn Decoder<'a> + 'a>,
    token: &'a CancelToken,
}

impl<'a> EncodedImage<'a> {
    pub fn open(bytes: &'a [u8], max_pixels: usize, token: &'a CancelToken) -> Result<Self> {
        let format = format_of(bytes)?;
        let input = Stoppable::new(bytes.into(), format, token);
        let (header, decoder) = match format {
            Format::Png => png::open(input),
            Format::Jpeg => jpeg::open(input),
            Format::Webp => webp::open(bytes, token),
            Format::Gif => gif::open(input),
            Format::Bmp => bmp::open(input),
            Format::Tiff => tiff::open(bytes, token),
        }?;
        if header.size.check("decode", max_pixels)?.pixels() == 0 {
            return Err(undecodable("it has no pixels"));
        }
        let orientation = header.orientation.unwrap_or(Orientation::NoTransforms);
        Ok(Self { format, header, orientation, decoder, token })
    }

    pub fn is_upright(&self) -> bool {
        self.orientation == Orientation::NoTransforms
    }

    /// The size once it is upright.
    pub fn size(&self) -> Size {
        orient::turn_size(self.header.size, self.orientation)
    }

    /// The upright image in sRGB, at `size`.
    pub fn decode(self, size: Size) -> Result<Raster> {
        let target = orient::turn_size(size, self.orientation);
        let (mut rows, extent) = self.decoder.start(target)?;
        let to_target = |rows: &mut dyn Rows| resize(rows, extent, target, Kernel::Lanczos3, self.token);
        let mut raster = pipeline::overlap(&mut *rows, extent.size, self.token, to_target)?;
        if let Some(profile) = &self.header.icc_profile {
            colour::convert_to_srgb(&mut raster, profile, self.token)?;
        }
        orient::turn(raster, self.orientation, self.token)
    }

    /// Fails where `decode` would, at the least cost.
    pub fn verify(self) -> Result<()> {
        let (mut rows, extent) = self.decoder.start(Size::new(1, 1))?;
        let mut row = vec![0; extent.size.stride()];
        (0..extent.size.height).try_for_each(|_| self.token.heartbeat().and_then(|()| rows.read(&mut row)))
    }
}

fn format_of(bytes: &[u8]) -> Result<Format> {
    Format::of(bytes).ok_or_else(|| match bytes {
        [] => undecodable("it is empty"),
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => undecodable("HEIC and AVIF are not supported"),
        _ => undecodable("it is not PNG, JPEG, WebP, GIF, BMP or TIFF"),
    })
}
