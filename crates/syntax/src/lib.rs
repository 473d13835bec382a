//! Syntax trees of source files, and what is found in them.
//!
//! A [`Source`] is a text in a [`Language`]. `parse` makes its tree, within bounds on time and memory. An [`outline`]
//! lists the symbols that it defines, and [`check`] its errors.
//!
//! A [`Search`] asks a [`Question`] of many files: [`FindSymbol`], or a [`Pattern`]. Parsing is slow, so it first rules
//! files out by the words that they must hold. A [`Rewrite`] is the rule by which the edit crate replaces a pattern.

pub mod check;
mod find_symbol;
mod language;
mod lines;
pub mod outline;
mod parse;
mod pattern;
mod rewrite;
mod search;
mod source;
mod word;

pub use self::{
    find_symbol::FindSymbol,
    language::{Language, Selection},
    lines::Lines,
    pattern::Pattern,
    rewrite::Rewrite,
    search::{Question, Search, Totals},
    source::Source,
};
