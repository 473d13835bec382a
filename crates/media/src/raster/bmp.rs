//! BMP, which is only read.

use std::io::BufReader;

use image::{ImageDecoder, ImageError, codecs::bmp::BmpDecoder};
use natives_base::{CancelToken, Result};
use png::ColorType;

use super::{
    Raster, Rows, Size, Stored,
    decoder::{Decoder, Header, Opened, Stoppable},
    pixels, pixels_mut,
    png::expand,
    resize::Extent,
    undecodable,
};

pub fn open(input: Stoppable<'_>) -> Result<Opened<'_>> {
    let token = input.token;
    // The decoder reads a pixel at a time, and each read of `input` looks at the token.
    let mut codec = BmpDecoder::new(BufReader::new(input)).map_err(damaged)?;
    let (width, height) = codec.dimensions();
    let size = Size::new(width as usize, height as usize);
    let header = Header { size, orientation: None, icc_profile: codec.icc_profile().ok().flatten() };
    Ok((header, Box::new(Bmp { codec, size, token })))
}

fn damaged(cause: ImageError) -> natives_base::Error {
    match cause {
        ImageError::IoError(_) => undecodable("the BMP is truncated"),
        cause => undecodable(cause),
    }
}

struct Bmp<'a> {
    codec: BmpDecoder<BufReader<Stoppable<'a>>>,
    size: Size,
    token: &'a CancelToken,
}

impl<'a> Decoder<'a> for Bmp<'a> {
    /// Rows are stored from the bottom up, so the file is decoded whole.
    fn start(self: Box<Self>, _: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        let Self { codec, size, token } = *self;
        let colour = if codec.color_type().has_alpha() { ColorType::Rgba } else { ColorType::Rgb };
        let mut samples = vec![0; codec.total_bytes() as usize];
        codec.read_image(&mut samples).map_err(damaged)?;
        // Screen captures often declare alpha and leave it at zero. As in a browser, they are opaque.
        let is_alpha_unused = colour == ColorType::Rgba && pixels(&samples).iter().all(|pixel| pixel[3] == 0);
        let stride = size.width * colour.samples();
        let raster = Raster::from_rows(size, token, |y, row| {
            expand(&samples[y * stride..][..stride], colour, row);
            if is_alpha_unused {
                pixels_mut(row).iter_mut().for_each(|pixel| pixel[3] = 255);
            }
            Ok(())
        })?;
        Ok((Box::new(Stored { data: raster.data, offset: 0 }), size.into()))
    }
}
