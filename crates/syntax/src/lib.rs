//! Syntax trees of source files, and what is found in them.
//!
//! A [`Source`] is a text in a [`Language`]. `parse` makes its tree, within bounds on time and memory. An [`outline`]
//! lists the symbols that it defines, and [`check`] its errors. Parsing is slow, so the searches first rule files out by
//! the words that they must hold.

pub mod check;
mod language;
mod lines;
pub mod outline;
mod parse;
mod source;

pub use self::{language::Language, lines::Lines, source::Source};
