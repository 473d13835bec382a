//! Joins the lines of a paragraph, and mends the words that were broken between them.

use std::cell::OnceCell;

use super::drawing::is_ideographic;

const SOFT_HYPHEN: char = '\u{ad}';
const HYPHENS: [char; 3] = ['-', '\u{2010}', SOFT_HYPHEN];
/// English words that begin many compounds, and few other words at a break.
const COMPOUND_STARTS: &[&str] = &[
    "all", "built", "cross", "first", "full", "half", "high", "large", "left", "long", "low", "non", "one", "open",
    "read", "real", "right", "second", "self", "short", "single", "small", "third", "three", "two", "user", "well",
];

/// The text of a page, which shows how its author spells a word.
pub struct Words<'a> {
    lower_case: OnceCell<String>,
    text: &'a dyn Fn() -> String,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a dyn Fn() -> String) -> Self {
        Self { lower_case: OnceCell::new(), text }
    }

    fn has(&self, word: &str) -> bool {
        const MAX_BYTES: usize = 32 << 10;
        let text = self.lower_case.get_or_init(|| (self.text)().to_lowercase());
        text[..text.floor_char_boundary(MAX_BYTES)].contains(&word.to_lowercase())
    }
}

pub fn ends_in_broken_word(text: &str) -> bool {
    text.strip_suffix(HYPHENS).is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
}

pub fn append_line(text: &mut String, line: &str, words: &Words) {
    if ends_in_broken_word(text) && line.starts_with(char::is_alphanumeric) {
        if !keeps_hyphen(text, line, words) {
            text.pop();
        }
    } else if !(text.is_empty() || text.ends_with(is_ideographic) && line.starts_with(is_ideographic)) {
        text.push(' ');
    }
    *text += line;
}

fn keeps_hyphen(text: &str, line: &str, words: &Words) -> bool {
    let before = text.strip_suffix(HYPHENS).unwrap_or(text);
    let start = &before[before.trim_end_matches(char::is_alphabetic).len()..];
    let end = &line[..line.len() - line.trim_start_matches(char::is_alphabetic).len()];
    let changes_case = start.ends_with(char::is_uppercase) != end.starts_with(char::is_uppercase);
    let (head, tail) = (before.rsplit(' ').next().unwrap_or(""), line.split(' ').next().unwrap_or(""));
    let is_in_address = head.contains(['@', '_'])
        || head.contains("://")
        || head.starts_with(['/', '-'])
        || head.contains("www.")
        || tail.contains('@');
    if text.ends_with(SOFT_HYPHEN) {
        false
    } else if is_in_address || start.chars().count() < 2 || end.chars().count() < 2 || changes_case {
        true
    } else if words.has(&format!("{start}{end}")) {
        false
    } else {
        // Typesetters break a compound only at its own hyphens.
        let is_in_compound = before[..before.len() - start.len()].ends_with(HYPHENS)
            || line[end.len()..].starts_with(HYPHENS) && line.len() > end.len() + 1 && end.len() < 4;
        is_in_compound
            || words.has(&format!("{start}-{end}"))
            || end.len() > 3 && COMPOUND_STARTS.contains(&&*start.to_lowercase())
    }
}
