//! Searches the text of files, or bytes in memory, in steps that can each be stopped.

mod analysis;
mod backtrack;
mod bytes;
mod chunked;
mod class_run;
mod cost;
mod excerpt;
mod lossy;
mod matcher;
mod pattern;
mod query;
mod records;
mod report;
mod scanner;
mod substitute;
mod syntax;
mod tree;

pub use self::{
    bytes::{BytesFound, search_bytes},
    pattern::PatternSpec,
    query::{Mode, Query},
    records::{Page, Records},
    substitute::Substitution,
    tree::{Grep, GrepTotals},
};
