//! The replacement of a structural rewrite.

use natives_base::{Error, Result};

use crate::pattern::Reading;

pub enum Part {
    /// On one line.
    Text(String),
    LineBreak,
    /// By its name without `$`.
    Capture(String),
}

/// `\$` is a dollar sign, and so is a `$` that no capital follows.
pub fn parse(replacement: &str) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (index, line) in replacement.lines().chain(replacement.ends_with('\n').then_some("")).enumerate() {
        parts.extend((index > 0).then_some(Part::LineBreak));
        let mut rest = line;
        while let Some(at) = rest.find('$') {
            let after = rest[at..].trim_start_matches('$');
            let (dollars, name) = (rest.len() - at - after.len(), leading_name(after));
            let length = if let Some(before) = rest[..at].strip_suffix('\\') {
                parts.push(Part::Text([before, "$"].concat()));
                1
            } else if name.is_empty() && dollars == 3 {
                return Err(invalid("$$$ stands for nothing here. Name the list in both, as $$$ARGS"));
            } else if name.is_empty() {
                parts.push(Part::Text(rest[..at + dollars].into()));
                dollars
            } else {
                parts.extend([Part::Text(rest[..at + dollars.saturating_sub(3)].into()), Part::Capture(name.into())]);
                dollars + name.len()
            };
            rest = &rest[at + length..];
        }
        parts.push(Part::Text(rest.into()));
    }
    Ok(parts)
}

fn leading_name(text: &str) -> &str {
    let length = text.find(|next| !matches!(next, 'A'..='Z' | '0'..='9' | '_')).unwrap_or(text.len());
    let is_name = text.starts_with(|first: char| first.is_ascii_uppercase() || first == '_');
    // `$_private` is a name of the code's own.
    if is_name && !(&text[..length] == "_" && text[length..].starts_with(char::is_alphabetic)) {
        &text[..length]
    } else {
        ""
    }
}

/// The place of a capture among those of `reading`.
pub fn place_of(name: &str, reading: &Reading) -> Result<usize> {
    reading.names().position(|known| known == Some(name)).ok_or_else(|| {
        let known = Vec::from_iter(reading.names().flatten().map(|name| format!("${name}")));
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        let name = &name[..name.len().min(40)];
        invalid(&format!("the pattern has no capture ${name}; it has {known}. For a dollar sign, write \\$"))
    })
}

fn invalid(problem: &str) -> Error {
    Error::pattern(format!("Invalid replacement: {problem}"))
}
