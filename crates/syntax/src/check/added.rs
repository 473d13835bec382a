//! Tells which errors a change has added. When in doubt it says nothing, as a false alarm makes a model break good code.

use std::{collections::HashMap, ops::Range, path::Path};

use encoding_rs::Encoding;
use natives_base::{CancelToken, Result};
use natives_edit::patch::{ChangedFile, changed_files};
use natives_notebook::{Notebook, is_notebook_path};
use serde::Serialize;

use super::{
    Errors, Reading, SyntaxError, bash, fault::Fault, fence, gaps, into_errors, json, lexer::is_script, rules::python,
};
use crate::{
    Language::{self, *},
    Source,
};

const MAX_FILE_BYTES: usize = 1 << 20;
/// Plots make a notebook large, and it needs no tree.
const MAX_NOTEBOOK_BYTES: usize = 64 << 20;
const MAX_MILLISECONDS: f64 = 2000.0;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AddedErrors {
    pub path: String,
    pub errors: Vec<SyntaxError>,
    /// The change has added more errors than those listed.
    pub limit_reached: bool,
}

/// `patch` is one that the edit crate has written, with names from `cwd`. The files are as it leaves them if `is_applied`.
///
/// A file that cannot be judged is left out.
pub fn added_by_patch(
    patch: &str,
    cwd: &Path,
    is_applied: bool,
    encoding: Option<&'static Encoding>,
    token: &CancelToken,
) -> Result<Vec<AddedErrors>> {
    let budget = CancelToken::new(Some(MAX_MILLISECONDS), Some(token.child().abort_token()))?;
    let judge = |file: &ChangedFile| {
        let is_notebook = is_notebook_path(Path::new(&file.path));
        let max_bytes = if is_notebook { MAX_NOTEBOOK_BYTES } else { MAX_FILE_BYTES };
        match file.texts(cwd, is_applied, encoding, max_bytes, &budget)? {
            Some([old, new]) if is_notebook => added_to_notebook(&old, &new, &budget),
            Some([old, new]) => added_errors(&cwd.join(&file.path), &old, &new, &budget),
            None => Ok(Errors::default()),
        }
    };
    let mut added = Vec::new();
    for file in changed_files(patch, &budget).unwrap_or_default().iter().take_while(|_| budget.reason().is_none()) {
        token.heartbeat()?;
        if let Some(Errors { errors, limit_reached }) = judge(file).ok().filter(|found| !found.errors.is_empty()) {
            added.push(AddedErrors { path: file.path.clone(), errors, limit_reached });
        }
    }
    token.heartbeat()?;
    Ok(added)
}

/// Its JSON and its required fields are judged, and not the code in its cells.
fn added_to_notebook(old: &str, new: &str, token: &CancelToken) -> Result<Errors> {
    let Some(flaw) = Notebook::flaw_of(new, token)?.filter(|_| old != new) else { return Ok(Errors::default()) };
    // A notebook that only lacked a field could still be read.
    let lost_its_cells =
        || -> Result<bool> { Ok(Notebook::parse(old, token)?.is_ok() && Notebook::parse(new, token)?.is_err()) };
    let is_added = old.trim_ascii().is_empty() || Notebook::flaw_of(old, token)?.is_none() || lost_its_cells()?;
    let fault = is_added.then(|| Fault::new(flaw.offset, format!("not a valid notebook: {}", flaw.why)));
    Ok(into_errors(new, Vec::from_iter(fault)))
}

fn added_errors(path: &Path, old: &str, new: &str, token: &CancelToken) -> Result<Errors> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or("");
    let language = Language::of_file(name, new).filter(|language| *language != Markdown && old != new);
    let Some(language) = language else { return Ok(Errors::default()) };
    let [old, new] = [old, new].map(|text| Reading::new(Source { text, language, name }, path, token));
    let text = new.source.text;
    Ok(into_errors(text, Comparison { old, new, token }.added_faults()?))
}

struct Comparison<'a> {
    old: Reading<'a>,
    new: Reading<'a>,
    token: &'a CancelToken,
}

impl Comparison<'_> {
    fn added_faults(&mut self) -> Result<Vec<Fault>> {
        let source @ Source { language, .. } = self.new.source;
        match [self.old.source, source].map(fence::at_start) {
            [None, Some(fence)] => return Ok(vec![fence]),
            [Some(_), Some(_)] => return Ok(Vec::new()),
            [_, None] => {}
        }
        match language {
            Json => return self.added_to_json(),
            Bash => return self.added_to_bash(),
            _ => {}
        }
        let structural = self.new.structural_faults()?;
        if !structural.is_empty() {
            // The lexer guesses at regular expressions and JSX.
            if is_script(language) && !self.new.tree()?.root().has_error() {
                return self.added_by_rules();
            }
            return self.added_structural(structural);
        }
        if gaps::is_beyond_grammar(source) {
            return Ok(Vec::new());
        }
        let faults = self.new.grammar_faults()?;
        if faults.is_empty() { self.added_by_rules() } else { self.added_by_grammar(faults) }
    }

    fn added_to_bash(&mut self) -> Result<Vec<Fault>> {
        if bash::is_valid(self.new.source.text) != Some(false) {
            return Ok(Vec::new());
        }
        let structural = self.new.structural_faults()?;
        if bash::is_valid(self.old.source.text) != Some(true) {
            return self.added_structural(structural);
        }
        // There is an error for sure, but the grammar may also see some that are none.
        let [_, changed] = self.changed_ranges()?;
        let faults = structural.into_iter().chain(self.new.grammar_faults()?).chain(self.new.rule_faults()?);
        Ok(Vec::from_iter(faults.min_by_key(|fault| distance(&fault.span, &changed))))
    }

    fn added_to_json(&mut self) -> Result<Vec<Fault>> {
        let (old, new) = (self.old.source.text, self.new.source.text);
        let faults = self.new.faults()?;
        let Some(first) = faults.first().filter(|_| !new.trim_ascii().is_empty()) else { return Ok(Vec::new()) };
        if old.trim_ascii().is_empty() || self.old.grammar_faults()?.is_empty() {
            return Ok(if json::is_template(new, first.at) { Vec::new() } else { faults });
        }
        let structural = self.new.structural_faults()?;
        self.added_structural(structural)
    }

    /// Their places are guesses, so only their numbers are compared.
    fn added_structural(&mut self, faults: Vec<Fault>) -> Result<Vec<Fault>> {
        let old_faults = self.old.structural_faults()?;
        // An old fault hides others, which mending it brings to light.
        if old_faults.len() >= faults.len() || self.old.is_derailed && !self.new.is_derailed {
            return Ok(Vec::new());
        }
        self.surplus(faults, old_faults)
    }

    fn added_by_rules(&mut self) -> Result<Vec<Fault>> {
        let mut faults = self.new.rule_faults()?;
        if faults.is_empty() {
            return Ok(faults);
        }
        let old_faults = self.old.rule_faults()?;
        if python::has_old_print(self.old.source.text, &old_faults) {
            faults.retain(|fault| !python::is_old_print(fault));
        }
        // The rules have not seen all of the old text.
        if gaps::is_beyond_grammar(self.old.source) || self.old.tree()?.root().has_error() {
            let [_, changed] = self.changed_ranges()?;
            faults.retain(|fault| distance(&fault.span, &changed) == 0);
        }
        self.surplus(faults, old_faults)
    }

    /// What is left of `faults` once each old one has taken one of its class. Those nearest to the change are left.
    fn surplus(&self, mut faults: Vec<Fault>, old_faults: Vec<Fault>) -> Result<Vec<Fault>> {
        let mut old_counts = HashMap::<_, usize>::new();
        for fault in old_faults {
            *old_counts.entry(fault.class).or_default() += 1;
        }
        if !old_counts.is_empty() {
            let [_, changed] = self.changed_ranges()?;
            faults.sort_by_cached_key(|fault| std::cmp::Reverse(distance(&fault.span, &changed)));
        }
        faults.retain(|fault| {
            old_counts.get_mut(&fault.class).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        Ok(faults)
    }

    fn added_by_grammar(&mut self, mut faults: Vec<Fault>) -> Result<Vec<Fault>> {
        let count = faults.len();
        // What follows a gap in the grammar may be its result.
        faults.truncate(faults.iter().position(|fault| gaps::may_be_valid(self.new.source, fault)).unwrap_or(count));
        let old_faults = if faults.is_empty() { Vec::new() } else { self.old.grammar_faults()? };
        if old_faults.is_empty() {
            return Ok(faults);
        }
        // Near an old error the parser may only have recovered in another way, and one like it may be valid code that
        // the grammar does not know.
        let [removed, added] = self.changed_ranges()?;
        if old_faults.len() >= count || old_faults.iter().any(|old| distance(&old.span, &removed) == 0) {
            return Ok(Vec::new());
        }
        faults.retain(|new| {
            distance(&(new.at..new.at), &added) == 0 && old_faults.iter().all(|old| old.class != new.class)
        });
        Ok(faults)
    }

    fn changed_ranges(&self) -> Result<[Vec<Range<usize>>; 2]> {
        natives_edit::diff::changed_ranges(self.old.source.text, self.new.source.text, self.token)
    }
}

/// In bytes, to the nearest of `ranges`, which rise.
fn distance(span: &Range<usize>, ranges: &[Range<usize>]) -> usize {
    let next = ranges.partition_point(|range| range.end < span.start);
    let before = ranges[..next].last().map(|range| span.start - range.end);
    let after = ranges.get(next).map(|range| range.start.saturating_sub(span.end));
    before.into_iter().chain(after).min().unwrap_or(usize::MAX)
}
