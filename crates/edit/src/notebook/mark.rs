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

/// Each edit without its mark, and with the index of the cell that it names.
pub fn take_marks(edits: &[Edit], sources: &Sources, token: &CancelToken) -> Result<Vec<(Option<usize>, Edit)>> {
    let take = |Edit { old_text, new_text, replace_all }: &Edit| {
        token.heartbeat()?;
        let edit =
            |old: &str, new: &str| Edit { old_text: old.into(), new_text: new.into(), replace_all: *replace_all };
        let Some((number, old)) = split(old_text).filter(|_| !sources.contain(old_text)) else {
            return Ok((None, edit(old_text, new_text)));
        };
        if !(1..=sources.count()).contains(&number) {
            return Err(Error::invalid(format!("There is no cell {number}: the notebook has {}", sources.count())));
        }
        let is_empty = sources.stored(number - 1).is_none_or(|source| source.trim().is_empty());
        if old.is_empty() && !is_empty {
            return Err(Error::invalid(format!(
                "Cell {number} is not empty. After its mark, give the text to replace"
            )));
        }
        let new = split(new_text).filter(|(same, _)| *same == number).map_or(&**new_text, |(_, new)| new);
        Ok((Some(number - 1), edit(old, new)))
    };
    edits.iter().map(take).collect()
}
