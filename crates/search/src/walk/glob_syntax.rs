//! Rewrites the glob syntax of shells and of other libraries with braces, which globset knows.
//!
//! Brackets, braces and parentheses also occur in names, as in `app/[slug]`, so each stands for itself too.

use natives_base::{Error, Result};

const MAX_DEPTH: usize = 8;
const MAX_RANGE: u64 = 1000;
const MAX_REWRITTEN_BYTES: usize = 256 << 10;

const NAMED_CLASSES: [(&str, &str); 8] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:space:]", " \t-\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

pub const SPECIAL: &[char] = &['\\', '*', '?', '[', ']', '{', '}', '(', ')', ',', '!'];

/// A glob that matches `text` and nothing else.
pub fn escape(text: &str) -> String {
    let mut glob = String::with_capacity(text.len());
    for character in text.chars() {
        if SPECIAL.contains(&character) {
            glob.push('\\');
        }
        glob.push(character);
    }
    glob
}

pub fn rewrite(glob: &str) -> Result<String> {
    rewrite_at(glob, 0)
}

fn rewrite_at(glob: &str, depth: usize) -> Result<String> {
    if depth > MAX_DEPTH {
        return Err(Error::limit(format!("Invalid glob: it nests more than {MAX_DEPTH} groups")));
    }
    let (mut out, mut rest) = (String::new(), glob);
    while let Some(first) = rest.chars().next() {
        let operator = usize::from("?*+@!".contains(first) && rest[1..].starts_with('('));
        let group = rest[operator..].starts_with(['[', '{', '(']).then(|| split_group(&rest[operator..])).flatten();
        let length = group.as_ref().map_or_else(|| token_length(rest), |(length, _)| operator + length);
        let (text, after) = rest.split_at(length);
        let each = |parts: &[&str]| parts.iter().map(|part| rewrite_at(part, depth + 1)).collect::<Result<Vec<_>>>();
        let or_itself = |mut meanings: Vec<String>, itself: String| {
            meanings.push(itself);
            format!("{{{}}}", meanings.join(","))
        };
        let as_named = |parts: &[&str]| each(parts).map(|parts| format!("{}({})", &text[..operator], parts.join("|")));
        let named_plainly = || format!("{}{}", &text[..operator], escape(&text[operator..]));
        out += &match (first, group.as_ref().map(|(_, parts)| &parts[..])) {
            ('[', Some(_)) if text[1..].contains("[:") => with_ranges_for_named_classes(text)?,
            // A name such as `[user-id]` is no valid class.
            ('[', Some(_)) if text.len() > 5 && globset::Glob::new(text).is_err() => escape(text),
            ('[', Some(_)) => or_itself(vec![text.into()], escape(text)),
            ('{', Some(&[only])) => or_itself(range(only)?.map_or_else(|| each(&[only]), Ok)?, escape(text)),
            ('{', Some(parts)) => {
                let after_spaces = parts.iter().filter_map(|part| part.strip_prefix(' '));
                format!("{{{}}}", each(&parts.iter().copied().chain(after_spaces).collect::<Vec<_>>())?.join(","))
            }
            ('(' | '*', Some(parts @ [only])) if !only.contains(',') => as_named(parts)?,
            ('(' | '*', Some([_])) | (_, Some([""])) => text.into(),
            ('(' | '@', Some(parts)) => or_itself(each(parts)?, named_plainly()),
            ('?', Some(parts)) => or_itself([each(parts)?, vec![String::new()]].concat(), named_plainly()),
            (_, Some(_)) => {
                return Err(Error::pattern(format!(
                    "Invalid glob: `{first}(…)` is not supported. Write choices as `{{a,b}}`, leave files out with `exclude`, \
                     or write `[(]` for a parenthesis in a name"
                )));
            }
            (_, None) => text.into(),
        };
        if out.len() > MAX_REWRITTEN_BYTES {
            return Err(Error::limit(format!(
                "Invalid glob: written out, it is longer than {MAX_REWRITTEN_BYTES} bytes"
            )));
        }
        rest = after;
    }
    Ok(out)
}

/// Spells out the likes of `[:digit:]` in a class.
fn with_ranges_for_named_classes(class: &str) -> Result<String> {
    let ranges = NAMED_CLASSES.iter().fold(class.to_owned(), |class, (name, ranges)| class.replace(name, ranges));
    if ranges.contains(":]") {
        return Err(Error::pattern(format!(
            "Invalid glob: {class} has an unknown class; write ranges, as in `[0-9a-z]`"
        )));
    }
    Ok(ranges)
}

/// The globs in `*.ts,*.tsx` or `*.ts|*.tsx`, if it is such a list.
pub fn listed(glob: &str) -> Vec<&str> {
    let parts: Vec<&str> = glob.split([',', '|']).map(str::trim).collect();
    let is_list =
        parts.len() > 1 && parts.iter().all(|part| part.contains('*') && !part.contains(['{', '(', '[', '\\']));
    if is_list { parts } else { Vec::new() }
}

/// One character, or an escape.
fn token_length(text: &str) -> usize {
    text.chars().take(if text.starts_with('\\') { 2 } else { 1 }).map(char::len_utf8).sum()
}

/// The length of the group that `text` opens, and its choices. `None` if it is not closed.
fn split_group(text: &str) -> Option<(usize, Vec<&str>)> {
    if let Some(members) = text.strip_prefix('[') {
        let first_member = 1 + usize::from(members.starts_with(['!', '^']));
        let mut ends = text.match_indices(']').map(|(at, _)| at).filter(|at| *at > first_member);
        let ends_name = |at: usize| {
            let before =
                text[1..at].strip_suffix(':').map(|name| name.trim_end_matches(|c: char| c.is_ascii_lowercase()));
            before.is_some_and(|before| before.ends_with("[:"))
        };
        return Some((ends.find(|at| !ends_name(*at))? + 1, Vec::new()));
    }
    let [open, separator, close] = if text.starts_with('{') { *b"{,}" } else { *b"(|)" };
    // An unclosed group would have every later one look through the rest again.
    memchr::memchr(close, text.as_bytes())?;
    let (mut parts, mut start, mut at, mut depth) = (Vec::new(), 1, 0, 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        depth += i32::from(byte == open) - i32::from(byte == close);
        if depth == 0 || (depth == 1 && byte == separator) {
            parts.push(&text[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            return Some((at + 1, parts));
        }
        if depth > 4 * MAX_DEPTH as i32 {
            break;
        }
        let class = (byte == b'[').then(|| split_group(&text[at..])).flatten();
        at += class.map_or_else(|| token_length(&text[at..]), |(length, _)| length);
    }
    None
}

/// The members of `1..3`, `01..10..2` or `a..c`.
fn range(text: &str) -> Result<Option<Vec<String>>> {
    let (from, to, step) = match text.splitn(4, "..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, Ok(1)),
        [from, to, step] => (from, to, step.trim_start_matches('-').parse::<u32>()),
        _ => return Ok(None),
    };
    let letter = |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|letter| letter as i64);
    let numbers = from.parse::<i64>().ok().zip(to.parse::<i64>().ok());
    let (Some((first, last)), Ok(step @ 1..)) = (numbers.or(letter(from).zip(letter(to))), step) else {
        return Ok(None);
    };
    if first.abs_diff(last) / u64::from(step) >= MAX_RANGE {
        return Err(Error::limit(format!("Invalid glob: a range has more than {MAX_RANGE} members")));
    }
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()).min(20) } else { 0 };
    let spell = |value: i64| {
        if numbers.is_some() { format!("{value:0width$}") } else { escape(&char::from(value as u8).to_string()) }
    };
    let distances = (0..=first.abs_diff(last)).step_by(step as usize);
    Ok(Some(
        distances
            .map(|distance| {
                if first < last { first.wrapping_add_unsigned(distance) } else { first.wrapping_sub_unsigned(distance) }
            })
            .map(spell)
            .collect(),
    ))
}
