//! Finds where a hunk of a unified diff ends. Its header's counts may be wrong, and the patch may have been cut off.

use natives_base::Result;

use super::{
    Hunk, Reader, Shortfall, Sign,
    hunks::{self, Header},
    marks, names, prose,
};

/// The hunk, and whether it has exactly the lines that its header counts.
pub fn read<'a>(reader: &mut Reader<'a, '_>) -> Result<(Hunk<'a>, bool)> {
    let (at, line) = (reader.at, reader.lines[reader.at]);
    if line.starts_with("@@@") {
        return Err(reader.invalid("the combined diff of a merge cannot be applied"));
    }
    let header = hunks::header(line);
    let heading = match &header {
        Some(header) => header.heading,
        None => line.split("@@").map(str::trim).filter(|part| !matches!(*part, "" | "...")).last().unwrap_or(""),
    };
    let (start, new_start) = header.as_ref().map(|header| (header.start, header.new_start)).unzip();
    let mut hunk = Hunk { start, new_start, heading: Some(heading), ..Hunk::default() };
    reader.advance()?;
    let counted = header.as_ref().and_then(|header| counted_length(reader, header));
    let length = counted.unwrap_or_else(|| hunks::body_length(reader.rest(), is_next_file));
    if length == 0 {
        return Err(match reader.peek().filter(|line| hunks::sign(line).is_none() && !line.starts_with("@@")) {
            Some(_) => hunks::stray(reader, reader.at),
            None => reader.invalid_at(at, "the hunk has no lines"),
        });
    }
    hunks::read_body(reader, length, &mut hunk)?;
    if counted.is_none() {
        if reader.lines[reader.at - 1].starts_with("+++ ") && reader.peek().is_some_and(|line| line.starts_with("@@")) {
            return Err(reader.invalid_at(reader.at - 1, "a file's header must have a line with `---` before this one"));
        }
        hunk.shortfall = header.map_or(Ok(None), |header| shortfall(reader, at, &header, &hunk))?;
    }
    Ok((hunk, counted.is_some()))
}

/// For a hunk that is not as `header`, at line `at`, counts it. The reader is at its end.
fn shortfall(reader: &Reader, at: usize, header: &Header, hunk: &Hunk) -> Result<Option<Shortfall>> {
    let [context, removed, added] = [Sign::Context, Sign::Removed, Sign::Added].map(|sign| hunk.count(sign));
    let (old, new) = (context + removed, context + added);
    let span = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
    let refusal = |problem: &str| {
        let counts = format!("{old} old and {new} new lines, not {} and {}", header.old_lines, header.new_lines);
        let mended = format!("@@ -{} +{} @@", span(header.start, old), span(header.new_start, new));
        reader.invalid_at(at, &format!("the hunk has {counts}. {problem}. If it is whole, start it with `{mended}`"))
    };
    if removed + added == 0 && header.old_lines != header.new_lines {
        return Err(refusal("Its lines with `-` or `+` may have lost that sign"));
    }
    let (Some(old_lines), Some(new_lines)) = (header.old_lines.checked_sub(old), header.new_lines.checked_sub(new))
    else {
        return Ok(None);
    };
    let blank_lines = reader.rest().iter().take_while(|line| hunks::is_blank(line)).count();
    if old_lines == 0 && new_lines <= blank_lines && hunk.lines.last().is_some_and(|last| last.sign == Sign::Added) {
        return Err(refusal("An empty line that is added must be `+`"));
    }
    if blank_lines < reader.rest().len() {
        return Ok(None);
    }
    let error = refusal("The patch may have been cut off: send all of it");
    Ok(Some(Shortfall { old_lines, new_lines, is_line_whole: reader.is_line_whole, error }))
}

/// Removing `-- x` and adding `++ y` looks the same, but is rarely followed by a hunk.
fn is_next_file(lines: &[&str]) -> bool {
    marks::has_names(lines) && lines.get(2).is_none_or(|line| line.starts_with("@@"))
}

/// The length that the header's counts give, unless they are evidently wrong. They vouch for context that lacks its sign.
fn counted_length(reader: &Reader, header: &Header) -> Option<usize> {
    let lines = reader.rest();
    let (mut old, mut new, mut length) = (header.old_lines, header.new_lines, 0);
    while old + new > 0 || lines.get(length).is_some_and(|line| hunks::is_no_newline_mark(line)) {
        let line = lines.get(length)?;
        if !hunks::is_no_newline_mark(line) {
            let sign =
                hunks::sign(line).or_else(|| (!prose::ends_hunk(reader, &lines[length..])).then_some(Sign::Context))?;
            old = old.checked_sub(usize::from(sign != Sign::Added))?;
            new = new.checked_sub(usize::from(sign != Sign::Removed))?;
        }
        if is_next_file(&lines[length..]) && lines.len() > length + 2 && names_one_file(line, lines[length + 1]) {
            return None;
        }
        length += 1;
    }
    let rest = &lines[length..];
    // An indented string in a program ends in a line of spaces.
    let has_more = rest[..hunks::body_length(rest, is_next_file)].iter().any(|line| !line.trim().is_empty());
    (prose::is_signature(rest) || !has_more).then_some(length)
}

fn names_one_file(old: &str, new: &str) -> bool {
    let (old, new) = (&old[4..], &new[4..]);
    old.starts_with("a/") && new.starts_with("b/")
        || names::is_absent(old)
        || names::is_absent(new)
        || old == new && old.contains('.')
}
