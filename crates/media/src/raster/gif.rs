//! GIF. Of an animated file it reads the first frame.

use std::collections::HashMap;

use color_quant::NeuQuant;
use natives_base::{CancelToken, Result};
use weezl::{BitOrder, LzwStatus};

use super::{
    Raster, Rows, Size, Stored,
    decoder::{Decoder, Header, Opened, Stoppable},
    pixels,
    resize::Extent,
    undecodable, unencodable,
};

/// The palette is learnt from about this many pixels, which bounds a step that cannot be stopped.
const PALETTE_SAMPLES: usize = 40_000;
const HEARTBEAT_PIXELS: usize = 1 << 16;

pub fn open(input: Stoppable<'_>) -> Result<Opened<'_>> {
    let token = input.token;
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut reader = options.read_info(input).map_err(undecodable)?;
    let screen = Size::new(reader.width().into(), reader.height().into());
    let frame = reader.next_frame_info().map_err(undecodable)?.ok_or_else(|| undecodable("the GIF has no frame"))?;
    let (left, top) = (usize::from(frame.left), usize::from(frame.top));
    let frame = Size::new(frame.width.into(), frame.height.into());
    // As in a browser, a first frame that overflows the screen enlarges it.
    let size = Size::new(screen.width.max(left + frame.width), screen.height.max(top + frame.height));
    Ok((Header { size, orientation: None, icc_profile: None }, Box::new(Gif { reader, size, frame, left, top, token })))
}

struct Gif<'a> {
    reader: gif::Decoder<Stoppable<'a>>,
    size: Size,
    frame: Size,
    left: usize,
    top: usize,
    token: &'a CancelToken,
}

impl<'a> Decoder<'a> for Gif<'a> {
    fn start(mut self: Box<Self>, _: Size) -> Result<(Box<dyn Rows + 'a>, Extent)> {
        let mut frame = Raster::transparent(self.frame);
        self.reader.read_into_buffer(&mut frame.data).map_err(undecodable)?;
        let canvas = frame.on_canvas(self.size, self.left, self.top, self.token)?;
        Ok((Box::new(Stored { data: canvas.data, offset: 0 }), self.size.into()))
    }
}

pub fn encode(raster: &Raster, token: &CancelToken) -> Result<Vec<u8>> {
    let (mut palette, indices) = match index_exactly(raster, token)? {
        Some(indexed) => indexed,
        None => index_with_dithering(raster, token)?,
    };
    palette.resize(palette.len().max(3), 0);
    let (width, height) = (raster.size.width as u16, raster.size.height as u16);
    let transparent = pixels(&raster.data).iter().position(is_clear).map(|position| indices[position]);
    let buffer = compress(&indices, palette.len() / 3, token)?.into();
    let frame = gif::Frame { width, height, transparent, buffer, ..gif::Frame::default() };
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette).map_err(unencodable)?;
    encoder.write_lzw_pre_encoded_frame(&frame).map_err(unencodable)?;
    encoder.into_inner().map_err(unencodable)
}

/// The code size, and then the LZW codes. `gif` would compress the whole frame in one step.
fn compress(mut indices: &[u8], colours: usize, token: &CancelToken) -> Result<Vec<u8>> {
    let code_size = colours.max(4).next_power_of_two().ilog2() as u8;
    let (mut encoder, mut codes) = (weezl::encode::Encoder::new(BitOrder::Lsb, code_size), vec![code_size]);
    let mut buffer = vec![0; HEARTBEAT_PIXELS];
    loop {
        token.heartbeat()?;
        if indices.is_empty() {
            encoder.finish();
        }
        let step = encoder.encode_bytes(&indices[..indices.len().min(HEARTBEAT_PIXELS)], &mut buffer);
        indices = &indices[step.consumed_in..];
        codes.extend(&buffer[..step.consumed_out]);
        if let LzwStatus::Done = step.status.map_err(unencodable)? {
            return Ok(codes);
        }
    }
}

/// GIF has no partial transparency.
fn is_clear(pixel: &[u8; 4]) -> bool {
    pixel[3] < 128
}

/// A palette as RGB, and an index into it for each pixel.
type Indexed = (Vec<u8>, Vec<u8>);

/// `None` if the image has more colours than a palette holds.
fn index_exactly(raster: &Raster, token: &CancelToken) -> Result<Option<Indexed>> {
    let (mut palette, mut indices, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for row in raster.rows() {
        token.heartbeat()?;
        for run in pixels(row).chunk_by(|a, b| a == b) {
            let pixel = &run[0];
            let index = *known.entry((!is_clear(pixel)).then_some(&pixel[..3])).or_insert_with(|| {
                palette.extend(&pixel[..3]);
                palette.len() / 3 - 1
            });
            let Ok(index) = u8::try_from(index) else { return Ok(None) };
            indices.resize(indices.len() + run.len(), index);
        }
    }
    Ok(Some((palette, indices)))
}

/// Floyd–Steinberg dithering over 255 learnt colours. The last index is for transparency.
fn index_with_dithering(raster: &Raster, token: &CancelToken) -> Result<Indexed> {
    // Steps of the golden ratio spread the samples evenly, whatever the width.
    let all = pixels(&raster.data);
    let samples: Vec<u8> = (0..PALETTE_SAMPLES)
        .map(|step| &all[((step as f64 * 0.618_033_988_749_895).fract() * all.len() as f64) as usize])
        .filter(|pixel| !is_clear(pixel))
        .flat_map(|&[red, green, blue, _]| [red, green, blue, 255])
        .collect();
    let quantiser = NeuQuant::new(1, 255, &samples);
    let mut palette = quantiser.color_map_rgb();
    palette.extend([0; 3]);

    let mut indices = Vec::with_capacity(all.len());
    // Sixteenths of error carried to this row and to the next, with a spare column at each end.
    let mut errors = [(); 2].map(|()| vec![[0i16; 3]; raster.size.width + 2]);
    for row in raster.rows() {
        token.heartbeat()?;
        for (x, pixel) in pixels(row).iter().enumerate() {
            if is_clear(pixel) {
                indices.push(255);
                continue;
            }
            let wanted = [0, 1, 2].map(|c| (i16::from(pixel[c]) + errors[0][x + 1][c] / 16).clamp(0, 255) as u8);
            let index = quantiser.index_of(&[wanted[0], wanted[1], wanted[2], 255]);
            indices.push(index as u8);
            for channel in 0..3 {
                let error = i16::from(wanted[channel]) - i16::from(palette[index * 3 + channel]);
                for (line, column, weight) in [(0, x + 2, 7), (1, x, 3), (1, x + 1, 5), (1, x + 2, 1)] {
                    errors[line][column][channel] += error * weight;
                }
            }
        }
        errors.swap(0, 1);
        errors[1].fill([0; 3]);
    }
    Ok((palette, indices))
}
