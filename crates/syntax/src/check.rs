//! Finds syntax errors, and tells which of them a change has added.
//!
//! There are two witnesses. A `grammar` sees most errors, but also refuses valid code that it does not know, and puts a
//! lost bracket far from its place. So a `lexer` finds the `layout` of a text, in which `pairs` and `indentation` find the
//! structural faults: those are sure, and at their cause. `rules` add the errors that a grammar lets through, and `respell`
//! helps it over some that are none. A `reading` joins all these, and `added` compares two readings.

mod added;
mod bash;
mod fault;
mod fence;
mod gaps;
mod grammar;
mod indentation;
mod json;
mod keywords;
mod layout;
mod lexer;
mod pairs;
mod reading;
mod respell;
mod rules;

use std::path::Path;

use natives_base::{CancelToken, Result};
use serde::Serialize;

pub use self::added::{AddedErrors, added_by_patch};
use self::{fault::Fault, reading::Reading};
use crate::{Language, Lines, Source, language::unsupported};

const MAX_ERRORS: usize = 50;

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

#[derive(Default)]
pub struct Errors {
    /// In the order of the text.
    pub errors: Vec<SyntaxError>,
    pub limit_reached: bool,
}

/// `path` tells whether JSON may have comments.
pub fn errors(source: Source, path: &Path, token: &CancelToken) -> Result<Errors> {
    if source.language == Language::Markdown {
        return Err(unsupported(format_args!("There is no syntax check for markdown")));
    }
    Ok(into_errors(source.text, Reading::new(source, path, token).faults()?))
}

fn into_errors(text: &str, mut faults: Vec<Fault>) -> Errors {
    let (limit_reached, mut lines) = (faults.len() > MAX_ERRORS, Lines::new(text));
    for fault in &mut faults {
        // No line follows the last line break.
        fault.at = text.floor_char_boundary(fault.at.min(text.strip_suffix('\n').unwrap_or(text).len()));
    }
    faults.sort_by_key(|fault| fault.at);
    faults.dedup_by_key(|fault| (fault.at, fault.span.start));
    let errors = faults.into_iter().take(MAX_ERRORS).map(|fault| fault.into_error(&mut lines)).collect();
    Errors { errors, limit_reached }
}

/// A heartbeat at one in so many steps, for loops whose steps are shorter than a look at the clock.
///
/// `step` may be an offset that rises by one or two.
fn pace(step: usize, token: &CancelToken) -> Result<()> {
    if step % 1024 < 2 { token.heartbeat() } else { Ok(()) }
}
