//! The `*** Begin Patch` format of OpenAI's models.

use std::path::Path;

use natives_base::Result;

use super::{
    FilePatch, Hunk, HunkLine, Operation, Reader, Sign, hunks,
    marks::{self, BEGIN, END, is_section},
    names, prose,
};

const NAMED_TWICE: &str = "in `*** Begin Patch`, a file has no lines with `---` and `+++`: leave them out";

pub fn parse<'a>(reader: &mut Reader<'a, '_>) -> Result<Vec<FilePatch<'a>>> {
    let mut files = Vec::new();
    reader.advance()?;
    loop {
        // Without its last line, the patch may have been cut short.
        let line = reader.peek().ok_or_else(|| reader.invalid("the patch must end with `*** End Patch`"))?.trim();
        let named = |prefix| line.strip_prefix(prefix).and_then(path_in);
        let (operation, hunks) = if let Some(path) = named("*** Add File:") {
            reader.advance()?;
            (Operation::Add(path), vec![added_lines(reader)?])
        } else if let Some(path) = named("*** Delete File:") {
            reader.advance()?;
            (Operation::Delete { path, verify: false }, Vec::new())
        } else if let Some(path) = named("*** Update File:") {
            reader.advance()?;
            update(reader, path)?
        } else if line == END {
            // It may stand after each file.
            prose::skip_after_envelope(reader)?;
            match reader.peek() {
                None => return Ok(files),
                Some(line) if marks::starts_envelope(line) => reader.advance()?,
                Some(_) => {}
            }
            continue;
        } else if line.is_empty() {
            reader.advance()?;
            continue;
        } else {
            return Err(
                reader.invalid("expected `*** Add File:`, `*** Update File:`, `*** Delete File:` or `*** End Patch`")
            );
        };
        files.push(FilePatch { operation, executable: None, hunks });
    }
}

/// It may be in quotes or in backticks.
fn path_in(text: &str) -> Option<String> {
    let text = text.trim();
    let bare = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(text);
    if bare.starts_with('"') && bare.ends_with('"') { names::name(bare) } else { Some(bare.into()) }
        .filter(|path| !path.is_empty())
}

fn added_lines<'a>(reader: &mut Reader<'a, '_>) -> Result<Hunk<'a>> {
    let mut hunk = Hunk::default();
    let start = reader.at;
    let is_other = |lines: &[&str]| lines[0].starts_with([' ', '-']);
    hunks::read_body(reader, hunks::body_length(reader.rest(), is_other), &mut hunk)?;
    if reader.peek().is_some_and(|line| !line.trim().is_empty() && !line.trim_start().starts_with("***")) {
        return Err(reader.invalid("each line of a new file must start with `+`"));
    }
    // A file that holds a patch has its first mark too.
    let mut content = hunk.lines.iter().take_while(|line| !line.text.contains(BEGIN));
    if let Some(mark) =
        content.position(|line| line.text.starts_with("***") && (is_section(line.text) || line.text == END))
    {
        return Err(reader.invalid_at(start + mark, "a mark of the patch must not start with `+`"));
    }
    if reader.lines.get(start).is_some_and(|line| line.starts_with("+++ b/")) {
        return Err(reader.invalid_at(start, NAMED_TWICE));
    }
    hunk.lines = hunk.lines.into_iter().map(|line| HunkLine { sign: Sign::Added, ..line }).collect();
    Ok(hunk)
}

fn update<'a>(reader: &mut Reader<'a, '_>, path: String) -> Result<(Operation, Vec<Hunk<'a>>)> {
    let section = reader.at - 1;
    let mut to = None;
    if let Some(text) = reader.peek().and_then(|line| line.strip_prefix("*** Move to:")) {
        let name = path_in(text).filter(|to| *to == path || !Path::new(&path).starts_with(to));
        to = Some(name.ok_or_else(|| reader.invalid("expected the file's new path, and not a folder's"))?);
        reader.advance()?;
    }
    if marks::has_names(reader.rest()) && reader.rest().get(2).is_some_and(|line| line.starts_with("@@")) {
        return Err(reader.invalid(NAMED_TWICE));
    }
    let (mut hunks, mut hunk) = (Vec::<Hunk>::new(), Hunk::default());
    while let Some(line) = reader.peek() {
        if line.trim_end() == "*** End of File" {
            hunks.last_mut().ok_or_else(|| reader.invalid("this mark must follow a hunk"))?.at_end = true;
        } else if line.starts_with("***") {
            break;
        } else if let Some(header) = hunks::header(line) {
            (hunk.start, hunk.new_start) = (Some(header.start), Some(header.new_start));
            hunk.heading = Some(header.heading);
        } else if let Some(anchor) = line.strip_prefix("@@") {
            let anchor = anchor.trim().trim_end_matches("@@").trim_end();
            if !matches!(anchor, "" | "...") {
                hunk.anchors.push(anchor);
            }
        } else if let length @ 1.. = hunks::body_length(reader.rest(), |_| false) {
            hunks::read_body(reader, length, &mut hunk)?;
            hunks.push(std::mem::take(&mut hunk));
            continue;
        } else if hunks::is_blank(line) {
            reader.at += reader.rest().iter().take_while(|line| hunks::is_blank(line)).count();
            continue;
        } else {
            return Err(hunks::stray(reader, reader.at));
        }
        reader.advance()?;
    }
    if hunk.start.is_some() || !hunk.anchors.is_empty() {
        let line = reader.lines[..reader.at].iter().rposition(|line| line.starts_with("@@")).unwrap_or(0);
        return Err(reader.invalid_at(line, "the hunk has no lines"));
    }
    match to {
        Some(to) => Ok((Operation::Rename { from: path, to }, hunks)),
        None if hunks.is_empty() => Err(reader.invalid(&format!("the update of {path} has no hunk"))),
        None if hunks::change_nothing(&hunks) => Err(reader.invalid_at(section, hunks::NO_CHANGE)),
        None => Ok((Operation::Modify(vec![path]), hunks)),
    }
}
