pub mod cut;
mod escapes;
pub mod graphemes;
mod line_breaks;
mod properties;
mod style;
pub mod styled;
pub mod wrap;
