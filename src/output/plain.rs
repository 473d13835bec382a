//! Strips escapes, and keeps the last frame of lines that a progress display redraws.

use std::collections::VecDeque;

/// How far up a display may move the cursor to redraw.
const OPEN_LINES: usize = 200;
/// A longer line is not being redrawn, and is passed on in pieces.
const LONGEST_LINE_BYTES: usize = 64 << 10;

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Text,
    Escape,
    /// With its first number so far.
    Control(usize),
    /// A title, hyperlink or the like.
    Payload,
}

#[derive(Default)]
pub struct Plain {
    state: State,
    /// The lines that may still change. The cursor is `rows_up` above the last.
    lines: VecDeque<String>,
    rows_up: usize,
    /// The cursor is in the first column, so the next text starts a new frame.
    at_start: bool,
}

impl Plain {
    pub fn push(&mut self, text: &str, settle: &mut dyn FnMut(&str)) {
        for character in text.chars() {
            self.state = match (self.state, character) {
                (_, '\x1b') => State::Escape,
                // A line break ends any sequence, so that an unfinished one cannot swallow the output.
                (State::Text, _) | (_, '\n') => {
                    self.write(character, settle);
                    State::Text
                }
                (State::Escape, '[') => State::Control(0),
                (State::Escape, ']' | 'P' | 'X' | '^' | '_') => State::Payload,
                (State::Escape, ' '..='/') => State::Escape,
                (State::Control(number), '0'..='9') => {
                    State::Control((number * 10 + character as usize - 48).min(9999))
                }
                (State::Control(number), ' '..='?') => State::Control(number),
                (State::Control(number), _) => {
                    self.control(character, number);
                    State::Text
                }
                (State::Escape, _) | (State::Payload, '\x07') => State::Text,
                (State::Payload, _) => State::Payload,
            };
        }
    }

    pub fn flush(&mut self, settle: &mut dyn FnMut(&str)) {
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

    fn write(&mut self, character: char, settle: &mut dyn FnMut(&str)) {
        match character {
            '\r' => self.at_start = true,
            '\n' => {
                self.at_start = true;
                self.line();
                match self.rows_up {
                    0 => self.lines.push_back(String::new()),
                    _ => self.rows_up -= 1,
                }
                if self.lines.len() > OPEN_LINES {
                    settle(&(self.lines.pop_front().unwrap_or_default() + "\n"));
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
                if line.len() > LONGEST_LINE_BYTES {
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
