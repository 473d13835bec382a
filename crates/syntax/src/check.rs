//! Finds syntax errors, and tells which of them a change has added.

use std::path::Path;

use encoding_rs::Encoding;
use natives_base::{CancelToken, Result};
use serde::Serialize;

use crate::Source;

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

#[derive(Serialize)]
pub struct AddedErrors {
    pub path: String,
    pub errors: Vec<SyntaxError>,
}

/// In the order of the text.
pub fn errors(_source: Source, _token: &CancelToken) -> Result<Vec<SyntaxError>> {
    Ok(Vec::new())
}

/// `patch` is one that the edit crate has written, with names from `cwd`. The files are as it leaves them if `is_applied`.
pub fn added_by_patch(
    _patch: &str,
    _cwd: &Path,
    _is_applied: bool,
    _encoding: Option<&'static Encoding>,
    _token: &CancelToken,
) -> Result<Vec<AddedErrors>> {
    Ok(Vec::new())
}
