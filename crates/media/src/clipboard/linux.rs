//! The clipboard of X11 and Wayland. `arboard` copies; its reads cannot be stopped and know only PNG, so they are ours.

mod transfer;
mod wayland;
mod x11;

use arboard::{Clipboard, ImageData};
use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use natives_base::{CancelToken, Error, Result};

use self::transfer::{Content, Wanted};
use super::errors::{failed, no_display};
use crate::raster::{DEFAULT_MAX_PIXELS, EncodedImage, Format, Raster, Size};

/// `arboard` answers a paste in one request, which X servers limit to 16 MiB. Past that the paste would hang.
const MAX_X11_COPY_BYTES: usize = (16 << 20) - 64;

#[derive(Default)]
pub struct System {
    /// It stays open, because the program that copied has to serve each paste.
    owner: Option<Owner>,
    x11: x11::Reads,
}

struct Owner {
    clipboard: Clipboard,
    is_x11: bool,
}

impl Owner {
    fn connect() -> Result<Self> {
        let is_x11 = !wayland::has_data_control();
        // `arboard` keeps only the text of an error.
        let clipboard = Clipboard::new().map_err(|_| x11::connect().err().unwrap_or_else(no_display))?;
        Ok(Self { clipboard, is_x11 })
    }
}

impl Drop for Owner {
    /// `arboard` forgets its shared X connection only when a handle is dropped that leaves two others. One of those is its
    /// thread's, which ends with the server, so a spare handle stands in for it.
    fn drop(&mut self) {
        drop(Clipboard::new());
    }
}

impl System {
    /// A connection that fails is replaced once, as the display server may have restarted.
    fn copy(
        &mut self,
        token: &CancelToken,
        x11_bytes: impl Fn() -> Result<usize>,
        set: impl Fn(&mut Clipboard) -> std::result::Result<(), arboard::Error>,
    ) -> Result<()> {
        loop {
            let is_new = self.owner.is_none();
            let owner = self.owner.take().map_or_else(Owner::connect, Ok)?;
            let owner = self.owner.insert(owner);
            if owner.is_x11 && x11_bytes()? > MAX_X11_COPY_BYTES {
                return Err(Error::limit("Failed to copy to the clipboard: it is over 16 MiB, on X11"));
            }
            token.heartbeat()?;
            match set(&mut owner.clipboard) {
                Err(_) if !is_new => self.owner = None,
                outcome => return outcome.map_err(failed),
            }
        }
    }

    pub fn copy_text(&mut self, text: String, token: &CancelToken) -> Result<()> {
        self.copy(token, || Ok(text.len()), |clipboard| clipboard.set_text(&text))
    }

    pub fn copy_image(&mut self, raster: Raster, token: &CancelToken) -> Result<()> {
        let Size { width, height } = raster.size;
        // Only an image that might be too long is encoded, as `arboard` will encode it, to find out.
        let x11_bytes = || {
            let mut png = Vec::new();
            if raster.data.len() >= MAX_X11_COPY_BYTES / 2 {
                let encoder = PngEncoder::new(&mut png);
                encoder
                    .write_image(&raster.data, width as u32, height as u32, ExtendedColorType::Rgba8)
                    .map_err(failed)?;
            }
            Ok(png.len())
        };
        self.copy(token, x11_bytes, |clipboard| {
            clipboard.set_image(ImageData { width, height, bytes: (&raster.data).into() })
        })
    }

    fn read(&mut self, wanted: Wanted, token: &CancelToken) -> Result<Option<Content>> {
        if wayland::has_data_control() { wayland::read(wanted, token) } else { self.x11.read(wanted, token) }
    }

    pub fn read_text(&mut self, token: &CancelToken) -> Result<Option<String>> {
        Ok(self.read(Wanted::Text, token)?.map(|Content { kind, bytes }| match &*kind {
            "STRING" => encoding_rs::mem::decode_latin1(&bytes).into_owned(),
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        }))
    }

    /// The bytes decide the format, whatever they were offered as.
    pub fn read_png(&mut self, token: &CancelToken) -> Result<Option<Vec<u8>>> {
        let Some(Content { kind, bytes }) = self.read(Wanted::Image, token)? else { return Ok(None) };
        let name_kind = |error: Error| Error { message: format!("{error} (the clipboard offered {kind})"), ..error };
        let source = EncodedImage::open(&bytes, DEFAULT_MAX_PIXELS, token).map_err(name_kind)?;
        if source.format == Format::Png {
            source.verify().map_err(name_kind)?;
            return Ok(Some(bytes));
        }
        let size = source.size();
        source.decode(size).map_err(name_kind)?.encode(Format::Png, 100, token).map(Some)
    }
}
