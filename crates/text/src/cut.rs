//! Takes a range of columns out of a line.

use natives_base::{Error, Result, check::MAX_TEXT_LENGTH};

use super::{
    graphemes::{self, SPACE},
    styled::Styled,
};

/// The graphemes that start in the `length` columns from `start`, and their width. If `strict`, they also end there.
pub fn slice(line: &Styled, start: usize, length: usize, strict: bool, tab_width: usize) -> (Vec<u16>, usize) {
    let advance = |(mut index, mut column): (usize, usize), target: usize, strict: bool| {
        while index < line.plain.len() && column < target {
            let (units, width) = graphemes::first(&line.plain[index..], tab_width);
            if strict && column + width > target {
                break;
            }
            (index, column) = (index + units, column + width);
        }
        (index, column)
    };
    let (first, first_column) = advance((0, 0), start, false);
    let (end, end_column) = advance((first, first_column), start.saturating_add(length), strict);
    if first == end {
        return (Vec::new(), 0);
    }
    let mut painter = line.painter();
    painter.skip_to(first);
    painter.open_at(first);
    painter.copy(first..end, if end == line.plain.len() { usize::MAX } else { end });
    painter.close();
    (painter.out, end_column - first_column)
}

/// Every character of `ellipsis` is one column wide.
pub fn truncate(text: &Styled, width: usize, ellipsis: &str, pad: bool, tab_width: usize) -> Result<Vec<u16>> {
    if pad && width > MAX_TEXT_LENGTH {
        return Err(Error::limit(format!("Invalid width: cannot pad to more than {MAX_TEXT_LENGTH} columns")));
    }
    let whole = graphemes::width(&text.plain, tab_width);
    let (mut out, used) = if whole <= width {
        let mut painter = text.painter();
        painter.copy(0..text.plain.len(), usize::MAX);
        (painter.out, whole)
    } else {
        let ellipsis = ellipsis.encode_utf16().take(width);
        let reserved = ellipsis.clone().count();
        let (mut out, kept) = slice(text, 0, width - reserved, true, tab_width);
        out.extend(ellipsis);
        (out, kept + reserved)
    };
    if pad {
        out.resize(out.len() + width - used, SPACE);
    }
    Ok(out)
}
