//! Outlines from syntax trees.
//!
//! `collect` walks a tree, and the `rules` of its language say which nodes define something. If the tree has errors, `mend`
//! reads the text again in pieces. `arrange` then nests all symbols by their ranges.

mod arrange;
mod collect;
mod definition;
mod identifiers;
mod mend;
mod rules;

use natives_base::{CancelToken, Result};

use super::Outline;
use crate::{
    Source,
    parse::{Tree, parse},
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

fn outline_of(tree: &Tree, source: Source, token: &CancelToken) -> Result<Outline> {
    let may_be_incomplete = tree.root().has_error();
    let mut symbols = collect::symbols(tree.root(), source, token)?;
    if may_be_incomplete {
        symbols = mend::symbols(tree.root(), symbols, source, token)?;
    }
    Ok(Outline { symbols: arrange::nested(symbols, source, token)?, may_be_incomplete })
}
