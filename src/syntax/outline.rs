//! `outline`.

use napi_derive::napi;
use natives_base::check;
use natives_syntax::{Lines, Source, outline::Symbol};
use serde::Serialize;

use super::check_language;
use crate::{
    call::Call,
    js,
    task::{self, Promise},
};

#[napi(object, object_from_js = false)]
pub struct OutlineSummary {
    pub language: String,
    pub may_be_incomplete: bool,
    pub version: String,
}

/// `lib/` nests them by `parent`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed<'a> {
    name: &'a str,
    kind: &'a str,
    signature: &'a str,
    start_line: usize,
    end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_declaration: bool,
    parent: Option<usize>,
}

#[napi(catch_unwind)]
pub fn outline(
    call: &Call,
    path: String,
    language: Option<String>,
    encoding: Option<String>,
) -> js::Result<Promise<OutlineSummary>> {
    let (path, language) = (check::path("path", &path)?, check_language(language)?);
    let (encoding, sender) = (encoding.as_deref().map(check::encoding).transpose()?, call.sender()?);
    Ok(task::blocking("outline", call.token(), move |token| {
        let ((language, may_be_incomplete), version) = Source::with_file(&path, language, encoding, token, |source| {
            let (outline, lines) = (natives_syntax::outline::outline(source, token)?, Lines::new(source.text));
            for Symbol { name, kind, signature, range, parent, owner, is_declaration, .. } in &outline.symbols {
                token.heartbeat()?;
                sender.push_json(&[Listed {
                    name,
                    kind: kind.name(),
                    signature,
                    start_line: lines.line(range.start),
                    end_line: lines.last_line(range),
                    container: owner.as_deref(),
                    is_declaration: *is_declaration,
                    parent: *parent,
                }])?;
            }
            Ok((source.language.name().into(), outline.may_be_incomplete))
        })?;
        Ok(OutlineSummary { language, may_be_incomplete, version })
    }))
}
