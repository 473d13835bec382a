//! Tables. A merged cell has its text in its first place, and a page ends only between rows.

use natives_base::Result;

use super::story::{Story, is_removed};
use crate::office::{
    blocks::{Block, Break, Row, check_columns, flatten},
    inline::Inline,
    tree::Element,
};

/// Rows and cells may be inside content controls and tracked changes.
fn collect<'a>(parent: Element<'a>, name: &str, found: &mut Vec<Element<'a>>) {
    for child in parent.children().filter(|child| !is_removed(*child)) {
        if child.name() == name {
            found.push(child);
        } else {
            collect(child, name, found);
        }
    }
}

#[derive(Default)]
struct ReadRow {
    cells: Row,
    begins_page: bool,
    /// Each cell has its own marks for the same pages.
    pages_run_over: usize,
}

impl Story<'_, '_> {
    pub fn read_table(&mut self, table: Element, blocks: &mut Vec<Block>) -> Result<()> {
        let mut elements = Vec::new();
        collect(table, "tr", &mut elements);
        elements.retain(|row| row.at(&["trPr", "del"]).is_none());
        let (mut rows, mut header, mut is_continued) = (Vec::new(), Row::new(), false);
        for (index, element) in elements.into_iter().enumerate() {
            let row = self.read_row(element)?;
            if row.begins_page {
                is_continued |= end_table(&mut rows, blocks);
                blocks.push(Block::Break(Break::AtTop));
            }
            if index == 0 && element.child("trPr").and_then(|it| it.switch("tblHeader")) == Some(true) {
                header.clone_from(&row.cells);
            }
            // Markdown needs a first row, and a row of data should not pass for one.
            if std::mem::take(&mut is_continued) {
                self.shared.package.spend(header.iter().map(|cell| cell.size() + 64 * (1 + cell.spans.len())).sum())?;
                rows.push(header.clone());
            }
            rows.push(row.cells);
            if row.pages_run_over > 0 {
                is_continued = end_table(&mut rows, blocks);
                blocks.extend((0..row.pages_run_over).map(|_| Block::Break(Break::RanOver)));
            }
        }
        end_table(&mut rows, blocks);
        Ok(())
    }

    fn read_row(&mut self, element: Element) -> Result<ReadRow> {
        let (mut row, mut cells) = (ReadRow::default(), Vec::new());
        collect(element, "tc", &mut cells);
        let mut skipped = element.child("trPr").and_then(|it| it.numeric_value("gridBefore")).unwrap_or(0);
        for cell in cells.into_iter().filter(|cell| cell.at(&["tcPr", "cellDel"]).is_none()) {
            self.pad(&mut row.cells, skipped)?;
            let blocks = self.blocks(cell)?;
            let is_break = |block: &&Block| matches!(block, Block::Break(_));
            // A mark at the start of a later cell may only say that the row goes on.
            let is_at_top = row.begins_page || row.cells.iter().all(Inline::is_blank);
            let leading = if is_at_top { blocks.iter().take_while(is_break).count() } else { 0 };
            row.begins_page |= leading > 0;
            // A typed break, and Word's note of the page that it began, are one.
            let runs = blocks[leading..].chunk_by(|_, next| matches!(next, Block::Break(Break::AtTop)));
            let inner = runs.filter(|run| run.iter().any(|block| is_break(&block))).count();
            row.pages_run_over = row.pages_run_over.max(inner);
            row.cells.push(flatten(blocks));
            let span = cell.child("tcPr").and_then(|it| it.numeric_value::<usize>("gridSpan")).unwrap_or(1);
            skipped = span.saturating_sub(1);
        }
        self.pad(&mut row.cells, skipped)?;
        Ok(row)
    }

    fn pad(&self, cells: &mut Row, count: usize) -> Result<()> {
        check_columns(cells.len().saturating_add(count))?;
        self.shared.package.spend(count * size_of::<Inline>())?;
        cells.resize_with(cells.len() + count, Inline::default);
        Ok(())
    }
}

/// False if there were no rows.
fn end_table(rows: &mut Vec<Row>, blocks: &mut Vec<Block>) -> bool {
    let has_rows = !rows.is_empty();
    if has_rows {
        blocks.push(Block::Table(std::mem::take(rows)));
    }
    has_rows
}
