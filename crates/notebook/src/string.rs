//! The characters of a valid JSON string, with the place of each.

use std::borrow::Cow;

/// The first character of what stands between the quotes, and how many bytes spell it. A lone surrogate is U+FFFD.
pub fn first_character(spelled: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(spelled.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    Some(match spelled.as_bytes() {
        [b'\\', b'u', ..] => match char::decode_utf16([unit(0), unit(6)].into_iter().flatten()).next()? {
            Ok(character) => (character, 6 * character.len_utf16()),
            Err(_) => (char::REPLACEMENT_CHARACTER, 6),
        },
        [b'\\', b'n', ..] => ('\n', 2),
        [b'\\', b'r', ..] => ('\r', 2),
        [b'\\', b't', ..] => ('\t', 2),
        [b'\\', b'b', ..] => ('\u{8}', 2),
        [b'\\', b'f', ..] => ('\u{c}', 2),
        [b'\\', itself, ..] => (char::from(*itself), 2),
        _ => spelled.chars().next().map(|character| (character, character.len_utf8()))?,
    })
}

pub fn decode(mut spelled: &str) -> Cow<'_, str> {
    let mut text = String::new();
    while let Some(at) = spelled.find('\\') {
        let Some((character, length)) = first_character(&spelled[at..]) else { break };
        text.push_str(&spelled[..at]);
        text.push(character);
        spelled = &spelled[at + length..];
    }
    if text.is_empty() { spelled.into() } else { (text + spelled).into() }
}
