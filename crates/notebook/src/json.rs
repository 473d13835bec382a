//! Walks JSON that is known to be valid. `serde_json`'s own spans and strings refuse `NaN` and lone surrogates.

use std::{borrow::Cow, ops::Range};

use crate::string::decode;

/// A value, by its place in a text.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub(crate) file: &'a str,
    start: usize,
    end: usize,
}

/// The offset after the string whose quote is at `start`, or the end of the text.
pub fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

fn container_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0);
    loop {
        match bytes[at] {
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return at + 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

fn is_between_values(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b',' | b':')
}

impl<'a> Json<'a> {
    /// The next value from `offset`, unless a bracket closes first. `file` has passed [`crate::Notebook::parse`].
    pub fn next_at(file: &'a str, offset: usize) -> Option<Self> {
        let bytes = file.as_bytes();
        let start = offset + bytes[offset..].iter().position(|byte| !is_between_values(byte))?;
        let is_in_word = |byte: &&u8| !is_between_values(byte) && !matches!(byte, b']' | b'}');
        let end = match bytes[start] {
            b']' | b'}' => return None,
            b'"' => string_end(bytes, start),
            b'[' | b'{' => container_end(bytes, start),
            _ => start + bytes[start..].iter().take_while(is_in_word).count(),
        };
        Some(Self { file, start, end })
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }

    /// As it is written.
    pub fn raw(self) -> &'a str {
        &self.file[self.span()]
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.raw().starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.raw().starts_with('"')
    }

    /// What stands between its quotes or brackets.
    pub(crate) fn inside(self) -> &'a str {
        &self.file[self.start + 1..self.end - 1]
    }

    fn children(self, has_any: bool) -> impl Iterator<Item = Self> {
        let first = has_any.then(|| Self::next_at(self.file, self.start + 1)).flatten();
        std::iter::successors(first, |child| Self::next_at(child.file, child.end))
    }

    /// None, unless it is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_list())
    }

    /// None, unless it is an object.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut children = self.children(self.is_object());
        std::iter::from_fn(move || Some((children.next()?.string()?, children.next()?)))
    }

    /// In one pass. Of two members with one name the last counts, as in Python.
    pub fn fields<const COUNT: usize>(self, names: [&str; COUNT]) -> [Option<Self>; COUNT] {
        let mut found = [None; COUNT];
        for (key, value) in self.members() {
            if let Some(index) = names.iter().position(|name| *name == key) {
                found[index] = Some(value);
            }
        }
        found
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.fields([name])[0]
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| decode(self.inside()))
    }

    /// A string, or a list of strings joined: a notebook may have either for any text.
    pub fn text(self) -> Option<Cow<'a, str>> {
        if self.is_list() {
            self.items().map(Self::string).collect::<Option<String>>().map(Cow::from)
        } else {
            self.string()
        }
    }
}
