//! The part of a declaration that has been read, with each qualified name and each pair of brackets as one piece.

use std::ops::Range;

use super::{
    scanner::{Gap, Lexeme, Token},
    words::{self, Keyword},
};
use crate::outline::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// With its owner and its template's arguments.
    Name,
    /// The name of an operator or a destructor.
    SpecialName,
    Keyword(Keyword),
    Literal,
    Parentheses,
    Brackets,
    /// `*`, `&` or `^`.
    Pointer,
    Comma,
    Colon,
    Arrow,
    /// With what it assigns.
    Initializer,
    Other,
}

#[derive(Debug, Clone)]
pub struct Piece {
    pub role: Role,
    pub range: Range<usize>,
    /// Its own word, or the last one of a qualified name.
    pub word: Range<usize>,
}

impl Piece {
    pub fn is_name(&self) -> bool {
        matches!(self.role, Role::Name | Role::SpecialName)
    }

    pub fn looks_like_macro(&self, text: &str) -> bool {
        self.role == Role::Name && self.range == self.word && words::looks_like_macro(&text[self.word.clone()])
    }
}

/// The body of a struct, a union, a class or an enum, after which declarators may follow.
pub struct Members {
    pub range: Range<usize>,
    pub has_tag: bool,
}

#[derive(Default)]
pub struct Head {
    /// Empty until it has a token.
    pub range: Range<usize>,
    pub indent: u32,
    pub pieces: Vec<Piece>,
    pub members: Option<Members>,
    /// A bit for each keyword that it has had.
    keywords: u32,
    /// The last token was `::`.
    awaits_name: bool,
    /// The last token was `~`, at this place.
    tilde: Option<usize>,
    /// What its braces are part of, once that is known. So a long head is examined once.
    pub list: Option<List>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// `int a{1}, b{2}`
    Declarators,
    /// `Point() : x{1}, y{2}`
    MemberInitializers,
}

fn bit(keyword: Keyword) -> u32 {
    match keyword {
        Keyword::Typedef => 1,
        Keyword::Extern => 2,
        Keyword::Constexpr => 4,
        Keyword::Friend => 8,
        _ => 0,
    }
}

impl Head {
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// It keeps its memory.
    pub fn clear(&mut self) {
        self.pieces.clear();
        *self = Self { pieces: std::mem::take(&mut self.pieces), ..Self::default() };
    }

    /// For `typedef`, `extern`, `constexpr` and `friend`, which are no pieces.
    pub fn has(&self, keyword: Keyword) -> bool {
        self.keywords & bit(keyword) != 0
    }

    pub fn last_role(&self) -> Option<Role> {
        self.pieces.last().map(|piece| piece.role)
    }

    pub fn is_in_initializer(&self) -> bool {
        self.last_role() == Some(Role::Initializer)
    }

    /// Takes in `token` as no piece, or as more of an initialiser.
    pub fn extend(&mut self, token: Token) {
        if self.is_empty() {
            (self.range.start, self.indent) = (token.start, token.indent);
        }
        self.range.end = token.end;
    }

    /// Takes in the arguments of a template, or what else belongs to the last piece.
    pub fn extend_piece(&mut self, token: Token) {
        self.extend(token);
        if let Some(piece) = self.pieces.last_mut() {
            piece.range.end = token.end;
        }
    }

    pub fn push(&mut self, role: Role, mut token: Token) {
        if self.is_in_initializer() && role != Role::Comma {
            return self.extend_piece(token);
        }
        self.extend(token);
        let role = match (role, self.tilde.take()) {
            (Role::Name, Some(tilde)) => {
                token.start = tilde;
                Role::SpecialName
            }
            _ => role,
        };
        let continues_name = std::mem::take(&mut self.awaits_name) && matches!(role, Role::Name | Role::SpecialName);
        match self.pieces.last_mut() {
            Some(last) if continues_name && last.role == Role::Name => {
                *last = Piece { role, range: last.range.start..token.end, word: token.range() };
            }
            _ => self.pieces.push(Piece { role, range: token.range(), word: token.range() }),
        }
    }

    pub fn push_keyword(&mut self, keyword: Keyword, token: Token) {
        self.keywords |= bit(keyword);
        match keyword {
            Keyword::Template if self.awaits_name => self.extend(token),
            Keyword::Tag(Kind::Class | Kind::Struct)
                if self.last_role() == Some(Role::Keyword(Keyword::Tag(Kind::Enum))) =>
            {
                self.extend(token)
            }
            Keyword::Qualifier | Keyword::Attribute => self.extend(token),
            _ if bit(keyword) != 0 => self.extend(token),
            _ => self.push(Role::Keyword(keyword), token),
        }
    }

    /// For a token that is no word and no bracket.
    pub fn push_sign(&mut self, token: Token) {
        let role = match token.lexeme {
            Lexeme::Scope if !self.is_in_initializer() => {
                self.awaits_name = true;
                return self.extend(token);
            }
            Lexeme::Punctuation(b'~') if !self.is_in_initializer() => {
                self.tilde = Some(token.start);
                return self.extend(token);
            }
            Lexeme::Literal => Role::Literal,
            Lexeme::Arrow => Role::Arrow,
            Lexeme::Punctuation(b'*' | b'&' | b'^') => Role::Pointer,
            Lexeme::Punctuation(b',') => Role::Comma,
            Lexeme::Punctuation(b':') => Role::Colon,
            Lexeme::Punctuation(b'=') => Role::Initializer,
            _ => Role::Other,
        };
        self.push(role, token);
    }

    /// Whether it has ended with no semicolon before `next`, a word that starts a line.
    pub fn ends_before(&self, next: Token, text: &str, is_cpp: bool) -> bool {
        let may_be_whole = match self.pieces.last() {
            Some(last) if last.role == Role::Initializer => last.range != last.word,
            Some(last) => matches!(last.role, Role::Name | Role::Parentheses | Role::Other) && !self.awaits_name,
            None => false,
        };
        if next.gap == Gap::BlankLine && may_be_whole && (next.indent <= self.indent || self.only_macro().is_some()) {
            return true;
        }
        if let Some(members) = &self.members {
            let keyword = words::keyword(&text[next.range()], is_cpp);
            return members.range.end == self.range.end
                && (next.gap == Gap::BlankLine || keyword.is_some_and(|keyword| keyword != Keyword::Attribute));
        }
        self.only_macro().is_some_and(|name| {
            words::looks_like_statement(&text[name.word.clone()])
                || is_cpp && matches!(&text[next.range()], "namespace" | "using" | "template")
        })
    }

    /// The name, if it is all that there is but for arguments.
    fn only_macro(&self) -> Option<&Piece> {
        match &self.pieces[..] {
            [.., last] if last.range.end < self.range.end => None,
            [name] | [name, Piece { role: Role::Parentheses, .. }] => {
                Some(name).filter(|name| name.role == Role::Name && name.word.start == self.range.start)
            }
            _ => None,
        }
    }

    /// Whether a colon after it ends a label such as `public:`, or Qt's `public slots:` and `signals:`.
    pub fn is_access_label(&self, text: &str) -> bool {
        self.pieces.iter().rev().take(2).any(|piece| piece.role == Role::Keyword(Keyword::Access))
            || self.pieces.last().is_some_and(|last| match &text[last.range.clone()] {
                "signals" => self.pieces.iter().rev().nth(1).is_none_or(|before| before.looks_like_macro(text)),
                word => word == "Q_SIGNALS",
            })
    }
}
