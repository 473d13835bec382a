//! Words in a text, whatever its language.

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where `word` stands in `text`, and is no part of a longer one.
pub fn whole_places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let (starts_word, ends_word) = (word.starts_with(is_in_word), word.ends_with(is_in_word));
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |at| {
        !(starts_word && text[..*at].ends_with(is_in_word)
            || ends_word && text[at + word.len()..].starts_with(is_in_word))
    })
}
