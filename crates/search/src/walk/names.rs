//! Names in their composed form. A Mac stores `é` as two characters, and a keyboard types one.

use std::borrow::Cow;

use icu_normalizer::{ComposingNormalizerBorrowed, properties::CanonicalCompositionBorrowed};

#[inline]
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

/// The composed characters of `text`, each with the UTF-16 offset at which it starts there.
pub fn compose(text: &str) -> Vec<(char, usize)> {
    let (mut characters, mut offset) = (Vec::<(char, usize)>::new(), 0);
    for next in text.chars() {
        match characters
            .last_mut()
            .and_then(|(last, _)| Some((CanonicalCompositionBorrowed::new().compose(*last, next)?, last)))
        {
            Some((both, last)) => *last = both,
            None => characters.push((next, offset)),
        }
        offset += next.len_utf16();
    }
    characters
}
