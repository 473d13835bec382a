//! `$'…'`.

use super::{
    Lexer,
    draft::{Draft, Yield},
};
use crate::context::Result;

impl<'a> Lexer<'a> {
    pub(super) fn ansi_c_quoted(&mut self, draft: &mut Draft) -> Result {
        let mut rest = self.ansi_c_source()?;
        while let [first, after @ ..] = rest {
            rest = after;
            if *first != b'\\' {
                draft.bytes.push(*first);
                continue;
            }
            match escape(&mut rest) {
                // Bash keeps the text as a C string.
                Escape::Byte(0) | Escape::Character('\0') => break,
                // These two are bash's own marks of quoting, and some versions let them through.
                Escape::Byte(1 | 0x7f) | Escape::Character('\x01' | '\x7f') | Escape::Unknown => {
                    draft.push_unknown(Yield::AnyText);
                }
                Escape::Byte(byte) => draft.bytes.push(byte),
                Escape::Character(character) => draft.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        Ok(())
    }

    /// The text up to the closing quote, with its escapes.
    pub(super) fn ansi_c_source(&mut self) -> Result<&'a [u8]> {
        let start = self.at;
        loop {
            match self.next_verbatim()? {
                b'\'' => return Ok(&self.text[start..self.at - 1]),
                b'\\' => self.next_verbatim().map(drop)?,
                _ => {}
            }
        }
    }
}

enum Escape {
    Byte(u8),
    Character(char),
    Unknown,
}

/// Takes what follows a backslash. If that is no escape, it takes nothing and the backslash stands.
fn escape(rest: &mut &[u8]) -> Escape {
    let byte = |code: u32| Escape::Byte(code.to_le_bytes()[0]);
    let character = |code| char::from_u32(code).map_or(Escape::Unknown, Escape::Character);
    let (length, escape) = match **rest {
        [b'a', ..] => (1, byte(7)),
        [b'b', ..] => (1, byte(8)),
        [b't', ..] => (1, byte(9)),
        [b'n', ..] => (1, byte(10)),
        [b'v', ..] => (1, byte(11)),
        [b'f', ..] => (1, byte(12)),
        [b'r', ..] => (1, byte(13)),
        [b'e' | b'E', ..] => (1, byte(27)),
        [itself @ (b'\\' | b'\'' | b'"' | b'?'), ..] => (1, Escape::Byte(itself)),
        [b'c', letter, ..] if letter.is_ascii_alphabetic() => (2, Escape::Byte(letter & 0x1f)),
        [b'c', ..] | [b'x', b'{', ..] => (1, Escape::Unknown),
        [b'0'..=b'7', ..] => return byte(number(rest, 8, 3)),
        [kind @ (b'x' | b'u' | b'U'), digit, ..] if digit.is_ascii_hexdigit() => {
            *rest = &rest[1..];
            return match kind {
                b'x' => byte(number(rest, 16, 2)),
                b'u' => character(number(rest, 16, 4)),
                _ => character(number(rest, 16, 8)),
            };
        }
        _ => (0, Escape::Byte(b'\\')),
    };
    *rest = &rest[length..];
    escape
}

fn number(rest: &mut &[u8], radix: u32, max_digits: usize) -> u32 {
    let digits = rest.iter().take(max_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (length, value) = digits.fold((0, 0), |(length, value), digit| (length + 1, value * radix + digit));
    *rest = &rest[length..];
    value
}
