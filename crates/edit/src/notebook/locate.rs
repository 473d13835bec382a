//! Finds the cells that an edit is for, by the rules for one file: exact places first, and only one without `replace_all`.

use std::{borrow::Cow, ops::Range, path::Path};

use natives_base::{CancelToken, Error, Result};
use natives_notebook::{Cell, Json, Notebook};
use serde_json::json;

use super::mark;
use crate::{
    Document,
    blocks::is_blank,
    edit::{Numbered, check_count, lines_at},
    matcher::Lines,
    needles,
    refusal::{self, MAX_PLACES_LISTED},
};

const MAX_PLACES_NAMED: usize = 10;

pub struct Sources<'a> {
    path: &'a Path,
    stored: Vec<Option<Cow<'a, str>>>,
    /// All sources, each on lines of its own, with `\n` for every line ending.
    joined: String,
    /// Of each in `joined`, without a line break that was added.
    spans: Vec<Range<usize>>,
}

fn lines_of(old: &str) -> Vec<&str> {
    old.split_terminator('\n').collect()
}

impl<'a> Sources<'a> {
    pub fn of(notebook: &Notebook<'a>, path: &'a Path, token: &CancelToken) -> Result<Self> {
        let mut sources = Self { path, stored: Vec::new(), joined: String::new(), spans: Vec::new() };
        for cell in &notebook.cells {
            token.heartbeat()?;
            let (stored, start) = (Cell::of(*cell).source.and_then(Json::text), sources.joined.len());
            sources.joined.push_str(Document::of_text(path, stored.as_deref().unwrap_or("").into(), token)?.plain());
            sources.spans.push(start..sources.joined.len());
            if sources.joined.len() > start && !sources.joined.ends_with('\n') {
                sources.joined.push('\n');
            }
            sources.stored.push(stored);
        }
        Ok(sources)
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub fn stored(&self, cell: usize) -> Option<&str> {
        self.stored[cell].as_deref()
    }

    pub fn contain(&self, text: &str) -> bool {
        self.joined.contains(text)
    }

    fn cell_at(&self, offset: usize) -> usize {
        self.spans.partition_point(|span| span.start <= offset) - 1
    }

    /// With a line break that was added.
    fn end_of(&self, cell: usize) -> usize {
        self.spans.get(cell + 1).map_or(self.joined.len(), |next| next.start)
    }

    /// For each edit, the indices of its cells. `marked` has those that are named.
    pub fn locate(&self, edits: &[Numbered], marked: &[Option<usize>], token: &CancelToken) -> Result<Vec<Vec<usize>>> {
        let sought: Vec<_> = edits.iter().filter(|edit| marked[edit.index].is_none()).collect();
        sought.iter().try_for_each(|edit| edit.check_old_text(&edit.edit.old_text))?;
        let olds: Vec<_> = sought.iter().map(|edit| edit.edit.old_text.replace("\r\n", "\n")).collect();
        let olds: Vec<_> = olds.iter().map(String::as_str).collect();
        let (mut exact, mut total) = (vec![Vec::new(); olds.len()], 0);
        needles::find_all(&self.joined, &olds, token, |index, start| {
            let (cell, end, replace_all) =
                (self.cell_at(start), start + olds[index].len(), sought[index].edit.replace_all);
            // A reader sees a line break after a cell's last line, so that line may be the one that is meant.
            if end > if replace_all { self.spans[cell].end } else { self.end_of(cell) } {
                return Ok(Some(start + 1));
            }
            total += 1;
            check_count(total)?;
            exact[index].push(start);
            Ok(if replace_all {
                Some(self.end_of(cell))
            } else {
                (exact[index].len() < MAX_PLACES_LISTED).then_some(start + 1)
            })
        })?;

        let mut cells: Vec<_> = marked.iter().map(|cell| Vec::from_iter(*cell)).collect();
        let mut lines = None;
        for ((edit, old), mut places) in sought.into_iter().zip(olds).zip(exact) {
            if places.is_empty() && !is_blank(old) {
                let lines = match &mut lines {
                    Some(lines) => lines,
                    None => lines.insert(Lines::new(&self.joined, token)?),
                };
                let wanted = lines_of(old);
                let spans = lines.find(&wanted)?.into_iter().map(|line| lines.span(line..line + wanted.len()));
                places.extend(
                    spans.filter(|span| span.end <= self.end_of(self.cell_at(span.start))).map(|span| span.start),
                );
            }
            let found = &mut cells[edit.index];
            found.extend(places.iter().map(|start| self.cell_at(*start)));
            found.dedup();
            if found.len() > 1 && !edit.edit.replace_all {
                return Err(self.ambiguous(edit, &places[..places.len().min(MAX_PLACES_LISTED)]));
            }
        }
        Ok(cells)
    }

    /// The cell of an offset and its line there, both from 0.
    fn place_of(&self, offset: usize) -> (usize, usize) {
        let cell = self.cell_at(offset);
        let start = self.spans[cell].start;
        (cell, lines_at(&self.joined[start..], std::iter::once(offset - start)).sum())
    }

    fn ambiguous(&self, edit: &Numbered, places: &[usize]) -> Error {
        let from_one = |(cell, line)| (cell + 1, line + 1);
        let (cells, lines): (Vec<usize>, Vec<usize>) = places.iter().map(|at| from_one(self.place_of(*at))).unzip();
        let named =
            cells.iter().zip(&lines).take(MAX_PLACES_NAMED).map(|(cell, line)| format!("cell {cell} line {line}"));
        let message = format!(
            "{} matches {} in several places, at {}{}. Include more of the lines around it, begin it with a line such as \
             {}{} --> to choose the cell, or set replaceAll",
            edit.subject(),
            self.path.display(),
            Vec::from_iter(named).join(", "),
            if places.len() > MAX_PLACES_NAMED { " and more" } else { "" },
            mark::START,
            cells[0],
        );
        Error::new("ERR_AMBIGUOUS", message).with(json!({ "edit": edit.index, "cells": cells, "lines": lines }))
    }

    /// The error with the closest text of any cell. The outer error is a stop.
    pub fn no_match(&self, edit: &Numbered, hint: Option<&str>, token: &CancelToken) -> Result<Error> {
        let old = edit.edit.old_text.replace("\r\n", "\n");
        let spans_cells = old.contains(mark::START) || self.contain(&old);
        let hint = hint.or(spans_cells.then_some("A match cannot span cells, so give one edit for each"));
        let hint = hint.map(|hint| format!(". {hint}")).unwrap_or_default();
        let problem = format!("{} was not found in any cell of {}{hint}", edit.subject(), self.path.display());
        if self.joined.is_empty() {
            let advice = format!("To fill an empty cell, give its mark as the old text, such as {}1 -->", mark::START);
            return Ok(Error::new("ERR_NO_MATCH", format!("{problem}. {advice}")).with(json!({ "edit": edit.index })));
        }
        let (wanted, mut all_lines) = (lines_of(&old), Lines::new(&self.joined, token)?);
        let closest = refusal::closest(&mut all_lines, &wanted, 0..usize::MAX)?;
        let (cell, line) = self.place_of(all_lines.offset(closest));
        let lines = Lines::new(&self.joined[self.spans[cell].clone()], token)?;
        let problem = format!("{problem}. The nearest is cell {}", cell + 1);
        Ok(refusal::no_match_at(&problem, &lines, line, &wanted).with(json!({ "edit": edit.index, "cell": cell + 1 })))
    }
}
