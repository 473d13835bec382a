//! The clipboard of macOS and Windows, through `arboard`.

use arboard::{Clipboard, ImageData};
use natives_base::{CancelToken, Result};

use super::errors::{failed, no_display};
use crate::raster::{Format, Raster, Size, undecodable};

#[derive(Default)]
pub struct System(Option<Clipboard>);

impl System {
    fn connect(&mut self, token: &CancelToken) -> Result<&mut Clipboard> {
        let clipboard = match self.0.take() {
            Some(clipboard) => clipboard,
            None => Clipboard::new().map_err(|_| no_display())?,
        };
        let clipboard = self.0.insert(clipboard);
        token.heartbeat().map(|()| clipboard)
    }

    pub fn copy_text(&mut self, text: String, token: &CancelToken) -> Result<()> {
        self.connect(token)?.set_text(text).map_err(failed)
    }

    pub fn copy_image(&mut self, raster: Raster, token: &CancelToken) -> Result<()> {
        let Size { width, height } = raster.size;
        self.connect(token)?.set_image(ImageData { width, height, bytes: raster.data.into() }).map_err(failed)
    }

    pub fn read_text(&mut self, token: &CancelToken) -> Result<Option<String>> {
        match self.connect(token)?.get_text() {
            Err(arboard::Error::ContentNotAvailable) => Ok(None),
            outcome => outcome.map(Some).map_err(failed),
        }
    }

    pub fn read_png(&mut self, token: &CancelToken) -> Result<Option<Vec<u8>>> {
        let image = match self.connect(token)?.get_image() {
            Err(arboard::Error::ContentNotAvailable) => return Ok(None),
            Err(arboard::Error::ConversionFailure) => return Err(undecodable("the clipboard's image is damaged")),
            outcome => outcome.map_err(failed)?,
        };
        let raster = Raster { size: Size::new(image.width, image.height), data: image.bytes.into_owned() };
        raster.encode(Format::Png, 100, token).map(Some)
    }
}
