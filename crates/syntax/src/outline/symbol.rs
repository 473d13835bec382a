//! What an outline holds.

use std::ops::Range;

#[derive(Default)]
pub struct Outline {
    /// In the order of the text, so each comes after its parent. It is flat, as nesting has no limit.
    pub symbols: Vec<Symbol>,
    /// A part of the text where symbols could stand did not parse.
    pub may_be_incomplete: bool,
}

pub struct Symbol {
    /// As it is written at `name_start`, without its owner.
    pub name: String,
    pub name_start: usize,
    pub kind: Kind,
    /// Its head, on one line of at most [`MAX_SIGNATURE_CHARS`].
    pub signature: String,
    /// With its decorators and attributes, and without the comments above it.
    pub range: Range<usize>,
    /// The place of the symbol around it in [`Outline::symbols`].
    pub parent: Option<usize>,
    /// What it belongs to, if it is not written inside that: `Server` for Go's `func (s *Server) Run`, and `a.B` for C++'s
    /// `a::B::run`.
    pub owner: Option<String>,
    /// Its definition is elsewhere, as for a prototype in C.
    pub is_declaration: bool,
    /// A constructor's parameter that is also a field. It stands in the constructor, and its parent is the class.
    pub is_promoted: bool,
}

pub const MAX_SIGNATURE_CHARS: usize = 200;

/// No more of a head is read, as many symbols can share one long line.
pub const MAX_HEAD_BYTES: usize = 4096;

/// `head` on one line, and cut with `…` if that is long.
pub fn signature(head: &str) -> String {
    let read = &head[..head.floor_char_boundary(MAX_HEAD_BYTES)];
    let words = read.split_ascii_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut characters = words.flat_map(str::chars);
    let mut line: String = characters.by_ref().take(MAX_SIGNATURE_CHARS).collect();
    if characters.next().is_some() || read.len() < head.len() {
        line.pop();
        line.push('…');
    }
    line
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// Also a constructor, a destructor and an accessor.
    Method,
    Class,
    Struct,
    Union,
    Interface,
    Trait,
    Enum,
    /// A member of an enum.
    Variant,
    /// An alias, or a type of no other kind.
    Type,
    /// Also a namespace.
    Module,
    /// Rust's block of methods, named for its type. It is no definition of that type.
    Impl,
    Macro,
    Constant,
    Variable,
    /// Also a property.
    Field,
    Heading,
}

impl Kind {
    pub const NAMES: [(Self, &str); 17] = [
        (Self::Function, "function"),
        (Self::Method, "method"),
        (Self::Class, "class"),
        (Self::Struct, "struct"),
        (Self::Union, "union"),
        (Self::Interface, "interface"),
        (Self::Trait, "trait"),
        (Self::Enum, "enum"),
        (Self::Variant, "variant"),
        (Self::Type, "type"),
        (Self::Module, "module"),
        (Self::Impl, "impl"),
        (Self::Macro, "macro"),
        (Self::Constant, "constant"),
        (Self::Variable, "variable"),
        (Self::Field, "field"),
        (Self::Heading, "heading"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}
