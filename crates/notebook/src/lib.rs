//! The structure of a Jupyter notebook, as places in its text. Reading, editing and the syntax check share it.
//!
//! [`Notebook::parse`] has the text validated as the JSON that Python writes, and finds its [`Cell`]s. Each is a [`Json`]:
//! a span that is decoded only on demand. [`rewrite_source`] turns changes of a cell's source into changes of that text.

mod json;
mod notebook;
mod rewrite;
mod string;
mod validate;

pub use self::{
    json::Json,
    notebook::{Cell, Notebook, is_notebook_path},
    rewrite::{Change, Style, rewrite_source, source_offsets},
    validate::{Flaw, FlawKind},
};
