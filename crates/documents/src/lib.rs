//! PDFs, Office files and notebooks as Markdown, and a PDF's pages as images.
//!
//! [`read`] tells the [`Format`] from the content, and opens a `Document` of that format. A document writes one page,
//! slide, sheet or cell at a time to an `Output`, which keeps the part that was asked for and says when it has enough.
//!
//! Neither [`read`] nor [`render`] can be stopped, and the libraries under them can run out of memory, stack or time. So
//! a host calls them only through a [`Reader`], which runs them in a process of their own.

mod document;
mod format;
mod markdown;
mod notebook;
mod office;
mod output;
mod pdf;
mod reader;

pub use self::{
    document::{Selection, read, render},
    format::Format,
    output::{Image, Place, Text},
    pdf::{Bounds, PageImage},
    reader::{Reader, Source, serve},
};
