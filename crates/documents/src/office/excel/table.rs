//! Lays cells out as tables. Small gaps are kept, so that a cell's address can be counted from a table's corner. After a
//! large one, a remark gives the address.

use std::ops::Range;

use super::address::{MAX_COLUMN, column_name, list_runs};
use crate::{
    document::too_large,
    markdown,
    output::{Output, Written},
};

/// The most empty rows or columns in a row that are written.
const MAX_GAP: u32 = 10;
/// A table's width is told from this many rows, or fewer if they are long. A wider row after them begins a new table.
const BATCH_ROWS: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_BYTES: usize = 64 << 20;
/// In a wider table, a row ends after its last value.
const MAX_PADDED_COLUMNS: usize = 100;

struct Cell {
    row: u32,
    column: u32,
    markdown: Range<usize>,
}

#[derive(Default)]
pub struct Tables {
    /// The batch that is not yet written.
    cells: Vec<Cell>,
    markdown: String,
    row_count: usize,
    /// Those of the open table, in order.
    columns: Vec<u32>,
    last_row: u32,
}

fn is_near(before: u32, after: u32) -> bool {
    after > before && after - before <= MAX_GAP + 1
}

impl Tables {
    pub fn add(&mut self, row: u32, column: u32, text: &str, out: &mut Output) -> Written {
        let last = self.cells.last().map(|cell| cell.row);
        if last != Some(row) {
            if self.row_count == BATCH_ROWS || self.size() > BATCH_BYTES || last.is_some_and(|last| !is_near(last, row))
            {
                self.flush(out)?;
            }
            self.row_count += 1;
        }
        let start = self.markdown.len();
        if text
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'%' | b'\''..=b')' | b'+'..=b';' | b'?'..=b'Z' | b'a'..=b'z' | 0x80..))
        {
            // Most values have nothing to escape.
            self.markdown.push_str(text);
        } else if text.bytes().any(|byte| byte < b' ' && !matches!(byte, b'\n' | b'\r' | b'\t')) {
            self.markdown.push_str(&markdown::cell(&text.replace(|it| it < ' ' && it != '\n', " ")));
        } else {
            self.markdown.push_str(&markdown::cell(text));
        }
        self.cells.push(Cell { row, column, markdown: start..self.markdown.len() });
        if self.size() > MAX_BATCH_BYTES {
            return Err(too_large(format_args!(
                "a row has over {} MiB of text",
                (MAX_BATCH_BYTES - BATCH_BYTES) >> 20
            ))
            .into());
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.markdown.len() + size_of_val(&*self.cells)
    }

    pub fn flush(&mut self, out: &mut Output) -> Written {
        let Some(first_row) = self.cells.first().map(|cell| cell.row) else { return Ok(()) };
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        let fits = |cell: &Cell| self.columns.binary_search(&cell.column).is_ok();
        let mut needs_header = !is_near(self.last_row, first_row) || !self.cells.iter().all(fits);
        if needs_header {
            self.begin_table(first_row, out)?;
        }
        for cells in self.cells.chunk_by(|left, right| left.row == right.row) {
            for _ in self.last_row + 1..cells[0].row {
                out.line(&self.line(&[], false))?;
            }
            if std::mem::take(&mut needs_header) {
                out.block(&self.line(cells, true))?;
                out.line(&markdown::header_rule(self.columns.len()))?;
            } else {
                out.line(&self.line(cells, false))?;
            }
            self.last_row = cells[0].row;
        }
        self.cells.clear();
        self.markdown.clear();
        self.row_count = 0;
        Ok(())
    }

    fn begin_table(&mut self, row: u32, out: &mut Output) -> Written {
        let mut used: Vec<_> = self.cells.iter().map(|cell| cell.column).collect();
        if is_near(self.last_row, row) && self.columns.len() <= MAX_PADDED_COLUMNS {
            used.append(&mut self.columns);
        }
        used.sort_unstable();
        used.dedup();
        let runs: Vec<_> =
            used.chunk_by(|left, right| is_near(*left, *right)).map(|it| (it[0], it[it.len() - 1])).collect();
        self.columns = runs.iter().flat_map(|(first, last)| *first..=*last).collect();
        let is_first = std::mem::replace(&mut self.last_row, row - 1) == 0;
        let corner = format!("From cell {}{row}", column_name(used[0]));
        match runs[..] {
            [(1, _)] if row == 1 && is_first => Ok(()),
            [_] => out.remark(&corner),
            _ => out.remark(&format!("{corner}, in the columns {}", list_runs(&runs, column_name))),
        }
    }

    fn line(&self, cells: &[Cell], is_header: bool) -> String {
        let is_padded = is_header || self.columns.len() <= MAX_PADDED_COLUMNS;
        let last = if is_padded { MAX_COLUMN } else { cells.last().map_or(self.columns[0], |cell| cell.column) };
        let mut cells = cells.iter().peekable();
        markdown::row(self.columns.iter().take_while(|column| **column <= last).map(|column| {
            // Of two cells with one address, the later one counts.
            let cell = std::iter::from_fn(|| cells.next_if(|cell| cell.column == *column)).last();
            cell.map_or("", |cell| &self.markdown[cell.markdown.clone()])
        }))
    }
}
