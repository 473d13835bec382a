//! A script as far as it has been read.

use std::mem;

use super::redirect::Document;
use crate::script::{Script, Token};

/// What the tokens so far make of the next word.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Position {
    #[default]
    Command,
    /// After `&&` or `||`, so that a line break does not end the command.
    Operand,
    /// After a pipe, where `time` is a program.
    Piped,
    Assignments,
    /// After a redirect, and before the command's name.
    Redirected,
    Arguments,
    /// The arguments of `export` and its like.
    Declarations,
    LoopName,
    AfterLoopName,
    CaseSubject,
    AfterCaseSubject,
    FirstPattern,
    Patterns,
    FunctionName,
    FunctionBody,
}

#[derive(Default)]
pub struct Outline {
    pub script: Script,
    pub position: Position,
    /// Whether a `)` ends the script.
    pub is_substitution: bool,
    pub open_compounds: usize,
    pub documents: Vec<Document>,
    pub has_had_document: bool,
    line: String,
}

impl Outline {
    pub fn of_substitution() -> Self {
        Self { is_substitution: true, ..Self::default() }
    }

    pub fn write(&mut self, text: &str) {
        self.line.push_str(text);
        self.line.push(' ');
    }

    /// Writes the token's placeholder between two texts.
    pub fn write_token(&mut self, before: &str, token: Token, after: &str) {
        self.write(&format!("{before}w{}{after}", self.script.tokens.len()));
        self.script.tokens.push(token);
    }

    pub fn break_line(&mut self) {
        use Position::*;
        if matches!(self.position, Operand | Piped | FunctionBody | AfterCaseSubject | FirstPattern) {
            return;
        }
        if self.position != AfterLoopName {
            self.position = Command;
        }
        if self.open_compounds == 0 {
            self.end_line();
        } else if !self.line.ends_with('\n') {
            self.line.push('\n');
        }
    }

    pub fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.script.outlines.push(mem::take(&mut self.line));
        }
    }
}
