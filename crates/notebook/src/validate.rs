//! Tells whether a text is JSON as Python writes it, which has `NaN` and `Infinity` too.

use std::borrow::Cow;

use natives_base::{CancelToken, Result};
use serde::de::IgnoredAny;

use crate::json::string_end;

/// Python's own parser gives up here.
const MAX_DEPTH: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlawKind {
    Syntax,
    Depth,
    Structure,
}

/// Why a text is no valid notebook.
#[derive(Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub offset: usize,
    /// A clause, such as "its JSON is cut off".
    pub why: String,
}

impl Flaw {
    pub(crate) fn structure(offset: usize, why: impl Into<String>) -> Self {
        Self { kind: FlawKind::Structure, offset, why: why.into() }
    }

    /// From 1.
    pub fn line_in(&self, text: &str) -> usize {
        1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..self.offset]).count()
    }
}

pub fn json_flaw(text: &str, token: &CancelToken) -> Result<Option<Flaw>> {
    let (bytes, mut strict) = (text.as_bytes(), Cow::Borrowed(text.as_bytes()));
    let (mut at, mut depth, mut next_heartbeat) = (0, 0usize, 0);
    while at < bytes.len() {
        if at >= next_heartbeat {
            token.heartbeat()?;
            next_heartbeat = at + (1 << 16);
        }
        match bytes[at] {
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' if depth == MAX_DEPTH => {
                let why = format!("its JSON is nested more than {MAX_DEPTH} levels deep");
                return Ok(Some(Flaw { kind: FlawKind::Depth, offset: at, why }));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            // A number of the same length stands in, so that the place of an error stays right.
            b'N' if bytes[at..].starts_with(b"NaN") => strict.to_mut()[at..at + 3].copy_from_slice(b"0.0"),
            b'I' if bytes[at..].starts_with(b"Infinity") => strict.to_mut()[at..at + 8].copy_from_slice(b"0.000000"),
            _ => {}
        }
        at += 1;
    }
    Ok(serde_json::from_slice::<IgnoredAny>(&strict).err().map(|error| syntax_flaw(text, &error)))
}

fn syntax_flaw(text: &str, error: &serde_json::Error) -> Flaw {
    let line_start = memchr::memchr_iter(b'\n', text.as_bytes()).take(error.line() - 1).last().map_or(0, |at| at + 1);
    let offset = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let why = if text[line_start..].starts_with("<<<<<<<") {
        "it has the markers of a merge conflict".into()
    } else if error.is_eof() {
        "its JSON is cut off".into()
    } else {
        let message = error.to_string().replace('`', "\"");
        format!("it is not valid JSON ({})", message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem))
    };
    Flaw { kind: FlawKind::Syntax, offset, why }
}
