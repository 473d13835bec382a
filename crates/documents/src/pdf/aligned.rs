//! Tables without a grid: lines whose wide gaps stand one under another.

use super::{
    blocks::{Item, has_leader, marker_of},
    fragments::MIN_CELL_GAP,
    lines::Line,
    table::{Piece, Table},
};

/// In ems.
const MAX_ROW_DISTANCE: f32 = 3.2;
const MAX_LINES: usize = 400;

/// `ruled` has the tables that some of the lines stand for.
pub fn add_items(lines: Vec<Line>, ruled: &mut [Table], items: &mut Vec<Item>) {
    let mut rest = lines.into_iter();
    let first = items.len();
    while !rest.as_slice().is_empty() {
        if let Some((count, table)) = table_at(rest.as_slice()) {
            rest.nth(count - 1);
            items.push(Item::Table(table));
        } else if let Some(line) = rest.next() {
            items.push(match line.table {
                Some(index) => Item::Table(std::mem::take(&mut ruled[index])),
                None => Item::Line { line, starts_column: items.len() == first },
            });
        }
    }
}

fn may_be_row(line: &Line) -> bool {
    line.table.is_none() && !line.spans.iter().any(|span| has_leader(&span.text))
}

/// How many of the lines, from the first, keep to the same columns.
fn aligned_count(lines: &[Line]) -> usize {
    let (mut columns, mut count, mut drawn_end, mut last_distance) = (Vec::new(), 0, 0, MAX_ROW_DISTANCE);
    for (index, line) in lines.iter().enumerate().take(MAX_LINES).take_while(|(_, line)| may_be_row(line)) {
        let distance =
            index.checked_sub(1).map_or(MAX_ROW_DISTANCE, |above| (line.baseline - lines[above].baseline) / line.size);
        let merged = with_line(&columns, line);
        let joins_columns =
            columns.windows(2).any(|pair| merged.iter().any(|one| holds(*one, pair[0]) && holds(*one, pair[1])));
        let starts_anew = merged.len() != columns.len() && distance > 1.5 * last_distance.max(1.0);
        if joins_columns || starts_anew || distance > MAX_ROW_DISTANCE || (line.size / lines[0].size - 1.0).abs() > 0.25
        {
            break;
        }
        // The other cells of a first row may stand half a line lower than one that wraps.
        if merged.len() < 2
            && (index > 0 || lines.get(1).is_none_or(|next| next.baseline - line.baseline > 0.9 * line.size))
        {
            break;
        }
        (columns, last_distance) = (merged, distance);
        // A line with one span ends a table only as the rest of a cell.
        let is_rest = line.spans[0].drawn.start < drawn_end || distance < 1.7 && line.left > columns[0].1;
        if line.spans.len() > 1 || count == index && is_rest {
            count = index + 1;
            drawn_end = line.spans.iter().fold(drawn_end, |end, span| end.max(span.drawn.end));
        } else if index > count + 3 {
            break;
        }
    }
    count
}

/// The table that begins at the first line, and how many lines it takes.
fn table_at(lines: &[Line]) -> Option<(usize, Table)> {
    let count = aligned_count(lines);
    let lines = &lines[..count];
    let columns = lines.iter().fold(Vec::new(), |columns, line| with_line(&columns, line));
    let rows = || lines.iter().filter(|line| line.spans.len() > 1);
    let is_list = rows().all(|line| {
        let first = if line.is_right_to_left { line.spans.last() } else { line.spans.first() };
        line.spans.len() == 2
            && first.is_some_and(|span| {
                marker_of(&format!("{} x", span.text)).is_some_and(|(_, rest)| rest == "x")
                    || span.text.starts_with('[')
            })
    });
    let is_code = lines.iter().filter(|line| line.style.is_monospace).count() * 3 > lines.len() * 2;
    let min_rows = if columns.len() > 2 && rows().all(|line| line.spans.len() == columns.len()) { 2 } else { 3 };
    if rows().count() < min_rows || is_list || is_code {
        return None;
    }

    let mut pieces: Vec<Piece> = Vec::new();
    for line in lines {
        for span in &line.spans {
            let column = columns.partition_point(|(_, right)| *right < span.right).min(columns.len() - 1);
            pieces.push(Piece {
                column,
                text: span.text.clone(),
                baseline: line.baseline,
                size: line.size,
                drawn: span.drawn.clone(),
            });
        }
    }
    let mut table = Table::default();
    table.is_right_to_left = lines.iter().filter(|line| line.is_right_to_left).count() * 2 > lines.len();
    table.add_band(pieces, columns.len(), false);
    (table.full_rows() >= min_rows).then_some((count, table))
}

fn holds(outer: (f32, f32), inner: (f32, f32)) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// The stretches that have text, from left to right.
fn with_line(columns: &[(f32, f32)], line: &Line) -> Vec<(f32, f32)> {
    let mut merged: Vec<_> =
        columns.iter().copied().chain(line.spans.iter().map(|span| (span.left, span.right))).collect();
    merged.sort_by(|a, b| a.0.total_cmp(&b.0));
    merged.dedup_by(|next, last| {
        let touches = next.0 - last.1 < MIN_CELL_GAP * line.size;
        last.1 = if touches { last.1.max(next.1) } else { last.1 };
        touches
    });
    merged
}
