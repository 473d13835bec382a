//! Streams a sheet's XML. Its `dimension` is often wrong, and is not used. A merged cell has its value in its first place.

use std::collections::HashMap;

use natives_base::{Error, Result};

use super::{
    address::{self, MAX_COLUMN, MAX_ROW, column_name, extend_runs, list_runs},
    cells::{Cell, Kind, Values},
    strings::read_rich_text,
    table::Tables,
};
use crate::{
    document::{invalid, too_large},
    office::{
        blocks::Block,
        inline::{Inline, Style},
        package::Relationships,
        xml::{Parser, Tag, Token, is_true},
    },
    output::{Output, Stop},
};

/// A filter can hide every other row.
const MAX_HIDDEN_RUNS: usize = 20;
/// Excel allows 65,530.
const MAX_LINKS: usize = 100_000;

pub struct Sheet<'a> {
    values: &'a Values,
    relationships: &'a Relationships,
    /// Where the last cell was. One without an address follows it.
    row: u32,
    column: u32,
    cell: Cell,
    /// The row and the column of the cell that has each shared formula.
    shared_formulas: HashMap<u32, (u32, u32)>,
    hidden_rows: Vec<(u32, u32)>,
    hidden_columns: Vec<(u32, u32)>,
    links: Vec<Block>,
}

fn outside_grid() -> Error {
    invalid("a cell lies outside the grid of a sheet")
}

fn add_hidden(runs: &mut Vec<(u32, u32)>, first: u32, last: u32) {
    if runs.len() <= MAX_HIDDEN_RUNS {
        extend_runs(runs, first, last);
    }
}

fn hidden_remark(what: &str, runs: &[(u32, u32)], name: fn(u32) -> String) -> Option<Block> {
    let (listed, more) =
        if runs.len() > MAX_HIDDEN_RUNS { (&runs[..MAX_HIDDEN_RUNS], " and more") } else { (runs, "") };
    (!runs.is_empty()).then(|| Block::Remark(format!("Hidden {what}, given above: {}{more}", list_runs(listed, name))))
}

impl<'a> Sheet<'a> {
    pub fn new(values: &'a Values, relationships: &'a Relationships) -> Self {
        Self {
            values,
            relationships,
            row: 0,
            column: 0,
            cell: Cell::default(),
            shared_formulas: HashMap::new(),
            hidden_rows: Vec::new(),
            hidden_columns: Vec::new(),
            links: Vec::new(),
        }
    }

    /// Says whether a cell showed anything, and gives what is to follow the cells.
    pub fn write(mut self, parser: &mut Parser, out: &mut Output) -> std::result::Result<(bool, Vec<Block>), Stop> {
        let (mut tables, mut is_in_data) = (Tables::default(), false);
        let (mut is_row_hidden, mut used_columns) = (false, 0);
        while let Some(token) = parser.next()? {
            let Token::Open(tag) = token else {
                is_in_data &= parser.depth() > 1;
                continue;
            };
            match tag.name() {
                b"c" if is_in_data => {
                    self.begin_cell(&tag)?;
                    self.read_cell(parser)?;
                    let shown = self.values.show(&self.cell)?;
                    if !shown.trim().is_empty() {
                        tables.add(self.row, self.column, &shown, out)?;
                        used_columns = used_columns.max(self.column);
                        if std::mem::take(&mut is_row_hidden) {
                            add_hidden(&mut self.hidden_rows, self.row, self.row);
                        }
                    }
                }
                b"row" if is_in_data => is_row_hidden = self.begin_row(&tag)?,
                b"sheetData" => is_in_data = true,
                b"col" => self.read_column(&tag)?,
                b"hyperlink" => self.read_link(&tag)?,
                _ => {}
            }
        }
        tables.flush(out)?;
        self.hidden_columns.retain(|(first, _)| *first <= used_columns);
        let rows = hidden_remark("rows", &self.hidden_rows, |row| row.to_string());
        let columns = hidden_remark("columns", &self.hidden_columns, column_name);
        let links = (!self.links.is_empty()).then_some(Block::Aside("Links", self.links));
        Ok((used_columns > 0, [rows, columns, links].into_iter().flatten().collect()))
    }

    /// Says whether it is hidden.
    fn begin_row(&mut self, tag: &Tag) -> Result<bool> {
        let mut is_hidden = false;
        (self.row, self.column) = (self.row.saturating_add(1), 0);
        for attribute in tag.attributes() {
            let attribute = attribute?;
            match attribute.name {
                b"r" => self.row = attribute.value.parse().map_err(|_| outside_grid())?,
                b"hidden" => is_hidden = is_true(&attribute.value),
                _ => {}
            }
        }
        Ok(is_hidden)
    }

    fn begin_cell(&mut self, tag: &Tag) -> Result<()> {
        let cell = &mut self.cell;
        (cell.kind, cell.style, cell.has_value) = (Kind::Number, 0, false);
        cell.value.clear();
        cell.formula.clear();
        self.column += 1;
        for attribute in tag.attributes() {
            let attribute = attribute?;
            match attribute.name {
                b"r" => {
                    if let (column @ 1.., row) = address::split(&attribute.value) {
                        self.column = column;
                        self.row = if row.is_empty() { self.row } else { row.parse().map_err(|_| outside_grid())? };
                    }
                }
                b"s" => cell.style = attribute.value.parse().unwrap_or(0),
                b"t" => cell.kind = Kind::named(&attribute.value),
                _ => {}
            }
        }
        if self.column > MAX_COLUMN || !(1..=MAX_ROW).contains(&self.row) { Err(outside_grid()) } else { Ok(()) }
    }

    fn read_cell(&mut self, parser: &mut Parser) -> Result<()> {
        let depth = parser.depth();
        while parser.depth() >= depth {
            let Some(Token::Open(tag)) = parser.next()? else { continue };
            match tag.name() {
                b"v" if self.cell.value.is_empty() => {
                    self.cell.has_value = true;
                    parser.read_text(&mut self.cell.value)?;
                }
                b"is" => {
                    (self.cell.kind, self.cell.has_value) = (Kind::Text, true);
                    self.cell.value.clear();
                    read_rich_text(parser, &mut self.cell.value)?;
                }
                b"f" => {
                    let shared = tag.attribute("si")?.and_then(|index| index.parse().ok());
                    parser.read_text(&mut self.cell.formula)?;
                    if let Some(index) = shared {
                        let (row, column) = *self.shared_formulas.entry(index).or_insert((self.row, self.column));
                        if self.cell.formula.is_empty() {
                            self.cell.formula = format!("(filled from {}{row})", column_name(column));
                        }
                    }
                }
                _ => parser.skip()?,
            }
        }
        Ok(())
    }

    fn read_column(&mut self, tag: &Tag) -> Result<()> {
        let number = |name| tag.attribute(name).map(|value| value.and_then(|value| value.parse().ok()));
        if tag.attribute("hidden")?.is_some_and(|value| is_true(&value))
            && let (Some(first), Some(last)) = (number("min")?, number("max")?)
        {
            add_hidden(&mut self.hidden_columns, first, last);
        }
        Ok(())
    }

    fn read_link(&mut self, tag: &Tag) -> Result<()> {
        let address = self.relationships.address(tag.attribute("id")?.as_deref());
        if let (Some(cells), Some(_)) = (tag.attribute("ref")?, &address) {
            if self.links.len() == MAX_LINKS {
                return Err(too_large(format_args!("a sheet has over {MAX_LINKS} links")));
            }
            let mut text = Inline::default();
            text.push(&cells, Style::Plain, &address);
            self.links.push(Block::Item { depth: (0, 0), number: None, text });
        }
        Ok(())
    }
}
