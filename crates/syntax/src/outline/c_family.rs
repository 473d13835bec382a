//! Outlines of C and C++, read from tokens. A grammar is lost wherever a macro or an `#if` stands in a declaration.
//!
//! The `scanner` cuts tokens, and the `stream` follows directives and passes over blocks. The `parser` gathers a `head`
//! up to each `;` or `{`, in which `declarator` finds the name and `declarations` the symbols. Where the braces of a text
//! do not pair, its indentation says where blocks end.

mod brackets;
mod declarations;
mod declarator;
mod dialect;
mod found;
mod head;
mod parser;
mod scanner;
mod stream;
#[cfg(test)]
mod tests;
mod words;

use natives_base::{CancelToken, Result};

pub use self::dialect::looks_like_cpp;
use self::scanner::{Lexeme, Scanner, Token};
use super::Outline;
use crate::Source;

pub fn outline(source: Source, token: &CancelToken) -> Result<Outline> {
    let parsed = parser::parse(source, usize::MAX, token)?;
    Ok(Outline { symbols: found::symbols(parsed.found, source.text, token)?, may_be_incomplete: parsed.is_damaged })
}

/// It is the outline's own pass, up to the last place, so the two cannot disagree.
pub fn may_define(source: Source, places: &[usize], token: &CancelToken) -> Result<bool> {
    let Some(&last) = places.last() else { return Ok(false) };
    let found = parser::parse(source, last, token)?.found;
    Ok(found.iter().any(|found| !found.is_declaration && places.binary_search(&found.name.start).is_ok()))
}

pub fn outline_and_identifiers(
    source: Source,
    places: &[usize],
    length: usize,
    token: &CancelToken,
) -> Result<(Outline, Vec<usize>)> {
    let (text, mut identifiers, mut steps) = (source.text, Vec::new(), 0usize);
    let mut take = |word: Token| {
        if word.lexeme == Lexeme::Word && word.range().len() == length && places.binary_search(&word.start).is_ok() {
            identifiers.push(word.start);
        }
        steps += 1;
        if steps.is_multiple_of(4096) { token.heartbeat() } else { Ok(()) }
    };
    for piece in Scanner::new(text, 0..text.len()).take_while(|piece| Some(&piece.start) <= places.last()) {
        take(piece)?;
        if piece.lexeme == Lexeme::Directive {
            let mut words = Scanner::of_directive(text, piece.range());
            let name = &text[words.token().range()];
            if !matches!(name, "include" | "include_next" | "import" | "embed" | "error" | "warning") {
                words.try_for_each(&mut take)?;
            }
        }
    }
    Ok((outline(source, token)?, identifiers))
}
