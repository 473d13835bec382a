//! Turns the bytes of a line into what a match shows.

use std::borrow::Cow;

use natives_base::utf16;

pub struct Excerpt<'a> {
    pub text: Cow<'a, str>,
    pub truncated: bool,
}

pub fn without_line_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// The 1-based UTF-16 position of byte `offset`.
pub fn column(line: &[u8], offset: usize) -> usize {
    let before = &line[..offset];
    1 + if before.is_ascii() { offset } else { utf16::length(&String::from_utf8_lossy(before)) }
}

/// At most `max_columns` UTF-16 units of `line`, centred on the bytes `hit`. No character is cut.
pub fn excerpt(line: &[u8], hit: std::ops::Range<usize>, max_columns: usize) -> Excerpt<'_> {
    if line.len() <= max_columns {
        return Excerpt { text: String::from_utf8_lossy(line), truncated: false };
    }
    // Only this much can show, however long the line is. The slack keeps a cut character out of sight.
    let reach = 3 * max_columns + 8;
    let before = String::from_utf8_lossy(&line[hit.start.saturating_sub(reach)..hit.start]);
    let after = String::from_utf8_lossy(&line[hit.start..line.len().min(hit.start + reach)]);
    let hit_columns = utf16::length(&String::from_utf8_lossy(&line[hit.start..hit.end.min(hit.start + reach)]));

    let margin = max_columns.saturating_sub(hit_columns) / 2;
    let (_, least_left) = utf16::fit(before.chars().rev(), margin);
    let (right_bytes, right) = utf16::fit(after.chars(), max_columns - least_left);
    let (left_bytes, _) = utf16::fit(before.chars().rev(), max_columns - right);
    Excerpt {
        text: format!("{}{}", &before[before.len() - left_bytes..], &after[..right_bytes]).into(),
        truncated: left_bytes < before.len() || right_bytes < after.len(),
    }
}
