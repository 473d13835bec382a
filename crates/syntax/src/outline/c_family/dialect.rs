//! Tells a header in C++ from one in C.

use super::scanner::{Landmark, Lexeme, Scanner};

/// C++ shows early, and a header of registers can have megabytes.
const MAX_EXAMINED_BYTES: usize = 256 << 10;

/// A line of code starts as none in C can.
pub fn looks_like_cpp(text: &str) -> bool {
    let mut scanner = Scanner::new(text, 0..text.floor_char_boundary(MAX_EXAMINED_BYTES));
    if starts_as_cpp(&mut Scanner::new(text, 0..text.len()), text) {
        return true;
    }
    loop {
        match scanner.landmark() {
            Landmark::Line if b"ceinpstuv".contains(&scanner.byte()) && starts_as_cpp(&mut scanner, text) => {
                return true;
            }
            Landmark::End => return false,
            _ => {}
        }
    }
}

fn starts_as_cpp(scanner: &mut Scanner, text: &str) -> bool {
    let first = &text[scanner.token().range()];
    let mut next = || scanner.token();
    match first {
        "template" => next().is(b'<'),
        "public" | "protected" | "private" => next().is(b':'),
        "namespace" => matches!(next().lexeme, Lexeme::Word | Lexeme::Punctuation(b'{')),
        "class" | "using" | "virtual" => next().lexeme == Lexeme::Word,
        "enum" => matches!(&text[next().range()], "class" | "struct"),
        "struct" => next().lexeme == Lexeme::Word && next().is(b':'),
        "inline" | "static" | "const" | "extern" | "typedef" | "void" => {
            next().lexeme == Lexeme::Word && matches!(next().lexeme, Lexeme::Scope | Lexeme::Punctuation(b'&' | b'<'))
        }
        "std" => next().lexeme == Lexeme::Scope,
        _ => false,
    }
}
