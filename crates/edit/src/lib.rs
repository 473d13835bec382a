//! Reads, compares and changes text files, in their own encodings and line endings.
//!
//! A [`TextFile`] is written whole, or changed by [`Edit`]s, and [`read`] gives a [`Window`] of one. A [`patch`] changes
//! several. Both match in a [`Document`]'s plain text, which has `\n` for every line ending, and map what they change back
//! to the file's own bytes, so nothing outside it is encoded again. [`diff`] writes what has changed.
//! In a `notebook`, edits match in the source of the cells.

mod binary;
mod blocks;
mod change;
pub mod diff;
mod document;
mod edit;
mod encoding;
mod endings;
mod indent;
mod margin;
mod matcher;
mod needles;
mod notebook;
pub mod patch;
mod read;
mod refusal;

pub use self::{
    change::{Edited, TextFile, Written},
    document::{Document, Literally},
    edit::{Edit, plan as plan_edits},
    endings::LineEnding,
    read::{Window, read},
};
