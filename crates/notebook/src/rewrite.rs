//! Turns changes of a cell's source into the least changes of the notebook's text, in the style that it has.

use std::{fmt::Write, ops::Range};

use natives_base::{CancelToken, Result};

use crate::{Cell, Json, Notebook, string::first_character};

pub struct Change {
    pub range: Range<usize>,
    pub text: String,
}

/// How a notebook's producer writes JSON.
pub struct Style<'a> {
    /// One level of indentation.
    unit: &'a str,
    is_ascii: bool,
    has_capital_digits: bool,
}

fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_ascii_start().len()]
}

/// The digits of each escape of a character outside ASCII.
fn wide_escapes(text: &str) -> impl Iterator<Item = &str> {
    let is_escape = |at: &usize| text[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
    let digits = memchr::memmem::find_iter(text.as_bytes(), "\\u").filter(is_escape).map(|at| &text[at + 2..at + 6]);
    digits.filter(|digits| *digits >= "0080")
}

impl<'a> Style<'a> {
    /// A file that does not show its way with characters outside ASCII gets them raw, as from Jupyter, if it `holds_unicode`.
    pub fn of(notebook: &Notebook<'a>, holds_unicode: bool) -> Self {
        let text = notebook.root.raw();
        let lettered = wide_escapes(text).find(|digits| digits.contains(char::is_alphabetic));
        Self {
            unit: leading_space(notebook.root.inside()).rsplit('\n').next().unwrap_or(""),
            is_ascii: !holds_unicode || text.is_ascii() && wide_escapes(text).next().is_some(),
            has_capital_digits: lettered.is_some_and(|digits| digits.contains(char::is_uppercase)),
        }
    }

    /// `joint` ends one string and begins the next. It follows each line break.
    fn spell(&self, text: &str, joint: &str, token: &CancelToken) -> Result<String> {
        let mut spelled = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            token.heartbeat()?;
            let quoted = serde_json::Value::from(line).to_string();
            for character in quoted[1..quoted.len() - 1].chars() {
                if character.is_ascii() || !self.is_ascii {
                    spelled.push(character);
                    continue;
                }
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = match self.has_capital_digits {
                        true => write!(spelled, "\\u{unit:04X}"),
                        false => write!(spelled, "\\u{unit:04x}"),
                    };
                }
            }
            spelled.push_str(if line.ends_with('\n') { joint } else { "" });
        }
        Ok(spelled)
    }
}

/// The strings of a source.
fn strings(source: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    source.items().chain(source.is_string().then_some(source))
}

/// For rising offsets in a source's text, the gap in the file between the characters before and after each. Where one
/// string ends and the next begins, it holds their quotes and the comma.
pub fn source_offsets(source: Json, offsets: &[usize], token: &CancelToken) -> Result<Vec<Range<usize>>> {
    let mut gaps = Vec::with_capacity(offsets.len());
    let (mut decoded, mut last_end) = (0, None);
    for string in strings(source) {
        let (mut at, end) = (string.span().start + 1, string.span().end - 1);
        last_end.get_or_insert(at);
        while let Some((character, length)) = first_character(&source.file[at..end]) {
            if decoded % 4096 == 0 {
                token.heartbeat()?;
            }
            while offsets.get(gaps.len()) == Some(&decoded) {
                gaps.push(last_end.unwrap_or(at)..at);
            }
            (at, decoded) = (at + length, decoded + character.len_utf8());
            last_end = Some(at);
        }
    }
    let end = last_end.unwrap_or(source.span().start);
    gaps.resize(offsets.len(), end..end);
    Ok(gaps)
}

/// Joins changes that touch, and leaves out what each would write again as it is.
fn least(old: &str, changes: Vec<Change>) -> Vec<Change> {
    let mut joined: Vec<Change> = Vec::new();
    for change in changes {
        match joined.last_mut().filter(|last| last.range.end == change.range.start) {
            Some(last) => {
                last.range.end = change.range.end;
                last.text.push_str(&change.text);
            }
            None => joined.push(change),
        }
    }
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    }
    let trim = |Change { range, text }| {
        let head = shared(old[range.clone()].chars(), text.chars());
        let tail = shared(old[range.start + head..range.end].chars().rev(), text[head..].chars().rev());
        Change { range: range.start + head..range.end - tail, text: text[head..text.len() - tail].into() }
    };
    joined.into_iter().map(trim).filter(|change| !change.range.is_empty() || !change.text.is_empty()).collect()
}

/// The white space of a list of lines.
struct Layout {
    after_opening: String,
    before_closing: String,
    /// From the quote that ends one string to the one that begins the next.
    joint: String,
}

impl Layout {
    fn of(cell: &Cell, list: Json, style: &Style) -> Self {
        let around_fields = leading_space(cell.json.inside());
        let (after_opening, before_closing) = match list.items().next() {
            Some(_) => (leading_space(list.inside()).into(), ""),
            None if around_fields.contains('\n') => (format!("{around_fields}{}", style.unit), around_fields),
            None => (String::new(), ""),
        };
        let between = match list.items().next().zip(list.items().nth(1)) {
            Some((first, second)) => list.file[first.span().end..second.span().start].into(),
            None if after_opening.is_empty() && list.file[..list.span().start].ends_with(' ') => ", ".into(),
            None => format!(",{after_opening}"),
        };
        Self { joint: format!("\"{between}\""), after_opening, before_closing: before_closing.into() }
    }
}

/// `old` is the text of the cell's source, and `changes` of it are in order and do not overlap. So are the results.
pub fn rewrite_source(
    cell: &Cell,
    old: &str,
    changes: Vec<Change>,
    style: &Style,
    token: &CancelToken,
) -> Result<Vec<Change>> {
    let changes = least(old, changes);
    let (Some(source), Some(first)) = (cell.source, changes.first()) else { return Ok(Vec::new()) };
    let layout = source.is_list().then(|| Layout::of(cell, source, style));
    let joint = layout.as_ref().map_or("", |layout| &layout.joint);
    // No empty string follows the last line break.
    let spell_end = |text: &str| -> Result<String> {
        let mut spelled = style.spell(text, joint, token)?;
        spelled.truncate(spelled.len() - if text.ends_with('\n') { joint.len() } else { 0 });
        Ok(spelled)
    };
    if let Some(Layout { after_opening, before_closing, .. }) = &layout {
        if source.items().next().is_none() {
            let text = format!("[{after_opening}\"{}\"{before_closing}]", spell_end(&first.text)?);
            return Ok(vec![Change { range: source.span(), text }]);
        } else if first.range == (0..old.len()) && first.text.is_empty() {
            return Ok(vec![Change { range: source.span(), text: "[]".into() }]);
        }
    }
    let offsets: Vec<_> = changes.iter().flat_map(|change| [change.range.start, change.range.end]).collect();
    let gaps = source_offsets(source, &offsets, token)?;
    let in_file = |(change, gaps): (&Change, &[Range<usize>])| {
        let (start, end) = (&gaps[0], &gaps[1]);
        if change.range.end < old.len() {
            return Ok(Change { range: start.end..end.end, text: style.spell(&change.text, joint, token)? });
        }
        let begins_line = old[..change.range.start].ends_with('\n') && !change.text.is_empty();
        let (from, lead) = match begins_line && start.is_empty() {
            true => (start.start, joint),
            false => (if change.text.is_empty() { start.start } else { start.end }, ""),
        };
        Ok(Change { range: from..end.end, text: format!("{lead}{}", spell_end(&change.text)?) })
    };
    changes.iter().zip(gaps.chunks_exact(2)).map(in_file).collect()
}
