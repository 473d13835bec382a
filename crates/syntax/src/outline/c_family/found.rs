//! Symbols as places in the text, which cost little, and the outline that is made of them.

use std::ops::Range;

use natives_base::{CancelToken, Result};

use super::scanner::{Gap, Lexeme, Scanner};
use crate::outline::{Kind, Symbol, symbol::signature};

/// Of the text that a signature is taken from. Many symbols can share one long head.
const MAX_HEAD_BYTES: usize = 2048;

pub struct Found {
    pub kind: Kind,
    pub name: Range<usize>,
    /// Where `a::B::` starts before the name, or else the name does.
    pub owner_start: usize,
    pub range: Range<usize>,
    /// What its signature shows.
    pub head: Range<usize>,
    /// The members in its head, as in `struct {…} name`.
    pub members: Option<Range<usize>>,
    /// The symbols in its range are its children.
    pub is_parent: bool,
    pub is_declaration: bool,
}

impl Found {
    pub fn new(kind: Kind, name: Range<usize>, range: Range<usize>, head_end: usize) -> Self {
        let (owner_start, head) = (name.start, range.start..head_end);
        Self { kind, name, owner_start, range, head, members: None, is_parent: false, is_declaration: false }
    }

    fn signature(&self, text: &str) -> String {
        match &self.members {
            Some(members) => {
                let (before, after) = (self.head.start..members.start, members.end..self.head.end);
                signature(&format!("{} {{…}} {}", code(text, before), code(text, after)))
            }
            None => signature(&code(text, self.head.clone())),
        }
    }

    fn owner(&self, text: &str) -> Option<String> {
        let (mut names, mut depth) = (Vec::new(), 0);
        for token in Scanner::new(text, self.owner_start..self.name.start) {
            match token.lexeme {
                Lexeme::Punctuation(b'<') => depth += 1,
                Lexeme::Punctuation(b'>') => depth -= 1,
                Lexeme::Word if depth == 0 => names.push(&text[token.range()]),
                _ => {}
            }
        }
        (!names.is_empty()).then(|| names.join("."))
    }
}

/// The start of `range`, without comments and directives.
fn code(text: &str, range: Range<usize>) -> std::borrow::Cow<'_, str> {
    let range = range.start..text.floor_char_boundary(range.end.min(range.start + MAX_HEAD_BYTES));
    let whole = &text[range.clone()];
    if !whole.bytes().skip(1).any(|byte| matches!(byte, b'/' | b'#' | b'\\')) {
        return whole.into();
    }
    let (start, tokens) = if whole.starts_with('#') {
        ("#", Scanner::of_directive(text, range))
    } else {
        ("", Scanner::new(text, range))
    };
    let tokens = tokens.filter(|token| token.lexeme != Lexeme::Directive);
    let pieces = tokens.flat_map(|token| [if token.gap == Gap::None { "" } else { " " }, &text[token.range()]]);
    std::iter::once(start).chain(pieces).collect::<String>().into()
}

/// Puts them in order, and nests them by their ranges.
pub fn symbols(mut all: Vec<Found>, text: &str, cancel: &CancelToken) -> Result<Vec<Symbol>> {
    all.sort_by_key(|found| if found.is_parent { found.range.start } else { found.name.start });
    let (mut symbols, mut parents) = (Vec::<Symbol>::with_capacity(all.len()), Vec::<usize>::new());
    for (index, found) in all.into_iter().enumerate() {
        if index.is_multiple_of(256) {
            cancel.heartbeat()?;
        }
        let is_inside = |outer: &Range<usize>| outer.start < found.range.start && found.range.end <= outer.end;
        while parents.pop_if(|parent| !is_inside(&symbols[*parent].range)).is_some() {}
        symbols.push(Symbol {
            name: text[found.name.clone()].into(),
            name_start: found.name.start,
            kind: found.kind,
            signature: found.signature(text),
            parent: parents.last().copied(),
            owner: found.owner(text),
            is_declaration: found.is_declaration,
            is_promoted: false,
            range: found.range,
        });
        if found.is_parent {
            parents.push(index);
        }
    }
    Ok(symbols)
}
