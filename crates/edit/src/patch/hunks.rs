//! The parts of a hunk that both formats share.

use natives_base::{Error, Result};

use super::{Hunk, HunkLine, Reader, Sign};

pub const NO_CHANGE: &str = "the hunks of this file change nothing: no line has `-` or `+` in its first column";

/// The numbers of `@@ -1,2 +3,4 @@ heading`.
pub struct Header<'a> {
    pub start: usize,
    pub new_start: usize,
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
        let (start, count) = (start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize);
        // An empty span is numbered by the line before it.
        Some((if count == 0 { start } else { start.saturating_sub(1) }, count))
    };
    let ((start, old_lines), (new_start, new_lines)) = (span('-')?, span('+')?);
    Some(Header { start, new_start, old_lines, new_lines, heading: heading.trim() })
}

/// The error for a line without a sign.
pub fn stray(reader: &Reader, line: usize) -> Error {
    let text: String = reader.lines[line].chars().take(100).collect();
    let remedy = format!("Write {:?} to keep this one, or {:?} to add it", format!(" {text}"), format!("+{text}"));
    reader.invalid_at(line, &format!("each line of a hunk must start with a space, `-` or `+`. {remedy}"))
}

pub fn change_nothing(hunks: &[Hunk]) -> bool {
    !hunks.is_empty() && hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| line.sign == Sign::Context)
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

fn without_sign(line: &str) -> &str {
    line.strip_prefix([' ', '-', '+']).unwrap_or(line)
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

/// A line without a sign is taken for context.
pub fn read_body<'a>(reader: &mut Reader<'a, '_>, length: usize, hunk: &mut Hunk<'a>) -> Result<()> {
    let (mut old_has_ended, mut new_has_ended) = (false, false);
    for _ in 0..length {
        let line = reader.lines[reader.at];
        if !is_no_newline_mark(line) {
            let sign = sign(line).unwrap_or(Sign::Context);
            if old_has_ended && sign != Sign::Added || new_has_ended && sign != Sign::Removed {
                return Err(reader.invalid("it follows a line that is marked as the end of the file"));
            }
            let text = without_sign(line);
            let (text, ending) = text.strip_suffix('\r').map_or((text, "\n"), |text| (text, "\r\n"));
            hunk.lines.push(HunkLine { sign, text, ending });
        } else {
            let last = hunk.lines.last_mut().filter(|last| !last.ending.is_empty());
            let last = last.ok_or_else(|| reader.invalid("this mark must follow a line of a hunk"))?;
            // With no LF after it, a CR is part of the text.
            (last.text, last.ending) = (without_sign(reader.lines[reader.at - 1]), "");
            old_has_ended |= last.sign != Sign::Added;
            new_has_ended |= last.sign != Sign::Removed;
            hunk.at_end = true;
        }
        reader.advance()?;
    }
    Ok(())
}
