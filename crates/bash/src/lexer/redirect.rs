//! Redirects, and the bodies of here-documents.

use std::mem;

use super::{
    Lexer,
    draft::Draft,
    expansion::Quoting,
    outline::{Outline, Position},
    word::Mode,
};
use crate::{
    context::{Result, Stop},
    script::{Content, Effect, Token, Word, is_name_byte},
};

const OPERATORS: &[&str] = &["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];

/// A here-document whose body starts on the next line.
pub struct Document {
    token: usize,
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl Lexer<'_> {
    /// Returns false if there is none.
    pub(super) fn redirect(&mut self, outline: &mut Outline) -> Result<bool> {
        let Some((operator, variable)) = self.redirect_operator()? else { return Ok(false) };
        self.skip_blanks_and_comment();
        let mut target = match operator {
            "<<" | "<<-" => {
                let document = self.delimiter(outline.script.tokens.len(), operator == "<<-")?;
                outline.documents.push(document);
                outline.has_had_document = true;
                self.waiting_documents += 1;
                Word::default()
            }
            "<<<" => self.word(Mode::Single)?,
            "<&" | ">&" => self.duplicated()?,
            _ => self.word(Mode::Argument)?,
        };
        target.effects.extend(variable.map(|name| Effect::Assigns(name, Content::Number)));
        outline.write_token("> ", Token::Redirect(operator, target), "");
        use Position::*;
        if matches!(outline.position, Command | Operand | Piped | Assignments) {
            outline.position = Redirected;
        }
        Ok(true)
    }

    /// With the `name` of `{name}>file`, which gets the descriptor's number.
    fn redirect_operator(&mut self) -> Result<Option<(&'static str, Option<String>)>> {
        if let Some(operator) = self.eat_any(&["&>>", "&>"]) {
            return Ok(Some((operator, None)));
        }
        let start = self.at;
        let variable = self.eat("{").then(|| self.name());
        let has_descriptor = match &variable {
            // `{a[i]}>file` evaluates the subscript.
            Some(name) if !name.is_empty() && self.sees("[") => return Err(Stop::Syntax),
            Some(name) => !name.is_empty() && self.eat("}"),
            None => {
                let digits = self.take_while(|byte| byte.is_ascii_digit());
                digits.is_empty() || digits.parse::<i32>().is_ok()
            }
        };
        if has_descriptor
            && self.is_at_word_end()
            && let Some(operator) = self.eat_any(OPERATORS)
        {
            return Ok(Some((operator, variable)));
        }
        self.at = start;
        Ok(None)
    }

    fn duplicated(&mut self) -> Result<Word> {
        // The dash is a token of its own, so `>&-ls` runs `ls`.
        if self.eat("-") {
            let mut dash = Draft::default();
            dash.bytes.push(b'-');
            return Ok(dash.finish());
        }
        let mut word = self.word(Mode::Argument)?;
        // If it is no number, bash expands it a second time, as the name of a file.
        let is_plain = |text: &str| text.bytes().all(|byte| is_name_byte(byte) || b"./-".contains(&byte));
        match &word.value.number_if {
            Some(variables) => word.effects.extend(variables.iter().cloned().map(Effect::Evaluates)),
            None => self.context.is_incomplete |= !word.value.known().is_some_and(is_plain),
        }
        Ok(word)
    }

    fn delimiter(&mut self, token: usize, strips_tabs: bool) -> Result<Document> {
        let start = self.at;
        let word = self.word(Mode::Single)?;
        let source = &self.text[start..self.at];
        let is_odd = source.iter().any(|byte| b"$`\n\t".contains(byte));
        if is_odd || !word.value.is_known {
            return Err(Stop::Syntax);
        }
        let is_quoted = source.iter().any(|byte| b"'\"\\".contains(byte));
        Ok(Document { token, delimiter: word.value.text, is_quoted, strips_tabs })
    }

    /// Reads the bodies that follow the end of a line.
    pub(super) fn documents(&mut self, outline: &mut Outline) -> Result {
        // Versions of bash disagree on whether a line break inside a substitution starts a body from outside it.
        if mem::take(&mut self.waiting_documents) != outline.documents.len() {
            return Err(Stop::Syntax);
        }
        // Before 5.2, bash loses track of a second one in a substitution.
        self.context.is_incomplete |= outline.is_substitution && outline.documents.len() > 1;
        for document in mem::take(&mut outline.documents) {
            let mut draft = Draft::default();
            let body = self.body(&document, outline.is_substitution)?;
            if document.is_quoted {
                draft.bytes = body;
            } else {
                let mut lexer = Lexer::new(&body, self.context)?;
                while let Ok(byte) = lexer.next() {
                    lexer.quoted_part(byte, &mut draft, Quoting::Other)?;
                }
            }
            if let Token::Redirect(_, target) = &mut outline.script.tokens[document.token] {
                let word = draft.finish();
                target.value = word.value;
                target.effects.extend(word.effects);
            }
        }
        Ok(())
    }

    fn body(&mut self, document: &Document, is_in_substitution: bool) -> Result<Vec<u8>> {
        let (mut body, mut joined) = (Vec::new(), Vec::new());
        while self.at < self.text.len() {
            let part = self.verbatim_until(b'\n');
            let has_break = self.next_verbatim().is_ok();
            joined.extend_from_slice(part);
            // Before 5.2, bash may join these lines in spite of the quotes, and so find another end.
            self.context.is_incomplete |= is_in_substitution && document.is_quoted && part.ends_with(b"\\");
            if !document.is_quoted && part.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
                joined.pop();
                if !has_break || self.at == self.text.len() {
                    return Err(Stop::Syntax);
                }
                continue;
            }
            let tabs = joined.iter().take_while(|&&byte| document.strips_tabs && byte == b'\t').count();
            let line = &joined[tabs..];
            match line.strip_prefix(document.delimiter.as_bytes()) {
                Some([]) => break,
                // Some versions of bash end the body at a line such as `EOF)`.
                Some(rest) if is_in_substitution && rest.contains(&b')') => return Err(Stop::Syntax),
                _ => {}
            }
            body.extend_from_slice(line);
            body.push(b'\n');
            joined.clear();
        }
        Ok(body)
    }
}
