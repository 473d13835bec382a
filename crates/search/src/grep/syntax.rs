//! Rewrites the syntax that the regex parser lacks, so that it can parse the rest.
//!
//! A brace that is no count is escaped. Lookaround and backreferences become capture groups, with a table of their meanings.

use std::collections::HashMap;

#[derive(Clone, Copy)]
pub enum Extension {
    Lookaround {
        is_behind: bool,
        is_negated: bool,
    },
    /// To the capture group of this index. Its own group holds `k*`, which shows whether case is ignored there.
    Backreference(u32),
}

/// By the index of the capture group that stands for each.
pub type Extensions = HashMap<u32, Extension>;

const LOOKAROUNDS: [(&str, bool, bool); 4] =
    [("(?=", false, false), ("(?!", false, true), ("(?<=", true, false), ("(?<!", true, true)];

/// What it cannot make sense of is left for the parser to report.
pub fn rewrite(pattern: &str) -> (String, Extensions) {
    let (mut out, mut extensions) = (String::new(), Extensions::new());
    // The caller's own groups, each with its name and its index in `out`.
    let (mut groups, mut last_index) = (Vec::<(&str, u32)>::new(), 0);
    let (mut rest, mut class_depth, mut last) = (pattern, 0, "(");
    while let Some(first) = rest.chars().next() {
        let mut length = match first {
            '\\' => escape_length(rest),
            '[' => {
                1 + usize::from(rest.starts_with("[^")) + usize::from(rest.starts_with("[]") || rest.starts_with("[^]"))
            }
            _ => first.len_utf8(),
        };
        let mut replacement = None;
        match first {
            '[' => class_depth += 1,
            ']' if class_depth > 0 => class_depth -= 1,
            // As in `[\w-.]`, which is no range.
            '-' if class_depth > 0 && [r"\w", r"\d", r"\s"].contains(&last) && !rest.starts_with("--") => {
                replacement = Some(r"\-")
            }
            _ if class_depth > 0 => {}
            '{' => match count_length(rest).filter(|_| !matches!(last, "(" | "|")) {
                Some(count) => length = count,
                None => replacement = Some(r"\{"),
            },
            '\\' | '(' => {
                let lookaround = LOOKAROUNDS.iter().find(|(start, ..)| rest.starts_with(start));
                let extension = lookaround
                    .map(|&(start, is_behind, is_negated)| {
                        (start.len(), "(", Extension::Lookaround { is_behind, is_negated })
                    })
                    .or_else(|| {
                        backreference(rest, &groups).map(|(end, group)| (end, "(k*)", Extension::Backreference(group)))
                    });
                if let Some((end, text, extension)) = extension {
                    last_index += 1;
                    extensions.insert(last_index, extension);
                    (length, replacement) = (end, Some(text));
                } else if let Some(name) = group_name(rest) {
                    last_index += 1;
                    groups.push((name, last_index));
                }
            }
            _ => {}
        }
        last = replacement.unwrap_or(&rest[..length]);
        out.push_str(last);
        rest = &rest[length..];
    }
    (out, extensions)
}

/// A name is short, so the search for its end is too.
fn name_after<'a>(text: &'a str, start: &str, end: char) -> Option<&'a str> {
    let after = text.strip_prefix(start)?;
    after.char_indices().take(128).find(|(_, found)| *found == end).map(|(at, _)| &after[..at])
}

/// With its braces, for an escape such as `\p{Greek}`.
fn escape_length(text: &str) -> usize {
    let letter = text[1..].chars().next();
    let length = 1 + letter.map_or(0, char::len_utf8);
    let argument = name_after(&text[length..], "{", '}').filter(|name| match letter {
        Some('b') => name.starts_with("start") || name.starts_with("end"),
        _ => matches!(letter, Some('p' | 'P' | 'x' | 'u' | 'U')),
    });
    length + argument.map_or(0, |name| name.len() + 2)
}

fn count_length(text: &str) -> Option<usize> {
    let inside = name_after(text, "{", '}')?;
    let (min, max) = inside.split_once(',').unwrap_or((inside, ""));
    (!min.is_empty() && min.bytes().chain(max.bytes()).all(|byte| byte.is_ascii_digit())).then_some(inside.len() + 2)
}

/// Empty for a capture group without one, and `None` if `text` opens no capture group.
fn group_name(text: &str) -> Option<&str> {
    let unnamed = text.starts_with('(') && !text.starts_with("(?");
    name_after(text, "(?P<", '>').or_else(|| name_after(text, "(?<", '>')).or(unnamed.then_some(""))
}

/// Its length, and the index of its group, which has to come before it.
fn backreference(text: &str, groups: &[(&str, u32)]) -> Option<(usize, u32)> {
    for (start, end) in [(r"\k<", '>'), ("(?P=", ')')] {
        if let Some(name) = name_after(text, start, end).filter(|name| !name.is_empty()) {
            let (_, index) = groups.iter().take(1000).find(|(known, _)| *known == name)?;
            return Some((start.len() + name.len() + 1, *index));
        }
    }
    let digits = text.strip_prefix('\\')?.bytes().take(3).take_while(u8::is_ascii_digit).count();
    let (_, index) = groups.get(text[1..1 + digits].parse::<usize>().ok()?.checked_sub(1)?)?;
    Some((1 + digits, *index))
}
