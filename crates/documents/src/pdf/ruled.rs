//! Tables that have a grid of rules.

use super::{
    drawing::{Layer, Rule},
    fragments::Fragment,
    lines,
    table::{Piece, Table},
};

/// In points. Rules that come so near each other meet.
const SLACK: f32 = 2.5;
/// More are a drawing's.
const MAX_RULES: usize = 1500;
const MAX_LINES_IN_CELL: usize = 30;

/// Makes one rule of those that continue each other, as the borders of cells do, and sorts them by place.
pub fn join_rules(rules: &mut Vec<Rule>) {
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut at = f32::NEG_INFINITY;
    for rule in rules.iter_mut() {
        at = if rule.at - at < 1.0 { at } else { rule.at };
        rule.at = at;
    }
    rules.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.from.total_cmp(&b.from)));
    rules.dedup_by(|next, last| {
        let continues = next.at == last.at && next.from <= last.to + SLACK;
        last.to = if continues { last.to.max(next.to) } else { last.to };
        continues
    });
}

#[derive(Default)]
struct Grid {
    across: Vec<Rule>,
    down: Vec<Rule>,
}

/// Puts one fragment for each table in place of those that it has.
pub fn take_tables(mut fragments: Vec<Fragment>, layer: &Layer) -> (Vec<Fragment>, Vec<Table>) {
    let mut tables = Vec::new();
    for grid in grids(layer) {
        let (xs, ys) = (edges(&grid.down, &grid.across), edges(&grid.across, &grid.down));
        if xs.len() < 3 || ys.len() < 3 {
            continue;
        }
        let (left, right, top, bottom) = (xs[0], xs[xs.len() - 1], ys[0], ys[ys.len() - 1]);
        let is_inside = |fragment: &Fragment| {
            fragment.table.is_none()
                && (left - SLACK..right).contains(&fragment.left)
                && (top..bottom).contains(&middle(fragment))
        };
        let inside: Vec<Fragment> = fragments.iter().filter(|fragment| is_inside(fragment)).cloned().collect();
        let Some(table) = table_of(&inside, &grid, &xs, &ys, layer) else { continue };
        fragments.retain(|fragment| !is_inside(fragment));
        fragments.push(Fragment {
            left,
            right,
            top,
            bottom,
            baseline: top + inside[0].size,
            table: Some(tables.len()),
            ..inside[0].clone()
        });
        tables.push(table);
    }
    (fragments, tables)
}

fn middle(fragment: &Fragment) -> f32 {
    fragment.baseline - 0.3 * fragment.size
}

/// The sets of rules that meet.
fn grids(layer: &Layer) -> Vec<Grid> {
    if layer.across.len().max(layer.down.len()) > MAX_RULES {
        return Vec::new();
    }
    let reaches = |rule: &Rule, other: &Rule| (rule.from - SLACK..rule.to + SLACK).contains(&other.at);
    let meet = |a: &Rule, b: &Rule| reaches(a, b) && reaches(b, a);
    let (mut across, mut down, mut grids) = (layer.across.clone(), layer.down.clone(), Vec::new());
    while let Some(first) = down.pop() {
        let (mut grid, mut followed) = (Grid { down: vec![first], ..Grid::default() }, (0, 0));
        while followed.0 < grid.down.len() {
            for rule in &grid.down[followed.0..] {
                grid.across.extend(across.extract_if(.., |other| meet(rule, other)));
            }
            followed.0 = grid.down.len();
            for rule in &grid.across[followed.1..] {
                grid.down.extend(down.extract_if(.., |other| meet(rule, other)));
            }
            followed.1 = grid.across.len();
        }
        grids.push(grid);
    }
    grids
}

/// The places of `rules`, and the ends of the `crossing` ones, as a table may have no outer border.
fn edges(rules: &[Rule], crossing: &[Rule]) -> Vec<f32> {
    let ends =
        [crossing.iter().map(|rule| rule.from).reduce(f32::min), crossing.iter().map(|rule| rule.to).reduce(f32::max)];
    let mut edges: Vec<f32> = rules.iter().map(|rule| rule.at).chain(ends.into_iter().flatten()).collect();
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, last| *next - *last < 2.0 * SLACK);
    edges
}

/// `None` for a grid that is no table, such as a chart's or a page's frame.
fn table_of(fragments: &[Fragment], grid: &Grid, xs: &[f32], ys: &[f32], layer: &Layer) -> Option<Table> {
    let index_in =
        |edges: &[f32], place: f32| edges.partition_point(|edge| *edge <= place).clamp(1, edges.len() - 1) - 1;
    let mut placed: Vec<((usize, usize), &Fragment)> = Vec::new();
    for fragment in fragments {
        // A cell that spans columns has no rule inside it.
        let is_border =
            |rule: &&Rule| rule.at <= fragment.left + SLACK && (rule.from..rule.to).contains(&middle(fragment));
        let border = grid.down.iter().filter(is_border).map(|rule| rule.at).fold(xs[0], f32::max);
        placed.push(((index_in(ys, middle(fragment)), index_in(xs, border + 0.1)), fragment));
    }
    placed.sort_by_key(|(cell, _)| *cell);

    let (mut table, mut cells, mut tallest) = (Table::default(), 0, 0);
    table.is_right_to_left = lines::is_right_to_left(fragments, layer);
    for band in placed.chunk_by(|a, b| a.0.0 == b.0.0) {
        let mut pieces = Vec::new();
        for cell in band.chunk_by(|a, b| a.0 == b.0) {
            let lines = lines::of(cell.iter().map(|(_, fragment)| (*fragment).clone()).collect(), layer);
            pieces.extend(lines.iter().map(|line| {
                let drawn = lines::hull(line.spans.iter().map(|span| &span.drawn));
                Piece { column: cell[0].0.1, text: line.text(), baseline: line.baseline, size: line.size, drawn }
            }));
            (cells, tallest) = (cells + 1, tallest.max(lines.len()));
        }
        table.add_band(pieces, xs.len() - 1, true);
    }
    let is_filled = cells * 4 >= (xs.len() - 1) * (ys.len() - 1);
    let is_frame = tallest > MAX_LINES_IN_CELL && table.full_rows() * 2 < tallest;
    (table.full_rows() >= 2 && is_filled && !is_frame).then_some(table)
}
