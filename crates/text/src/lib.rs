//! Text layout for terminals, on a string's own UTF-16.
//!
//! [`Styled::scan`] takes the escapes out. [`wrap`], [`slice`] and [`truncate`] lay out what is left by its [`width`], and put
//! the escapes back. Properties come from ICU4X. The grapheme rules are our own few lines, as one cached look-up for each
//! character then gives both its width and its breaks.

mod cut;
mod escapes;
mod graphemes;
mod line_breaks;
mod properties;
mod style;
mod styled;
mod wrap;

pub use self::{
    cut::{slice, truncate},
    graphemes::{first as first_grapheme, width},
    styled::Styled,
    wrap::wrap,
};
