//! Breaks text into rows: at line ends, then between words or Chinese and Japanese characters, then between graphemes.

use std::ops::Range;

use natives_base::{Error, Result, check::MAX_TEXT_LENGTH};

use super::{
    graphemes::{self, CR, LF, SPACE, TAB},
    line_breaks,
    styled::{Painter, Styled},
};

/// Every row repeats the hyperlink in force, so a short text can ask for more than the host's heap holds.
const MAX_RESULT_LENGTH: usize = 2 * MAX_TEXT_LENGTH;
const MAX_ROWS: usize = 1 << 22;

pub struct Rows {
    units: Vec<u16>,
    /// Where each row starts, and then where the last one ends.
    bounds: Vec<usize>,
}

impl Rows {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u16]> {
        self.bounds.windows(2).map(|row| &self.units[row[0]..row[1]])
    }
}

pub fn wrap(text: &Styled, width: usize, tab_width: usize) -> Result<Rows> {
    let mut wrapper = Wrapper { plain: &text.plain, width, tab_width, painter: text.painter(), bounds: Vec::new() };
    wrapper.bounds.reserve(8);
    wrapper.bounds.push(0);
    let mut start = 0;
    while start <= text.plain.len() {
        start = wrapper.line(start)?;
    }
    Ok(Rows { units: wrapper.painter.out, bounds: wrapper.bounds })
}

struct Wrapper<'text> {
    plain: &'text [u16],
    width: usize,
    tab_width: usize,
    painter: Painter<'text>,
    bounds: Vec<usize>,
}

/// A run of blanks, which is dropped if the row breaks there.
struct Gap {
    blanks: Range<usize>,
    /// The width of the row up to the end of the run.
    used: usize,
}

impl Wrapper<'_> {
    /// Wraps the line at `start`, and returns where the next one starts: past the end, if there is none.
    fn line(&mut self, mut start: usize) -> Result<usize> {
        let (mut index, mut used, mut gap) = (start, 0, None::<Gap>);
        // Places in this row, since its last gap, beside a Chinese or Japanese character: the index and the width before it.
        let (mut candidates, mut follows_unspaced) = (Vec::new(), false);
        let next_line = loop {
            let rest = &self.plain[index..];
            match rest {
                [] | [LF, ..] => break index + 1,
                [CR, LF, ..] => break index + 2,
                _ => {}
            }
            let (length, columns) = graphemes::first(rest, self.tab_width);
            let is_unspaced = line_breaks::starts_unspaced(rest);
            if (is_unspaced || follows_unspaced)
                && columns > 0
                && used > 0
                && gap.as_ref().is_none_or(|gap| gap.blanks.end < index)
            {
                candidates.push((index, used));
            }
            follows_unspaced = is_unspaced;
            if length == 1 && matches!(rest[0], SPACE | TAB) {
                candidates.clear();
                let first_blank = gap.filter(|gap| gap.blanks.end == index).map_or(index, |gap| gap.blanks.start);
                gap = Some(Gap { blanks: first_blank..index + 1, used: used + columns });
            } else if used + columns > self.width {
                if let Some((end, columns)) =
                    candidates.drain(..).rfind(|(end, _)| line_breaks::allows_break(self.plain, *end))
                {
                    self.row(start..end, end)?;
                    (start, used, gap) = (end, used - columns, None);
                } else if let Some(gap) = gap.take() {
                    if gap.blanks.start > start {
                        self.row(start..gap.blanks.start, gap.blanks.start)?;
                    }
                    (start, used) = (gap.blanks.end, used - gap.used);
                }
                if used + columns > self.width && used > 0 && columns > 0 {
                    self.row(start..index, index)?;
                    (start, used) = (index, 0);
                }
            }
            (index, used) = (index + length, used + columns);
        };
        let overhang = gap.filter(|gap| gap.blanks.end == index && used > self.width);
        self.row(start..overhang.map_or(index, |gap| gap.blanks.start), next_line)?;
        Ok(next_line)
    }

    fn row(&mut self, range: Range<usize>, escapes_end: usize) -> Result<()> {
        self.painter.open_at(range.start);
        self.painter.copy(range, escapes_end);
        self.painter.close();
        if self.bounds.len() > MAX_ROWS || self.painter.out.len() > MAX_RESULT_LENGTH {
            let most = format!("{MAX_ROWS} rows or {MAX_RESULT_LENGTH} characters");
            return Err(Error::limit(format!("Failed to wrap text: the result has more than {most}")));
        }
        self.bounds.push(self.painter.out.len());
        Ok(())
    }
}
