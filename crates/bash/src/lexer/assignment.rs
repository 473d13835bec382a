//! `name=value`, before a command or as an argument of `export` and its like.

use super::{Lexer, arithmetic::End, draft::Draft, word::Mode};
use crate::{
    context::{Result, Stop},
    script::{Assignment, Value, Word},
};

impl Lexer<'_> {
    pub(super) fn assignment(&mut self, allows_subscript: bool) -> Result<Option<Assignment>> {
        let start = self.at;
        let name = self.name();
        let mut subscript = None;
        if !name.is_empty() && self.eat("[") {
            if !allows_subscript {
                return Err(Stop::Syntax);
            }
            subscript = Some(self.subscript()?);
        }
        let Some(operator) = self.eat_any(&["=", "+="]).filter(|_| !name.is_empty()) else {
            self.at = start;
            return Ok(None);
        };
        let mut value = self.assigned_value(Mode::Single)?;
        if let Some(subscript) = subscript {
            value.effects.extend(subscript.effects);
            value.value = Value { is_array: true, ..Value::default() };
        }
        Ok(Some(Assignment { name, value, appends: operator == "+=" }))
    }

    pub(super) fn declaration(&mut self) -> Result<Word> {
        let start = self.at;
        let name = self.name();
        let Some(operator) = self.eat_any(&["=", "+="]).filter(|_| !name.is_empty()) else {
            self.at = start;
            return self.word(Mode::Argument);
        };
        let mut word = self.assigned_value(Mode::Declared)?;
        word.value.text.insert_str(0, &(name + operator));
        Ok(word)
    }

    /// Reads what follows `[`, which an `=` must follow.
    fn subscript(&mut self) -> Result<Word> {
        let mut draft = Draft::default();
        self.arithmetic(&mut draft, End::Bracket)?;
        if self.sees("=") || self.sees("+=") { Ok(draft.finish()) } else { Err(Stop::Syntax) }
    }

    fn assigned_value(&mut self, mode: Mode) -> Result<Word> {
        if !self.eat("(") {
            return self.word_or_nothing(mode);
        }
        let mut effects = Vec::new();
        loop {
            self.context.count_tokens(1)?;
            self.skip_blank_lines()?;
            if self.eat(")") {
                break;
            }
            if self.eat("[") {
                effects.extend(self.subscript()?.effects);
            }
            effects.extend(self.word(Mode::Argument)?.effects);
        }
        if !self.is_at_word_end() {
            return Err(Stop::Syntax);
        }
        Ok(Word { value: Value { is_array: true, ..Value::default() }, effects })
    }
}
