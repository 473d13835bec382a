//! Quotes, and what starts with `$` or a backtick.

use super::{
    Lexer,
    arithmetic::End,
    draft::{Draft, Yield},
    old_bash,
    outline::Outline,
};
use crate::{context::Result, script::Effect};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    /// Like double quotes, but with rules of its own for backslashes in backticks: a here-document, arithmetic, or the inside of `"${…}"`.
    Other,
}

impl<'a> Lexer<'a> {
    pub(super) fn single_quoted(&mut self) -> Result<&'a [u8]> {
        let text = self.verbatim_until(b'\'');
        self.next_verbatim()?;
        Ok(text)
    }

    pub(super) fn double_quoted(&mut self, draft: &mut Draft, quoting: Quoting) -> Result {
        loop {
            match self.next()? {
                b'"' => return Ok(()),
                b'\\' if self.text.get(self.at) == Some(&b'"') => draft.bytes.push(self.next_verbatim()?),
                byte => self.quoted_part(byte, draft, quoting)?,
            }
        }
    }

    /// Reads what `first` begins, in double quotes or a here-document.
    pub(super) fn quoted_part(&mut self, first: u8, draft: &mut Draft, quoting: Quoting) -> Result {
        match first {
            b'\\' => match self.next_verbatim()? {
                escaped @ (b'$' | b'`' | b'\\') => draft.bytes.push(escaped),
                other => draft.bytes.extend([b'\\', other]),
            },
            b'`' => self.backticks(draft, quoting)?,
            b'$' if self.dollar(draft, quoting)? => {}
            _ => draft.bytes.push(first),
        }
        Ok(())
    }

    /// Reads what follows a `$`. Returns false if that begins no expansion.
    pub(super) fn dollar(&mut self, draft: &mut Draft, quoting: Quoting) -> Result<bool> {
        if self.eat("(") {
            if self.eat("(") {
                self.arithmetic(draft, End::Parentheses)?;
            } else {
                self.substitution(draft)?;
            }
        } else if self.eat("[") {
            self.arithmetic(draft, End::Bracket)?;
        } else if self.eat("{") {
            self.braced_parameter(draft, quoting)?;
        } else if !self.bare_parameter(draft) {
            return Ok(false);
        }
        draft.splits |= quoting == Quoting::None;
        self.context.count_tokens(1)?;
        Ok(true)
    }

    /// Reads the commands after `$(`, `<(` or `>(`.
    pub(super) fn substitution(&mut self, draft: &mut Draft) -> Result {
        let (start, mut outline) = (self.at, Outline::of_substitution());
        self.context.count_tokens(1)?;
        self.context.descend()?;
        self.commands(&mut outline)?;
        self.context.ascend();
        if cfg!(target_os = "macos") {
            self.context.count_bytes(self.at - start)?;
            self.context.is_incomplete |= !old_bash::ends_alike(&self.text[start..self.at]);
        }
        draft.effects.push(Effect::Runs(outline.script));
        draft.push_unknown(Yield::AnyText);
        Ok(())
    }

    pub(super) fn backticks(&mut self, draft: &mut Draft, quoting: Quoting) -> Result {
        let mut inside = Vec::new();
        loop {
            match self.next()? {
                b'`' => break,
                b'\\' => match self.next_verbatim()? {
                    escaped @ (b'$' | b'`' | b'\\') => inside.push(escaped),
                    b'"' if quoting == Quoting::Double => inside.push(b'"'),
                    other => {
                        self.context.is_incomplete |= quoting == Quoting::Other;
                        inside.extend([b'\\', other]);
                    }
                },
                byte => inside.push(byte),
            }
        }
        self.context.count_tokens(1)?;
        self.context.descend()?;
        draft.effects.push(Effect::Runs(super::read(&inside, self.context)?));
        self.context.ascend();
        draft.push_unknown(Yield::AnyText);
        draft.splits |= quoting == Quoting::None;
        Ok(())
    }
}
