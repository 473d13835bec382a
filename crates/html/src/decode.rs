//! From the bytes that were served to text, in the encoding that they declare.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use natives_base::{CancelToken, Result};
use regex_automata::meta::Regex;

const SLICE_BYTES: usize = 512 << 10;
const MAX_DECLARATION_BYTES: usize = 1024;

pub struct Decoded {
    pub text: String,
    /// The encoding, if some bytes were not valid in it and have become U+FFFD.
    pub invalid_in: Option<&'static Encoding>,
}

/// A byte-order mark decides, and then the server. Nothing in the text can overrule them.
pub fn certain_encoding(bytes: &[u8], served_as: Option<&'static Encoding>) -> Option<&'static Encoding> {
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(served_as).or(match bytes {
        [b'<', 0, b'?', 0, b'x', 0, ..] => Some(UTF_16LE),
        [0, b'<', 0, b'?', 0, b'x', ..] => Some(UTF_16BE),
        _ => None,
    })
}

/// For a label in the text itself. Text in which that can be read as ASCII is not UTF-16, whatever it says.
pub fn encoding_labelled(label: &[u8]) -> Option<&'static Encoding> {
    let encoding = Encoding::for_label(label)?.output_encoding();
    Some(if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding })
}

/// What an opening `<?xml encoding="…"?>` or `@charset "…"` names, or else UTF-8.
pub fn opening_encoding(bytes: &[u8]) -> &'static Encoding {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\s*(?:<\?xml\s[ -=?-~\s]*?encoding\s*=|@charset)\s*["']([\w.:-]+)["']"#)
            .expect("the pattern is valid")
    });
    let mut found = DECLARATION.create_captures();
    DECLARATION.captures(&bytes[..bytes.len().min(MAX_DECLARATION_BYTES)], &mut found);
    found.get_group(1).and_then(|label| encoding_labelled(&bytes[label.range()])).unwrap_or(UTF_8)
}

/// With `is_cut`, half a character at the end is left out, and is not invalid.
pub fn decode(bytes: &[u8], encoding: &'static Encoding, is_cut: bool, token: &CancelToken) -> Result<Decoded> {
    let (mut decoder, mut text, mut has_invalid) = (encoding.new_decoder(), String::new(), false);
    let mut slices = bytes.chunks(SLICE_BYTES).peekable();
    while let Some(slice) = slices.next() {
        token.heartbeat()?;
        let mut piece = String::with_capacity(decoder.max_utf8_buffer_length(slice.len()).unwrap_or_default());
        has_invalid |= decoder.decode_to_string(slice, &mut piece, slices.peek().is_none() && !is_cut).2;
        text.push_str(&piece);
    }
    Ok(Decoded { text, invalid_in: has_invalid.then_some(encoding) })
}
