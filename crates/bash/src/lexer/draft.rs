//! A word as far as it has been read.

use crate::script::{Effect, Value, Word};

#[derive(Default)]
pub struct Draft {
    /// Its literal parts, without quotes.
    pub bytes: Vec<u8>,
    pub effects: Vec<Effect>,
    pub splits: bool,
    pub is_computed: bool,
    /// How many of `bytes` come before the first part that is not known.
    known_length: Option<usize>,
    variables: Vec<String>,
    has_any_text: bool,
}

/// What an expansion gives.
pub enum Yield {
    Number,
    Variable(String),
    AnyText,
}

impl Draft {
    pub fn push_unknown(&mut self, part: Yield) {
        self.forget_from(self.bytes.len());
        match part {
            Yield::Number => {}
            Yield::Variable(name) => self.variables.push(name),
            Yield::AnyText => self.has_any_text = true,
        }
    }

    pub fn forget_from(&mut self, length: usize) {
        self.known_length = Some(self.known_length.map_or(length, |known| known.min(length)));
    }

    pub fn is_known(&self) -> bool {
        self.known_length.is_none()
    }

    pub fn finish(mut self) -> Word {
        let digits = self.bytes.strip_prefix(b"-").unwrap_or(&self.bytes);
        let is_number = !self.has_any_text && digits.iter().all(u8::is_ascii_digit);
        self.bytes.truncate(self.known_length.unwrap_or(usize::MAX));
        // `$'\xff'` has no place in a string.
        let text = String::from_utf8(self.bytes).ok();
        let value = Value {
            is_known: self.known_length.is_none() && text.is_some(),
            text: text.unwrap_or_default(),
            splits: self.splits,
            number_if: is_number.then_some(self.variables),
            is_array: false,
            is_computed: self.is_computed,
        };
        Word { value, effects: self.effects }
    }
}
