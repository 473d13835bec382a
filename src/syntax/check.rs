//! `checkSyntax`, and the tools' check of a change.

use std::path::Path;

use napi_derive::napi;
use natives_base::{Error, check};
use natives_edit::{Document, Literally};
use natives_syntax::{
    Source,
    check::{Errors, added_by_patch, errors},
};

use super::check_language;
use crate::{
    call::Call,
    js,
    task::{self, Promise},
};

/// What `checkSyntax` finds besides the errors.
#[napi(object)]
pub struct SyntaxSummary {
    /// What the text was read as.
    pub language: String,
    /// There are more errors than those sent.
    pub limit_reached: bool,
}

/// It sends the errors.
#[napi(catch_unwind)]
pub fn check_syntax(
    call: &Call,
    text: String,
    path: Option<String>,
    language: Option<String>,
) -> js::Result<Promise<SyntaxSummary>> {
    let (language, sender) = (check_language(language)?, call.sender()?);
    if path.is_none() && language.is_none() {
        return Err(Error::invalid("Invalid options: expected a `path` or a `language`").into());
    }
    Ok(task::blocking("checkSyntax", call.token(), move |token| {
        let path = Path::new(path.as_deref().unwrap_or("The text"));
        let document = Document::new(path, text.as_bytes(), None, Literally::default(), token)?;
        let source = Source::of(&document, language)?;
        let Errors { errors, limit_reached } = errors(source, path, token)?;
        sender.push_json(&errors)?;
        Ok(SyntaxSummary { language: source.language.name().into(), limit_reached })
    }))
}

/// For the tools: the errors that a patch of theirs adds to each file.
#[napi(catch_unwind)]
pub fn added_syntax_errors(
    call: &Call,
    patch: String,
    cwd: String,
    is_applied: bool,
    encoding: Option<String>,
) -> js::Result<Promise<()>> {
    let (cwd, sender) = (check::path("cwd", &cwd)?, call.sender()?);
    let encoding = encoding.as_deref().map(check::encoding).transpose()?;
    Ok(task::blocking("addedSyntaxErrors", call.token(), move |token| {
        sender.push_json(&added_by_patch(&patch, &cwd, is_applied, encoding, token)?)
    }))
}
