//! Gives the texts before and after a patch of our own, from the one that is on disk. Such a patch fits exactly or not at all.

use std::{collections::HashMap, path::Path};

use encoding_rs::Encoding;
use natives_base::{CancelToken, Result};

use super::{FilePatch, Hunk, Operation, Sign, marks::GIT_HEADER, parse};
use crate::{Document, Literally, diff::split_lines};

/// A file that a patch leaves.
pub struct ChangedFile<'a> {
    pub path: String,
    /// Its name before the patch, if it was there.
    origin: Option<String>,
    /// The hunks of each part of the patch that names it.
    steps: Vec<Vec<Hunk<'a>>>,
    is_deleted: bool,
}

/// Binary files and links are left out.
pub fn changed_files<'a>(patch: &'a str, token: &CancelToken) -> Result<Vec<ChangedFile<'a>>> {
    let mut files: Vec<ChangedFile> = Vec::new();
    let mut by_path = HashMap::<String, usize>::new();
    for FilePatch { operation, hunks, .. } in parts(patch, token)? {
        token.heartbeat()?;
        let is_deleted = matches!(operation, Operation::Delete { .. });
        let (origin, path) = match operation {
            Operation::Add(path) | Operation::Copy { to: path, .. } => (None, path),
            Operation::Modify(mut names) | Operation::Fill(mut names) => (Some(names[0].clone()), names.swap_remove(0)),
            Operation::Delete { path, .. } => (Some(path.clone()), path),
            Operation::Rename { from, to } => (Some(from), to),
        };
        let name = origin.as_ref().unwrap_or(&path);
        // Renames happen at once, so one does not move on what another has brought.
        let was_renamed = |file: &ChangedFile| file.origin.as_ref().is_some_and(|origin| *origin != file.path);
        let earlier = by_path.get(name).copied().filter(|index| *name == path || !was_renamed(&files[*index]));
        if earlier.is_some() {
            by_path.remove(name);
        }
        let index = earlier.unwrap_or_else(|| {
            files.push(ChangedFile { path: String::new(), origin, steps: Vec::new(), is_deleted });
            files.len() - 1
        });
        by_path.insert(path.clone(), index);
        let file = &mut files[index];
        (file.path, file.is_deleted) = (path, is_deleted);
        file.steps.push(hunks);
    }
    files.retain(|file| !file.is_deleted);
    Ok(files)
}

/// Each is read alone, since `parse` refuses a whole patch for one binary file.
fn parts<'a>(patch: &'a str, token: &CancelToken) -> Result<Vec<FilePatch<'a>>> {
    let starts = memchr::memmem::find_iter(patch.as_bytes(), GIT_HEADER).filter(|at| patch[..*at].ends_with('\n'));
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in starts.chain([patch.len()]) {
        parts.extend(parse(&patch[start..end], token).unwrap_or_default());
        token.heartbeat()?;
        start = end;
    }
    Ok(parts)
}

impl ChangedFile<'_> {
    /// The old and the new text, as [`Document::plain`] gives them. `None` if one is too large, or the file has changed.
    pub fn texts(
        &self,
        cwd: &Path,
        is_applied: bool,
        encoding: Option<&'static Encoding>,
        max_bytes: usize,
        token: &CancelToken,
    ) -> Result<Option<[String; 2]>> {
        let bytes = match if is_applied { Some(&self.path) } else { self.origin.as_ref() } {
            Some(name) => natives_fs::read_unless_larger(&cwd.join(name), max_bytes)?,
            None => Some(Vec::new()),
        };
        let Some(bytes) = bytes else { return Ok(None) };
        let path = Path::new(&self.path);
        let on_disk = Document::new(path, &bytes, encoding, Literally::default(), token)?;
        let mut other = on_disk.stored.clone();
        for step in 0..self.steps.len() {
            let hunks = &self.steps[if is_applied { self.steps.len() - 1 - step } else { step }];
            let Some(next) = other_side(&other, hunks, is_applied, token)? else { return Ok(None) };
            other = next;
        }
        if other.len() > max_bytes || is_applied && self.origin.is_none() && !other.is_empty() {
            return Ok(None);
        }
        let other = Document::new(path, other.as_bytes(), None, Literally::default(), token)?;
        let sides = if is_applied { [&other, &on_disk] } else { [&on_disk, &other] };
        Ok(Some(sides.map(|side| side.plain().to_owned())))
    }
}

fn other_side(text: &str, hunks: &[Hunk], is_reversed: bool, token: &CancelToken) -> Result<Option<String>> {
    let (absent, dropped) = if is_reversed { (Sign::Removed, Sign::Added) } else { (Sign::Added, Sign::Removed) };
    let (lines, mut at) = (split_lines(text, token)?, 0);
    let mut other = String::with_capacity(text.len());
    for hunk in hunks {
        let start = if is_reversed { hunk.new_start } else { hunk.start };
        let Some(kept) = start.and_then(|start| lines.get(at..start)) else { return Ok(None) };
        other.extend(kept.iter().copied());
        at += kept.len();
        for line in &hunk.lines {
            token.heartbeat()?;
            if line.sign != absent {
                if lines.get(at).and_then(|found| found.strip_suffix(line.ending)) != Some(line.text) {
                    return Ok(None);
                }
                at += 1;
            }
            if line.sign != dropped {
                other.extend([line.text, line.ending]);
            }
        }
    }
    other.extend(lines[at..].iter().copied());
    Ok(Some(other))
}
