//! Lengths of text as JavaScript counts them.

pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// How many bytes and units of `characters` fit in `max_units`.
pub fn fit(characters: impl Iterator<Item = char>, max_units: usize) -> (usize, usize) {
    let (mut bytes, mut units) = (0, 0);
    for character in characters {
        if units + character.len_utf16() > max_units {
            break;
        }
        bytes += character.len_utf8();
        units += character.len_utf16();
    }
    (bytes, units)
}
