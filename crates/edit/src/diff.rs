//! Compares texts line by line, and writes the result as git does.

mod changes;
mod lines;
mod ranges;
mod unified;
mod unrelated;

pub(crate) use self::{
    changes::{Change, changes},
    lines::{MAX_LINES, split_lines},
};
pub use self::{
    ranges::changed_ranges,
    unified::{DEFAULT_CONTEXT, Mode, Patch, Side},
};
