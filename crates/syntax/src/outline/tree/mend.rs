//! Finds the symbols of a text that does not parse.
//!
//! After an unclosed bracket or string, the parser often gives up on the rest or nests it wrongly. The indentation still
//! shows what was meant. So the text is cut into blocks by it, and these are parsed apart from each other. A block that
//! fails is taken as a head and a body, and the blocks of that body are parsed between the heads around them.

mod heads;
mod layout;

use std::ops::Range;

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use self::layout::{Blocks, Layout, Line, span};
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
    let (layout, budget) = (&Layout::of(root, source, token)?, budget(source.text.len()));
    let mut mender = Mender { layout, source, token, budget, symbols: Vec::new(), unread: Vec::new() };
    let opening = if source.language == Language::Php { "<?php\n" } else { "" };
    mender.read(&layout.lines, &Frame { opening: opening.into(), closing: String::new(), depth: 0 })?;

    let Mender { mut symbols, unread, .. } = mender;
    for mut symbol in found {
        token.heartbeat()?;
        let next = unread.get(unread.partition_point(|unread| unread.range.end <= symbol.name_start));
        if let Some(unread) = next.filter(|next| next.range.contains(&symbol.name_start) && next.may_hold(&symbol)) {
            // Its head may have taken in what follows, too.
            if symbol.range.end > unread.range.end {
                symbol.signature = tidy_signature(layout.line_at(symbol.name_start), &symbol.name);
            }
            symbols.push(within(symbol, &unread.range));
        }
    }
    symbols.retain(|symbol| !is_misread(symbol));
    Ok(symbols)
}

/// The heads around a block, and what closes them.
struct Frame {
    opening: String,
    closing: String,
    depth: usize,
}

/// Text that has not parsed in any piece.
struct Unread {
    range: Range<usize>,
    is_outermost: bool,
}

impl Unread {
    /// A damaged tree takes locals for members.
    fn may_hold(&self, symbol: &Symbol) -> bool {
        self.is_outermost || !matches!(symbol.kind, Kind::Variable | Kind::Constant | Kind::Field)
    }
}

/// Out of its place, `if (a) {}` reads as a method.
fn is_misread(symbol: &Symbol) -> bool {
    let is_keyword = matches!(&*symbol.name, "if" | "else" | "for" | "while" | "switch" | "catch" | "function" | "end");
    let is_statement = || symbol.signature.split(' ').find(|word| *word != "}") == Some(&symbol.name);
    is_keyword && (symbol.name == "function" || is_statement())
}

struct Mender<'a> {
    layout: &'a Layout<'a>,
    source: Source<'a>,
    token: &'a CancelToken,
    budget: usize,
    symbols: Vec<Symbol>,
    /// In the order of the text.
    unread: Vec<Unread>,
}

impl Mender<'_> {
    /// Takes ever more blocks at once while they parse, so that most of the text is read only a few times.
    fn read(&mut self, lines: &[Line], frame: &Frame) -> Result<()> {
        let blocks = self.layout.blocks(lines, self.token)?;
        let (mut next, mut stride) = (0, 1);
        while next < blocks.len() {
            if self.budget == 0 {
                self.give_up(blocks.lines(next, blocks.len()), frame);
                break;
            } else if self.accept(blocks.lines(next, stride), frame)? {
                (next, stride) = (next + stride, stride * 2);
            } else if stride > 1 {
                stride = 1;
            } else if let Some(count) = self.accept_joined(&blocks, next, frame)? {
                next += count;
            } else {
                let count = self.length_of_damaged(&blocks, next, frame)?;
                let lines = blocks.lines(next, count);
                let (block, after) = lines.split_at(self.layout.length_to_closing_line(lines));
                self.read_damaged(block, frame)?;
                self.give_up(after, frame);
                next += count;
            }
        }
        Ok(())
    }

    fn accept(&mut self, lines: &[Line], frame: &Frame) -> Result<bool> {
        let range = span(lines);
        let Some(symbols) = self.parse(range.clone(), "", frame)? else { return Ok(false) };
        self.symbols.extend(symbols.into_iter().map(|symbol| within(symbol, &range)));
        Ok(true)
    }

    /// How many blocks from `first` parse together, if it has no end of its own.
    fn accept_joined(&mut self, blocks: &Blocks, first: usize, frame: &Frame) -> Result<Option<usize>> {
        if self.layout.is_closed(blocks.lines(first, 1)) {
            return Ok(None);
        }
        let (rest, mut count) = (blocks.len() - first, 1);
        while count < rest {
            count = rest.min(count + count.div_ceil(2));
            if span(blocks.lines(first, count)).len() > MAX_JOINED_BYTES {
                break;
            }
            if self.accept(blocks.lines(first, count), frame)? {
                return Ok(Some(count));
            }
        }
        Ok(None)
    }

    /// It goes on through blocks that define nothing, if they lead to an end that belongs to no other.
    fn length_of_damaged(&mut self, blocks: &Blocks, first: usize, frame: &Frame) -> Result<usize> {
        let block = blocks.lines(first, 1);
        if block.len() == 1 || self.layout.is_closed(block) {
            return Ok(1);
        }
        for last in first + 1..blocks.len() {
            let alone = blocks.lines(last, 1);
            let is_closed = match self.source.language {
                Language::Python => self.layout.text_of(&alone[0]).contains("\"\"\""),
                _ => self.layout.is_closed(blocks.lines(first, last + 1 - first)),
            };
            match self.parse(span(alone), "", frame)? {
                _ if self.budget == 0 => break,
                None if is_closed => return Ok(last + 1 - first),
                Some(symbols) if is_closed || !symbols.is_empty() => break,
                _ => {}
            }
        }
        Ok(1)
    }

    fn read_damaged(&mut self, block: &[Line], frame: &Frame) -> Result<()> {
        let whole = span(block);
        for head in heads::readings(block, self.layout) {
            let ending = format!("{}\n{}", head.added, head.closing);
            let Some(symbols) = self.parse(head.range.clone(), &ending, frame)? else { continue };
            for mut symbol in symbols {
                if symbol.range.end >= head.range.end {
                    symbol.range.end = whole.end;
                    if !head.is_as_written {
                        symbol.signature = tidy_signature(self.layout.text_of(head.first_line), &symbol.name);
                    }
                }
                if head.range.start > whole.start && symbol.range.start == head.first_line.code_start() {
                    symbol.range.start = block[0].code_start();
                }
                self.symbols.push(symbol);
            }
            if !head.opens_body || frame.depth == MAX_DEPTH {
                self.give_up(head.rest, frame);
                return Ok(());
            }
            let mut opening = format!("{}{}{}\n", frame.opening, &self.layout.text[head.range], head.added);
            // Or the grammar would also take the body of an arrow function for an object, and its calls for methods.
            if opening.ends_with("=> {\n") {
                opening.push_str(";\n");
            }
            let closing = format!("{}\n{}", head.closing, frame.closing);
            return self.read(head.rest, &Frame { opening, closing, depth: frame.depth + 1 });
        }
        self.give_up(block, frame);
        Ok(())
    }

    fn give_up(&mut self, lines: &[Line], frame: &Frame) {
        if !lines.is_empty() {
            self.unread.push(Unread { range: span(lines), is_outermost: frame.depth == 0 });
        }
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
        symbols
            .retain(|symbol| symbol.name_start >= inside.start && symbol.name_start + symbol.name.len() <= inside.end);
        Ok(Some(symbols.into_iter().map(|symbol| collect::moved(symbol, inside.start, range.start)).collect()))
    }
}

fn within(symbol: Symbol, bounds: &Range<usize>) -> Symbol {
    Symbol { range: symbol.range.start.max(bounds.start)..symbol.range.end.min(bounds.end), ..symbol }
}
