//! Turns a page into Markdown: all of it with [`to_markdown`], or its own content with [`extract_content`].
//!
//! `parse` builds a `Dom`, `rewrite` makes it plain HTML, `boilerplate` or `extract` says what to leave out, `convert` walks
//! the rest, and `blocks` and `inline` write the Markdown. [`Served`] reads a response for a downloader.

mod blocks;
mod boilerplate;
mod code;
mod convert;
mod decode;
mod dom;
mod emphasis;
pub mod escape;
mod extract;
mod flatten;
mod inline;
mod limits;
mod links;
mod metadata;
mod page;
mod parse;
mod rewrite;
mod served;
mod table;

pub use self::{
    convert::Settings,
    decode::Decoded,
    extract::TrainingPage,
    limits::too_much,
    metadata::Metadata,
    page::{Html, extract_content, to_markdown},
    served::{Refresh, Served},
};
