//! The clipboard through `arboard`.

use arboard::{Clipboard, ImageData};

#[cfg(target_os = "linux")]
use super::x11;
use crate::{
    error::{Error, Result},
    raster::{Format, Raster, Size},
    task::CancelToken,
};

/// The connection is never closed: on X11 and Wayland the program that copied has to serve each paste.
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
        let clipboard = self.connect(token)?;
        #[cfg(target_os = "linux")]
        x11::check_length(text.len())?;
        clipboard.set_text(text).map_err(failed)
    }

    pub fn copy_image(&mut self, raster: Raster, token: &CancelToken) -> Result<()> {
        #[cfg(target_os = "linux")]
        x11::check_image(&raster)?;
        let Size { width, height } = raster.size;
        self.connect(token)?.set_image(ImageData { width, height, bytes: raster.data.into() }).map_err(failed)
    }

    pub fn read_text(&mut self, token: &CancelToken) -> Result<Option<String>> {
        #[cfg(target_os = "linux")]
        if x11::is_in_use() {
            return x11::read_text(token);
        }
        unless_absent(self.connect(token)?.get_text())
    }

    pub fn read_png(&mut self, token: &CancelToken) -> Result<Option<Vec<u8>>> {
        #[cfg(target_os = "linux")]
        if x11::is_in_use() {
            return x11::read_png(token);
        }
        let Some(image) = unless_absent(self.connect(token)?.get_image())? else { return Ok(None) };
        let raster = Raster { size: Size::new(image.width, image.height), data: image.bytes.into_owned() };
        raster.encode(Format::Png, 100, token).map(Some)
    }
}

fn unless_absent<T>(outcome: std::result::Result<T, arboard::Error>) -> Result<Option<T>> {
    match outcome {
        Err(arboard::Error::ContentNotAvailable) => Ok(None),
        outcome => outcome.map(Some).map_err(failed),
    }
}

pub fn no_display() -> Error {
    Error::new("ERR_NO_DISPLAY", "Failed to open the clipboard: no display answers; check DISPLAY or WAYLAND_DISPLAY")
}

pub fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new("ERR_CLIPBOARD", format!("Failed to use the clipboard: {cause}"))
}
