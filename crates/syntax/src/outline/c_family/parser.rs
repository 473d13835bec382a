//! Reads declarations one after another, and goes into namespaces and types but not into functions.

use std::ops::Range;

use natives_base::{CancelToken, Result};

use super::{
    brackets::{opens_template, skip_brackets, skip_constraint},
    declarations::{self, Place},
    declarator::{Expected, Reader, before_suffix},
    found::Found,
    head::{Head, List, Members, Role},
    scanner::{Gap, Lexeme, Scanner, Token},
    stream::Stream,
    words::{self, Keyword},
};
use crate::{Language, Source, outline::Kind};

/// How far a body may be from the first parameter of a head in the style of K&R.
const MAX_OLD_STYLE_BYTES: usize = 1024;

/// A longer head is dropped. That bounds its memory, and the work on it between two heartbeats.
const MAX_PIECES: usize = 1 << 20;

pub struct Parsed {
    /// In no order.
    pub found: Vec<Found>,
    pub is_damaged: bool,
}

/// It stops at the first declaration after `limit`. Up to there, it finds the same names whatever `limit` is.
pub fn parse(source: Source, limit: usize, cancel: &CancelToken) -> Result<Parsed> {
    let reader = Reader { text: source.text, is_cpp: source.language == Language::Cpp };
    let mut parser = Parser::new(reader, Some(Box::new(Parser::new(reader, None, cancel))), cancel);
    parser.run(limit)?;
    parser.found.append(&mut parser.stream.macros);
    Ok(Parsed { is_damaged: parser.stream.is_damaged(), found: parser.found })
}

/// Braces that hold declarations.
struct Scope {
    place: Place,
    /// Its place among what is found, if it has a name.
    symbol: Option<usize>,
    brace: usize,
    /// It has no pieces left, so no name is found in it later.
    head: Head,
    has_indented_member: bool,
}

struct Parser<'a> {
    text: &'a str,
    reader: Reader<'a>,
    stream: Stream<'a>,
    head: Head,
    /// The last token that was taken, or the last block.
    previous: Range<usize>,
    scopes: Vec<Scope>,
    found: Vec<Found>,
    /// It reads the types in functions, and has no such parser itself. So no text is read more than twice.
    local_parser: Option<Box<Self>>,
}

impl<'a> Parser<'a> {
    fn new(reader: Reader<'a>, local_parser: Option<Box<Self>>, cancel: &'a CancelToken) -> Self {
        Self {
            text: reader.text,
            reader,
            stream: Stream::new(reader.text, cancel),
            head: Head::default(),
            previous: 0..0,
            scopes: Vec::new(),
            found: Vec::new(),
            local_parser,
        }
    }

    fn run(&mut self, limit: usize) -> Result<()> {
        loop {
            let token = self.stream.token()?;
            if token.lexeme == Lexeme::Word && token.gap >= Gap::Line {
                self.follow_layout(token)?;
            }
            if token.start > limit
                && self.head.is_empty()
                && self.scopes.last().is_none_or(|scope| scope.place == Place::File)
            {
                self.stream.put_back(token);
                return Ok(());
            }
            let mut end = token.end;
            match token.lexeme {
                Lexeme::End => break,
                Lexeme::BranchEnd => {
                    self.end_branch(token)?;
                    continue;
                }
                Lexeme::Word => self.take_word(token)?,
                Lexeme::Punctuation(b';') if self.place() == Place::Enum && self.stream.trusts_indentation()? => {
                    self.end_without_semicolon();
                    self.close_scope(token.end);
                    self.declare(token.end);
                }
                Lexeme::Punctuation(b';') => self.take_semicolon(token)?,
                Lexeme::Punctuation(b'{') => end = self.take_opening_brace(token)?,
                Lexeme::Punctuation(b'}') => self.take_closing_brace(token)?,
                Lexeme::Punctuation(b'(' | b'[') => self.take_brackets(token)?,
                Lexeme::Punctuation(b'<') if self.opens_template(token) => {
                    let whole = skip_brackets(&mut self.stream, token, &self.head, self.text)?.whole;
                    self.head.extend_piece(whole);
                }
                Lexeme::Punctuation(b',') if self.place() == Place::Enum => self.declare(self.head.range.end),
                Lexeme::Punctuation(b':') if self.reader.is_cpp && self.head.is_access_label(self.text) => {
                    self.head.clear();
                }
                _ => self.head.push_sign(token),
            }
            self.previous = token.start..end.max(self.head.range.end);
            if self.head.pieces.len() > MAX_PIECES {
                self.stream.note_damage();
                self.head.clear();
            }
        }
        self.end_without_semicolon();
        while !self.scopes.is_empty() {
            self.stream.note_damage();
            self.close_scope(self.previous.end);
            self.end_without_semicolon();
        }
        Ok(())
    }

    fn place(&self) -> Place {
        self.scopes.last().map_or(Place::File, |scope| scope.place.clone())
    }

    /// Ends what the layout shows to have ended before `word`, which starts a line.
    fn follow_layout(&mut self, word: Token) -> Result<()> {
        if !self.head.is_empty() && self.head.ends_before(word, self.text, self.reader.is_cpp) {
            self.end_without_semicolon();
        }
        let Some(scope) = self.scopes.last_mut().filter(|_| self.head.is_empty()) else { return Ok(()) };
        let spelling = &self.text[word.range()];
        let is_label = matches!(spelling, "public" | "protected" | "private" | "signals" | "Q_SIGNALS");
        if word.indent > scope.head.indent {
            scope.has_indented_member |= !is_label;
        } else if scope.has_indented_member
            && !is_label
            && !words::is_in_capitals(spelling)
            && self.stream.trusts_indentation()?
        {
            self.close_scope(self.previous.end);
            self.end_without_semicolon();
        }
        Ok(())
    }

    /// Where branches each hold a part of one head, only one of them is taken.
    fn end_branch(&mut self, branch: Token) -> Result<()> {
        if self.head.range.start > branch.start {
            if self.place() == Place::Enum { self.declare(self.head.range.end) } else { self.head.clear() }
        } else if self.head.range.end > branch.start && !self.head.is_empty() {
            self.stream.skip_later_branches()?;
        }
        Ok(())
    }

    fn opens_template(&self, angle: Token) -> bool {
        match self.head.last_role().filter(|_| self.reader.is_cpp) {
            Some(Role::Name | Role::SpecialName | Role::Keyword(Keyword::Template)) => true,
            Some(Role::Initializer) => opens_template(&self.text[self.previous.clone()], angle, self.text),
            _ => false,
        }
    }

    fn take_word(&mut self, mut word: Token) -> Result<()> {
        let keyword = words::keyword(&self.text[word.range()], self.reader.is_cpp);
        match keyword.filter(|_| !self.head.is_in_initializer()) {
            None => self.head.push(Role::Name, word),
            Some(Keyword::Operator) => {
                word.end = self.skip_operator(word)?;
                self.head.push(Role::SpecialName, word);
            }
            Some(Keyword::Requires) => {
                self.head.extend(word);
                skip_constraint(&mut self.stream, &mut self.head, self.text)?;
            }
            Some(keyword) => {
                self.head.push_keyword(keyword, word);
                if matches!(keyword, Keyword::Attribute | Keyword::TypeOf) && self.stream.peek()?.is(b'(') {
                    let opening = self.stream.token()?;
                    let whole = skip_brackets(&mut self.stream, opening, &self.head, self.text)?.whole;
                    self.head.extend(whole);
                }
            }
        }
        Ok(())
    }

    /// Returns the end of the name that `keyword` starts.
    fn skip_operator(&mut self, keyword: Token) -> Result<usize> {
        let mut end = keyword.end;
        loop {
            let token = self.stream.token()?;
            let is_past_end = match token.lexeme {
                Lexeme::Punctuation(b'(') => end > keyword.end,
                Lexeme::Punctuation(b';' | b'{' | b'}') | Lexeme::BranchEnd | Lexeme::End => true,
                _ => false,
            };
            if is_past_end {
                self.stream.put_back(token);
                return Ok(end);
            }
            end = token.end;
        }
    }

    fn take_brackets(&mut self, opening: Token) -> Result<()> {
        if opening.is(b'(') && words::holds_fields(&self.text[self.head.range.clone()]) {
            self.head.clear();
            return self.skip_until(|token| token.gap >= Gap::Line || token.is(b';'));
        }
        let bracketed = skip_brackets(&mut self.stream, opening, &self.head, self.text)?;
        if self.text[opening.start..].starts_with("[[") {
            self.head.extend(bracketed.whole);
        } else {
            self.head.push(if opening.is(b'(') { Role::Parentheses } else { Role::Brackets }, bracketed.whole);
        }
        if let Some(body) = bracketed.body {
            self.define_function(body)?;
        }
        Ok(())
    }

    fn take_semicolon(&mut self, semicolon: Token) -> Result<()> {
        match self.reader.old_style_head(&self.head.pieces) {
            Some(length) if self.has_parameters_then_body(semicolon) => {
                self.head.pieces.truncate(length);
                self.head.range.end = self.head.pieces[length - 1].range.end;
                self.skip_until(|_| false)?;
            }
            _ => self.declare(semicolon.end),
        }
        Ok(())
    }

    /// It stops before a brace too.
    fn skip_until(&mut self, is_wanted: impl Fn(Token) -> bool) -> Result<()> {
        loop {
            let token = self.stream.token()?;
            if is_wanted(token) || matches!(token.lexeme, Lexeme::Punctuation(b'{' | b'}') | Lexeme::End) {
                self.stream.put_back(token);
                return Ok(());
            }
        }
    }

    /// The next brace comes straight after a semicolon.
    fn has_parameters_then_body(&self, semicolon: Token) -> bool {
        let ahead = semicolon.end..self.text.len().min(semicolon.end + MAX_OLD_STYLE_BYTES);
        let mut last = semicolon;
        for token in Scanner::new(self.text, ahead).filter(|token| token.lexeme != Lexeme::Directive) {
            if token.is(b'{') || token.is(b'}') {
                return token.is(b'{') && last.is(b';');
            }
            last = token;
        }
        false
    }

    /// Returns the end of what it has taken.
    fn take_opening_brace(&mut self, brace: Token) -> Result<usize> {
        let is_expression = self.head.is_in_initializer();
        if !is_expression && self.head.list.is_none() && self.open_scope(brace) {
            return Ok(brace.end);
        }
        let indent = if self.head.is_empty() { brace.indent } else { self.head.indent };
        let block = Token { end: self.stream.skip_block(brace, indent)?, ..brace };
        if is_expression {
            self.head.extend_piece(block);
            return Ok(block.end);
        }
        let next = self.stream.peek()?;
        let follows_name = self.head.last_role() == Some(Role::Name);
        let list = self.head.list.or_else(|| {
            let declarator = before_suffix(&self.head.pieces);
            let after = self.head.pieces.get(declarator.len()).map(|piece| piece.role);
            match self.reader.declarator(declarator, Expected::Function) {
                Some(_) if after == Some(Role::Colon) => Some(List::MemberInitializers),
                Some(_) if !next.is(b';') && !next.is(b',') => None,
                _ => {
                    let declared = self.reader.declarator(declarator, Expected::Anything);
                    declared.filter(|declared| !declared.is_function).map(|_| List::Declarators)
                }
            }
        });
        self.head.list = list;
        match list {
            Some(List::MemberInitializers) if follows_name && (next.is(b',') || next.is(b'{') || next.is(b'.')) => {
                self.head.push(Role::Other, block);
            }
            Some(List::Declarators) if next.is(b',') || next.is(b';') => self.head.push(Role::Initializer, block),
            _ => self.define_function(block.range())?,
        }
        Ok(block.end)
    }

    fn define_function(&mut self, body: Range<usize>) -> Result<()> {
        if self.head.pieces.first().is_some_and(|first| first.role == Role::Keyword(Keyword::Catch)) {
            if let Some(function) = self.found.last_mut().filter(|last| last.is_parent) {
                function.range.end = function.range.end.max(body.end);
            }
        } else if let Some(function) = declarations::function(self.reader, &self.head, &self.place(), body.clone()) {
            self.read_local_types(body)?;
            self.found.push(function);
        }
        self.head.clear();
        Ok(())
    }

    fn read_local_types(&mut self, body: Range<usize>) -> Result<()> {
        let Some(local) = &mut self.local_parser else { return Ok(()) };
        for word in self.stream.local_types.drain(..) {
            if local.stream.go_to(word) {
                local.scopes.clear();
                local.run(word.start)?;
                let is_local = |found: &Found| body.start < found.range.start && found.range.end <= body.end;
                // The variables of a local type are no more listed than the function's others.
                let is_listed =
                    |found: &Found| !matches!(found.kind, Kind::Variable | Kind::Function) || found.is_parent;
                self.found.extend(local.found.drain(..).filter(|found| is_local(found) && is_listed(found)));
            }
        }
        Ok(())
    }

    /// False if `brace` holds no declarations.
    fn open_scope(&mut self, brace: Token) -> bool {
        let Some((place, found)) = declarations::scope(self.reader, &self.head) else { return false };
        let symbol = found.map(|found| {
            self.found.push(found);
            self.found.len() - 1
        });
        let mut head = std::mem::take(&mut self.head);
        head.pieces = Vec::new();
        self.scopes.push(Scope { place, symbol, brace: brace.start, head, has_indented_member: false });
        true
    }

    fn take_closing_brace(&mut self, brace: Token) -> Result<()> {
        self.end_without_semicolon();
        match self.scopes.last() {
            Some(scope) => {
                let looks_stray = brace.gap >= Gap::Line && brace.indent > scope.head.indent;
                if !(looks_stray && self.stream.trusts_indentation()?) {
                    self.close_scope(brace.end);
                }
            }
            None => self.stream.note_damage(),
        }
        Ok(())
    }

    fn close_scope(&mut self, end: usize) {
        let Some(Scope { place, symbol, brace, head, .. }) = self.scopes.pop() else { return };
        if let Some(symbol) = symbol {
            self.found[symbol].range.end = end;
        }
        if place != Place::File {
            self.head = head;
            self.head.range.end = end;
            self.head.members = Some(Members { range: brace..end, has_tag: symbol.is_some() });
        }
    }

    /// It is a macro that needs none, the last variant of an enum, or damage.
    fn end_without_semicolon(&mut self) {
        if self.place() == Place::Enum {
            return self.declare(self.head.range.end);
        }
        let has_type = self.head.pieces.iter().any(|piece| matches!(piece.role, Role::Keyword(_) | Role::Initializer));
        if has_type || self.head.members.is_some() {
            let (had_members, count) = (self.head.members.is_some(), self.found.len());
            self.declare(self.head.range.end);
            if had_members || self.found.len() > count {
                self.stream.note_damage();
            }
        }
        self.head.clear();
    }

    fn declare(&mut self, end: usize) {
        let place = self.place();
        declarations::declare(self.reader, &self.head, &place, end, &mut self.found);
        self.head.clear();
    }
}
