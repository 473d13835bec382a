//! The rows of a table, from its pieces of text.

use std::ops::Range;

use super::hyphens::{self, Words};
use crate::{
    markdown,
    output::{Output, Written},
};

/// One line of one cell.
pub struct Piece {
    pub column: usize,
    pub text: String,
    pub baseline: f32,
    pub size: f32,
    pub drawn: Range<usize>,
}

#[derive(Default)]
pub struct Table {
    /// The lines of each cell of each row.
    rows: Vec<Vec<Vec<String>>>,
    /// Of its text.
    pub size: f32,
    pub is_right_to_left: bool,
}

impl Table {
    /// Adds pieces that no rule parts. A table is drawn cell by cell, so a row ends where all that is above has been
    /// drawn, and the drawing turns to another column.
    pub fn add_band(&mut self, mut pieces: Vec<Piece>, columns: usize, is_ruled: bool) {
        pieces.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
        let lines: Vec<&[Piece]> = pieces.chunk_by(|a, b| b.baseline - a.baseline < 0.3 * a.size).collect();
        let order = |piece: &&Piece| piece.drawn.start;
        // For each line, the first piece to be drawn from there down.
        let mut firsts: Vec<&Piece> = lines.iter().filter_map(|line| line.iter().min_by_key(order)).collect();
        for index in (1..firsts.len()).rev() {
            firsts[index - 1] = std::cmp::min_by_key(firsts[index - 1], firsts[index], order);
        }
        let (mut last_above, mut starts) = (None::<&Piece>, Vec::new());
        for (line, first) in lines.iter().zip(firsts) {
            starts.push(last_above.is_none_or(|above| {
                let distance = (first.baseline - above.baseline) / first.size;
                let may_wrap =
                    is_ruled || line.len() == 1 && first.column > 0 || first.text.starts_with(char::is_lowercase);
                let goes_on = if first.column == above.column {
                    may_wrap && distance < if is_ruled { 2.4 } else { 1.7 }
                } else {
                    distance < 0.9
                };
                above.drawn.start < first.drawn.start && !goes_on
            }));
            last_above = line.iter().chain(last_above).max_by_key(order);
        }
        let mut drawn: Vec<&Piece> = pieces.iter().collect();
        drawn.sort_by_key(order);
        // Once through the head, and once through the body.
        let is_drawn_by_column = !is_ruled && drawn.chunk_by(|a, b| a.column == b.column).count() <= 2 * columns;
        self.size = pieces.iter().map(|piece| piece.size).sum::<f32>() / pieces.len() as f32;
        for (line, starts_row) in lines.into_iter().zip(starts) {
            if starts_row || is_drawn_by_column {
                self.rows.push(vec![Vec::new(); columns]);
            }
            let row = self.rows.last_mut().expect("the first line begins one");
            line.iter().for_each(|piece| row[piece.column].push(piece.text.clone()));
        }
    }

    /// How many rows have text in at least two cells.
    pub fn full_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.iter().filter(|cell| !cell.is_empty()).count() >= 2).count()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flatten().flatten().map(String::as_str)
    }

    pub fn write(&self, words: &Words, out: &mut Output) -> Written {
        let columns = self.rows.first().map_or(0, Vec::len);
        let mut used: Vec<usize> =
            (0..columns).filter(|column| self.rows.iter().any(|row| !row[*column].is_empty())).collect();
        if self.is_right_to_left {
            used.reverse();
        }
        for (index, row) in self.rows.iter().enumerate() {
            let line = markdown::row(used.iter().map(|column| {
                let mut text = String::new();
                row[*column].iter().for_each(|line| hyphens::append_line(&mut text, line, words));
                markdown::cell(&text)
            }));
            if index == 0 {
                out.block(&line)?;
                out.line(&markdown::header_rule(used.len()))?;
            } else {
                out.line(&line)?;
            }
        }
        Ok(())
    }
}
