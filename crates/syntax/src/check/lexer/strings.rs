//! The strings of each language.

use natives_base::Result;

use super::{Fault, Frame, Lexer, Pair, is_in_word, is_script, pace, run};
use crate::Language::*;

/// C++'s limit, and above any run of quotes in C#. It bounds each comparison.
const MAX_FENCE_BYTES: usize = 16;

/// How code starts within a string.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holes {
    None,
    /// `{`, unless it is doubled.
    Brace,
    DollarBrace,
    BraceDollar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escapes {
    None,
    Backslash,
    DoubledQuote,
}

#[derive(Clone, Copy)]
pub struct Quote<'a> {
    start: usize,
    /// With its prefix.
    opener: &'a str,
    closer: &'a [u8],
    escapes: Escapes,
    holes: Holes,
    is_multiline: bool,
}

impl Quote<'_> {
    pub fn never_closed(self) -> Fault {
        Fault::open_string(self.start, self.opener)
    }
}

/// A string of several lines that has lost its end runs to the start of the next one, and only the last is left open.
#[derive(Default)]
pub struct Suspects<'a> {
    /// The first whose end is followed by a word, as no real end is.
    sure: Option<Quote<'a>>,
    /// The first whose end stands where strings start.
    likely: Option<Quote<'a>>,
}

impl<'a> Suspects<'a> {
    fn consider(&mut self, quote: Quote<'a>, content: &str, after: &[u8]) {
        let word = &after[..run(after, is_in_word)];
        let is_operator = [&b"as"[..], b"in", b"if", b"is", b"or", b"and", b"for", b"else", b"u8"].contains(&word);
        if !word.is_empty() && !is_operator {
            self.sure.get_or_insert(quote);
        } else if content.trim_end_matches([' ', '\n']).ends_with(['(', '=', ':', ',', '[']) {
            self.likely.get_or_insert(quote);
        }
    }

    pub fn blame(&self, left_open: Quote<'a>) -> Quote<'a> {
        self.likely.filter(|suspect| suspect.closer == left_open.closer).unwrap_or(left_open)
    }

    pub fn runaway(&self) -> Option<Fault> {
        self.sure.map(Quote::never_closed)
    }
}

impl<'a> Lexer<'a> {
    /// Whether a string starts here.
    pub(super) fn open_string(&mut self) -> bool {
        let rest = self.rest();
        let prefix =
            &rest[..run(&rest[..rest.len().min(3)], |byte| byte.is_ascii_alphanumeric() || b"$@".contains(&byte))];
        let after = &rest[prefix.len()..];
        let Some(&mark @ (b'"' | b'\'' | b'`' | b'#')) = after.first() else { return false };
        let marks =
            run(&after[..after.len().min(if mark == b'#' { 255 } else { MAX_FENCE_BYTES })], |byte| byte == mark);
        let has = |letters: &[u8]| prefix.iter().any(|letter| letters.contains(letter));
        let is_made_of = |letters: &[u8]| prefix.iter().all(|letter| letters.contains(letter));
        let braces_if = |has_holes| if has_holes { Holes::Brace } else { Holes::None };
        let line = Quote {
            start: self.at,
            opener: "",
            closer: &after[..1],
            escapes: Escapes::Backslash,
            holes: Holes::None,
            is_multiline: false,
        };
        let lines = Quote { is_multiline: true, ..line };
        let raw = Quote { escapes: Escapes::None, ..lines };
        let quote = match (self.language, prefix, mark) {
            (Rust, b"r" | b"br" | b"cr", b'#') if after.get(marks) == Some(&b'"') => {
                return self.take_raw(prefix.len() + marks + 1, &[b"\"", &after[..marks]].concat());
            }
            (C | Cpp, b"R" | b"LR" | b"uR" | b"UR" | b"u8R", b'"') => {
                let Some(end) = after.iter().take(MAX_FENCE_BYTES + 2).position(|byte| *byte == b'(') else {
                    return false;
                };
                return self.take_raw(prefix.len() + end + 1, &[b")", &after[1..end], b"\""].concat());
            }
            (_, _, b'#') => return false,
            (Rust, b"r" | b"br" | b"cr", b'"') | (Go, b"", b'`') => raw,
            (Rust, b"", b'\'') if !is_character(&self.text[self.at + 1..]) => return false,
            (Rust, b"", b'"') | (Php, b"", b'\'') => lines,
            (Php, b"", _) => Quote { holes: Holes::BraceDollar, ..lines },
            (language, b"", b'`') if is_script(language) => Quote { holes: Holes::DollarBrace, ..lines },
            (_, _, b'`') => return false,
            (Python, _, _) if is_made_of(b"rRbBuUfFtT") => {
                let plain = if marks >= 3 { Quote { closer: &after[..3], ..lines } } else { line };
                Quote { holes: braces_if(has(b"fFtT")), ..plain }
            }
            (Java, b"", b'"') if marks >= 3 => Quote { closer: &after[..3], ..lines },
            (CSharp, _, b'"') if is_made_of(b"$@") => match (has(b"@"), marks) {
                (true, _) => Quote { escapes: Escapes::DoubledQuote, holes: braces_if(has(b"$")), ..lines },
                (false, 3..) => Quote { closer: &after[..marks], ..raw },
                (false, _) => Quote { holes: braces_if(has(b"$")), ..line },
            },
            (_, b"", _) => line,
            _ => return false,
        };
        self.take(prefix.len() + quote.closer.len());
        self.frames.push(Frame::String(Quote { opener: &self.text[quote.start..self.at], ..quote }));
        true
    }

    /// The value of an attribute in JSX, which has no escapes.
    pub(super) fn open_attribute(&mut self) {
        let (start, opener) = (self.at, &self.text[self.at..=self.at]);
        let (escapes, holes) = (Escapes::None, Holes::None);
        self.take(1);
        let quote = Quote { start, opener, closer: opener.as_bytes(), escapes, holes, is_multiline: true };
        self.frames.push(Frame::String(quote));
    }

    /// Passes over a string in which nothing counts but `closer`. Always true.
    fn take_raw(&mut self, opener_bytes: usize, closer: &[u8]) -> bool {
        let start = self.at;
        self.take(opener_bytes);
        let length = memchr::memmem::find(self.rest(), closer).map(|at| at + closer.len());
        if length.is_none() {
            self.faults.push(Fault::never_closed(start, &self.text[start..self.at]));
        }
        self.take(length.unwrap_or(self.rest().len()));
        true
    }

    /// Up to the string's end or its next hole.
    pub(super) fn string(&mut self, quote: Quote<'a>) -> Result<()> {
        let (rest, mut length) = (self.rest(), 0);
        while length < rest.len() {
            pace(length, self.token)?;
            length += match (&rest[length..], quote.escapes, quote.holes) {
                ([b'\\', b'N', b'{', ..], _, Holes::Brace) if !quote.opener.contains(['r', 'R', '@']) => 3,
                ([b'\\', b'{', ..], _, Holes::Brace) => 1,
                ([b'\\', _, ..], Escapes::Backslash, _)
                | ([b'"', b'"', ..], Escapes::DoubledQuote, _)
                | ([b'{', b'{', ..], _, Holes::Brace) => 2,
                (hole @ [b'{', ..], _, Holes::Brace)
                | (hole @ [b'{', b'$', ..], _, Holes::BraceDollar)
                | (hole @ [b'$', b'{', ..], _, Holes::DollarBrace) => {
                    self.take(length + usize::from(hole[0] == b'$'));
                    self.open_hole();
                    return Ok(());
                }
                ([b'\n', ..], ..) if !quote.is_multiline => {
                    self.take(length);
                    self.faults.push(quote.never_closed());
                    self.leave_line_strings();
                    return Ok(());
                }
                (end, ..) if end[0] == quote.closer[0] && end.starts_with(quote.closer) => {
                    let content = &self.text[self.at..self.at + length];
                    if quote.is_multiline && content.contains('\n') {
                        self.suspects.consider(quote, content, &end[quote.closer.len()..]);
                    }
                    self.take(length + quote.closer.len());
                    self.frames.pop();
                    self.expects_operand = false;
                    return Ok(());
                }
                _ => 1,
            };
        }
        self.take(rest.len());
        Ok(())
    }

    /// A string that is open at the end of its line may be the end of one whose hole was not closed.
    fn leave_line_strings(&mut self) {
        self.frames.pop();
        while let [.., Frame::String(Quote { is_multiline: false, .. }), Frame::Hole { .. }] = self.frames[..] {
            self.frames.truncate(self.frames.len() - 2);
        }
    }

    pub(super) fn format(&mut self) {
        match self.rest()[0] {
            b'{' => self.open_hole(),
            b'}' => {
                self.take_bracket(Pair::Curly, false);
                self.frames.pop();
            }
            _ => self.take(1),
        }
    }

    /// PHP's, from its `<<<`.
    pub(super) fn here_document(&mut self) -> Result<()> {
        let (start, rest) = (self.at, self.rest());
        let name_start = 3 + run(&rest[3..], |byte| b" \t'\"".contains(&byte));
        let name = &rest[name_start..name_start + run(&rest[name_start..], is_in_word)];
        for line_break in memchr::memchr_iter(b'\n', rest) {
            self.token.heartbeat()?;
            let word = line_break + 1 + run(&rest[line_break + 1..], |byte| b" \t".contains(&byte));
            if rest[word..word + run(&rest[word..], is_in_word)] == *name {
                self.take(word + name.len());
                return Ok(());
            }
        }
        self.faults.push(Fault::never_closed(start, &self.text[start..self.line_end()]));
        self.take(rest.len());
        Ok(())
    }
}

/// Whether a `'` before `rest` starts a character in Rust, and not a lifetime.
fn is_character(rest: &str) -> bool {
    let mut characters = rest.chars();
    characters.next() == Some('\\') || characters.next() == Some('\'')
}
