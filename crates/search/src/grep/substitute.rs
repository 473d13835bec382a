//! Works out the replacements of a search pattern in a text.

use std::ops::Range;

use grep_matcher::Matcher;
use natives_base::{CancelToken, Error, Result, check::check_size};
use regex_syntax::hir::{Capture, Hir, HirKind};

use super::{
    backtrack::{Backtracker, Program},
    matcher::Engines,
    pattern::{Pattern, PatternSpec},
};

pub struct Substitution {
    pattern: Pattern,
    parts: Vec<Part>,
    /// Finds the groups in a match, if the replacement has any.
    groups: Option<Program>,
}

enum Part {
    Text(String),
    WholeMatch,
    Group(u32),
}

impl Substitution {
    /// With `fixed_strings` the replacement is plain text. Else it takes `$1`, `${1}`, `$name`, `$0` or `$&`, and `$$` or `\$`.
    pub fn new(spec: &PatternSpec, replacement: &str, token: &CancelToken) -> Result<Self> {
        let pattern = spec.compile(token)?;
        let (hir, extensions) = &pattern.whole;
        let mut groups = groups_of(hir);
        groups.retain(|group| !extensions.contains_key(&group.index));
        let parts =
            if spec.fixed_strings { vec![Part::Text(replacement.into())] } else { parse(replacement, &groups)? };
        let wanted = parts.iter().filter_map(|part| if let Part::Group(index) = part { Some(*index) } else { None });
        let wanted = Vec::from_iter(wanted);
        let groups = (!wanted.is_empty()).then(|| Program::new(hir, extensions, &wanted));
        Ok(Self { pattern, parts, groups })
    }

    /// Gives `replace` each match and its new text, in order. The lines of `text` end in `\n`.
    pub fn each(
        &self,
        text: &str,
        token: &CancelToken,
        mut replace: impl FnMut(Range<usize>, &str) -> Result<()>,
    ) -> Result<()> {
        let engines = Engines::new(self.pattern.clone());
        let (matcher, mut backtracker, mut new) = (engines.matcher(Some(token)), Backtracker::default(), String::new());
        let is_multiline = self.pattern.multiline;
        let mut start = 0;
        for piece in text.split_inclusive(|character| character == '\n' && !is_multiline) {
            let line = if is_multiline { piece } else { piece.strip_suffix('\n').unwrap_or(piece) };
            let (mut at, mut last_end) = (0, None);
            while at <= line.len()
                && let Some(found) = matcher.find_at(line.as_bytes(), at)?
            {
                token.heartbeat()?;
                let range = found.start()..found.end();
                at = range.end + usize::from(range.is_empty());
                // As in sed, nothing matches right after a match, or after the last line.
                let is_past_end = range.start == text.len() && text.ends_with('\n');
                if range.is_empty() && (last_end == Some(range.end) || is_past_end || !line.is_char_boundary(range.end))
                {
                    continue;
                }
                if let Some(groups) = &self.groups {
                    backtracker.find(groups, line.as_bytes(), range.start, Some(token))?;
                }
                let slice = |range| {
                    line.get(range).ok_or_else(|| Error::pattern("Invalid pattern: it matches a part of a character"))
                };
                let whole = slice(range.clone())?;
                new.clear();
                for part in &self.parts {
                    new.push_str(match part {
                        Part::Text(text) => text,
                        Part::WholeMatch => whole,
                        Part::Group(index) => backtracker.group(*index).map_or(Ok(""), slice)?,
                    });
                    check_size("A replacement", new.len())?;
                }
                replace(start + range.start..start + range.end, &new)?;
                last_end = Some(range.end);
            }
            start += piece.len();
        }
        Ok(())
    }
}

/// In the order of their numbers.
fn groups_of(hir: &Hir) -> Vec<&Capture> {
    let (mut groups, mut pending) = (Vec::new(), vec![hir]);
    while let Some(hir) = pending.pop() {
        if let HirKind::Capture(group) = hir.kind() {
            groups.push(group);
        }
        pending.extend(hir.kind().subs());
    }
    groups.sort_by_key(|group| group.index);
    groups
}

fn parse(replacement: &str, groups: &[&Capture]) -> Result<Vec<Part>> {
    let invalid = |problem: String| Error::pattern(format!("Invalid replacement: {problem}"));
    let (mut parts, mut rest) = (Vec::new(), replacement);
    while let Some(at) = rest.find(['$', '\\']) {
        parts.push(Part::Text(rest[..at].into()));
        let (sign, after) = rest[at..].split_at(1);
        let (name, length) = match (sign, after.as_bytes()) {
            (_, [b'$', ..]) => {
                parts.push(Part::Text("$".into()));
                rest = &after[1..];
                continue;
            }
            // Without such a group it is an escape of the code's own, as in C's "\1".
            ("\\", [digit @ b'1'..=b'9', ..]) if usize::from(digit - b'0') <= groups.len() => {
                return Err(invalid(format!("write ${} for a group, not \\{0}", char::from(*digit))));
            }
            ("\\", _) => ("", 0),
            (_, [b'&', ..]) => ("0", 1),
            (_, [b'{' | b'<', ..]) => {
                after[1..].split_once(['}', '>']).map_or(("", 0), |(name, _)| (name, name.len() + 2))
            }
            (_, [first, ..]) => {
                let is_in_name = |next: char| {
                    next.is_ascii_digit() || !first.is_ascii_digit() && (next.is_alphabetic() || next == '_')
                };
                let length = after.find(|next| !is_in_name(next)).unwrap_or(after.len());
                (&after[..length], length)
            }
            (_, []) => ("", 0),
        };
        let group = match name.parse::<usize>() {
            Ok(number) => number.checked_sub(1).and_then(|place| groups.get(place)),
            Err(_) => groups.iter().find(|group| group.name.as_deref() == Some(name)),
        };
        parts.push(match group {
            Some(group) => Part::Group(group.index),
            None if name == "0" => Part::WholeMatch,
            None if length == 0 => Part::Text(sign.into()),
            None => {
                let typed = &after[..after.floor_char_boundary(length.min(40))];
                return Err(invalid(format!("the pattern has no group ${typed}. For a dollar sign, write \\$")));
            }
        });
        rest = &after[length..];
    }
    parts.push(Part::Text(rest.into()));
    Ok(parts)
}
