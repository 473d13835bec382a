//! The text before, between and after the parts of a patch. It is passed over only if it cannot be a part itself.

use natives_base::Result;

use super::{Reader, hunks, marks};

pub const UNCLOSED: &str = "the fence around the patch is not closed here. Either the patch has been cut off, or a line of a \
                            hunk that looks like a fence lacks its sign";
const MAX_OPENER_BYTES: usize = 200;
const TWO_FORMATS: &str = "a patch is either a unified diff or starts with `*** Begin Patch`, and cannot be both";

/// Passes the lines before line `start`.
pub fn skip_preamble(reader: &mut Reader, start: usize) -> Result<()> {
    while reader.at < start {
        let line = reader.lines[reader.at];
        if line.starts_with('*') && marks::is_section(line) {
            return Err(reader.invalid("`*** Begin Patch` must come before this line"));
        }
        if line.starts_with("@@ ") || line.trim_end() == "@@" {
            return Err(reader.invalid("a file's header must come before this hunk"));
        }
        skip_line(reader)?;
    }
    Ok(())
}

/// Passes on to the next hunk or file of a unified diff. `is_counted` says that what has just ended is known to be whole.
pub fn skip_between_hunks(reader: &mut Reader, is_counted: bool) -> Result<()> {
    let end = reader.at;
    while reader.peek().is_some_and(|line| line.trim().is_empty()) {
        reader.advance()?;
    }
    let (first, is_set_off) = (reader.at, ends_hunk(reader, reader.rest()));
    // After a whole hunk and a clear end, the text may be anything.
    let (mut is_free, mut may_go_on) = (is_counted && is_set_off, is_set_off);
    while let Some(line) = reader.peek().filter(|_| !is_part(reader.rest())) {
        if (marks::starts_envelope(line) || marks::is_section(line)) && !(is_free && line.starts_with(' ')) {
            return Err(reader.invalid(TWO_FORMATS));
        }
        if reader.rest().len() == 1 && !reader.is_line_whole && (line == "@" || marks::GIT_HEADER.starts_with(line)) {
            return Err(reader.invalid("the patch has been cut off: send all of it"));
        }
        if !is_counted && !is_set_off {
            return Err(hunks::stray(reader, first));
        }
        is_free |= is_counted && (is_signature(reader.rest()) || starts_commit(line));
        may_go_on &= reader.at == first || line.starts_with([' ', '-']);
        if !is_free
            && reader.at >= first + usize::from(is_set_off)
            && is_signed(line, may_go_on, is_set_off || first > end)
        {
            return Err(hunks::stray(reader, first));
        }
        skip_line(reader)?;
    }
    Ok(())
}

/// Passes on from `*** End Patch` to the next file, if there is one.
pub fn skip_after_envelope(reader: &mut Reader) -> Result<()> {
    let end = reader.at;
    while let Some(line) = reader.peek().filter(|line| !marks::starts_envelope(line) && !marks::is_section(line)) {
        if marks::starts_diff(reader.rest()) {
            return Err(reader.invalid(TWO_FORMATS));
        }
        let is_mark = line.starts_with("@@") || line.starts_with("*** Move to:") || line.starts_with("*** End of File");
        let is_next = reader.at == end + 1 && !closes(reader, line);
        if is_mark || reader.at > end && is_signed(line, is_next, !is_next) {
            let problem = format!("line {} is part of the patch: move this mark to its end", reader.at + 1);
            return Err(reader.invalid_at(end, &problem));
        }
        skip_line(reader)?;
    }
    Ok(())
}

/// Whether `lines`, which have no sign, start with what cannot be a line of a hunk that has lost it.
pub fn ends_hunk(reader: &Reader, lines: &[&str]) -> bool {
    let Some(line) = lines.first() else { return true };
    let is_title = ["diff ", "Index: ", "index "].iter().any(|start| line.starts_with(start))
        && (1..lines.len().min(3)).any(|next| marks::starts_diff(&lines[next..]));
    is_part(lines) || is_title || closes(reader, line) || line.trim_end() == marks::END
}

/// Of a mail. Removing the line `- ` looks the same, but is followed by a line with a sign.
pub fn is_signature(lines: &[&str]) -> bool {
    matches!(lines, ["-- ", text, ..] if hunks::sign(text).is_none() && !hunks::is_no_newline_mark(text) && !is_part(&lines[1..]))
}

fn is_part(lines: &[&str]) -> bool {
    lines[0].starts_with("@@") || marks::starts_diff(lines)
}

/// As `git format-patch` and `git log` do.
pub fn starts_commit(line: &str) -> bool {
    let name = line.strip_prefix("From ").or(line.strip_prefix("commit ")).unwrap_or("");
    name.bytes().take_while(u8::is_ascii_hexdigit).count() >= 40
}

/// Whether a line looks like one of a hunk. Indented prose is common, so a space counts only where a hunk may go on.
fn is_signed(line: &str, may_go_on: bool, may_be_list: bool) -> bool {
    let is_item = line.strip_prefix("- ").is_some_and(|item| !item.starts_with(char::is_whitespace));
    line.starts_with(['+', '-']) && !(may_be_list && is_item)
        || may_go_on && line.starts_with(' ') && !line.trim().is_empty()
}

/// Whether a line ends the fence, the here-document or the tag around the patch.
fn closes(reader: &Reader, line: &str) -> bool {
    let name = line.trim().trim_start_matches("</").trim_end_matches('>');
    reader.opener.is_some_and(|opener| name.len() >= 3 && opener.contains(name))
}

fn skip_line(reader: &mut Reader) -> Result<()> {
    let line = reader.lines[reader.at];
    let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let precedes_patch = reader.rest().len() > 1 && is_part(&reader.rest()[1..]);
    if closes(reader, line) {
        reader.opener = None;
    } else if line.len() <= MAX_OPENER_BYTES
        && (is_fence || precedes_patch && (line.starts_with('<') || line.contains("<<")))
    {
        reader.opener = Some(line);
    }
    reader.advance()
}
