//! Turns the bytes that are not UTF-8 into U+FFFD, as results show them. Valid text is only checked, not copied.

use std::{
    borrow::Cow,
    collections::VecDeque,
    io::{self, Read},
};

use encoding_rs::{Encoding, UTF_8};

pub fn valid_text(bytes: &[u8]) -> Cow<'_, [u8]> {
    match UTF_8.decode_without_bom_handling(bytes).0 {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}

pub struct Lossy<R> {
    source: R,
    /// Read and not yet converted: the start of a character that the next read completes.
    unfinished: Vec<u8>,
    converted: VecDeque<u8>,
}

impl<R> Lossy<R> {
    pub fn new(source: R) -> Self {
        Self { source, unfinished: Vec::new(), converted: VecDeque::new() }
    }
}

impl<R: Read> Read for Lossy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.converted.is_empty() {
            let length = self.source.read(buffer)?;
            if self.unfinished.is_empty() && Encoding::utf8_valid_up_to(&buffer[..length]) == length {
                return Ok(length);
            }
            self.unfinished.extend(&buffer[..length]);
            let tail = self.unfinished.len().saturating_sub(3);
            let last_start = self.unfinished[tail..].iter().rposition(|byte| *byte >= 0xc0).filter(|_| length > 0);
            let kept = self.unfinished.split_off(last_start.map_or(self.unfinished.len(), |at| tail + at));
            self.converted.extend(&*valid_text(&std::mem::replace(&mut self.unfinished, kept)));
        }
        self.converted.read(buffer)
    }
}
