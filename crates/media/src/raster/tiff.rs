//! TIFF, which is only read. Of several pages it reads the first.

mod samples;

use std::borrow::Cow;

use image::metadata::Orientation;
use natives_base::{CancelToken, Error, Result};
use tiff::{
    TiffError,
    decoder::{ChunkType, Limits},
    tags::{ByteOrder, Tag},
};

use self::samples::Samples;
use super::{
    Format, Raster, Rows, Size, Stored,
    decoder::{Decoder, Header, Opened, Stoppable},
    jpeg,
    resize::Extent,
    undecodable,
};

/// A strip or tile is decoded whole.
const MAX_CHUNK_BYTES: usize = 1 << 30;
/// A tile may be larger than the image, up to this.
const MAX_OVERSIZED_TILE_PIXELS: usize = 4096 * 4096;
const JPEG_COMPRESSION: u16 = 7;

type Codec<'a> = tiff::decoder::Decoder<Stoppable<'a>>;

fn damaged(cause: TiffError) -> Error {
    match cause {
        TiffError::IoError(_) => undecodable("the TIFF is truncated or damaged"),
        TiffError::LimitsExceeded => {
            Error::limit("Failed to decode image: a TIFF's strip is over 1 GiB, or a tag over 1 MiB")
        }
        cause => undecodable(cause),
    }
}

fn read_directory<'a>(file: Cow<'a, [u8]>, token: &'a CancelToken) -> Result<Codec<'a>> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_CHUNK_BYTES, MAX_CHUNK_BYTES);
    Ok(Codec::new(Stoppable::new(file, Format::Tiff, token)).map_err(damaged)?.with_limits(limits))
}

/// The value of a tag that has one, or the first of several.
fn number(codec: &mut Codec, tag: Tag) -> Option<u16> {
    codec.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

pub fn open<'a>(file: &'a [u8], token: &'a CancelToken) -> Result<Opened<'a>> {
    let mut codec = read_directory(file.into(), token)?;
    let (width, height) = codec.dimensions().map_err(damaged)?;
    let size = Size::new(width as usize, height as usize);
    let orientation = number(&mut codec, Tag::Orientation).and_then(|value| Orientation::from_exif(value as u8));
    let header = Header { size, orientation, icc_profile: codec.get_tag_u8_vec(Tag::IccProfile).ok() };
    Ok((header, Box::new(Tiff { file, codec, size, token })))
}

struct Tiff<'a> {
    file: &'a [u8],
    codec: Codec<'a>,
    size: Size,
    token: &'a CancelToken,
}

impl<'a> Decoder<'a> for Tiff<'a> {
    fn start(mut self: Box<Self>, _: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        let is_jpeg = number(&mut self.codec, Tag::Compression) == Some(JPEG_COMPRESSION);
        let raster = if is_jpeg { self.decode_jpeg() } else { self.decode_samples() }?;
        Ok((Box::new(Stored { data: raster.data, offset: 0 }), self.size.into()))
    }
}

impl Tiff<'_> {
    /// The size of each strip or tile, as stored.
    fn chunk_size(&self) -> Result<Size> {
        let (width, height) = self.codec.chunk_dimensions();
        let is_strip = self.codec.get_chunk_type() == ChunkType::Strip;
        let size =
            Size::new(width as usize, if is_strip { self.size.height.min(height as usize) } else { height as usize });
        match size.check("decode", MAX_OVERSIZED_TILE_PIXELS.max(2 * self.size.pixels())) {
            Ok(size) if size.pixels() > 0 => Ok(size),
            _ => Err(undecodable(format_args!("the TIFF has tiles of {size}"))),
        }
    }

    fn decode_samples(&mut self) -> Result<Raster> {
        let palette = self.codec.get_tag_u16_vec(Tag::ColorMap).ok().and_then(|palette| {
            self.codec = read_directory(self.palette_as_grey()?.into(), self.token).ok()?;
            Some(palette)
        });
        let (samples, chunk) = (Samples::of(&mut self.codec, palette)?, self.chunk_size()?);
        let per_plane = self.size.width.div_ceil(chunk.width) * self.size.height.div_ceil(chunk.height);
        assemble(self.size, chunk, self.token, |index, visible| {
            let planes = (0..samples.planes).map(|plane| self.codec.read_chunk((plane * per_plane + index) as u32));
            samples.to_raster(
                &planes.collect::<std::result::Result<Vec<_>, _>>().map_err(damaged)?,
                visible,
                self.token,
            )
        })
    }

    /// The library refuses palettes, but reads their indices from a copy of the file that calls them grey.
    fn palette_as_grey(&mut self) -> Option<Vec<u8>> {
        let is_big_tiff = self.file[2..4].contains(&43);
        let count_bytes = if is_big_tiff { 8 } else { 4 };
        let order = self.codec.byte_order();
        // The tag, its type (SHORT), its count and its value.
        let entry = |interpretation: u64| -> Vec<u8> {
            let fields = [(262, 2), (3, 2), (1, count_bytes), (interpretation, 2)].into_iter();
            let encode = |(value, length): (u64, usize)| match order {
                ByteOrder::LittleEndian => value.to_le_bytes()[..length].to_vec(),
                ByteOrder::BigEndian => value.to_be_bytes()[8 - length..].to_vec(),
            };
            fields.flat_map(encode).collect()
        };
        let (palette, grey, directory) = (entry(3), entry(1), self.codec.ifd_pointer()?.0 as usize);
        let position = directory + memchr::memmem::find(self.file.get(directory..)?, &palette)?;
        Some([&self.file[..position], &grey, &self.file[position + grey.len()..]].concat())
    }

    /// Each chunk is a JPEG without its tables. Our own decoder can be stopped, and refuses one that lacks pixels.
    fn decode_jpeg(&mut self) -> Result<Raster> {
        let (chunk, codec) = (self.chunk_size()?, &mut self.codec);
        if number(codec, Tag::SamplesPerPixel) > Some(3) || number(codec, Tag::PlanarConfiguration) == Some(2) {
            return Err(undecodable("a TIFF with JPEG compression must be grey or RGB, in one plane"));
        }
        let tags = match codec.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        };
        let [offsets, lengths] = tags.map(|tag| codec.get_tag_u64_vec(tag).unwrap_or_default());
        let tables = codec.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default();
        let start = tables.strip_suffix(&[0xff, 0xd9]).unwrap_or(&[0xff, 0xd8]);
        let stored = |index| self.file.get(*offsets.get(index)? as usize..)?.get(2..*lengths.get(index)? as usize);
        assemble(self.size, chunk, self.token, |index, visible| {
            let file = [start, stored(index).ok_or_else(|| undecodable("the TIFF is truncated"))?].concat();
            let (Header { size, .. }, decoder) = jpeg::open(Stoppable::new(file.into(), Format::Jpeg, self.token))?;
            if !(visible.width..=chunk.width).contains(&size.width)
                || !(visible.height..=chunk.height).contains(&size.height)
            {
                return Err(undecodable(format_args!("the TIFF has a JPEG of {size} for an area of {chunk}")));
            }
            let (mut rows, _) = decoder.start(size)?;
            Raster::from_rows(size, self.token, |_, row| rows.read(row))
        })
    }
}

/// Lays out what `decode` gives for each chunk's index and the part of its size that lies inside the image.
fn assemble(
    size: Size,
    chunk: Size,
    token: &CancelToken,
    mut decode: impl FnMut(usize, Size) -> Result<Raster>,
) -> Result<Raster> {
    let mut raster = Raster::transparent(size);
    let corners = (0..size.height)
        .step_by(chunk.height)
        .flat_map(|top| (0..size.width).step_by(chunk.width).map(move |left| (left, top)));
    for (index, (left, top)) in corners.enumerate() {
        let visible = Size::new(chunk.width.min(size.width - left), chunk.height.min(size.height - top));
        for (y, row) in decode(index, visible)?.rows().take(visible.height).enumerate() {
            token.heartbeat()?;
            raster.data[(top + y) * size.stride() + left * 4..][..visible.stride()]
                .copy_from_slice(&row[..visible.stride()]);
        }
    }
    Ok(raster)
}
