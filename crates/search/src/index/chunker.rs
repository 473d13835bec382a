//! Cuts a file into chunks of whole lines, and adds their filters to the index.
//!
//! With a filter for each chunk, a common word does not cost whole files.

use std::io::Read;

use natives_base::CancelToken;
use natives_fs::read_up_to;

use super::{bloom::Filter, file::Content, filters::IndexedText, root::IndexRoot};
use crate::walk::{BINARY_PROBE_BYTES, has_utf16_mark};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// Repetitive text would otherwise never fill a filter.
const MAX_CHUNK_BYTES: usize = 64 << 10;
/// How much text comes between two chances to end a chunk, at least.
const STEP_BYTES: usize = 768;
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub struct Chunker {
    buffer: Vec<u8>,
    filter: Filter,
}

impl Chunker {
    /// `None` if it cannot be read, or there is no room.
    pub fn describe(&mut self, file: impl Read, size: u64, root: &IndexRoot, token: &CancelToken) -> Option<Content> {
        let content = self.read(file, size, root, token);
        if !matches!(content, Some(Content::Text(_))) {
            self.filter = Filter::default();
        }
        content
    }

    fn read(&mut self, mut file: impl Read, size: u64, root: &IndexRoot, token: &CancelToken) -> Option<Content> {
        self.buffer.resize(BINARY_PROBE_BYTES, 0);
        let (mut text, mut total, mut bytes, mut line_breaks) = (root.filters.begin(), 0, 0, 0);
        loop {
            let length = read_up_to(&mut file, &mut self.buffer).ok().filter(|_| token.reason().is_none())?;
            let (mut rest, is_head) = (&self.buffer[..length], total == 0);
            total += length as u64;
            let is_utf16 = is_head && has_utf16_mark(rest);
            let has_nul = memchr::memchr(0, rest).is_some();
            if has_nul && is_head && !is_utf16 {
                return Some(Content::Binary);
            }
            if has_nul || is_utf16 || size > MAX_FILE_BYTES || total > size {
                return Some(Content::Opaque);
            }
            // A search does not see the mark, so `^` matches after it.
            if let Some(after) = rest.strip_prefix(UTF8_MARK).filter(|_| is_head) {
                (rest, bytes) = (after, UTF8_MARK.len());
            }
            while !rest.is_empty() {
                let line_end = rest.get(STEP_BYTES..).and_then(|later| memchr::memchr(b'\n', later));
                let (step, after) = rest.split_at(line_end.map_or(rest.len(), |at| STEP_BYTES + at + 1));
                self.filter.add(step);
                bytes += step.len();
                line_breaks += memchr::memchr_iter(b'\n', step).count();
                if line_end.is_some() && (bytes >= MAX_CHUNK_BYTES || self.filter.is_full()) {
                    end_chunk(&mut self.filter, &mut text, bytes, line_breaks, root)?;
                    (bytes, line_breaks) = (0, 0);
                }
                rest = after;
            }
            if length < BINARY_PROBE_BYTES {
                break;
            }
        }
        if total < size {
            return Some(Content::Opaque);
        }
        if bytes > 0 {
            end_chunk(&mut self.filter, &mut text, bytes, line_breaks, root)?;
        }
        Some(Content::Text(text))
    }
}

fn end_chunk(
    filter: &mut Filter,
    text: &mut IndexedText,
    bytes: usize,
    line_breaks: usize,
    root: &IndexRoot,
) -> Option<()> {
    let filter = filter.finish();
    let cost = root.filters.cost(&filter);
    (cost == 0 || root.make_room(cost)).then(|| root.filters.add(text, &filter, bytes as u32, line_breaks as u32))
}
