//! An error by its offsets, and its wording.

use std::ops::Range;

use super::SyntaxError;
use crate::Lines;

const MAX_QUOTED_BYTES: usize = 30;

pub struct Fault {
    pub at: usize,
    /// The text that it is about. It holds `at`.
    pub span: Range<usize>,
    /// Equal for faults that can be taken for each other, as when one has moved.
    pub class: String,
    message: String,
    /// A place whose line ends the message.
    related: Option<usize>,
}

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { at, span: at..at, class: message.clone(), message, related: None }
    }

    pub fn unexpected(at: usize, token: &str) -> Self {
        Self::new(at, format!("unexpected {}", quoted(token)))
    }

    pub fn never_closed(at: usize, opener: &str) -> Self {
        Self::new(at, format!("{} is never closed", quoted(opener)))
    }

    pub fn open_string(at: usize, opener: &str) -> Self {
        Self::new(at, format!("the string that starts with {opener} is never closed"))
    }

    /// `lost` belongs at `at`, to pair with `partner`.
    pub fn missing_partner(at: usize, lost: &str, partner_at: usize, partner: &str) -> Self {
        let fault = Self::new(at, format!("missing {} for the {}", quoted(lost), quoted(partner)));
        Self { related: Some(partner_at), ..fault.reaching(partner_at) }
    }

    pub fn reaching(self, place: usize) -> Self {
        Self { span: self.span.start.min(place)..self.span.end.max(place), ..self }
    }

    pub fn of_class(self, class: String) -> Self {
        Self { class, ..self }
    }

    pub fn into_error(self, lines: &mut Lines) -> SyntaxError {
        let message = match self.related {
            Some(place) => format!("{} on line {}", self.message, lines.line(place)),
            None => self.message,
        };
        SyntaxError { line: lines.line(self.at), column: lines.column(self.at), message }
    }
}

/// The start of `token`, in quotes that it does not hold.
pub fn quoted(token: &str) -> String {
    let start = &token[..token.floor_char_boundary(MAX_QUOTED_BYTES)];
    let start = start.lines().next().unwrap_or("");
    let (quote, cut) = (if start.contains('"') { '\'' } else { '"' }, if start.len() < token.len() { "…" } else { "" });
    format!("{quote}{start}{cut}{quote}")
}
