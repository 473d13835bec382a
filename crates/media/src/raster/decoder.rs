//! What each format's decoder takes and gives.

use std::{
    borrow::Cow,
    io::{self, BufRead, Cursor, Read, Seek, SeekFrom},
};

use image::metadata::Orientation;
use natives_base::{CancelToken, Result};

use super::{Format, Rows, Size, resize::Extent};

pub(super) struct Header {
    /// As stored, before it is turned upright.
    pub size: Size,
    pub orientation: Option<Orientation>,
    pub icc_profile: Option<Vec<u8>>,
}

/// A file whose header has been read, with nothing yet allocated for its pixels.
pub(super) trait Decoder<'a> {
    /// The rows may come at any scale that is no smaller than `wanted`.
    fn start(self: Box<Self>, wanted: Size) -> Result<(Box<dyn Rows + 'a>, Extent)>;
}

pub(super) type Opened<'a> = (Header, Box<dyn Decoder<'a> + 'a>);

/// Hands out a file in small pieces and fails once the token stops, which ends a codec call from the inside.
pub(super) struct Stoppable<'a> {
    cursor: Cursor<Cow<'a, [u8]>>,
    piece_bytes: usize,
    pub token: &'a CancelToken,
}

impl<'a> Stoppable<'a> {
    pub fn new(file: Cow<'a, [u8]>, format: Format, token: &'a CancelToken) -> Self {
        // libjpeg takes a slow path through the last few kilobytes of each piece.
        let piece_bytes = if format == Format::Jpeg { 256 << 10 } else { 16 << 10 };
        Self { cursor: Cursor::new(file), piece_bytes, token }
    }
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
        let length = buffer.len().min(self.piece_bytes);
        self.cursor.read(&mut buffer[..length])
    }
}

impl Seek for Stoppable<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
