//! The errors of a text that matches nowhere or in several places, with what a caller needs to correct it.

use std::ops::Range;

use natives_base::{Error, Result};
use serde_json::json;

use super::{
    document::Document,
    endings::content,
    matcher::{Lines, key},
};

pub const MAX_PLACES_LISTED: usize = 100;
const MAX_LEADS: usize = 4;
const MAX_LEAD_LINES: usize = 12;
const MAX_CLOSEST_LINES: usize = 60;
const MAX_CLOSEST_LINE_BYTES: usize = 500;
/// How many of the lines that occur nowhere are compared with every line of the file.
const MAX_COMPARED_LINES: usize = 3;
/// A line that occurs more often says little about the place.
const MAX_VOTES_PER_LINE: usize = 64;

/// `lines` count from 0. `subject` is such as "oldText" or "Hunk 2".
pub fn ambiguous(subject: &str, document: &Document, lines: impl Iterator<Item = usize>, remedy: &str) -> Error {
    let lines: Vec<_> = lines.take(MAX_PLACES_LISTED).map(|line| line + 1).collect();
    let mut listed = lines.iter().take(10).map(usize::to_string).collect::<Vec<_>>().join(", ");
    if lines.len() > 10 {
        listed.push_str(" and more");
    }
    let path = document.path.display();
    let leads = leads(document.plain(), &lines[..lines.len().min(MAX_LEADS)]);
    let message = format!("{subject} matches {path} in several places, at lines {listed}. {remedy}{leads}");
    Error::new("ERR_AMBIGUOUS", message).with(json!({ "lines": lines }))
}

/// The fewest lines above each of `places`, which count from 1, that tell it from the others.
fn leads(text: &str, places: &[usize]) -> String {
    let last = places.iter().max().map_or(0, |last| *last);
    let lines: Vec<_> = text.split('\n').take(last).collect();
    let lead =
        |place: usize, count: usize| &lines[(place - 1).saturating_sub(count).min(lines.len())..place.min(lines.len())];
    let show = |place: &usize| {
        let is_unique =
            |count: &usize| places.iter().filter(|other| lead(**other, *count) == lead(*place, *count)).count() == 1;
        let shown = lead(*place, (1..=MAX_LEAD_LINES).find(is_unique)?);
        let text: Vec<_> = shown.iter().map(|line| excerpt(line, "")).collect();
        Some(format!("\nUp to line {place}:\n{}", text.join("\n")))
    };
    places.iter().filter_map(show).collect()
}

pub fn no_match(subject: &str, document: &Document, lines: &mut Lines, wanted: &[&str]) -> Error {
    let mut problem = format!("{subject} was not found in {}", document.path.display());
    if document.lossy && !wanted.iter().all(|line| line.is_ascii()) {
        problem = format!("{problem}. {}", document.lossy_note());
    }
    no_match_in(&problem, lines, wanted, 0..usize::MAX)
}

/// It shows the closest text that starts within `starts`.
pub fn no_match_in(problem: &str, lines: &mut Lines, wanted: &[&str], starts: Range<usize>) -> Error {
    closest(lines, wanted, starts).map_or_else(|stopped| stopped, |start| no_match_at(problem, lines, start, wanted))
}

pub fn cannot_reindent(subject: &str, document: &Document, lines: &Lines, start: usize, wanted: &[&str]) -> Error {
    let path = document.path.display();
    let problem = format!(
        "{subject} is indented otherwise in {path}, so the indentation of the new text is in doubt. \
         Give every line of both with all the indentation that it has, or is to have, in the file"
    );
    no_match_at(&problem, lines, start, wanted)
}

pub fn no_match_at(problem: &str, lines: &Lines, start: usize, wanted: &[&str]) -> Error {
    let pairs = || lines.lines.iter().skip(start).zip(wanted).map(|(line, wanted)| (content(line), content(wanted)));
    let shown = pairs().take(MAX_CLOSEST_LINES).map(|(line, wanted)| excerpt(line, wanted));
    let (line, text) = (start + 1, shown.collect::<Vec<_>>().join("\n"));
    // In quotes, white space shows.
    let difference =
        pairs().zip(line..).find(|((line, wanted), _)| line != wanted && wanted.len() <= MAX_CLOSEST_LINE_BYTES);
    let past_end = wanted.get(pairs().count()).map(|rest| format!(" The file ends before {:?}.", excerpt(rest, "")));
    let difference = difference.map_or(past_end.unwrap_or_default(), |((line, wanted), at)| {
        let lacks_sign = problem.starts_with("Hunk") && line.strip_prefix(' ') == Some(wanted);
        let hint = if lacks_sign {
            " A line of a hunk has its sign, a space for context, before its indentation."
        } else {
            ""
        };
        format!(" Line {at} is {:?}, not {wanted:?}.{hint}", excerpt(line, wanted))
    });
    Error::new("ERR_NO_MATCH", format!("{problem}.{difference} The closest text is at line {line}:\n{text}"))
        .with(json!({ "closest": { "line": line, "text": text } }))
}

/// The line, or of a long one the part where `wanted` starts or ends.
fn excerpt<'a>(line: &'a str, wanted: &str) -> &'a str {
    if line.len() <= MAX_CLOSEST_LINE_BYTES {
        return line;
    }
    let wanted = wanted.trim();
    let ends = [
        &wanted[..wanted.floor_char_boundary(12)],
        &wanted[wanted.ceil_char_boundary(wanted.len().saturating_sub(12))..],
    ];
    let near = ends.into_iter().find_map(|part| line.find(part)).unwrap_or(0);
    let rest = &line[line.floor_char_boundary(near.saturating_sub(MAX_CLOSEST_LINE_BYTES / 2))..];
    &rest[..rest.floor_char_boundary(MAX_CLOSEST_LINE_BYTES)]
}

/// The first line of the run that is most like `wanted`. Each wanted line votes, by its length, for the starts that
/// would put it on an equal line or, failing that, on a similar one.
pub fn closest(lines: &mut Lines, wanted: &[&str], starts: Range<usize>) -> Result<usize> {
    let mut votes = vec![0f32; lines.lines.len()];
    let mut missing = Vec::new();
    let mut common_votes_left = 8 * votes.len();
    for (index, line) in wanted.iter().enumerate().take(10_000) {
        lines.token.heartbeat()?;
        let id = lines.key_id(line);
        match lines.count(id) {
            0 => missing.push(index),
            count if count > MAX_VOTES_PER_LINE && count > common_votes_left => {}
            count => {
                common_votes_left = common_votes_left.saturating_sub(count);
                let weight = 1.0 + key(line).len() as f32;
                lines.with_key(id).filter_map(|line| line.checked_sub(index)).for_each(|start| votes[start] += weight);
            }
        }
    }
    missing.sort_by_key(|index| std::cmp::Reverse(wanted[*index].len()));
    for &index in missing.iter().take(MAX_COMPARED_LINES) {
        let line = wanted[index].trim();
        let mut pairs = BytePairs::new(line);
        for (start, other) in lines.lines.iter().skip(index).enumerate() {
            if start % 256 == 0 || other.len() > 4096 {
                lines.token.heartbeat()?;
            }
            votes[start] += line.len() as f32 * pairs.similarity(other.trim_ascii()).powi(2);
        }
    }
    let best =
        (starts.start..starts.end.min(votes.len())).rev().max_by(|one, other| votes[*one].total_cmp(&votes[*other]));
    Ok(best.unwrap_or(votes.len().saturating_sub(1)))
}

/// The pairs of neighbouring bytes in a line, whatever their letter case.
struct BytePairs {
    /// By pair: 0 if the line lacks it, and otherwise the last comparison that counted it.
    seen: Vec<u32>,
    comparison: u32,
    distinct: usize,
    length: usize,
}

fn pairs(line: &str) -> impl Iterator<Item = usize> {
    line.as_bytes().windows(2).map(|pair| usize::from(u16::from_le_bytes([pair[0], pair[1]]) | 0x2020))
}

impl BytePairs {
    fn new(line: &str) -> Self {
        let mut seen = vec![0; 1 << 16];
        let distinct = pairs(line).filter(|pair| std::mem::replace(&mut seen[*pair], 1) == 0).count();
        Self { seen, comparison: 1, distinct: distinct.max(1), length: line.len().max(1) }
    }

    /// From 0 to 1. A longer line loses little, since the wanted text may be a part of it.
    fn similarity(&mut self, other: &str) -> f32 {
        self.comparison += 1;
        let mut shared = 0;
        for pair in pairs(other) {
            let seen = &mut self.seen[pair];
            if *seen != 0 && *seen != self.comparison {
                *seen = self.comparison;
                shared += 1;
            }
        }
        let length_ratio = self.length.min(other.len()) as f32 / self.length.max(other.len()) as f32;
        shared as f32 / self.distinct as f32 * (0.75 + 0.25 * length_ratio)
    }
}
