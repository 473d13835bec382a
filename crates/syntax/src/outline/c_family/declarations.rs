//! The symbols that a finished head stands for.

use std::ops::Range;

use super::{
    declarator::{Declarator, Expected, Reader, before_suffix},
    found::Found,
    head::{Head, Piece, Role},
    words::{self, Keyword},
};
use crate::outline::{Kind, symbol::MAX_SIGNATURE_CHARS};

/// What a declaration stands in.
#[derive(Clone, PartialEq, Eq)]
pub enum Place {
    /// Also a namespace, or `extern "C"`.
    File,
    /// A struct, a union or a class. The name is empty if it has none.
    Record {
        name: Range<usize>,
    },
    Enum,
}

fn position(pieces: &[Piece], keyword: Keyword) -> Option<usize> {
    pieces.iter().position(|piece| piece.role == Role::Keyword(keyword))
}

fn named(kind: Kind, name: &Piece, range: Range<usize>, head_end: usize) -> Found {
    Found { owner_start: name.range.start, ..Found::new(kind, name.word.clone(), range, head_end) }
}

/// What a brace after `head` opens, if that holds declarations. The symbol's range has yet to be ended.
pub fn scope(reader: Reader, head: &Head) -> Option<(Place, Option<Found>)> {
    let pieces = before_suffix(&head.pieces);
    let (place, kind, name) = if let Some(keyword) = position(pieces, Keyword::Namespace) {
        let bare = pieces[keyword + 1..].split(|piece| piece.role == Role::Parentheses).next().unwrap_or_default();
        let is_only_attribute = bare.len() == 1 && keyword + 2 < pieces.len();
        (Place::File, Kind::Module, bare.first().filter(|name| name.is_name() && !is_only_attribute))
    } else if head.has(Keyword::Extern) && head.last_role() == Some(Role::Literal) {
        (Place::File, Kind::Module, None)
    } else {
        match reader.tag(pieces)? {
            (Kind::Enum, name) => (Place::Enum, Kind::Enum, name),
            (kind, name) => (Place::Record { name: name.map_or(0..0, |name| name.word.clone()) }, kind, name),
        }
    };
    let found = name.map(|name| Found { is_parent: true, ..named(kind, name, head.range.clone(), head.range.end) });
    Some((place, found))
}

fn function_kind(declarator: &Declarator, head: &Head, place: &Place) -> Kind {
    let is_member = *place != Place::File && !head.has(Keyword::Friend);
    if is_member || declarator.owner_start < declarator.name.start { Kind::Method } else { Kind::Function }
}

pub fn function(reader: Reader, head: &Head, place: &Place, body: Range<usize>) -> Option<Found> {
    let pieces = before_suffix(&head.pieces);
    let declarator = reader.declarator(pieces, Expected::Function)?;
    // What is left of a body that has lost its start.
    if matches!(&reader.text[declarator.name.clone()], "if" | "for" | "while" | "switch") {
        return None;
    }
    let head_end = match head.pieces.get(pieces.len()) {
        Some(colon) if colon.role == Role::Colon => colon.range.start,
        _ => head.range.end.min(body.start),
    };
    let kind = function_kind(&declarator, head, place);
    let found = Found::new(kind, declarator.name, head.range.start..body.end, head_end);
    Some(Found { owner_start: declarator.owner_start, is_parent: true, ..found })
}

/// For a head that has no body, and ends at `end`.
pub fn declare(reader: Reader, head: &Head, place: &Place, end: usize, found: &mut Vec<Found>) {
    let pieces = before_suffix(&head.pieces);
    let alias_kind = pieces.iter().find_map(|piece| match piece.role {
        Role::Keyword(Keyword::Using | Keyword::Concept) => Some((Kind::Type, piece)),
        Role::Keyword(Keyword::Namespace) => Some((Kind::Module, piece)),
        _ => None,
    });
    if *place == Place::Enum {
        found.extend(variant(pieces, end));
    } else if let Some((kind, keyword)) = alias_kind {
        let name = pieces.iter().find(|piece| piece.range.start > keyword.range.start && piece.role == Role::Name);
        let name = name.filter(|_| head.is_in_initializer());
        found.extend(name.map(|name| named(kind, name, head.range.start..end, head.range.end)));
    } else if !head.has(Keyword::Friend) && !only_mentions(reader, head) {
        declare_each(reader, head, place, end, found);
    }
}

/// Macros with arguments may stand before it, with no comma.
fn variant(pieces: &[Piece], end: usize) -> Option<Found> {
    let is_called = |index: usize| pieces.get(index + 1).is_some_and(|next| next.role == Role::Parentheses);
    let (_, name) = pieces.iter().enumerate().find(|(index, piece)| piece.role == Role::Name && !is_called(*index))?;
    Some(named(Kind::Variant, name, name.range.start..end, end))
}

/// As do `template class List<int>`, `class API_EXPORT List`, assembly, and what is left of a function's body.
fn only_mentions(reader: Reader, head: &Head) -> bool {
    let word = |piece: &Piece| &reader.text[piece.word.clone()];
    match &head.pieces[..] {
        [first, ..] if first.role == Role::Keyword(Keyword::Template) && first.range == first.word => true,
        [first, ..] if matches!(word(first), "." | "return" | "goto" | "else" | "if" | "for" | "while") => true,
        [.., tag, export, name] if reader.is_cpp && !head.has(Keyword::Typedef) => {
            matches!(tag.role, Role::Keyword(Keyword::Tag(_)))
                && name.role == Role::Name
                && words::is_in_capitals(word(export))
                && (word(tag) == "class" || word(export).contains("API") || word(export).contains("EXPORT"))
        }
        _ => false,
    }
}

fn declare_each(reader: Reader, head: &Head, place: &Place, end: usize, found: &mut Vec<Found>) {
    for (index, whole) in head.pieces.split(|piece| piece.role == Role::Comma).enumerate() {
        let is_typed = index > 0 || head.members.is_some();
        let expected = if is_typed { Expected::AnythingTyped } else { Expected::Anything };
        let declarator = reader.declarator(before_suffix(whole), expected);
        let declarator = declarator.filter(|declarator| match &head.members {
            Some(members) => !is_attribute_of_members(reader, head, declarator, members.has_tag),
            None => declarator.has_type || is_constructor(reader, declarator, place),
        });
        let Some(declarator) = declarator else { if is_typed { continue } else { return } };
        let initializer = whole.last().filter(|last| last.role == Role::Initializer);
        let kind = match place {
            _ if head.has(Keyword::Typedef) => Kind::Type,
            _ if declarator.is_function => function_kind(&declarator, head, place),
            Place::Record { .. } => Kind::Field,
            _ if head.has(Keyword::Constexpr) => Kind::Constant,
            _ => Kind::Variable,
        };
        let is_callable = matches!(kind, Kind::Function | Kind::Method);
        let head_end = match (initializer, whole.last()) {
            (Some(initializer), _) if !is_callable => initializer.range.start,
            (_, Some(last)) if last.range.end < head.pieces.last().map_or(0, |piece| piece.range.end) => last.range.end,
            _ => head.range.end,
        };
        // Far down a list, the start of the head would leave no room for the name.
        let after_members = head.members.as_ref().map_or(head.range.start, |members| members.range.end);
        let is_far = index > 0 && head_end - after_members > MAX_SIGNATURE_CHARS;
        found.push(Found {
            owner_start: declarator.owner_start,
            head: if is_far { whole[0].range.start } else { head.range.start }..head_end,
            members: head.members.as_ref().filter(|_| !is_far).map(|members| members.range.clone()),
            is_parent: index == 0 && head.members.as_ref().is_some_and(|members| !members.has_tag),
            is_declaration: initializer.is_none() && (is_callable || head.has(Keyword::Extern) && kind != Kind::Type),
            ..Found::new(kind, declarator.name, head.range.start..end, head_end)
        });
    }
}

fn is_constructor(reader: Reader, declarator: &Declarator, place: &Place) -> bool {
    let is_named_for = |name: &Range<usize>| reader.text[name.clone()] == reader.text[declarator.name.clone()];
    declarator.owner_start < declarator.name.start || matches!(place, Place::Record { name } if is_named_for(name))
}

/// As in `struct header {…} PACKED;`.
fn is_attribute_of_members(reader: Reader, head: &Head, declarator: &Declarator, has_tag: bool) -> bool {
    let name = &reader.text[declarator.name.clone()];
    let is_called = head.pieces.windows(2).take(1).any(|pair| pair[1].role == Role::Parentheses);
    !head.has(Keyword::Typedef) && words::looks_like_macro(name) && (has_tag || is_called) && head.pieces.len() <= 2
}
