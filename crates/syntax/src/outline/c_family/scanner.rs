//! Cuts a text into tokens, and passes over its comments. Each step is one quick pass over the bytes that it takes.

use std::ops::Range;

use memchr::{memchr, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lexeme {
    Word,
    /// A number, a character or a string.
    Literal,
    /// From its `#` to the end of its last line. The marker of a merge's conflict counts as one.
    Directive,
    /// `::`
    Scope,
    /// `->`
    Arrow,
    /// `<<`, `<=`, `>=`, `==` or `!=`, none of which is a template's bracket or starts an initialiser.
    Comparison,
    Punctuation(u8),
    /// The end of a branch of `#if` that another follows. The token spans the branch. Only a `Stream` gives these.
    BranchEnd,
    End,
}

/// The widest space before a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Space,
    Line,
    BlankLine,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub lexeme: Lexeme,
    pub gap: Gap,
    /// That of its line.
    pub indent: u32,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn is(&self, punctuation: u8) -> bool {
        self.lexeme == Lexeme::Punctuation(punctuation)
    }

    /// It is a word at the start of a line that is indented by no more than `indent`.
    pub fn is_outdented_word(&self, indent: u32) -> bool {
        self.lexeme == Lexeme::Word && self.gap >= Gap::Line && self.indent <= indent
    }
}

/// What matters in text whose tokens do not.
pub enum Landmark {
    OpeningBrace,
    ClosingBrace,
    /// The scanner stands after the indentation of a new line.
    Line,
    Directive(Range<usize>),
    End,
}

type ByteSet = [bool; 256];

const fn byte_set(members: &[u8]) -> ByteSet {
    let (mut set, mut index) = ([false; 256], 0);
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

static LANDMARK_STARTS: ByteSet = byte_set(b"\n{}#/\"'");
static DIRECTIVE_STOPS: ByteSet = byte_set(b"\n/\"'");
static WORD_ENDS: ByteSet = {
    let (mut set, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        set[byte as usize] = !(byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$');
        byte += 1;
    }
    set
};

const TAB_WIDTH: u32 = 8;
const CONFLICT_MARKER_BYTES: usize = 7;
const MAX_RAW_DELIMITER_BYTES: usize = 16;

pub struct Scanner<'a> {
    bytes: &'a [u8],
    pub at: usize,
    /// That of the current line.
    pub indent: u32,
    is_in_directive: bool,
    // These two also keep the rest of the text from being searched again and again.
    has_unclosed_comment: bool,
    has_unclosed_raw_string: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self {
            bytes: &text.as_bytes()[..range.end],
            at: range.start,
            indent: 0,
            is_in_directive: false,
            has_unclosed_comment: false,
            has_unclosed_raw_string: false,
        }
    }

    /// For the tokens after the `#`.
    pub fn of_directive(text: &'a str, directive: Range<usize>) -> Self {
        Self { is_in_directive: true, ..Self::new(text, directive.start + 1..directive.end) }
    }

    pub fn is_damaged(&self) -> bool {
        self.has_unclosed_comment || self.has_unclosed_raw_string
    }

    /// 0 at the end.
    pub fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    fn byte_at(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    pub fn token(&mut self) -> Token {
        let gap = self.skip_gap();
        let (start, indent, first) = (self.at, self.indent, self.byte());
        if start == self.bytes.len() {
            return Token { lexeme: Lexeme::End, gap, indent, start, end: start };
        }
        self.at += 1;
        let lexeme = match (first, self.byte()) {
            _ if !WORD_ENDS[first as usize] => {
                self.skip_to(&WORD_ENDS);
                if first.is_ascii_digit() { Lexeme::Literal } else { Lexeme::Word }
            }
            (b'"' | b'\'', _) => {
                self.skip_literal(first);
                Lexeme::Literal
            }
            (b'#', _) if !self.is_in_directive => {
                return Token { lexeme: Lexeme::Directive, gap, indent, start, end: self.skip_directive() };
            }
            (b'<' | b'=' | b'>' | b'|', _) if self.is_conflict_marker(start) => {
                self.skip_line();
                Lexeme::Directive
            }
            (b':', b':') => self.pair(Lexeme::Scope),
            (b'-', b'>') => self.pair(Lexeme::Arrow),
            (b'<', b'<') | (b'<' | b'>' | b'=' | b'!', b'=') => self.pair(Lexeme::Comparison),
            _ => Lexeme::Punctuation(first),
        };
        Token { lexeme, gap, indent, start, end: self.at }
    }

    fn is_conflict_marker(&self, start: usize) -> bool {
        let starts_line = start == 0 || self.bytes[start - 1] == b'\n';
        starts_line && self.bytes[start..].starts_with(&[self.bytes[start]; CONFLICT_MARKER_BYTES])
    }

    fn pair(&mut self, lexeme: Lexeme) -> Lexeme {
        self.at += 1;
        lexeme
    }

    #[inline]
    pub fn landmark(&mut self) -> Landmark {
        while let Some(byte) = self.take_one_of(&LANDMARK_STARTS) {
            match byte {
                b'\n' => {
                    self.skip_indentation();
                    return Landmark::Line;
                }
                b'{' => return Landmark::OpeningBrace,
                b'}' => return Landmark::ClosingBrace,
                b'#' => return Landmark::Directive(self.at - 1..self.skip_directive()),
                b'/' => self.skip_comment(),
                quote => self.skip_literal(quote),
            }
        }
        Landmark::End
    }

    #[inline]
    fn skip_to(&mut self, set: &ByteSet) {
        let rest = &self.bytes[self.at..];
        self.at += rest.iter().position(|byte| set[*byte as usize]).unwrap_or(rest.len());
    }

    #[inline]
    fn take_one_of(&mut self, set: &ByteSet) -> Option<u8> {
        self.skip_to(set);
        let byte = *self.bytes.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn skip_gap(&mut self) -> Gap {
        let mut gap = Gap::None;
        loop {
            match self.byte() {
                b'\n' => {
                    self.at += 1;
                    self.skip_indentation();
                    gap = gap.max(if self.byte() == b'\n' { Gap::BlankLine } else { Gap::Line });
                }
                b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c' | b'\\' => self.at += 1,
                b'/' if matches!(self.byte_at(self.at + 1), b'/' | b'*') => {
                    self.at += 1;
                    self.skip_comment();
                }
                _ => return gap,
            }
            gap = gap.max(Gap::Space);
        }
    }

    #[inline]
    fn skip_indentation(&mut self) {
        self.indent = 0;
        while let space @ (b' ' | b'\t') = self.byte() {
            self.indent += if space == b'\t' { TAB_WIDTH } else { 1 };
            self.at += 1;
        }
    }

    fn is_continued(&self, line_end: usize) -> bool {
        self.bytes[..line_end].ends_with(b"\\")
    }

    fn skip_line(&mut self) {
        while let Some(length) = memchr(b'\n', &self.bytes[self.at..]) {
            self.at += length;
            if !self.is_continued(self.at) {
                return;
            }
            self.at += 1;
        }
        self.at = self.bytes.len();
    }

    /// After a `/`, which need not start one. A comment that never closes ends with its line.
    fn skip_comment(&mut self) {
        match self.byte() {
            b'*' if !self.has_unclosed_comment => {
                let inside = &self.bytes[self.at + 1..];
                match memchr::memchr_iter(b'/', inside).find(|slash| inside[..*slash].ends_with(b"*")) {
                    Some(slash) => self.at += slash + 2,
                    None => {
                        self.has_unclosed_comment = true;
                        self.skip_line();
                    }
                }
            }
            b'*' | b'/' => self.skip_line(),
            _ => {}
        }
    }

    /// After its `quote`. A literal that never closes ends with its line.
    fn skip_literal(&mut self, quote: u8) {
        if if quote == b'"' { self.skip_raw_string() } else { self.is_after_digit_separator() } {
            return;
        }
        while self.at < self.bytes.len() && self.byte() != b'\n' {
            let byte = self.byte();
            self.at = self.bytes.len().min(self.at + if byte == b'\\' { 2 } else { 1 });
            if byte == quote {
                return;
            }
        }
    }

    fn is_after_digit_separator(&self) -> bool {
        let before = self.byte_at(self.at.wrapping_sub(2));
        before.is_ascii_hexdigit() && self.byte().is_ascii_hexdigit() && self.byte_at(self.at + 1) != b'\''
    }

    /// After a `"`. False if that does not start one.
    fn skip_raw_string(&mut self) -> bool {
        let (before, rest) = (&self.bytes[..self.at - 1], &self.bytes[self.at..]);
        if !before.ends_with(b"R") || self.has_unclosed_raw_string {
            return false;
        }
        let prefix_length = before.iter().rev().take(4).take_while(|byte| !WORD_ENDS[**byte as usize]).count();
        let has_prefix = matches!(&before[before.len() - prefix_length..], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
        let delimiter = rest.iter().take(MAX_RAW_DELIMITER_BYTES + 1).position(|byte| b"( \"\\\n".contains(byte));
        let Some(length) = delimiter.filter(|length| has_prefix && rest[*length] == b'(') else { return false };
        let closer = [b")", &rest[..length], b"\""].concat();
        match memmem::find(rest, &closer) {
            Some(offset) => self.at += offset + closer.len(),
            None => self.has_unclosed_raw_string = true,
        }
        !self.has_unclosed_raw_string
    }

    /// After its `#`. Returns its end, which leaves out a last comment.
    fn skip_directive(&mut self) -> usize {
        let mut last_comment = 0..0;
        while let Some(byte) = self.take_one_of(&DIRECTIVE_STOPS) {
            let start = self.at - 1;
            match byte {
                b'\n' if self.is_continued(start) => {}
                b'\n' => {
                    self.at = start;
                    break;
                }
                b'/' if matches!(self.byte(), b'/' | b'*') => {
                    self.skip_comment();
                    last_comment = start..self.at;
                }
                b'/' => {}
                quote => self.skip_literal(quote),
            }
        }
        if last_comment.end == self.at { last_comment.start } else { self.at }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(self.token()).filter(|token| token.lexeme != Lexeme::End)
    }
}
