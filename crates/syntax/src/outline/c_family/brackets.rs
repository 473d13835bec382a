//! Passes over the brackets and constraints in a head, and notices those that never close.

use std::ops::Range;

use natives_base::Result;

use super::{
    head::Head,
    scanner::{Gap, Lexeme, Token},
    stream::Stream,
};

pub struct Bracketed {
    /// The opening bracket, stretched over all that was taken.
    pub whole: Token,
    /// If they never close, the block that they end with. It is likely to be a function's body.
    pub body: Option<Range<usize>>,
}

/// Just after `opening`, which is `(`, `[` or the `<` of a template.
pub fn skip_brackets(stream: &mut Stream, opening: Token, head: &Head, text: &str) -> Result<Bracketed> {
    let (start, indent) =
        if head.is_empty() { (opening.start, opening.indent) } else { (head.range.start, head.indent) };
    let (mut angles, mut others) = if opening.is(b'<') { (1usize, 0usize) } else { (0, 1) };
    let mut last = opening;
    while angles + others > 0 {
        let mut token = stream.token()?;
        let is_in_angles = others == 0;
        let is_past_end = match token.lexeme {
            Lexeme::End | Lexeme::Punctuation(b'}') => true,
            Lexeme::Punctuation(b';' | b')' | b']') => is_in_angles,
            Lexeme::Punctuation(b'{') => is_in_angles && token.gap != Gap::None,
            Lexeme::BranchEnd => token.start < start,
            _ => token.is_outdented_word(indent) && (token.gap == Gap::BlankLine || last.is(b';') || last.is(b'{')),
        };
        if is_past_end {
            stream.put_back(token);
            if !is_in_angles && token.lexeme != Lexeme::BranchEnd {
                stream.note_damage();
            }
            let body = last.is(b'{').then(|| last.range());
            return Ok(Bracketed { whole: Token { end: last.end, ..opening }, body });
        }
        match token.lexeme {
            Lexeme::Punctuation(b'(' | b'[') => others += 1,
            Lexeme::Punctuation(b')' | b']') => others -= 1,
            Lexeme::Punctuation(b'<') if is_in_angles && opens_template(&text[last.range()], token, text) => {
                angles += 1
            }
            Lexeme::Punctuation(b'>') if is_in_angles => angles -= 1,
            Lexeme::Punctuation(b'{') => token.end = stream.skip_block(token, indent)?,
            Lexeme::BranchEnd => {
                if last.start > token.start {
                    stream.skip_later_branches()?;
                }
                continue;
            }
            _ => {}
        }
        last = token;
    }
    Ok(Bracketed { whole: Token { end: last.end, ..opening }, body: None })
}

/// Just after `requires`. It takes in the operands that `&&` and `||` join.
pub fn skip_constraint(stream: &mut Stream, head: &mut Head, text: &str) -> Result<()> {
    let (mut awaits_operand, mut awaits_block) = (true, false);
    loop {
        let mut token = stream.token()?;
        match token.lexeme {
            Lexeme::Scope | Lexeme::Punctuation(b'&' | b'|' | b'!') => awaits_operand = true,
            Lexeme::Word if awaits_operand => {
                awaits_block = &text[token.range()] == "requires";
                awaits_operand = &text[token.range()] == "template";
            }
            Lexeme::Punctuation(b'(' | b'<') if awaits_operand || awaits_block || token.is(b'<') => {
                token = skip_brackets(stream, token, head, text)?.whole;
                awaits_operand = false;
            }
            Lexeme::Punctuation(b'{') if awaits_block => {
                token.end = stream.skip_block(token, head.indent)?;
                awaits_block = false;
            }
            _ => {
                stream.put_back(token);
                return Ok(());
            }
        }
        head.extend(token);
    }
}

/// In an expression, a `<` with spaces around it compares, as does one after anything but a name.
pub fn opens_template(before: &str, angle: Token, text: &str) -> bool {
    let is_spaced = angle.gap != Gap::None && text[angle.end..].starts_with(' ');
    let follows_name = before.starts_with(|first: char| first.is_alphabetic() || first == '_');
    before == "template" || follows_name && !is_spaced
}
