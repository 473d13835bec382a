//! Lists the commands in a text of bash, without running it.
//!
//! The `lexer` reads quotes, expansions and here-documents into words. Of each line it leaves an outline, such as
//! `if w0 w1 ; then w2 > w3 ; fi`, which `rable` parses. The `listing` walks that tree, and looks into the commands that run
//! others. Whatever either cannot follow makes the result incomplete.

mod context;
mod lexer;
mod listing;
mod script;

use std::{panic, thread};

use natives_base::{Error, Result};
use serde::Serialize;

pub use self::context::MAX_BYTES;

/// `rable` makes a tree as deep as a list is long, and the caller's stack may be small.
const STACK_BYTES: usize = 32 << 20;

/// `None` stands for text that is known only when the command runs.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Command {
    pub argv: Vec<Option<String>>,
    pub assignments: Vec<Assignment>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Assignment {
    pub name: String,
    pub value: Option<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Redirect {
    pub op: &'static str,
    pub target: Option<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Parsed {
    pub commands: Vec<Command>,
    /// Whether the text can run nothing but `commands`.
    pub complete: bool,
}

pub fn parse(text: &str) -> Result<Parsed> {
    if text.len() > MAX_BYTES {
        return Err(Error::limit(format!("The command is longer than {MAX_BYTES} bytes")));
    }
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || listing::list(text));
        let parser = parser.map_err(|cause| Error::io("start the parser's thread", cause))?;
        parser.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
