//! Finds the variables and the substitutions in arithmetic.

use super::{
    Lexer,
    draft::{Draft, Yield},
    expansion::Quoting,
};
use crate::{
    context::{Result, Stop},
    script::{Content, Effect, is_name_byte},
};

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Parentheses,
    /// The same, after `for`.
    Loop,
    Bracket,
    Brace,
}

impl Lexer<'_> {
    pub(super) fn arithmetic(&mut self, draft: &mut Draft, end: End) -> Result {
        self.context.descend()?;
        let (mut open_parentheses, mut previous) = (0, b',');
        // The variables that a loop is sure to set before its first test.
        let mut counters = (end == End::Loop).then(Vec::new);
        loop {
            let byte = self.peek().ok_or(Stop::Syntax)?;
            if is_name_byte(byte) {
                let assigned = self.arithmetic_operand(draft, b",(;".contains(&previous))?;
                if let Some(counters) = counters.as_mut().filter(|_| open_parentheses == 0) {
                    counters.extend(assigned);
                }
                previous = byte;
                continue;
            }
            self.at += 1;
            match (byte, end) {
                (b' ' | b'\t' | b'\n', _) => continue,
                (b'(', _) => open_parentheses += 1,
                (b')', _) if open_parentheses > 0 => open_parentheses -= 1,
                // With one `)`, bash would start again and read a subshell.
                (b')', End::Parentheses | End::Loop) => break self.expect(")")?,
                (b']', End::Bracket) | (b'}', End::Brace) if open_parentheses == 0 => break,
                (b')' | b']' | b'}', _) => return Err(Stop::Syntax),
                (b'[', _) => {
                    self.context.is_incomplete = true;
                    self.arithmetic(draft, End::Bracket)?;
                }
                (b';', End::Loop) => {
                    draft.effects.extend(counters.take().into_iter().flatten().map(Effect::StartsCounter))
                }
                (b'?', _) => counters = None,
                (b'$' | b'`', _) => self.arithmetic_expansion(byte, draft)?,
                (b'<' | b'>', End::Bracket | End::Brace) if self.sees("(") => return Err(Stop::Syntax),
                _ => self.context.is_incomplete |= !b"+-*/%<>=!~&|^:,".contains(&byte),
            }
            previous = byte;
        }
        self.context.ascend();
        draft.is_computed = true;
        draft.push_unknown(Yield::Number);
        Ok(())
    }

    /// Reads a number or a name. Returns the name if it is assigned without being read.
    fn arithmetic_operand(&mut self, draft: &mut Draft, starts_expression: bool) -> Result<Option<String>> {
        let name = self.name();
        if name.is_empty() {
            self.take_while(|byte| is_name_byte(byte) || byte == b'#');
            return Ok(None);
        }
        self.context.count_tokens(1)?;
        // `a$i` names another variable.
        self.context.is_incomplete |= self.sees("$");
        self.skip_blanks();
        if starts_expression && self.sees("=") && !self.sees("==") {
            draft.effects.push(Effect::Assigns(name.clone(), Content::Number));
            return Ok(Some(name));
        }
        draft.effects.push(Effect::Evaluates(name));
        Ok(None)
    }

    /// What it gives is evaluated in turn, so it has to be a number.
    fn arithmetic_expansion(&mut self, first: u8, draft: &mut Draft) -> Result {
        let mut part = Draft::default();
        self.quoted_part(first, &mut part, Quoting::Other)?;
        let word = part.finish();
        draft.effects.extend(word.effects);
        // It may be empty, which would make `==` of `=$!=`.
        self.context.is_incomplete |= word.value.number_if.is_none() || self.sees("=");
        draft.effects.extend(word.value.number_if.into_iter().flatten().map(Effect::Evaluates));
        Ok(())
    }
}
