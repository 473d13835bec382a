//! Where two texts differ, in bytes.

use std::ops::Range;

use natives_base::{CancelToken, Result};

use super::{changes, split_lines};

/// The runs of changed lines in `old`, and those that take their places in `new`.
pub fn changed_ranges(old: &str, new: &str, token: &CancelToken) -> Result<[Vec<Range<usize>>; 2]> {
    let (old_lines, new_lines) = (split_lines(old, token)?, split_lines(new, token)?);
    let bytes = |text: &str, lines: &[&str], run: &Range<usize>| {
        let start =
            |line: usize| lines.get(line).map_or(text.len(), |line| line.as_ptr().addr() - text.as_ptr().addr());
        start(run.start)..start(run.end)
    };
    let changes = changes(&old_lines, &new_lines, token)?;
    let ranges =
        changes.iter().map(|change| (bytes(old, &old_lines, &change.old), bytes(new, &new_lines, &change.new)));
    Ok(<(Vec<_>, Vec<_>)>::into(ranges.unzip()))
}
