//! The paragraphs, lists and tables of a page, and their Markdown.

use std::collections::HashSet;

use natives_base::Result;

use super::{
    inline::{Inline, Place, Span},
    package::Package,
};
use crate::{
    document::too_large,
    markdown,
    output::{Output, Written},
};

/// Word allows 63, and PowerPoint 75.
const MAX_COLUMNS: usize = 1000;

/// An item is inside the one before it if this is greater: its level, and then its indent.
pub type Depth = (usize, i32);

pub type Row = Vec<Inline>;

pub enum Block {
    Paragraph(Inline),
    Heading(usize, Inline),
    /// Without a number, it has a bullet.
    Item {
        depth: Depth,
        number: Option<String>,
        text: Inline,
    },
    Table(Vec<Row>),
    Remark(String),
    /// What belongs to a page and is not its text, such as a footer, with a remark that names it.
    Aside(&'static str, Vec<Block>),
    Break(Break),
}

/// The end of a page in Word.
#[derive(Clone, Copy, PartialEq)]
pub enum Break {
    /// It may leave a blank page.
    Typed,
    /// What follows begins a page. Word often says so in two ways at once.
    AtTop,
    /// The paragraph or the row before it ran over to the next page.
    RanOver,
}

pub fn check_columns(count: usize) -> Result<()> {
    if count > MAX_COLUMNS { Err(too_large(format_args!("a table has over {MAX_COLUMNS} columns"))) } else { Ok(()) }
}

/// As lines of text, for a cell or a note, which can hold no blocks.
pub fn flatten(blocks: Vec<Block>) -> Inline {
    let mut all = Inline::default();
    for block in blocks {
        match block {
            Block::Paragraph(text) | Block::Heading(_, text) => all.join("\n", text),
            Block::Item { number, text, .. } => all.join("\n", labelled(number.as_deref().unwrap_or("•"), text)),
            Block::Table(rows) => {
                for row in rows {
                    let mut line = Inline::default();
                    row.into_iter().for_each(|cell| line.join("; ", cell));
                    all.join("\n", line);
                }
            }
            Block::Remark(words) => all.join("\n", format!("({words})").as_str().into()),
            Block::Aside(..) | Block::Break(_) => {}
        }
    }
    all
}

pub fn labelled(label: &str, text: Inline) -> Inline {
    let mut all = Inline::from(label);
    all.join(" ", text);
    all
}

fn inlines(blocks: &[Block]) -> impl Iterator<Item = &Inline> {
    blocks.iter().flat_map(|block| {
        let (text, rows) = match block {
            Block::Paragraph(text) | Block::Heading(_, text) | Block::Item { text, .. } => (Some(text), &[][..]),
            Block::Table(rows) => (None, &rows[..]),
            _ => (None, &[][..]),
        };
        text.into_iter().chain(rows.iter().flatten())
    })
}

/// Writes all of a page but its mark. If it has no text, it says so, and gives the pictures.
pub fn write_page(blocks: &[Block], unit: &str, package: &Package, out: &mut Output) -> Written {
    if !inlines(blocks).any(Inline::has_text) {
        let mut seen = HashSet::new();
        for span in inlines(blocks).flat_map(|text| &text.spans) {
            if let Span::Picture { source, .. } = span
                && seen.insert(source)
                && package.has(source)
            {
                out.image(package.bytes(source)?)?;
            }
        }
        out.lacks_text(&format!("This {unit} has {}", if seen.is_empty() { "no text" } else { "only pictures" }))?;
    }
    write(blocks, package, out)
}

pub fn write(blocks: &[Block], package: &Package, out: &mut Output) -> Written {
    // Many links may share one long address.
    package.spend(inlines(blocks).map(Inline::size).sum())?;
    let mut list = List::default();
    for block in blocks {
        match block {
            Block::Item { depth, number, text } => {
                list.write(*depth, number.as_deref(), text, out)?;
                continue;
            }
            Block::Aside(..) | Block::Break(_) => continue,
            Block::Paragraph(text) => out.block(&text.lines(Place::Paragraph).join("  \n"))?,
            Block::Heading(level, text) => {
                out.block(&markdown::heading(*level, text.lines(Place::Heading).join(" ")))?
            }
            Block::Table(rows) => write_table(rows, out)?,
            Block::Remark(words) => out.remark(words)?,
        }
        list = List::default();
    }
    let mut seen = HashSet::new();
    for span in inlines(blocks).flat_map(|text| &text.spans) {
        if let Span::Note(note) = span
            && seen.insert(&note.label)
        {
            package.spend(note.text.size())?;
            out.block(format!("[^{}]: {}", note.label, note.text.lines(Place::Paragraph).join("  \n    ")).trim_end())?;
        }
    }
    for block in blocks {
        if let Block::Aside(name, blocks) = block {
            out.remark(name)?;
            write(blocks, package, out)?;
        }
    }
    Ok(())
}

fn write_table(rows: &[Row], out: &mut Output) -> Written {
    if rows.iter().flatten().all(Inline::is_blank) {
        return Ok(());
    }
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    for (index, row) in rows.iter().enumerate() {
        let cells = row.iter().map(|cell| cell.lines(Place::Cell).join("<br>"));
        let line = markdown::row(cells.chain(std::iter::repeat(String::new())).take(columns));
        if index == 0 {
            out.block(&line)?;
            out.line(&markdown::header_rule(columns))?;
        } else {
            out.line(&line)?;
        }
    }
    Ok(())
}

/// The items that the next one may be inside, each with the column of its text.
#[derive(Default)]
struct List {
    open: Vec<(Depth, usize)>,
}

impl List {
    /// Word has as many levels.
    const MAX_DEPTH: usize = 9;

    fn write(&mut self, depth: Depth, number: Option<&str>, text: &Inline, out: &mut Output) -> Written {
        let count = self.open.len();
        self.open.retain(|(outer, _)| *outer < depth);
        self.open.truncate(Self::MAX_DEPTH - 1);
        let indent = self.open.last().map_or(0, |(_, column)| *column);
        let digits = number.and_then(|number| number.strip_suffix(['.', ')']));
        let digits = digits.filter(|it| (1..10).contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_digit()));
        // Markdown has no lists with letters, or with numbers such as 1.2, so those follow a bullet.
        let (marker, lines) = match number {
            Some(number) if digits.is_some() => (number, text.lines(Place::Paragraph)),
            Some(number) => ("-", labelled(number, text.clone()).lines(Place::Paragraph)),
            None => ("-", text.lines(Place::Paragraph)),
        };
        let column = indent + marker.len() + 1;
        let item = format!("{:indent$}{marker} {}", "", lines.join(&format!("  \n{:column$}", "")));
        // Only a list that starts at 1 can begin right under a line of text.
        let needs_gap = count == 0 || self.open.len() == count && digits.is_some_and(|digits| digits != "1");
        self.open.push((depth, column));
        if needs_gap { out.block(&item) } else { out.line(&item) }
    }
}
