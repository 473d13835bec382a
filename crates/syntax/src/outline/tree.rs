//! Outlines from syntax trees.
//!
//! `collect` walks a tree, and the `rules` of its language say which nodes define something. If the tree has errors, `mend`
//! reads the text again in pieces. `arrange` then nests all symbols by their ranges.

mod arrange;
mod collect;
mod definition;
mod format_strings;
mod identifiers;
mod mend;
mod rules;

use natives_base::{CancelToken, Result};

use super::Outline;
use crate::{
    Language, Source,
    parse::{Step, Tree, parse, walk},
};

pub fn outline(source: Source, token: &CancelToken) -> Result<Outline> {
    outline_of(&*parse(source.text, source.language, token)?, source, token)
}

pub fn outline_and_identifiers(
    source: Source,
    places: &[usize],
    length: usize,
    token: &CancelToken,
) -> Result<(Outline, Vec<usize>)> {
    let tree = parse(source.text, source.language, token)?;
    Ok((outline_of(&tree, source, token)?, identifiers::among(places, length, tree.root(), source, token)?))
}

/// Go's grammar wants a `;` before the `)` of `const (a; b)`. The tree does not show that it is missing, and is sound.
fn is_damaged(tree: &Tree, language: Language, token: &CancelToken) -> Result<bool> {
    if language != Language::Go {
        return Ok(tree.root().has_error());
    }
    let mut shows_error = false;
    walk(tree.root(), token, |node, _| {
        shows_error |= node.is_error() || node.is_missing();
        Ok(if node.has_error() && !shows_error { Step::Enter } else { Step::PassOver })
    })?;
    Ok(shows_error)
}

fn outline_of(tree: &Tree, source: Source, token: &CancelToken) -> Result<Outline> {
    let may_be_incomplete = is_damaged(tree, source.language, token)?;
    let mut symbols = collect::symbols(tree.root(), source, token)?;
    if may_be_incomplete {
        symbols = mend::symbols(tree.root(), symbols, source, token)?;
    }
    Ok(Outline { symbols: arrange::nested(symbols, source, token)?, may_be_incomplete })
}
