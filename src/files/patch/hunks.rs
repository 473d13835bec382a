//! The parts of a hunk that both formats share.

use super::{Hunk, HunkLine, Reader, Sign};
use crate::error::Result;

pub const STRAY_LINE: &str = "each line of a hunk must start with a space, `-` or `+`";

/// The numbers of `@@ -1,2 +3,4 @@ heading`.
pub struct Header<'a> {
    pub start: usize,
    pub old_lines: usize,
    pub new_lines: usize,
    pub heading: &'a str,
}

pub fn header(line: &str) -> Option<Header<'_>> {
    let rest = line.strip_prefix("@@")?;
    let (numbers, heading) = rest.split_once("@@").unwrap_or((rest, ""));
    let mut spans = numbers.split_whitespace();
    let mut span = |sign: char| {
        let span = spans.next()?.strip_prefix(sign)?;
        let (start, count) = span.split_once(',').unwrap_or((span, "1"));
        Some((start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize))
    };
    let ((start, old_lines), (_, new_lines)) = (span('-')?, span('+')?);
    // An empty span is numbered by the line before it.
    let start = if old_lines == 0 { start } else { start.saturating_sub(1) };
    Some(Header { start, old_lines, new_lines, heading: heading.trim() })
}

/// Editors and models drop the space of an empty context line.
pub fn is_blank(line: &str) -> bool {
    matches!(line, "" | "\r")
}

pub fn sign(line: &str) -> Option<Sign> {
    match line.as_bytes().first() {
        Some(b' ') => Some(Sign::Context),
        Some(b'-') => Some(Sign::Removed),
        Some(b'+') => Some(Sign::Added),
        _ => is_blank(line).then_some(Sign::Context),
    }
}

/// Git translates the rest of `\ No newline at end of file`.
pub fn is_no_newline_mark(line: &str) -> bool {
    line.starts_with("\\ ")
}

/// How many lines at the start of `lines` can be a hunk's, not counting blank ones at their end.
pub fn body_length(lines: &[&str], is_header: impl Fn(&[&str]) -> bool) -> usize {
    let belongs =
        |at: &usize| (sign(lines[*at]).is_some() || is_no_newline_mark(lines[*at])) && !is_header(&lines[*at..]);
    let length = (0..lines.len()).take_while(belongs).count();
    lines[..length].iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1)
}

pub fn read_body<'a>(reader: &mut Reader<'a, '_>, length: usize, hunk: &mut Hunk<'a>) -> Result<()> {
    let (mut old_has_ended, mut new_has_ended) = (false, false);
    for _ in 0..length {
        let line = reader.lines[reader.at];
        if let Some(sign) = sign(line) {
            if old_has_ended && sign != Sign::Added || new_has_ended && sign != Sign::Removed {
                return Err(reader.invalid("it follows a line that is marked as the end of the file"));
            }
            let text = if is_blank(line) { line } else { &line[1..] };
            let (text, ending) = text.strip_suffix('\r').map_or((text, "\n"), |text| (text, "\r\n"));
            hunk.lines.push(HunkLine { sign, text, ending });
        } else {
            let last = hunk.lines.last_mut().filter(|last| !last.ending.is_empty());
            let last = last.ok_or_else(|| reader.invalid("this mark must follow a line of a hunk"))?;
            // With no LF after it, a CR is part of the text.
            let marked = reader.lines[reader.at - 1];
            (last.text, last.ending) = (if is_blank(marked) { marked } else { &marked[1..] }, "");
            old_has_ended |= last.sign != Sign::Added;
            new_has_ended |= last.sign != Sign::Removed;
            hunk.at_end = true;
        }
        reader.advance()?;
    }
    Ok(())
}
