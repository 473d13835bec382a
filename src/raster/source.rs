//! An encoded image: its header first, then its pixels at a chosen size.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use image::metadata::Orientation;

use super::{
    Format, Kernel, Raster, Rows, Size, colour, gif, jpeg, orient, pipeline, png,
    resize::{Extent, resize},
    undecodable, webp,
};
use crate::{
    error::{Error, Result},
    task::CancelToken,
};

const LARGEST_FILE_BYTES: usize = 256 << 20;

/// Work on another thread needs its own copy, as JavaScript may change or detach the buffer meanwhile.
pub fn copy_file(bytes: &[u8]) -> Result<Vec<u8>> {
    if bytes.len() > LARGEST_FILE_BYTES {
        return Err(Error::limit(format!("Failed to decode image: it is over {} MiB", LARGEST_FILE_BYTES >> 20)));
    }
    Ok(bytes.to_vec())
}

pub(super) struct Header {
    /// As stored, before it is turned upright.
    pub size: Size,
    pub exif: Option<Vec<u8>>,
    pub icc_profile: Option<Vec<u8>>,
}

/// A file whose header has been read, with nothing yet allocated for its pixels.
pub(super) trait Decoder<'a> {
    /// The rows may come at any scale that is no smaller than `wanted`.
    fn start(self: Box<Self>, wanted: Size) -> Result<(Box<dyn Rows + 'a>, Extent)>;
}

pub(super) type Opened<'a> = (Header, Box<dyn Decoder<'a> + 'a>);

pub struct Source<'a> {
    pub format: Format,
    header: Header,
    orientation: Orientation,
    decoder: Box<dyn Decoder<'a> + 'a>,
    token: &'a CancelToken,
}

impl<'a> Source<'a> {
    pub fn open(bytes: &'a [u8], max_pixels: usize, token: &'a CancelToken) -> Result<Self> {
        let format = format_of(bytes)?;
        // libjpeg takes a slow path through the last few kilobytes of each piece.
        let piece_bytes = if format == Format::Jpeg { 256 << 10 } else { 16 << 10 };
        let input = Stoppable { cursor: Cursor::new(bytes), piece_bytes, token };
        let (header, decoder) = match format {
            Format::Png => png::open(input),
            Format::Jpeg => jpeg::open(input),
            Format::Webp => webp::open(bytes, token),
            Format::Gif => gif::open(input),
        }?;
        if header.size.check("decode", max_pixels)?.pixels() == 0 {
            return Err(undecodable("it has no pixels"));
        }
        let exif = header.exif.as_deref().map(|exif| exif.strip_prefix(jpeg::EXIF_TAG).unwrap_or(exif));
        let orientation = exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms);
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
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Ok(Format::Png),
        [0xff, 0xd8, 0xff, ..] => Ok(Format::Jpeg),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Ok(Format::Webp),
        [b'G', b'I', b'F', b'8', ..] => Ok(Format::Gif),
        [] => Err(undecodable("it is empty")),
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => Err(undecodable("HEIC and AVIF are not supported")),
        _ => Err(undecodable("it is not PNG, JPEG, WebP or GIF")),
    }
}

/// Hands out a file in small pieces and fails once the token stops, which ends a codec call from the inside.
pub(super) struct Stoppable<'a> {
    cursor: Cursor<&'a [u8]>,
    piece_bytes: usize,
    pub token: &'a CancelToken,
}

impl BufRead for Stoppable<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.token.heartbeat().map_err(io::Error::other)?;
        let rest = self.cursor.fill_buf()?;
        Ok(&rest[..rest.len().min(self.piece_bytes)])
    }

    fn consume(&mut self, amount: usize) {
        self.cursor.consume(amount);
    }
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.token.heartbeat().map_err(io::Error::other)?;
        self.cursor.read(buffer)
    }
}

impl Seek for Stoppable<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
