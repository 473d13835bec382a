//! Streams a sheet's XML. Its `dimension` is often wrong, and is not used. A merged cell has its value in its first place.

use std::collections::HashMap;

use natives_base::{Error, Result};

use super::{
    address::{self, MAX_COLUMN, MAX_ROW, column_name, extend_runs, list_runs},
    cells::{Cell, Kind, Values},
    plain_cell::{self, PlainCell},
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
    output::{Output, Stop, Written},
};

/// A filter can hide every other row.
const MAX_HIDDEN_RUNS: usize = 20;
const MAX_ARRAY_COLUMNS: usize = 1000;
/// Excel allows 65,530.
const MAX_LINKS: usize = 100_000;

pub struct Sheet<'a> {
    values: &'a Values,
    relationships: &'a Relationships,
    /// Where the last cell was. One without an address follows it.
    row: u32,
    column: u32,
    cell: Cell,
    tables: Tables,
    last_used_column: u32,
    /// Until its first value.
    is_new_hidden_row: bool,
    /// The row and the column of the cell that has each shared formula.
    shared_formulas: HashMap<u32, (u32, u32)>,
    /// By column: the last row that an array formula fills there, and the row and the column of its own cell.
    arrays: HashMap<u32, (u32, (u32, u32))>,
    hidden_rows: Vec<(u32, u32)>,
    hidden_columns: Vec<(u32, u32)>,
    links: Vec<Block>,
}

fn filled_from((row, column): (u32, u32)) -> String {
    format!("(filled from {}{row})", column_name(column))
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
            tables: Tables::default(),
            last_used_column: 0,
            is_new_hidden_row: false,
            shared_formulas: HashMap::new(),
            arrays: HashMap::new(),
            hidden_rows: Vec::new(),
            hidden_columns: Vec::new(),
            links: Vec::new(),
        }
    }

    /// Says whether a cell showed anything, and gives what is to follow the cells.
    pub fn write(mut self, parser: &mut Parser, out: &mut Output) -> std::result::Result<(bool, Vec<Block>), Stop> {
        let mut is_in_data = false;
        while let Some(token) = parser.next()? {
            let Token::Open(tag) = token else {
                is_in_data &= parser.depth() > 1;
                continue;
            };
            match tag.name() {
                b"c" if is_in_data => {
                    let [mut address, mut style, mut kind] = Default::default();
                    for attribute in tag.attributes() {
                        let attribute = attribute?;
                        match attribute.name {
                            b"r" => address = attribute.value,
                            b"s" => style = attribute.value,
                            b"t" => kind = attribute.value,
                            _ => {}
                        }
                    }
                    self.begin_cell(&address, &style, &kind)?;
                    self.read_cell(parser)?;
                    self.write_cell(out)?;
                    self.write_plain_cells(parser, out)?;
                }
                b"row" if is_in_data => {
                    self.begin_row(&tag)?;
                    self.write_plain_cells(parser, out)?;
                }
                b"sheetData" => is_in_data = true,
                b"col" => self.read_column(&tag)?,
                b"hyperlink" => self.read_link(&tag)?,
                _ => {}
            }
        }
        self.tables.flush(out)?;
        self.hidden_columns.retain(|(first, _)| *first <= self.last_used_column);
        let rows = hidden_remark("rows", &self.hidden_rows, |row| row.to_string());
        let columns = hidden_remark("columns", &self.hidden_columns, column_name);
        let links = (!self.links.is_empty()).then_some(Block::Aside("Links", self.links));
        Ok((self.last_used_column > 0, [rows, columns, links].into_iter().flatten().collect()))
    }

    fn write_plain_cells(&mut self, parser: &mut Parser, out: &mut Output) -> Written {
        while let Some(PlainCell { address, style, kind, value, length }) = plain_cell::at_start_of(parser.ahead()) {
            self.begin_cell(address, style, kind)?;
            self.cell.value.push_str(value);
            self.write_cell(out)?;
            parser.pass(length);
        }
        Ok(())
    }

    fn write_cell(&mut self, out: &mut Output) -> Written {
        if self.values.is_placeholder(&self.cell)
            && self.cell.formula.is_empty()
            && let Some(&(_, origin)) = self.arrays.get(&self.column).filter(|(last_row, _)| self.row <= *last_row)
        {
            self.cell.formula = filled_from(origin);
        }
        let shown = self.values.show(&self.cell)?;
        if shown.trim().is_empty() {
            return Ok(());
        }
        self.last_used_column = self.last_used_column.max(self.column);
        if std::mem::take(&mut self.is_new_hidden_row) {
            add_hidden(&mut self.hidden_rows, self.row, self.row);
        }
        self.tables.add(self.row, self.column, shown.trim(), out)
    }

    fn begin_row(&mut self, tag: &Tag) -> Result<()> {
        (self.row, self.column, self.is_new_hidden_row) = (self.row.saturating_add(1), 0, false);
        for attribute in tag.attributes() {
            let attribute = attribute?;
            match attribute.name {
                b"r" => self.row = attribute.value.parse().map_err(|_| outside_grid())?,
                b"hidden" => self.is_new_hidden_row = is_true(&attribute.value),
                _ => {}
            }
        }
        Ok(())
    }

    /// An attribute that is missing is empty.
    fn begin_cell(&mut self, address: &str, style: &str, kind: &str) -> Result<()> {
        let cell = &mut self.cell;
        (cell.kind, cell.style, cell.has_value) = (Kind::named(kind), style.parse().unwrap_or(0), false);
        cell.value.clear();
        cell.formula.clear();
        self.column += 1;
        if let (column @ 1.., row) = address::split(address) {
            self.column = column;
            self.row = if row.is_empty() { self.row } else { row.parse().map_err(|_| outside_grid())? };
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
                    if tag.attribute("t")?.as_deref() == Some("array")
                        && let Some((_, last)) =
                            tag.attribute("ref")?.as_deref().and_then(|cells| cells.split_once(':'))
                    {
                        let (last_column, last_row) = address::split(last);
                        let array = (last_row.parse().unwrap_or(0), (self.row, self.column));
                        self.arrays
                            .extend((self.column..=last_column).take(MAX_ARRAY_COLUMNS).map(|column| (column, array)));
                    }
                    parser.read_text(&mut self.cell.formula)?;
                    if let Some(index) = shared {
                        let origin = *self.shared_formulas.entry(index).or_insert((self.row, self.column));
                        if self.cell.formula.is_empty() {
                            self.cell.formula = filled_from(origin);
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
