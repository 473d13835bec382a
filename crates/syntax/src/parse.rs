//! Makes a syntax tree. Every parse goes through here, which bounds its time and memory and lets it be stopped.
//!
//! tree-sitter and the grammars are C, and end the process when an allocation or an assertion fails. So a parse is ended
//! before it gets that far.

mod grammar;
mod memory;
mod walk;

use std::{
    cell::{OnceCell, RefCell},
    ops::ControlFlow,
    time::{Duration, Instant},
};

use natives_base::{CancelToken, Error, Result};
use tree_sitter::{Node, ParseOptions, Parser};

use self::memory::Budget;
pub use self::walk::{Step, walk};
use crate::language::Language;

/// A hundred times what code takes. Some text makes a grammar's time grow with the square of its length.
const FREE_TIME: Duration = Duration::from_secs(5);
const TIME_PER_BYTE: Duration = Duration::from_micros(5);
/// The parser reports no progress inside one token, so it is also looked at whenever it wants this much more text.
const READ_BYTES: usize = 16 << 10;

pub struct Tree {
    tree: tree_sitter::Tree,
    /// Dropped after the tree.
    _budget: Budget,
}

/// It fails with `ERR_LIMIT` for a text that takes too much time or memory, or that would overflow the grammar's state.
pub fn parse(text: &str, language: Language, token: &CancelToken) -> Result<Tree> {
    let (budget, failure) = (RefCell::new(Budget::new(token)?), OnceCell::new());
    let mut parser = Parser::new();
    parser.set_language(grammar::of(language)?).map_err(|cause| Error::internal(cause.to_string()))?;
    let deadline = Instant::now() + FREE_TIME + TIME_PER_BYTE * text.len() as u32;
    let check = || {
        token.heartbeat()?;
        let waited = budget.borrow_mut().check(token)?;
        if grammar::has_overflowed() {
            return Err(Error::limit("The code nests strings, here-documents or blocks too deeply to parse"));
        }
        if Instant::now() > deadline + waited {
            return Err(Error::limit("The code takes too long to parse"));
        }
        Ok(())
    };
    let may_go_on = || failure.get().is_none() && check().map_err(|error| failure.set(error)).is_ok();
    let mut progress = |_: &_| if may_go_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut read = |offset: usize, _| {
        let end = if may_go_on() { text.ceil_char_boundary(offset + READ_BYTES) } else { 0 };
        text.as_bytes().get(offset..end).unwrap_or_default()
    };
    grammar::has_overflowed();
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    drop(parser);
    may_go_on();
    match (failure.into_inner(), tree) {
        (None, Some(tree)) => Ok(Tree { tree, _budget: budget.into_inner() }),
        (failure, _) => Err(failure.unwrap_or_else(|| Error::internal("The parser gave no tree"))),
    }
}

impl Tree {
    /// Another handle on the same nodes.
    pub fn shared(&self) -> tree_sitter::Tree {
        self.tree.clone()
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }
}
