//! Writes valid syntax that a grammar lacks in a form that it knows, with every offset kept.
//!
//! Unlike passing over a gap, this hides no error beside it.

use std::ops::Range;

use natives_base::{CancelToken, Result};

use super::{
    lexer::{self, is_in_word},
    pace,
};
use crate::{Language::*, Source};

/// `None` if the text has no such syntax.
pub fn for_grammar(Source { text, language, .. }: Source, token: &CancelToken) -> Result<Option<String>> {
    let fills = match language {
        TypeScript | Tsx => newer_typescript(text, token)?,
        Python => outdented_line_breaks(text, token)?,
        Bash => rarer_bash(text, token)?,
        _ => Vec::new(),
    };
    if fills.is_empty() {
        return Ok(None);
    }
    let mut bytes = text.as_bytes().to_vec();
    for (step, (range, byte)) in fills.into_iter().enumerate() {
        pace(step, token)?;
        bytes[range].fill(byte);
    }
    Ok(String::from_utf8(bytes).ok())
}

/// A part of the text, and the byte to write over it.
type Fill = (Range<usize>, u8);

/// `export type *`, the `in` and `out` of type parameters, and `import("a").B` as a part of a type.
fn newer_typescript(text: &str, token: &CancelToken) -> Result<Vec<Fill>> {
    let mut fills = Vec::new();
    let mut recent = [(0, ""); 3];
    // The open brackets from the `<` of a declaration's type parameters on.
    let mut depth = 0usize;
    for (step, (start, word)) in words_and_signs(text).enumerate() {
        pace(step, token)?;
        let (last_start, last) = recent[2];
        let blank_last = (last_start..last_start + last.len(), b' ');
        match (recent.map(|(_, word)| word), word) {
            ([_, "export", "type"], "*") => fills.push(blank_last),
            (_, "import") => fills.extend(import_length(&text[start..]).map(|length| (start..start + length, b'_'))),
            ([_, "class" | "interface" | "type", _] | [_, _, "class"], "<") => depth = 1,
            ([.., "="], ">") => {}
            (_, "<" | "(" | "[" | "{") if depth > 0 => depth += 1,
            (_, ">" | ")" | "]" | "}") => depth = depth.saturating_sub(1),
            ([.., "in" | "out"], _) if depth == 1 && word != "extends" && is_in_word(word.as_bytes()[0]) => {
                fills.push(blank_last);
            }
            _ => {}
        }
        recent = [recent[1], recent[2], (start, word)];
    }
    Ok(fills)
}

/// `for a do`, and `<<A <<B`, which becomes one here-document that ends at `B`.
fn rarer_bash(text: &str, token: &CancelToken) -> Result<Vec<Fill>> {
    let mut fills = Vec::new();
    let mut recent = [(0, ""); 2];
    let words = text.split([' ', '\t', '\n']).scan(0, |start, word| {
        *start += word.len() + 1;
        Some((*start - word.len() - 1, word))
    });
    let is_here_document = |word: &str| {
        word.strip_prefix("<<").is_some_and(|end| !end.is_empty() && !end.contains(['<', ';', '|', '&', ')']))
    };
    for (step, (start, word)) in words.filter(|(_, word)| !word.is_empty()).enumerate() {
        pace(step, token)?;
        let [(_, keyword), (last_start, last)] = recent;
        let is_on_same_line = || !text[last_start..start].contains('\n');
        if word == "do" && matches!(keyword, "for" | "select") && last.bytes().all(is_in_word) && is_on_same_line() {
            fills.push((start - 1..start, b';'));
        } else if is_here_document(word) && is_here_document(last) && last != word && is_on_same_line() {
            fills.push((last_start..start, b' '));
        }
        recent = [recent[1], (start, word)];
    }
    Ok(fills)
}

/// With their offsets. Strings and comments are read as code, as a change in them does no harm.
fn words_and_signs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_ascii_start();
        let word = rest.get(..rest.bytes().take_while(|byte| is_in_word(*byte)).count().max(1))?;
        end = text.len() - rest.len() + word.len();
        Some((end - word.len(), word))
    })
}

/// Of the `import("a")` that `code` starts with, if a member follows.
fn import_length(code: &str) -> Option<usize> {
    let quoted = code.strip_prefix("import(")?;
    let quote = quoted.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let after = quoted[1..].trim_start_matches(|next| !matches!(next, '"' | '\'' | '`' | '(' | '\n'));
    let member = after.strip_prefix(quote)?.strip_prefix(')')?;
    member.starts_with('.').then_some(code.len() - member.len())
}

/// Between brackets, Python's grammar still minds a line or a comment that is indented less than its statement.
fn outdented_line_breaks(text: &str, token: &CancelToken) -> Result<Vec<Fill>> {
    let (layout, faults) = lexer::scan(text, Python, token)?;
    let (mut fills, mut depth, mut indent, mut last_end) = (Vec::new(), 0, 0, 0);
    let mut delimiters = layout.delimiters.iter().peekable();
    for (index, row) in layout.rows.iter().enumerate() {
        pace(index, token)?;
        let gap = last_end..row.code.start;
        if depth <= 0 {
            indent = row.indent;
        } else if row.indent < indent || text.get(gap.clone()).is_some_and(|gap| gap.contains('#')) {
            fills.push((gap, b' '));
        }
        last_end = row.code.end;
        while let Some(delimiter) = delimiters.next_if(|delimiter| delimiter.row() == index) {
            depth += if delimiter.is_opener { 1 } else { -1 };
        }
    }
    Ok(if faults.is_empty() && depth == 0 { fills } else { Vec::new() })
}
