//! Finds the symbols of a text that does not parse.
//!
//! After an unclosed bracket or string, the parser often gives up on the rest or nests it wrongly. The indentation still
//! shows what was meant. So the text is cut into blocks by it, and these are parsed apart from each other. A block that
//! fails is taken as a head and a body, and the blocks of that body are parsed between the heads around them.

mod heads;
mod layout;

use std::{collections::HashSet, ops::Range};

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use self::{
    heads::Frame,
    layout::{Layout, Line},
};
use super::{collect, definition::tidy_signature};
use crate::{
    Language, Source,
    outline::{Kind, Symbol},
    parse::parse,
};

/// How many heads may stand around a block.
const MAX_DEPTH: usize = 8;
/// How far to look for the end of a block that its indentation has cut short, as the lines of a string can.
const MAX_JOINED_BYTES: usize = 8 << 10;
/// What a parse costs beyond its text, as a number of bytes.
const PARSE_OVERHEAD: usize = 64;

/// How many bytes may be parsed again for a text of `length`.
fn budget(length: usize) -> usize {
    (12 * length + (256 << 10)).min(8 << 20)
}

/// `found` is what the tree at `root` has given. It stands in where the pieces give nothing.
pub fn symbols(root: Node, found: Vec<Symbol>, source: Source, token: &CancelToken) -> Result<Vec<Symbol>> {
    let layout = Layout::of(root, source, token)?;
    let mut mender = Mender {
        layout: &layout,
        source,
        token,
        budget: budget(source.text.len()),
        symbols: Vec::new(),
        parsed: Vec::new(),
    };
    let opening = if source.language == Language::Php { "<?php\n" } else { "" };
    mender.read(&layout.lines, &Frame { opening: opening.into(), closing: String::new() }, 0)?;

    let Mender { mut symbols, parsed, budget, .. } = mender;
    let names: HashSet<_> = symbols.iter().map(|symbol| symbol.name_start).collect();
    let read_end = if budget > 0 { usize::MAX } else { parsed.last().map_or(0, |last| last.end) };
    for symbol in found {
        token.heartbeat()?;
        let next = parsed.get(parsed.partition_point(|range| range.end <= symbol.name_start));
        let is_settled =
            names.contains(&symbol.name_start) || next.is_some_and(|next| next.contains(&symbol.name_start));
        // A damaged tree takes locals for members.
        let may_be_local = matches!(symbol.kind, Kind::Variable | Kind::Constant | Kind::Field);
        if !is_settled && (!may_be_local || symbol.name_start >= read_end) {
            symbols.push(symbol);
        }
    }
    Ok(symbols)
}

struct Mender<'a> {
    layout: &'a Layout<'a>,
    source: Source<'a>,
    token: &'a CancelToken,
    budget: usize,
    symbols: Vec<Symbol>,
    /// The pieces that had no error, in order.
    parsed: Vec<Range<usize>>,
}

impl Mender<'_> {
    /// Takes ever more blocks at once while they parse, so that most of the text is read only a few times.
    fn read(&mut self, lines: &[Line], frame: &Frame, depth: usize) -> Result<()> {
        let bounds = self.layout.block_bounds(lines, self.token)?;
        let total = bounds.len() - 1;
        let (mut next, mut stride) = (0, 1);
        while next < total && self.budget > 0 {
            let blocks = |count: usize| &lines[bounds[next]..bounds[total.min(next + count)]];
            if self.accept(blocks(stride), frame)? {
                (next, stride) = (next + stride, stride * 2);
            } else if stride > 1 {
                stride = 1;
            } else {
                let may_go_on = self.layout.closing_line(blocks(1)).is_none();
                let mut count = 2;
                next += loop {
                    if !may_go_on || next + count > total || span(blocks(count)).len() > MAX_JOINED_BYTES {
                        self.read_damaged(blocks(1), frame, depth)?;
                        break 1;
                    }
                    if self.accept(blocks(count), frame)? {
                        break count;
                    }
                    count = (count + count / 2).min(total - next).max(count + 1);
                };
            }
        }
        Ok(())
    }

    fn accept(&mut self, lines: &[Line], frame: &Frame) -> Result<bool> {
        let range = span(lines);
        let Some(symbols) = self.parse(range.clone(), "", frame)? else { return Ok(false) };
        self.symbols.extend(symbols.into_iter().map(|symbol| ending_by(symbol, range.end)));
        self.parsed.push(range);
        Ok(true)
    }

    fn read_damaged(&mut self, block: &[Line], frame: &Frame, depth: usize) -> Result<()> {
        let end = span(block).end;
        for head in heads::readings(block, self.layout) {
            let ending = format!("{}\n{}", head.added, head.closing);
            let Some(symbols) = self.parse(head.range.clone(), &ending, frame)? else { continue };
            for mut symbol in symbols {
                if symbol.range.end >= head.range.end {
                    symbol.range.end = end;
                    if !head.added.is_empty() {
                        symbol.signature = tidy_signature(self.layout.text_of(head.last_line), &symbol.name);
                    }
                }
                self.symbols.push(symbol);
            }
            self.parsed.push(head.range.clone());
            if depth < MAX_DEPTH && !head.body.is_empty() {
                let opening = format!("{}{}{}\n", frame.opening, &self.layout.text[head.range], head.added);
                let closing = format!("{}\n{}", head.closing, frame.closing);
                self.read(head.body, &Frame { opening, closing }, depth + 1)?;
            }
            break;
        }
        Ok(())
    }

    /// The symbols named in `range`, if it parses in `frame` with `ending` after it.
    fn parse(&mut self, range: Range<usize>, ending: &str, frame: &Frame) -> Result<Option<Vec<Symbol>>> {
        self.token.heartbeat()?;
        self.budget = self.budget.saturating_sub(PARSE_OVERHEAD + frame.opening.len() + range.len());
        if self.budget == 0 {
            return Ok(None);
        }
        let text = format!("{}{}{ending}\n{}\n", frame.opening, &self.layout.text[range.clone()], frame.closing);
        let tree = parse(&text, self.source.language, self.token)?;
        if tree.root().has_error() {
            return Ok(None);
        }
        let inside = frame.opening.len()..frame.opening.len() + range.len();
        let mut symbols = collect::symbols(tree.root(), Source { text: &text, ..self.source }, self.token)?;
        symbols.retain(|symbol| {
            inside.contains(&symbol.name_start) && symbol.name_start + symbol.name.len() <= inside.end
        });
        Ok(Some(symbols.into_iter().map(|symbol| collect::moved(symbol, inside.start, range.start)).collect()))
    }
}

fn span(lines: &[Line]) -> Range<usize> {
    lines[0].start..lines[lines.len() - 1].end
}

fn ending_by(mut symbol: Symbol, end: usize) -> Symbol {
    symbol.range.end = symbol.range.end.min(end);
    symbol
}
