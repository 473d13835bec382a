//! Finds the name in a head. Any word may be a macro, so it goes by shapes, and takes the likeliest.

use std::ops::Range;

use super::{
    head::{Piece, Role},
    scanner::{Lexeme, Scanner, Token},
    words::{self, Keyword},
};
use crate::outline::Kind;

/// How far into parentheses it looks.
const MAX_INNER_TOKENS: usize = 24;

pub struct Declarator {
    pub name: Range<usize>,
    pub owner_start: usize,
    pub is_function: bool,
    /// Constructors have none, nor have the uses of macros.
    pub has_type: bool,
}

/// What parentheses after a name hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Parameters,
    /// Names alone, which may be of types or of values.
    Names,
    Values,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// `__acquires(lock)`
    MacroWithArguments,
    /// `__percpu`
    ReservedWord,
    /// `UNUSED`
    Capitals,
    Word,
    /// `__run(int count)`
    MacroWithParameters,
    WordWithArguments,
    WordWithParameters,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// A block follows.
    Function,
    Anything,
    /// Its type came earlier: before a comma, or with members.
    AnythingTyped,
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub text: &'a str,
    pub is_cpp: bool,
}

/// The pieces up to what follows a declarator: an initialiser, a width, bases or a returned type.
pub fn before_suffix(pieces: &[Piece]) -> &[Piece] {
    let ends = |piece: &Piece| matches!(piece.role, Role::Initializer | Role::Colon | Role::Arrow | Role::Comma);
    &pieces[..pieces.iter().position(ends).unwrap_or(pieces.len())]
}

fn has_role(pieces: &[Piece], index: usize, role: Role) -> bool {
    pieces.get(index).is_some_and(|piece| piece.role == role)
}

impl<'a> Reader<'a> {
    fn word(&self, piece: &Piece) -> &'a str {
        &self.text[piece.word.clone()]
    }

    fn inside(&self, parentheses: &Piece) -> impl Iterator<Item = Token> + use<'a> {
        let tokens = Scanner::new(self.text, parentheses.range.start + 1..parentheses.range.end);
        tokens.take(MAX_INNER_TOKENS).filter(|token| token.lexeme != Lexeme::Directive)
    }

    fn is_keyword(&self, token: Token) -> bool {
        words::keyword(&self.text[token.range()], self.is_cpp).is_some()
    }

    fn contents(&self, parentheses: &Piece) -> Contents {
        let mut previous = Lexeme::Punctuation(b'(');
        for token in self.inside(parentheses) {
            match (previous, token.lexeme) {
                (Lexeme::Punctuation(b'('), Lexeme::Punctuation(b')' | b'.' | b'['))
                | (Lexeme::Word, Lexeme::Word | Lexeme::Punctuation(b'*' | b'&' | b'<')) => {
                    return Contents::Parameters;
                }
                (_, Lexeme::Word) if self.is_keyword(token) => return Contents::Parameters,
                (_, Lexeme::Word | Lexeme::Scope | Lexeme::Punctuation(b',' | b')')) => {}
                (Lexeme::Punctuation(b'('), Lexeme::Punctuation(b'(')) => {}
                (Lexeme::Word, Lexeme::Punctuation(b'(' | b'[' | b'='))
                | (Lexeme::Punctuation(b','), Lexeme::Punctuation(b'.')) => return Contents::Names,
                _ => return Contents::Values,
            }
            previous = token.lexeme;
        }
        Contents::Names
    }

    /// The type whose members a brace after `pieces` opens, and its name if it has one.
    pub fn tag<'p>(&self, pieces: &'p [Piece]) -> Option<(Kind, Option<&'p Piece>)> {
        let (start, kind) = pieces.iter().enumerate().rev().find_map(|(index, piece)| match piece.role {
            Role::Keyword(Keyword::Tag(kind)) => Some((index + 1, kind)),
            _ => None,
        })?;
        let mut name: Option<&Piece> = None;
        for (index, piece) in pieces.iter().enumerate().skip(start) {
            match piece.role {
                Role::Name if has_role(pieces, index + 1, Role::Parentheses) => {
                    let is_attribute = piece.looks_like_macro(self.text)
                        && index + 2 < pieces.len()
                        && self.contents(&pieces[index + 1]) != Contents::Parameters;
                    if name.is_some() && !is_attribute {
                        return None;
                    }
                }
                Role::Name if name.is_some() && matches!(self.word(piece), "final" | "__final") => {}
                Role::Name => {
                    let is_worse =
                        |name: &Piece| !name.looks_like_macro(self.text) && piece.looks_like_macro(self.text);
                    name = name.filter(|name| is_worse(name)).or(Some(piece));
                }
                Role::Parentheses if has_role(pieces, index - 1, Role::Name) => {}
                _ => return None,
            }
        }
        Some((kind, name))
    }

    /// `pieces` hold one declarator, and nothing of its suffix.
    pub fn declarator(&self, pieces: &[Piece], expected: Expected) -> Option<Declarator> {
        let mut has_type = expected == Expected::AnythingTyped;
        let mut is_type_certain = has_type;
        let mut best: Option<(Likelihood, Declarator)> = None;
        for (index, piece) in pieces.iter().enumerate() {
            let follows_tag = index > 0 && matches!(pieces[index - 1].role, Role::Keyword(Keyword::Tag(_)));
            let has_function = best.as_ref().is_some_and(|(likelihood, _)| *likelihood > Likelihood::Word);
            let ends_type = match piece.role {
                Role::Keyword(Keyword::Type | Keyword::TypeOf) => true,
                // Unless it is the `&` after a method's parameters.
                Role::Pointer => !(has_function && self.word(piece) == "&" && !precedes_function(pieces, index)),
                Role::Name => follows_tag || !is_type_certain && self.is_surely_type(pieces, index),
                _ => false,
            };
            if ends_type {
                (best, has_type, is_type_certain) = (None, true, true);
            } else if let Some(declarator) = self.parenthesized(pieces, index, has_type) {
                return Some(declarator).filter(|found| found.is_function || expected != Expected::Function);
            } else if self.word(piece) == "." && piece.role == Role::Other {
                // A designator, after a macro that has opened an initialiser.
                return None;
            } else if piece.is_name() {
                let candidate = self.candidate(pieces, index, has_type, expected);
                if let Some((likelihood, declarator)) = candidate {
                    // Attributes with arguments follow a function, and those without mostly come before a variable.
                    let replaces = |(other, earlier): &(Likelihood, Declarator)| {
                        likelihood > *other
                            || likelihood == *other && !(earlier.is_function && is_type_certain)
                            || likelihood >= Likelihood::Word && !earlier.has_type && !self.is_suffix(piece)
                    };
                    if best.as_ref().is_none_or(replaces) {
                        best = Some((likelihood, declarator));
                    }
                }
                has_type = true;
            }
        }
        best.map(|(_, declarator)| declarator)
    }

    fn is_suffix(&self, piece: &Piece) -> bool {
        piece.looks_like_macro(self.text) || matches!(self.word(piece), "override" | "final")
    }

    fn is_surely_type(&self, pieces: &[Piece], index: usize) -> bool {
        let (piece, word) = (&pieces[index], self.word(&pieces[index]));
        pieces.get(index + 1).is_some_and(Piece::is_name)
            && (piece.range != piece.word || word == "bool" || word.ends_with("_t"))
    }

    fn candidate(
        &self,
        pieces: &[Piece],
        index: usize,
        has_type: bool,
        expected: Expected,
    ) -> Option<(Likelihood, Declarator)> {
        let piece = &pieces[index];
        let is_macro = piece.looks_like_macro(self.text);
        let parentheses = pieces.get(index + 1).filter(|next| next.role == Role::Parentheses);
        let parentheses = parentheses.or_else(|| self.wrapped_parameters(&pieces[index + 1..]).filter(|_| has_type));
        let contents = parentheses.map(|parentheses| self.contents(parentheses));
        let likelihood = match contents {
            Some(Contents::Parameters) if is_macro => Likelihood::MacroWithParameters,
            Some(Contents::Parameters) => Likelihood::WordWithParameters,
            Some(_) if is_macro => Likelihood::MacroWithArguments,
            Some(_) => Likelihood::WordWithArguments,
            None if !has_type || expected == Expected::Function => return None,
            None if self.word(piece).starts_with("__") => Likelihood::ReservedWord,
            None if is_macro => Likelihood::Capitals,
            None => Likelihood::Word,
        };
        let is_function = contents.is_some_and(|held| held != Contents::Values || expected == Expected::Function);
        let has_type = has_type || piece.role == Role::SpecialName;
        Some((
            likelihood,
            Declarator { name: piece.word.clone(), owner_start: piece.range.start, is_function, has_type },
        ))
    }

    /// As in `int run OF((int count))`, from the time before prototypes.
    fn wrapped_parameters<'p>(&self, after_name: &'p [Piece]) -> Option<&'p Piece> {
        let [wrapper, parentheses, ..] = after_name else { return None };
        let is_wrapped = self.text[parentheses.range.clone()].starts_with("((") && wrapper.looks_like_macro(self.text);
        Some(parentheses).filter(|_| is_wrapped && self.contents(parentheses) == Contents::Parameters)
    }

    /// As in `(*handler)(int)`, `(*rows)[8]`, `(*handler_for(int signal))(int)` and `(max)(int, int)`.
    fn parenthesized(&self, pieces: &[Piece], index: usize, has_type: bool) -> Option<Declarator> {
        let next = pieces.get(index + 1).filter(|_| pieces[index].role == Role::Parentheses)?;
        let is_pointer_next = || self.inside(next).next().is_some_and(|first| first.is(b'*'));
        if !(next.role == Role::Brackets || next.role == Role::Parentheses && !is_pointer_next()) {
            return None;
        }
        let (mut name, mut is_pointer, mut has_parameters) = (None, false, false);
        for token in self.inside(&pieces[index]) {
            match token.lexeme {
                // A macro before the name, as in `(APIENTRYP draw)`, mostly hides a `*`.
                Lexeme::Word if !self.is_keyword(token) => is_pointer |= name.replace(token.range()).is_some(),
                Lexeme::Punctuation(b'*' | b'&' | b'^') => (name, is_pointer) = (None, true),
                Lexeme::Punctuation(b'(') if name.is_some() => {
                    has_parameters = true;
                    break;
                }
                Lexeme::Punctuation(b')' | b'[') if name.is_some() => break,
                Lexeme::Punctuation(b',') if !self.is_cpp => return None,
                _ => {}
            }
        }
        let is_function = has_parameters || !is_pointer && next.role == Role::Parentheses;
        name.map(|name| Declarator { owner_start: name.start, name, is_function, has_type })
    }

    /// For `int sum(a, b) int a`, the number of pieces up to the end of the parentheses.
    pub fn old_style_head(&self, pieces: &[Piece]) -> Option<usize> {
        (1..pieces.len().saturating_sub(2)).find(|index| pieces[*index].role == Role::Parentheses).and_then(|index| {
            let has_names = pieces[index - 1].is_name() && self.contents(&pieces[index]) == Contents::Names;
            has_names.then_some(index + 1)
        })
    }
}

/// A name with parentheses follows the `&` or `&&` at `index`.
fn precedes_function(pieces: &[Piece], index: usize) -> bool {
    let after = index + if has_role(pieces, index + 1, Role::Pointer) { 2 } else { 1 };
    has_role(pieces, after + 1, Role::Parentheses)
}
