//! Lays cells out on a grid. Markdown has no spans, so the places that a cell covers stay empty.

use html5ever::local_name as tag;
use natives_base::Result;

use super::{
    dom::{Element, Node, element, is},
    limits::check_output,
};

/// Browsers cut `colspan` to this.
const MAX_SPAN: usize = 1000;

/// The groups of rows, in the order shown.
pub fn sections(table: Node<'_>) -> Vec<Node<'_>> {
    let rank = |section: &Node| match *element(*section)?.tag() {
        tag!("thead") => Some(0),
        tag!("tbody") => Some(1),
        tag!("tfoot") => Some(2),
        _ => None,
    };
    let mut sections: Vec<_> = table.children().filter(|child| rank(child).is_some()).collect();
    sections.sort_by_key(rank);
    sections
}

pub fn is_cell(node: Node) -> bool {
    is(node, &tag!("td")) || is(node, &tag!("th"))
}

/// Whether it arranges a page rather than data: it says so, or it holds tables and has no header.
pub fn is_layout(table: Node) -> bool {
    let cells = || table.children().flat_map(|section| section.children()).flat_map(|row| row.children());
    let has_header =
        || table.children().any(|child| is(child, &tag!("thead"))) || cells().any(|cell| is(cell, &tag!("th")));
    element(table).is_some_and(|table| table.has(tag!("role"), "presentation") || table.has(tag!("role"), "none"))
        || !has_header() && table.descendants().skip(1).any(|inner| is(inner, &tag!("table")))
}

#[derive(Default)]
pub struct Grid {
    /// Each cell with its column.
    rows: Vec<Vec<(usize, String)>>,
    /// For each column, how many rows there are until it is free.
    covered_until: Vec<usize>,
    /// The delimiter of each column in which a cell starts, and of those before it.
    delimiters: Vec<&'static str>,
    column: usize,
    bytes: usize,
    pub has_header: bool,
}

impl Grid {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A `rowspan` ends with its section.
    pub fn next_section(&mut self) {
        self.covered_until.clear();
    }

    pub fn next_row(&mut self) {
        self.rows.push(Vec::new());
        self.column = 0;
    }

    pub fn push(&mut self, cell: &Element, text: String) -> Result<()> {
        let row = self.rows.len() - 1;
        while self.covered_until.get(self.column).is_some_and(|until| *until > row) {
            self.column += 1;
        }
        let end = self.column + cell.number(tag!("colspan")).unwrap_or(1).clamp(1, MAX_SPAN);
        self.bytes += text.len();
        check_output(self.bytes + 3 * (self.rows.len() + 2) * self.delimiters.len().max(self.column))?;
        let height = cell.number(tag!("rowspan")).map_or(1, |rows| if rows == 0 { usize::MAX } else { rows });
        if height > 1 {
            self.covered_until.resize(self.covered_until.len().max(end), 0);
            self.covered_until[self.column..end].fill(row.saturating_add(height));
        }
        if self.delimiters.len() <= self.column {
            self.delimiters.resize(self.column, "---");
            self.delimiters.push(delimiter(cell));
        }
        self.rows[row].push((self.column, text));
        self.column = end;
        Ok(())
    }

    /// `None` if no cell has content.
    pub fn render(&self) -> Option<String> {
        if self.bytes == 0 {
            return None;
        }
        let mut out = String::new();
        let (header, body) =
            if self.has_header { (&self.rows[0][..], &self.rows[1..]) } else { (&[][..], &self.rows[..]) };
        self.write_row(header, &mut out);
        out.extend(["\n| ", &self.delimiters.join(" | "), " |"]);
        for row in body.iter().filter(|row| !row.is_empty()) {
            out.push('\n');
            self.write_row(row, &mut out);
        }
        Some(out)
    }

    fn write_row(&self, row: &[(usize, String)], out: &mut String) {
        let mut cells = row.iter().peekable();
        out.push('|');
        for column in 0..self.delimiters.len() {
            out.extend([" ", cells.next_if(|(start, _)| *start == column).map_or("", |(_, text)| text), " |"]);
        }
    }
}

fn delimiter(cell: &Element) -> &'static str {
    match cell.style("text-align").or_else(|| cell.get(tag!("align")).map(str::to_ascii_lowercase)).as_deref() {
        Some("left") => ":--",
        Some("center") => ":-:",
        Some("right") => "--:",
        _ => "---",
    }
}
