//! The symbols that a text defines.

mod c_family;
mod markdown;
mod symbol;
mod tree;

use natives_base::{CancelToken, Result};

pub(crate) use self::c_family::looks_like_cpp;
pub use self::symbol::{Kind, Outline, Symbol, signature};
use crate::{Language, Source, language::unsupported};

pub fn outline(source: Source, token: &CancelToken) -> Result<Outline> {
    match source.language {
        Language::Json => Err(unsupported(format_args!("There is no outline for json"))),
        Language::Markdown => markdown::outline(source.text, token),
        Language::C | Language::Cpp => c_family::outline(source, token),
        _ => tree::outline(source, token),
    }
}

/// False only if no symbol of the outline, declarations aside, has its name at one of `places`. It does not parse.
///
/// `places` rise, and are where a word starts.
pub fn may_define(source: Source, places: &[usize], token: &CancelToken) -> Result<bool> {
    match source.language {
        Language::C | Language::Cpp => c_family::may_define(source, places, token),
        _ => Ok(!places.is_empty()),
    }
}

/// The outline, and those of `places` that start an identifier of `length` bytes: not a comment's or a string's text.
pub(crate) fn outline_and_identifiers(
    source: Source,
    places: &[usize],
    length: usize,
    token: &CancelToken,
) -> Result<(Outline, Vec<usize>)> {
    match source.language {
        Language::C | Language::Cpp => c_family::outline_and_identifiers(source, places, length, token),
        _ => tree::outline_and_identifiers(source, places, length, token),
    }
}
