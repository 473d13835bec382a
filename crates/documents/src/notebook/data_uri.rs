//! Takes the base64 of `data:` URIs out of a text.

use std::borrow::Cow;

const MARKER: &str = ";base64,";
/// From `data:` to the marker: the media type and its parameters.
const MAX_HEADER_BYTES: usize = 200;
/// Anything shorter is an example in the text, since no image is so small.
const MIN_DIGITS: usize = 32;
/// The width at which Python's `encodebytes` wraps.
const WRAPPED_DIGITS: usize = 76;

pub struct Embedded<'a> {
    pub mime_type: &'a str,
    pub base64: &'a str,
    /// It is the `src` of an element, and no icon in a script or a style.
    pub is_source: bool,
}

/// How much of the start of `text` is base64, which may be wrapped.
fn base64_length(text: &str) -> usize {
    let digits =
        |text: &str| text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)).count();
    let (mut end, mut line_start) = (0, text.len() - text.trim_ascii_start().len());
    loop {
        let length = digits(&text[line_start..]);
        end = if length > 0 { line_start + length } else { end };
        match ["\n", "\r\n"].iter().find(|ending| text[end..].starts_with(**ending)) {
            Some(ending) if length == WRAPPED_DIGITS && !text[..end].ends_with('=') => line_start = end + ending.len(),
            _ => return end,
        }
    }
}

/// The text with `…` for the data of each.
pub fn take_out(text: &str) -> (Cow<'_, str>, Vec<Embedded<'_>>) {
    let (mut left, mut embedded, mut kept) = (String::new(), Vec::new(), 0);
    for (marker, _) in text.match_indices(MARKER) {
        let (from, start) = (text.ceil_char_boundary(marker.saturating_sub(MAX_HEADER_BYTES)), marker + MARKER.len());
        let Some(scheme) = text[from..marker].rfind("data:").map(|at| from + at) else { continue };
        let (header, length) = (&text[scheme + "data:".len()..marker], base64_length(&text[start..]));
        if length < MIN_DIGITS || scheme < kept {
            continue;
        }
        embedded.push(Embedded {
            mime_type: header.split(';').next().unwrap_or(header),
            base64: &text[start..start + length],
            is_source: text[..scheme].trim_end_matches(['"', '\'', ' ']).ends_with("src="),
        });
        left.extend([&text[kept..start], "…"]);
        kept = start + length;
    }
    (if kept == 0 { text.into() } else { (left + &text[kept..]).into() }, embedded)
}
