//! Edits the source of a notebook's cells.
//!
//! `locate` finds the cells that each edit is for, and each of those is then edited like a file of its own. An edit that
//! no cell has, and that quotes JSON, is made in the notebook's text if that harms nothing.

mod locate;
mod mark;

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};

use encoding_rs::UTF_8;
use natives_base::{CancelToken, Error, Result, check::check_size};
use natives_notebook::{Cell, Change, Json, Notebook, Style, rewrite_source, source_offsets};
use serde::Serialize;
use serde_json::json;

use self::locate::Sources;
use crate::{
    diff::{DEFAULT_CONTEXT, Patch, Side},
    document::{BOM, Document, Splice},
    edit::{self, Edit, Numbered, Replacement, lines_at},
};

/// The change of one cell's source.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EditedCell {
    pub cell: usize,
    pub patch: String,
    pub added: usize,
    pub removed: usize,
    pub has_outputs: bool,
}

#[derive(Default)]
pub struct Plan {
    pub splices: Vec<Splice>,
    pub replacements: Vec<Replacement>,
    pub cells: Vec<EditedCell>,
}

struct Planner<'a> {
    file: &'a Document<'a>,
    notebook: &'a Notebook<'a>,
    sources: &'a Sources<'a>,
    style: Style<'a>,
    plan: Plan,
    new_bytes: usize,
    token: &'a CancelToken,
}

/// `None` for a file that is no notebook, as during a merge conflict.
pub fn plan(file: &Document, edits: &[Edit], token: &CancelToken) -> Result<Option<Plan>> {
    let Ok(notebook) = Notebook::parse(file.plain(), token)? else { return Ok(None) };
    let sources = Sources::of(&notebook, file.path, token)?;
    let unmarked = mark::take_marks(edits, &sources, token)?;
    let all = Numbered::all(unmarked.iter().map(|(_, edit)| edit));
    let (mut by_cell, mut in_no_cell) = (BTreeMap::<usize, Vec<Numbered>>::new(), Vec::new());
    let marked: Vec<_> = unmarked.iter().map(|(cell, _)| *cell).collect();
    for (edit, cells) in all.iter().zip(sources.locate(&all, &marked, token)?) {
        if cells.is_empty() {
            in_no_cell.push(*edit);
        }
        cells.into_iter().for_each(|cell| by_cell.entry(cell).or_default().push(*edit));
    }

    let holds_unicode = file.format.is_utf16() || file.format.encoding == UTF_8 && !file.lossy;
    let style = Style::of(&notebook, holds_unicode);
    let mut planner =
        Planner { file, notebook: &notebook, sources: &sources, style, plan: Plan::default(), new_bytes: 0, token };
    for (index, edits) in by_cell {
        planner.edit_cell(index, &edits).map_err(|error| error.with(json!({ "cell": index + 1 })))?;
    }
    if !in_no_cell.is_empty() {
        planner.edit_json(&in_no_cell)?;
    }
    let mut plan = planner.plan;
    plan.replacements.sort_by_key(|replacement| replacement.range.start);
    let starts: Vec<_> = plan.replacements.iter().map(|replacement| replacement.range.start).collect();
    for (replacement, line) in plan.replacements.iter_mut().zip(lines_at(file.plain(), starts.into_iter())) {
        replacement.line = line + 1;
    }
    Ok(Some(plan))
}

/// What an error calls a cell, in place of a file's path.
fn cell_name(index: usize, path: &Path) -> PathBuf {
    format!("cell {} of {}", index + 1, path.display()).into()
}

/// A bare word that no cell has is more likely a slip than meant for the metadata.
fn quotes_json(edit: &Edit) -> bool {
    edit.old_text.contains(['"', '\\'])
}

impl Planner<'_> {
    fn edit_cell(&mut self, index: usize, edits: &[Numbered]) -> Result<()> {
        let (token, cell) = (self.token, Cell::of(self.notebook.cells[index]));
        let name = cell_name(index, self.file.path);
        let (Some(source), Some(old)) = (cell.source, self.sources.stored(index)) else {
            return Err(Error::invalid(format!("There is no \"source\" of text in {}", name.display())));
        };
        let document = Document::of_text(&name, old.into(), token)?;
        let (splices, replacements) = match edits {
            [only] if only.edit.old_text.is_empty() && old.trim().is_empty() => fill(&document, only),
            _ => edit::plan_numbered(&document, edits, token)?,
        };
        let in_stored = |range: &Range<usize>| document.in_stored(range.start)..document.in_stored(range.end);

        let ranges = replacements.iter().map(|replacement| in_stored(&replacement.range));
        let gaps = source_offsets(source, &Vec::from_iter(ranges.flat_map(|range| [range.start, range.end])), token)?;
        for (replacement, gaps) in replacements.into_iter().zip(gaps.chunks_exact(2)) {
            let range = gaps[0].end..gaps[1].start.max(gaps[0].end);
            self.plan.replacements.push(Replacement { cell: Some(index + 1), range, ..replacement });
        }
        let (_, new) = document.apply(&splices, token)?;
        let changes =
            splices.iter().map(|splice| Change { range: in_stored(&splice.range), text: splice.text.to_string() });
        for Change { range, text } in rewrite_source(&cell, old, changes.collect(), &self.style, token)? {
            self.new_bytes += text.len();
            check_size("The new text", self.new_bytes)?;
            self.plan.splices.push(Splice { text: self.file.with_endings(&text, range.start).into(), range });
        }
        if new != old {
            let patch = source_patch(index, old, &new, token)?;
            let has_outputs = cell.outputs.is_some_and(|outputs| outputs.items().next().is_some());
            let (added, removed) = (patch.added, patch.removed);
            self.plan.cells.push(EditedCell { cell: index + 1, patch: patch.text, added, removed, has_outputs });
        }
        Ok(())
    }

    fn edit_json(&mut self, edits: &[Numbered]) -> Result<()> {
        let (token, path) = (self.token, self.file.path.display());
        if let Some(edit) = edits.iter().find(|edit| !quotes_json(edit.edit)) {
            return Err(self.no_match(edit));
        }
        let (splices, replacements) = edit::plan_numbered(self.file, edits, token).map_err(|error| {
            let index = error.details.as_ref().and_then(|details| details["edit"].as_u64());
            let edit = edits.iter().find(|edit| Some(edit.index as u64) == index);
            // The closest text of the JSON may be a plot.
            edit.filter(|_| error.code == "ERR_NO_MATCH").map_or(error, |edit| self.no_match(edit))
        })?;
        self.refuse_outputs(edits, &replacements)?;
        self.plan.replacements.extend(replacements);
        self.plan.splices.extend(splices);
        self.plan.splices.sort_by_key(|splice| splice.range.start);
        if self.plan.splices.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            let problem = format!("An edit of the JSON of {path} overlaps one of a cell's source");
            return Err(Error::invalid(format!("{problem}. Make them in two calls")));
        }

        self.refuse_damage(&edits[0])
    }

    /// A match that takes in the brackets of the outputs may clear them, or remove the cell.
    fn refuse_outputs(&self, edits: &[Numbered], replacements: &[Replacement]) -> Result<()> {
        let cell_of = |replacement: &Replacement| self.cell_at(replacement.range.start);
        for in_one_cell in replacements.chunk_by(|one, next| cell_of(one) == cell_of(next)) {
            self.token.heartbeat()?;
            let Some(cell) = cell_of(&in_one_cell[0]) else { continue };
            let Some(outputs) = self.outputs_of(cell) else { continue };
            let is_inside = |found: &&Replacement| outputs.start < found.range.start && found.range.end < outputs.end;
            if let Some(found) = in_one_cell.iter().find(is_inside) {
                return Err(
                    self.in_output(edits.iter().find(|edit| edit.index == found.edit).unwrap_or(&edits[0]), cell)
                );
            }
        }
        Ok(())
    }

    fn refuse_damage(&self, edit: &Numbered) -> Result<()> {
        let (token, path) = (self.token, self.file.path.display());
        let (_, text) = self.file.apply(&self.plan.splices, token)?;
        let flaw = match Notebook::parse(text.trim_start_matches(BOM), token)? {
            Err(flaw) => Some(flaw),
            Ok(_) if self.notebook.missing_field(token)?.is_some() => None,
            Ok(new) => new.missing_field(token)?,
        };
        flaw.map_or(Ok(()), |flaw| {
            Err(Error::invalid(format!(
                "{} is in the JSON of {path}, and the edit would leave no valid notebook: {}. \
                 To change a cell, give its source as plain text, without JSON's quotes and escapes",
                edit.subject(),
                flaw.why
            )))
        })
    }

    fn cell_at(&self, offset: usize) -> Option<usize> {
        let index = self.notebook.cells.partition_point(|cell| cell.span().end <= offset);
        self.notebook.cells.get(index).filter(|cell| cell.span().start <= offset).map(|_| index)
    }

    fn outputs_of(&self, cell: usize) -> Option<Range<usize>> {
        Cell::of(self.notebook.cells[cell]).outputs.map(Json::span)
    }

    fn in_output(&self, edit: &Numbered, cell: usize) -> Error {
        let (subject, name) = (edit.subject(), cell_name(cell, self.file.path));
        let problem = format!("{subject} is in no cell's source, but in an output of {}", name.display());
        Error::new("ERR_NO_MATCH", format!("{problem}. Outputs are not edited: change the source, and run it again"))
            .with(json!({ "edit": edit.index, "cell": cell + 1 }))
    }

    fn no_match(&self, edit: &Numbered) -> Error {
        let found = self.file.plain().find(&edit.edit.old_text);
        let cell = found.and_then(|at| {
            self.cell_at(at).filter(|cell| self.outputs_of(*cell).is_some_and(|span| span.contains(&at)))
        });
        let hint = match cell {
            Some(cell) => Some(format!("It is in an output of cell {}, and outputs are not edited", cell + 1)),
            None => found.map(|_| "It is in the notebook's JSON: to change that, include its quotes".into()),
        };
        self.sources.no_match(edit, hint.as_deref(), self.token).unwrap_or_else(|stopped| stopped)
    }
}

/// Gives an empty cell its text.
fn fill(document: &Document, edit: &Numbered) -> (Vec<Splice>, Vec<Replacement>) {
    let range = 0..document.plain().len();
    let splice = Splice { range: range.clone(), text: edit.edit.new_text.replace("\r\n", "\n").into() };
    (vec![splice], vec![Replacement { line: 1, kind: "exact", cell: None, edit: edit.index, range }])
}

fn source_patch(index: usize, old: &str, new: &str, token: &CancelToken) -> Result<Patch> {
    // Hardly any cell ends with a line break, so the diff does not remark on that, unless it is the change.
    let ending = if old.ends_with('\n') || new.ends_with('\n') { "" } else { "\n" };
    let [old, new] = [old, new].map(|text| if text.is_empty() { String::new() } else { format!("{text}{ending}") });
    let (name, mut patch) = (format!("cell-{}", index + 1), Patch::default());
    patch.push_contents(Some(Side::text(&name, &old)), Some(Side::text(&name, &new)), DEFAULT_CONTEXT, token)?;
    Ok(patch)
}
