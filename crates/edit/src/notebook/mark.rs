//! An old text may begin with the mark that `readDocument` gives a cell. Nothing else tells equal cells apart, or names
//! an empty one.

use natives_base::{CancelToken, Error, Result};

use super::locate::Sources;
use crate::Edit;

pub const START: &str = "<!-- Cell ";

/// The cell's number, and the text after the mark's line.
fn split(text: &str) -> Option<(usize, &str)> {
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    let label = line.trim_end().strip_prefix(START)?.strip_suffix(" -->")?;
    Some((label.split(':').next()?.parse().ok()?, rest))
}

/// Without the blank line, the fence and the remark that `readDocument` puts round a cell's source.
fn as_source(shown: &str) -> &str {
    let text = shown.trim_matches('\n');
    match text.split_once('\n') {
        Some((opening, code)) if opening.starts_with("```") => {
            let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
            code.strip_suffix(fence).and_then(|code| code.strip_suffix('\n')).unwrap_or(code)
        }
        _ if matches!(text, "<!-- Empty -->" | "<!-- Blank -->") => "",
        _ => text,
    }
}

/// Each edit without its mark, and with the index of the cell that it names.
pub fn take_marks(edits: &[Edit], sources: &Sources, token: &CancelToken) -> Result<Vec<(Option<usize>, Edit)>> {
    let take = |Edit { old_text, new_text, replace_all }: &Edit| {
        token.heartbeat()?;
        let edit =
            |old: &str, new: &str| Edit { old_text: old.into(), new_text: new.into(), replace_all: *replace_all };
        let (same_mark, new) = split(new_text).unzip();
        let is_mark = |line: &str| split(line).is_some() && !old_text.contains(line) && !sources.contain(line);
        if new_text.lines().skip(usize::from(same_mark == split(old_text).map(|(number, _)| number))).any(is_mark) {
            return Err(Error::invalid(
                "The new text has a cell's mark, but an edit changes only the source of cells. To add a cell, edit the notebook's JSON",
            ));
        }
        let Some((number, old)) = split(old_text).filter(|_| !sources.contain(old_text)) else {
            return Ok((None, edit(old_text, new_text)));
        };
        if !(1..=sources.count()).contains(&number) {
            return Err(Error::invalid(format!("There is no cell {number}: the notebook has {}", sources.count())));
        }
        let source = sources.stored(number - 1).unwrap_or_default();
        let is_as_shown = old.starts_with('\n') && !source.contains(old);
        let (old, is_empty) = (if is_as_shown { as_source(old) } else { old }, source.trim().is_empty());
        if old.is_empty() && !is_empty {
            return Err(Error::invalid(format!(
                "Cell {number} is not empty. After its mark, give the text to replace"
            )));
        }
        let new = new
            .filter(|_| same_mark == Some(number))
            .map_or(&**new_text, |new| if is_as_shown { as_source(new) } else { new });
        Ok((Some(number - 1), edit(old, new)))
    };
    edits.iter().map(take).collect()
}
