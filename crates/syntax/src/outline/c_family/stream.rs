//! The tokens that declarations are made of. It follows the directives, and passes over whole blocks.
//!
//! Every branch of an `#if` is read, but for `#if 0` and those after one that opens or closes a brace for good.

use std::ops::Range;

use natives_base::{CancelToken, Result};

use super::{
    found::Found,
    scanner::{Gap, Landmark, Lexeme, Scanner, Token},
    words,
};
use crate::outline::Kind;

const STEPS_PER_HEARTBEAT: u32 = 4096;

/// The current branch of an `#if`.
struct Branch {
    start: usize,
    /// Of braces, at its start.
    depth: isize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Skipped {
    DeadBranch,
    LaterBranches,
}

pub struct Stream<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    cancel: &'a CancelToken,
    steps: u32,
    put_back: Option<Token>,
    branches: Vec<Branch>,
    depth: isize,
    is_balanced: Option<bool>,
    is_damaged: bool,
    pub macros: Vec<Found>,
    /// Where lines seem to define a type, in the last block that was passed over.
    pub local_types: Vec<Token>,
}

impl<'a> Stream<'a> {
    pub fn new(text: &'a str, cancel: &'a CancelToken) -> Self {
        Self {
            text,
            scanner: Scanner::new(text, 0..text.len()),
            cancel,
            steps: 0,
            put_back: None,
            branches: Vec::new(),
            depth: 0,
            is_balanced: None,
            is_damaged: false,
            macros: Vec::new(),
            local_types: Vec::new(),
        }
    }

    /// Goes forward to `word`, in a block that another stream has passed over. False if it is already past it.
    pub fn go_to(&mut self, word: Token) -> bool {
        if word.start < self.put_back.map_or(self.scanner.at, |token| token.start) {
            return false;
        }
        (self.scanner.at, self.scanner.indent, self.put_back) = (word.start, word.indent, None);
        self.branches.clear();
        // The other stream has made up for any damage.
        self.is_balanced = Some(true);
        true
    }

    pub fn note_damage(&mut self) {
        self.is_damaged = true;
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged || self.scanner.is_damaged()
    }

    #[inline]
    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_HEARTBEAT) { self.cancel.heartbeat() } else { Ok(()) }
    }

    #[inline]
    pub fn token(&mut self) -> Result<Token> {
        if let Some(token) = self.put_back.take() {
            return Ok(token);
        }
        let mut gap = Gap::None;
        loop {
            self.step()?;
            let token = self.scanner.token();
            gap = gap.max(token.gap);
            match token.lexeme {
                Lexeme::Directive => match self.follow(token.range())? {
                    Some(start) => return Ok(Token { lexeme: Lexeme::BranchEnd, start, ..token }),
                    None => continue,
                },
                Lexeme::Punctuation(b'{') => self.depth += 1,
                Lexeme::Punctuation(b'}') => self.depth -= 1,
                _ => {}
            }
            return Ok(Token { gap, ..token });
        }
    }

    pub fn put_back(&mut self, token: Token) {
        self.put_back = Some(token);
    }

    pub fn peek(&mut self) -> Result<Token> {
        let token = self.token()?;
        self.put_back(token);
        Ok(token)
    }

    /// Returns the start of the branch that `directive` ends, if the next one is to be read.
    fn follow(&mut self, directive: Range<usize>) -> Result<Option<usize>> {
        let mut words = Scanner::of_directive(self.text, directive.clone());
        match &self.text[words.token().range()] {
            "define" => self.define(directive, words),
            "if" | "ifdef" | "ifndef" => {
                self.branches.push(Branch { start: directive.start, depth: self.depth });
                if &self.text[words.token().range()] == "0" && !words.token().is(b'|') {
                    self.skip(Skipped::DeadBranch)?;
                }
            }
            "else" | "elif" | "elifdef" | "elifndef" => match self.branches.last_mut() {
                Some(branch) if branch.depth == self.depth => {
                    return Ok(Some(std::mem::replace(&mut branch.start, directive.start)));
                }
                Some(_) => self.skip_later_branches()?,
                None => {}
            },
            "endif" => drop(self.branches.pop()),
            _ => {}
        }
        Ok(None)
    }

    fn define(&mut self, directive: Range<usize>, mut words: Scanner) {
        let name = words.token();
        if name.lexeme == Lexeme::Word {
            let parameters_end = if words.byte() == b'(' { words.find(|token| token.is(b')')) } else { None };
            let head_end = parameters_end.unwrap_or(name).end;
            self.macros.push(Found::new(Kind::Macro, name.range(), directive, head_end));
        }
    }

    /// Goes to the `#endif`. The macros on the way still count.
    pub fn skip_later_branches(&mut self) -> Result<()> {
        self.skip(Skipped::LaterBranches)
    }

    fn skip(&mut self, skipped: Skipped) -> Result<()> {
        let mut nesting = 0usize;
        loop {
            self.step()?;
            let directive = match self.scanner.landmark() {
                Landmark::Directive(directive) => directive,
                Landmark::End => {
                    self.note_damage();
                    return Ok(());
                }
                _ => continue,
            };
            let mut words = Scanner::of_directive(self.text, directive.clone());
            match &self.text[words.token().range()] {
                "define" if skipped == Skipped::LaterBranches => self.define(directive, words),
                "if" | "ifdef" | "ifndef" => nesting += 1,
                "else" | "elif" | "elifdef" | "elifndef" if nesting == 0 && skipped == Skipped::DeadBranch => {
                    return Ok(());
                }
                "endif" if nesting == 0 => {
                    self.branches.pop();
                    return Ok(());
                }
                "endif" => nesting -= 1,
                _ => {}
            }
        }
    }

    /// To be asked where the indentation disagrees with the braces. It wins only if those of the whole text do not pair.
    pub fn trusts_indentation(&mut self) -> Result<bool> {
        if self.is_balanced.is_none() {
            self.is_balanced = Some(Self::new(self.text, self.cancel).count_braces()? == 0);
        }
        let is_unbalanced = self.is_balanced == Some(false);
        self.is_damaged |= is_unbalanced;
        Ok(is_unbalanced)
    }

    fn count_braces(mut self) -> Result<isize> {
        while !matches!(self.landmark()?, Landmark::End) {}
        Ok(self.depth)
    }

    #[inline]
    fn landmark(&mut self) -> Result<Landmark> {
        self.step()?;
        let landmark = self.scanner.landmark();
        match &landmark {
            Landmark::OpeningBrace => self.depth += 1,
            Landmark::ClosingBrace => self.depth -= 1,
            Landmark::Directive(directive) => drop(self.follow(directive.clone())?),
            Landmark::Line | Landmark::End => {}
        }
        Ok(landmark)
    }

    /// Just after `brace`, in a declaration that is indented by `indent`. Returns the end of the block.
    pub fn skip_block(&mut self, brace: Token, indent: u32) -> Result<usize> {
        let indent = if brace.gap >= Gap::Line { brace.indent } else { indent };
        let inside = self.depth;
        self.local_types.clear();
        loop {
            match self.landmark()? {
                Landmark::ClosingBrace if self.depth < inside => return Ok(self.scanner.at),
                Landmark::Line if self.scanner.byte() == b'}' => {
                    let looks_last = self.scanner.indent <= indent;
                    if looks_last != (self.depth == inside) && self.trusts_indentation()? {
                        self.depth = if looks_last { inside } else { inside + 1 };
                    }
                }
                Landmark::Line
                    if self.scanner.indent <= indent
                        && self.may_start_declaration()
                        && self.trusts_indentation()? =>
                {
                    let before = &self.text[brace.start..self.scanner.at];
                    // The gap ends the declaration too.
                    self.put_back = Some(Token { gap: Gap::BlankLine, ..self.scanner.token() });
                    self.depth = inside - 1;
                    return Ok(brace.end + before.rfind([';', '{', '}']).unwrap_or_default());
                }
                Landmark::Line if words::starts_type(&self.text.as_bytes()[self.scanner.at..]) => {
                    self.local_types.push(self.scanner.token());
                }
                Landmark::End => {
                    self.note_damage();
                    return Ok(self.text.trim_ascii_end().len());
                }
                _ => {}
            }
        }
    }

    /// At the start of a line in a block: it is no label, no statement and no item of a list.
    fn may_start_declaration(&self) -> bool {
        if !matches!(self.scanner.byte(), b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~') {
            return false;
        }
        let rest = &self.text[self.scanner.at..];
        let (word, after) = rest.split_at(rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count());
        let is_label = after.starts_with(':') && !after.starts_with("::");
        let is_access = matches!(word, "public" | "protected" | "private");
        let is_statement = matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return");
        (is_access || !is_label) && !is_statement && !after.starts_with(',')
    }
}
