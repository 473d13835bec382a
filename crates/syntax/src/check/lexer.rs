//! Tells code from strings and comments, and finds its brackets.
//!
//! It knows no grammar, so macros and new syntax do not trouble it, and a lost bracket does not derail it.

mod directives;
mod jsx;
mod strings;

use memchr::{memchr, memmem};
use natives_base::{CancelToken, Result};

use self::{
    directives::Conditionals,
    jsx::{ClosedTags, Tag},
    strings::{Quote, Suspects},
};
use super::{
    MAX_ERRORS,
    fault::Fault,
    fence::{self, FENCE},
    layout::{Layout, Pair},
    pace,
};
use crate::Language::{self, *};

/// The layout, and the strings, comments and tags that are never closed. With any of those, the layout is unsound.
///
/// Ruby and bash cannot be read without a grammar.
pub fn scan<'a>(text: &'a str, language: Language, token: &'a CancelToken) -> Result<(Layout<'a>, Vec<Fault>)> {
    let mut lexer = Lexer {
        text,
        language,
        token,
        at: 0,
        frames: Vec::new(),
        layout: Layout::new(text),
        faults: Vec::new(),
        expects_operand: true,
        no_regex_before: 0,
        conditionals: Conditionals::default(),
        closed_tags: None,
        suspects: Suspects::default(),
    };
    if language == Php {
        lexer.skip_html();
    } else if text.starts_with("#!") && !text.starts_with("#![") {
        lexer.at = lexer.line_end();
    }
    let mut steps = 0;
    while lexer.at < text.len() && lexer.faults.len() <= MAX_ERRORS {
        pace(steps, token)?;
        steps += 1;
        match lexer.frames.last().copied() {
            None | Some(Frame::Hole { .. }) => lexer.code()?,
            Some(Frame::String(quote)) => lexer.string(quote)?,
            Some(Frame::Format) => lexer.format(),
            Some(Frame::Tag(tag)) => lexer.tag(tag)?,
            Some(Frame::Children(tag)) => lexer.children(tag),
        }
    }
    Ok(lexer.finish())
}

/// What the lexer is inside of.
#[derive(Clone, Copy)]
enum Frame<'a> {
    String(Quote<'a>),
    /// Code in braces within a string or JSX, with the numbers of its own open braces and other brackets.
    Hole {
        start: usize,
        braces: u32,
        brackets: u32,
    },
    /// What follows the `:` of a hole in Python and C#.
    Format,
    Tag(Tag<'a>),
    Children(Tag<'a>),
}

struct Lexer<'a> {
    text: &'a str,
    language: Language,
    token: &'a CancelToken,
    at: usize,
    frames: Vec<Frame<'a>>,
    layout: Layout<'a>,
    faults: Vec<Fault>,
    /// Here JavaScript's `/` starts a regular expression, and its `<` a tag.
    expects_operand: bool,
    /// The end of a line on which one was not closed. Trying again would be quadratic.
    no_regex_before: usize,
    conditionals: Conditionals,
    closed_tags: Option<ClosedTags<'a>>,
    suspects: Suspects<'a>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.text.len(), |length| self.at + length)
    }

    /// Passes over a token.
    fn take(&mut self, length: usize) {
        let end = self.text.ceil_char_boundary(self.at + length);
        self.layout.push_token(self.at..end);
        self.at = end;
    }

    fn take_bracket(&mut self, pair: Pair, is_opener: bool) {
        self.layout.push_delimiter(self.at..self.at + 1, pair, is_opener);
        self.conditionals.count(pair, is_opener);
        self.at += 1;
        self.expects_operand = is_opener;
    }

    fn open_hole(&mut self) {
        self.frames.push(Frame::Hole { start: self.at, braces: 0, brackets: 0 });
        self.take_bracket(Pair::Curly, true);
    }

    fn code(&mut self) -> Result<()> {
        let rest = self.rest();
        if rest[0].is_ascii_whitespace() {
            self.at += run(rest, |byte| byte.is_ascii_whitespace());
        } else if let Some((pair, is_opener)) = Pair::of_bracket(rest[0]) {
            self.bracket(pair, is_opener);
        } else if rest.starts_with(FENCE.as_bytes()) {
            self.faults.push(fence::fault(self.at));
            self.at = self.line_end();
        } else if !self.skip_comment()? && !self.open_string() {
            if is_in_word(rest[0]) { self.word() } else { self.punctuation()? }
        }
        Ok(())
    }

    fn bracket(&mut self, pair: Pair, is_opener: bool) {
        self.take_bracket(pair, is_opener);
        let Some(Frame::Hole { braces, brackets, .. }) = self.frames.last_mut() else { return };
        let depth = if pair == Pair::Curly { braces } else { brackets };
        match depth.checked_add_signed(if is_opener { 1 } else { -1 }) {
            Some(new) => *depth = new,
            None if pair == Pair::Curly => drop(self.frames.pop()),
            None => {}
        }
    }

    fn word(&mut self) {
        const BEFORE_OPERAND: [&str; 13] = [
            "return", "typeof", "case", "in", "of", "void", "delete", "throw", "else", "do", "yield", "await",
            "default",
        ];
        let (start, rest) = (self.at, self.rest());
        let mut length = run(rest, is_in_word);
        // As in `1'000`.
        while matches!((self.language, rest[0], &rest[length..]), (C | Cpp, b'0'..=b'9', [b'\'', next, ..]) if is_in_word(*next))
        {
            length += 1 + run(&rest[length + 1..], is_in_word);
        }
        self.take(length);
        let is_member = self.text[..start].ends_with('.');
        self.expects_operand =
            is_script(self.language) && !is_member && BEFORE_OPERAND.contains(&&self.text[start..self.at]);
    }

    fn punctuation(&mut self) -> Result<()> {
        let is_script = is_script(self.language);
        let ends_hole = matches!(self.frames.last(), Some(Frame::Hole { braces: 0, brackets: 0, .. }));
        match (self.language, self.rest()) {
            (C | Cpp | CSharp, [b'#', ..]) => self.directive()?,
            (Php, [b'?', b'>', ..]) => self.skip_html(),
            (Php, [b'<', b'<', b'<', ..]) => self.here_document()?,
            (Python, [b'\\', b'\n', ..]) | (CSharp, [b':', b':', ..]) => self.take(2),
            (Python | CSharp, [b':', ..]) if ends_hole => {
                self.frames.pop();
                self.frames.push(Frame::Format);
            }
            // These may stand on either side of an operand.
            (_, [b'+', b'+', ..] | [b'-', b'-', ..]) => self.take(2),
            (_, [b'!', ..]) if !self.text[..self.at].ends_with([' ', '\t', '\n']) => self.take(1),
            (_, [b'/', ..]) if is_script && self.expects_operand && self.take_regex() => self.expects_operand = false,
            (JavaScript | Tsx, [b'<', ..]) if self.expects_operand && self.starts_tag()? => self.open_tag(),
            (JavaScript | Tsx, [b'<', b'/', ..] | [b'/', b'>', ..]) => self.end_tag_in_code(),
            _ => self.operator(),
        }
        Ok(())
    }

    fn operator(&mut self) {
        self.take(if self.rest().starts_with(b"<<") { 2 } else { 1 });
        self.expects_operand = true;
    }

    fn skip_comment(&mut self) -> Result<bool> {
        match (self.language, self.rest()) {
            (Python, [b'#', ..]) => self.at = self.line_end(),
            (Python, _) | (Php, [b'#', b'[', ..]) => return Ok(false),
            (Php, rest @ ([b'#', ..] | [b'/', b'/', ..])) => {
                let ends_comment = |at: &usize| rest[*at] == b'\n' || rest[*at..].starts_with(b"?>");
                self.at += memchr::memchr2_iter(b'\n', b'?', rest).find(ends_comment).unwrap_or(rest.len());
            }
            (C | Cpp, rest @ [b'/', b'/', ..]) => {
                self.at += memchr::memchr_iter(b'\n', rest).find(|at| rest[at - 1] != b'\\').unwrap_or(rest.len());
            }
            (_, [b'/', b'/', ..]) => self.at = self.line_end(),
            (_, [b'/', b'*', ..]) => self.skip_block_comment()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        let (start, mut depth) = (self.at, 1);
        self.at += 2;
        while depth > 0 {
            pace(self.at, self.token)?;
            match self.rest() {
                [b'*', b'/', ..] => (self.at, depth) = (self.at + 2, depth - 1),
                [b'/', b'*', ..] if self.language == Rust => (self.at, depth) = (self.at + 2, depth + 1),
                [_, ..] => self.at += 1,
                [] => {
                    self.faults.push(Fault::never_closed(start, "/*"));
                    break;
                }
            }
        }
        Ok(())
    }

    /// Up to PHP's next opening tag.
    fn skip_html(&mut self) {
        let rest = self.rest();
        let opens_code = |at: &usize| !rest[at + 2..].starts_with(b"xml");
        self.at += memmem::find_iter(rest, "<?").find(opens_code).map_or(rest.len(), |at| at + 2);
    }

    fn take_regex(&mut self) -> bool {
        if self.at < self.no_regex_before {
            return false;
        }
        let (rest, mut length, mut is_in_class) = (self.rest(), 1, false);
        while let Some(byte) = rest.get(length).filter(|byte| **byte != b'\n') {
            length += if *byte == b'\\' { 2 } else { 1 };
            match byte {
                b'[' | b']' => is_in_class = *byte == b'[',
                b'/' if !is_in_class => {
                    self.take(length);
                    return true;
                }
                _ => {}
            }
        }
        self.no_regex_before = self.at + length;
        false
    }

    fn finish(mut self) -> (Layout<'a>, Vec<Fault>) {
        let left_open = self.frames.iter().find_map(|frame| match frame {
            Frame::String(quote) => Some(self.suspects.blame(*quote).never_closed()),
            Frame::Tag(tag) | Frame::Children(tag) => Some(tag.never_closed()),
            Frame::Hole { .. } | Frame::Format => None,
        });
        if let Some(runaway) = self.suspects.runaway() {
            // After it, strings were read as code and code as strings.
            self.faults.retain(|fault| fault.span.end < runaway.at);
            self.faults.push(runaway);
        } else if self.faults.is_empty() {
            self.faults.extend(left_open);
        }
        self.layout.open_conditional = self.conditionals.last_open();
        (self.layout, self.faults)
    }
}

pub fn is_script(language: Language) -> bool {
    matches!(language, JavaScript | TypeScript | Tsx)
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// How many bytes at the start of `bytes` belong.
fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|byte| !belongs(*byte)).unwrap_or(bytes.len())
}
