//! Strips escapes, and keeps the last frame of lines that a progress display redraws.

use std::collections::VecDeque;

use alacritty_terminal::vte::{Params, Parser, Perform};

/// How far up a display may move the cursor to redraw.
const OPEN_LINES: usize = 200;
/// A longer line is not being redrawn, and is passed on in pieces.
const MAX_LINE_BYTES: usize = 64 << 10;
/// The parser keeps the whole payload of a title or hyperlink, so one is started afresh after a piece of this size.
const PIECE_BYTES: usize = 16 << 10;
const CANCEL: &[u8] = b"\x18";

#[derive(Default)]
pub struct Plain {
    parser: Parser,
    lines: OpenLines,
    /// Since the parser last reported anything.
    silent_bytes: usize,
}

impl Plain {
    pub fn push(&mut self, mut text: &str, settle: &mut dyn FnMut(&str)) {
        while !text.is_empty() {
            let piece = &text.as_bytes()[..text.floor_char_boundary(PIECE_BYTES)];
            // A line break or a bell ends any sequence, so that an unfinished one cannot swallow the output.
            let end = memchr::memchr2(b'\n', b'\x07', piece);
            let piece = end.map_or(piece, |end| &piece[..=end]);
            let mut writer = Writer { lines: &mut self.lines, settle, was_called: false };
            match end {
                Some(end) => [&piece[..end], CANCEL, &piece[end..]]
                    .into_iter()
                    .for_each(|part| self.parser.advance(&mut writer, part)),
                None => self.parser.advance(&mut writer, piece),
            }
            self.silent_bytes = if writer.was_called { 0 } else { self.silent_bytes + piece.len() };
            if self.silent_bytes >= PIECE_BYTES {
                self.parser.advance(&mut writer, b"\x1b]");
                self.silent_bytes = 0;
            }
            text = &text[piece.len()..];
        }
    }

    pub fn flush(&mut self, settle: &mut dyn FnMut(&str)) {
        self.lines.flush(settle);
    }
}

struct Writer<'a> {
    lines: &'a mut OpenLines,
    settle: &'a mut dyn FnMut(&str),
    was_called: bool,
}

impl Perform for Writer<'_> {
    fn print(&mut self, character: char) {
        self.was_called = true;
        self.lines.write(character, self.settle);
    }

    fn execute(&mut self, byte: u8) {
        self.print(byte.into());
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: char) {
        self.was_called = true;
        self.lines.control(action, params.iter().next().map_or(0, |numbers| numbers[0].into()));
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, _: u8) {
        self.was_called = true;
    }
}

/// The lines that may still change.
#[derive(Default)]
struct OpenLines {
    lines: VecDeque<String>,
    /// How far the cursor is above the last.
    rows_up: usize,
    /// The cursor is in the first column, so the next text starts a new frame.
    at_start: bool,
}

impl OpenLines {
    fn flush(&mut self, settle: &mut dyn FnMut(&str)) {
        settle(&Vec::from(std::mem::take(&mut self.lines)).join("\n"));
        self.rows_up = 0;
    }

    fn line(&mut self) -> &mut String {
        if self.lines.is_empty() {
            self.lines.push_back(String::new());
        }
        let row = self.lines.len() - 1 - self.rows_up;
        &mut self.lines[row]
    }

    /// The line that settles leaves its memory to the new one.
    fn add_line(&mut self, settle: &mut dyn FnMut(&str)) {
        let mut line = String::new();
        if self.lines.len() >= OPEN_LINES {
            line = self.lines.pop_front().unwrap_or_default() + "\n";
            settle(&line);
            line.clear();
        }
        self.lines.push_back(line);
    }

    fn write(&mut self, character: char, settle: &mut dyn FnMut(&str)) {
        match character {
            '\r' => self.at_start = true,
            '\n' => {
                self.at_start = true;
                self.line();
                match self.rows_up {
                    0 => self.add_line(settle),
                    _ => self.rows_up -= 1,
                }
            }
            '\x08' => drop(self.line().pop()),
            _ if character.is_control() && character != '\t' => {}
            _ => {
                let starts_frame = std::mem::take(&mut self.at_start);
                let line = self.line();
                if starts_frame {
                    line.clear();
                }
                line.push(character);
                if line.len() > MAX_LINE_BYTES {
                    self.flush(settle);
                }
            }
        }
    }

    fn control(&mut self, action: char, number: usize) {
        match action {
            'A' | 'F' => {
                self.rows_up = (self.rows_up + number.max(1)).min(self.lines.len().saturating_sub(1));
                self.at_start |= action == 'F';
            }
            'B' | 'E' => self.rows_up = self.rows_up.saturating_sub(number.max(1)),
            'G' => self.at_start |= number <= 1,
            'K' if number > 0 || self.at_start => self.line().clear(),
            'J' if number == 0 => {
                self.lines.truncate(self.lines.len() - std::mem::take(&mut self.rows_up));
                self.control('K', 0);
            }
            _ => {}
        }
    }
}
