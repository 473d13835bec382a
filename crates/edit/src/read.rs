//! Reads some lines of a file of any size, in one pass and in flat memory.

use std::{fs::File, io::Seek, path::Path};

use encoding_rs::Encoding;
use natives_base::{CancelToken, Error, Result};
use natives_fs::{Version, read_up_to};

use super::{
    binary::{BinaryCheck, binary_file},
    encoding::{CHUNK_BYTES, Format},
    endings::{EndingCounts, LineEnding},
};

/// Keeps a chunk and its decoded text from starting at nearly the same offset in a page, where AMD's Zen copies many
/// times slower.
const PADDING_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
pub struct Window {
    pub offset: usize,
    pub limit: usize,
    pub max_columns: usize,
    pub max_bytes: usize,
}

pub struct Page {
    /// The lines, each followed by `\n`.
    pub text: String,
    pub cut_lines: Vec<usize>,
    pub total_lines: usize,
    pub limit_reached: bool,
    pub format: Format,
    pub line_ending: LineEnding,
    pub lossy: bool,
    pub version: String,
}

pub fn read(path: &Path, window: Window, encoding: Option<&'static Encoding>, token: &CancelToken) -> Result<Page> {
    let mut file = natives_fs::open_regular(path)?;
    let page = scan(&mut file, path, Pager::new(window, b'\n'), encoding, token)?;
    if page.line_ending != LineEnding::Cr {
        return Ok(page);
    }
    file.rewind().map_err(natives_fs::failed("read", path))?;
    scan(&mut file, path, Pager::new(window, b'\r'), encoding, token)
}

fn scan(
    file: &mut File,
    path: &Path,
    mut pager: Pager,
    encoding: Option<&'static Encoding>,
    token: &CancelToken,
) -> Result<Page> {
    let mut fill = |chunk: &mut Vec<u8>| -> std::result::Result<usize, Error> {
        chunk.resize(CHUNK_BYTES, 0);
        read_up_to(file, chunk).inspect(|length| chunk.truncate(*length)).map_err(natives_fs::failed("read", path))
    };
    let mut chunk = Vec::with_capacity(CHUNK_BYTES + PADDING_BYTES);
    fill(&mut chunk)?;
    let head = chunk[..chunk.len().min(64)].to_vec();
    let format = Format::detect(&head, encoding, path)?;
    let mut decoder = format.encoding.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(3 * CHUNK_BYTES + 16);
    let (mut version, mut endings, mut lossy) = (Version::default(), EndingCounts::default(), false);
    let mut check = BinaryCheck::new(format.encoding, &head);
    loop {
        token.heartbeat()?;
        version.add(&chunk);
        text.clear();
        lossy |= decoder.decode_to_string(&chunk, &mut text, chunk.is_empty()).2;
        if check.add(&chunk) || (lossy || chunk.is_empty()) && check.is_binary(lossy) {
            return Err(binary_file(path, &head));
        }
        endings.add(&text);
        pager.add(&text);
        if chunk.is_empty() {
            break;
        }
        fill(&mut chunk)?;
    }
    pager.finish();
    Ok(Page {
        limit_reached: pager.is_full || window_end(&pager) < pager.lines_seen,
        total_lines: pager.lines_seen,
        text: pager.text,
        cut_lines: pager.cut_lines,
        format,
        line_ending: endings.kind().unwrap_or(LineEnding::Lf),
        lossy,
        version: version.finish(),
    })
}

fn window_end(pager: &Pager) -> usize {
    pager.window.offset.saturating_add(pager.window.limit)
}

/// Counts all lines, and keeps those in the window.
struct Pager {
    window: Window,
    terminator: u8,
    lines_seen: usize,
    in_line: bool,
    /// The start of the current line: a little more than could be returned of it.
    line: String,
    text: String,
    cut_lines: Vec<usize>,
    /// `max_bytes` has left something out.
    is_full: bool,
}

impl Pager {
    fn new(window: Window, terminator: u8) -> Self {
        let (line, text, cut_lines) = Default::default();
        Self { window, terminator, lines_seen: 0, in_line: false, line, text, cut_lines, is_full: false }
    }

    fn add(&mut self, mut text: &str) {
        let Some(&last) = text.as_bytes().last() else { return };
        self.in_line = last != self.terminator;
        let after = self.lines_seen + memchr::memchr_iter(self.terminator, text.as_bytes()).count();
        while after >= self.window.offset && self.lines_seen < window_end(self) && !self.is_full {
            let end = memchr::memchr(self.terminator, text.as_bytes());
            if self.lines_seen >= self.window.offset {
                let room = self.window.max_bytes.min(self.window.max_columns.saturating_mul(4)).saturating_add(8);
                let part = &text[..end.unwrap_or(text.len())];
                self.line.push_str(&part[..part.ceil_char_boundary(room.saturating_sub(self.line.len()))]);
            }
            let Some(end) = end else { break };
            if self.line.ends_with('\r') {
                self.line.pop();
            }
            self.end_line();
            text = &text[end + 1..];
        }
        self.lines_seen = after;
    }

    fn finish(&mut self) {
        if self.in_line {
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let is_wanted = (self.window.offset..window_end(self)).contains(&self.lines_seen) && !self.is_full;
        self.lines_seen += 1;
        if !is_wanted {
            return;
        }
        let mut end = self.line.len();
        if end > self.window.max_columns {
            let mut columns = 0;
            let is_past = |character: char| {
                columns += character.len_utf16();
                columns > self.window.max_columns
            };
            end = self.line.find(is_past).unwrap_or(end);
        }
        self.is_full = self.text.len() + end > self.window.max_bytes;
        if self.is_full {
            // Part of a first line is better than none, with which paging would never move on.
            if !self.text.is_empty() || self.window.max_bytes == 0 {
                return;
            }
            end = self.line.floor_char_boundary(self.window.max_bytes);
        }
        if end < self.line.len() {
            self.cut_lines.push(self.lines_seen);
        }
        self.text.push_str(&self.line[..end]);
        self.text.push('\n');
        self.line.clear();
    }
}
