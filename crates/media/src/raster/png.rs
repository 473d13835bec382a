//! PNG. Of an animated file it reads the default image.

use std::io::Write;

use natives_base::{CancelToken, Result};
use png::{ColorType, DeflateCompression, Filter, Transformations};

use super::{
    Raster, Rows, Size, Stored,
    decoder::{Decoder, Header, Opened, Stoppable},
    orient, pixels, pixels_mut,
    resize::Extent,
    undecodable, unencodable,
};

pub fn open(input: Stoppable<'_>) -> Result<Opened<'_>> {
    let mut decoder = png::Decoder::new(input);
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    // Before `read_info`, which would report a huge size as its own memory limit.
    let (width, height) = decoder.read_header_info().map_err(undecodable)?.size();
    let size = Size::new(width as usize, height as usize).check("decode", usize::MAX)?;
    let reader = decoder.read_info().map_err(undecodable)?;
    let info = reader.info();
    let orientation = info.exif_metadata.as_deref().and_then(orient::from_exif);
    let header = Header { size, orientation, icc_profile: info.icc_profile.as_deref().map(Vec::from) };
    Ok((header, Box::new(Png { reader, size, interlaced: None })))
}

struct Png<'a> {
    reader: png::Reader<Stoppable<'a>>,
    size: Size,
    /// No row of an interlaced file is complete before the last pass, so it is decoded whole.
    interlaced: Option<Stored<Vec<u8>>>,
}

impl<'a> Decoder<'a> for Png<'a> {
    fn start(mut self: Box<Self>, _: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        if self.reader.info().interlaced {
            let mut data = vec![0; self.size.pixels() * self.reader.output_color_type().0.samples()];
            self.reader.next_frame(&mut data).map_err(undecodable)?;
            self.interlaced = Some(Stored { data, offset: 0 });
        }
        let extent = self.size.into();
        Ok((self, extent))
    }
}

impl Rows for Png<'_> {
    fn read(&mut self, row: &mut [u8]) -> Result<()> {
        let colour = self.reader.output_color_type().0;
        if let Some(stored) = &mut self.interlaced {
            let mut samples = vec![0; self.size.width * colour.samples()];
            stored.read(&mut samples)?;
            expand(&samples, colour, row);
        } else {
            let samples = self.reader.next_row().map_err(undecodable)?.map(|row| row.data());
            let samples = samples.filter(|samples| samples.len() == self.size.width * colour.samples());
            expand(samples.ok_or_else(|| undecodable("the PNG is truncated"))?, colour, row);
        }
        Ok(())
    }
}

pub(super) fn expand(samples: &[u8], colour: ColorType, row: &mut [u8]) {
    fn each<const N: usize>(samples: &[u8], row: &mut [u8], convert: impl Fn([u8; N]) -> [u8; 4]) {
        pixels_mut(row).iter_mut().zip(samples.as_chunks().0).for_each(|(pixel, sample)| *pixel = convert(*sample));
    }
    match colour {
        ColorType::Rgba => row.copy_from_slice(samples),
        ColorType::Rgb => each(samples, row, |[red, green, blue]| [red, green, blue, 255]),
        ColorType::GrayscaleAlpha => each(samples, row, |[grey, alpha]| [grey, grey, grey, alpha]),
        ColorType::Grayscale | ColorType::Indexed => each(samples, row, |[grey]| [grey, grey, grey, 255]),
    }
}

pub fn encode(raster: &Raster, token: &CancelToken) -> Result<Vec<u8>> {
    let (mut file, opaque) = (Vec::new(), raster.is_opaque());
    let mut encoder = png::Encoder::new(&mut file, raster.size.width as u32, raster.size.height as u32);
    encoder.set_color(if opaque { ColorType::Rgb } else { ColorType::Rgba });
    // Filters help photographs, but in a screenshot they hide the repeats of each letter from the compressor.
    // Flat images also compress fast, so they can afford a deeper search.
    let (filter, level) = if raster.is_mostly_flat() { (Filter::NoFilter, 7) } else { (Filter::Adaptive, 6) };
    encoder.set_filter(filter);
    encoder.set_deflate_compression(DeflateCompression::Level(level));
    let mut writer = encoder.write_header().map_err(unencodable)?;
    let mut stream = writer.stream_writer_with_size(64 << 10).map_err(unencodable)?;
    let mut rgb = vec![[0; 3]; raster.size.width];
    for row in raster.rows() {
        token.heartbeat()?;
        if opaque {
            rgb.iter_mut().zip(pixels(row)).for_each(|(sample, &[red, green, blue, _])| *sample = [red, green, blue]);
        }
        stream.write_all(if opaque { rgb.as_flattened() } else { row }).map_err(unencodable)?;
    }
    stream.finish().map_err(unencodable)?;
    writer.finish().map_err(unencodable)?;
    Ok(file)
}
