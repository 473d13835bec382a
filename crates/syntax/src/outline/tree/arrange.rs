//! Orders and nests symbols, and settles what depends on their neighbours.

use std::{cmp::Reverse, collections::HashSet};

use natives_base::{CancelToken, Result};

use crate::{
    Language::*,
    Source,
    outline::{Kind, Symbol},
};

pub fn nested(mut symbols: Vec<Symbol>, source: Source, token: &CancelToken) -> Result<Vec<Symbol>> {
    symbols.sort_by_key(|symbol| (symbol.range.start, Reverse(symbol.range.end), symbol.name_start));
    if matches!(source.language, CSharp | Php) {
        extend_namespace_statements(&mut symbols, source.text, token)?;
    }
    let assignments_define = matches!(source.language, Python | Bash);
    let (mut nested, mut open) = (Vec::<Symbol>::with_capacity(symbols.len()), Vec::<usize>::new());
    let mut assigned = HashSet::new();
    for mut symbol in symbols {
        token.heartbeat()?;
        while open.pop_if(|place| !holds(&nested[*place], &symbol)).is_some() {}
        symbol.parent = open.last().copied();
        if let Some(parent) = symbol.parent {
            symbol.range.end = symbol.range.end.min(nested[parent].range.end);
            if symbol.is_promoted && nested[parent].kind == Kind::Method {
                symbol.parent = nested[parent].parent;
            }
        }
        let is_assignment = assignments_define && matches!(symbol.kind, Kind::Variable | Kind::Constant | Kind::Field);
        if !is_assignment || assigned.insert((symbol.parent, symbol.name.clone())) {
            open.push(nested.len());
            nested.push(symbol);
        }
    }
    if matches!(source.language, TypeScript | Tsx | Python) {
        settle_overloads(&mut nested, token)?;
    }
    Ok(nested)
}

/// The names of one statement start together, and are siblings.
fn holds(outer: &Symbol, inner: &Symbol) -> bool {
    outer.range.start < inner.range.start && inner.name_start < outer.range.end
}

/// `namespace A;` holds all that follows, up to the next one.
fn extend_namespace_statements(symbols: &mut [Symbol], text: &str, token: &CancelToken) -> Result<()> {
    let mut last_end = 0;
    for symbol in symbols.iter_mut().rev() {
        token.heartbeat()?;
        last_end = last_end.max(symbol.range.end);
        if symbol.kind == Kind::Module && text.as_bytes()[..symbol.range.end].ends_with(b";") {
            symbol.range.end = std::mem::take(&mut last_end);
        }
    }
    Ok(())
}

/// The rules mark every signature as a declaration. It stays one only if its implementation follows.
fn settle_overloads(symbols: &mut [Symbol], token: &CancelToken) -> Result<()> {
    // For the top level and then for each symbol: its next child, if that is implemented.
    let mut implemented = vec![None::<usize>; symbols.len() + 1];
    for place in (0..symbols.len()).rev() {
        token.heartbeat()?;
        let symbol = &symbols[place];
        let next = &mut implemented[symbol.parent.map_or(0, |parent| parent + 1)];
        let is_overload =
            next.is_some_and(|next| (&symbols[next].name, symbols[next].kind) == (&symbol.name, symbol.kind));
        *next = (is_overload || !symbol.is_declaration).then_some(place);
        symbols[place].is_declaration &= is_overload;
    }
    Ok(())
}
