//! Finds files, and text in them.
//!
//! A [`walk`] visits the entries of a [`walk::Scope`] in parallel, and reports in path order. It gets its listings from
//! the disk or from the [`index`], with the same result. [`Grep`], [`Find`] and [`fuzzy_find`] are the three searches on
//! it, and send their matches as JSON. Another crate walks with a [`walk::Visitor`] of its own, through an [`index::View`].

mod class_sequence;
mod fuzzy;
mod glob;
mod grep;
pub mod index;
pub mod walk;

pub use self::{
    fuzzy::fuzzy_find,
    glob::{Find, GlobTotals},
    grep::{BytesFound, Grep, GrepTotals, Mode, Page, PatternSpec, Query, Records, Substitution, search_bytes},
};
