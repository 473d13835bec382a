//! Reads a text once, from left to right, as bash does.

mod ansi_c;
mod arithmetic;
mod assignment;
mod condition;
mod draft;
mod expansion;
mod old_bash;
mod outline;
mod parameter;
mod redirect;
mod tokens;
mod word;

use self::outline::Outline;
use crate::{
    context::{Context, Result, Stop},
    script::{Script, is_name_byte},
};

/// After a syntax error the script has the lines before it, which bash would run.
pub fn read(text: &[u8], context: &mut Context) -> Result<Script> {
    let (mut outline, depth) = (Outline::default(), context.depth);
    match Lexer::new(text, context)?.commands(&mut outline) {
        Err(Stop::Syntax) => (context.is_incomplete, context.depth) = (true, depth),
        result => result?,
    }
    Ok(outline.script)
}

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    context: &'a mut Context,
    /// How many here-documents wait for the end of a line, in this script and those around it.
    waiting_documents: usize,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a [u8], context: &'a mut Context) -> Result<Self> {
        context.count_bytes(text.len())?;
        Ok(Self { text, at: 0, context, waiting_documents: 0 })
    }

    /// Passes over line continuations, which bash removes even inside an operator.
    fn peek(&mut self) -> Option<u8> {
        while self.text[self.at..].starts_with(b"\\\n") {
            self.at += 2;
        }
        self.text.get(self.at).copied()
    }

    fn next(&mut self) -> Result<u8> {
        self.peek();
        self.next_verbatim()
    }

    fn next_verbatim(&mut self) -> Result<u8> {
        let byte = *self.text.get(self.at).ok_or(Stop::Syntax)?;
        self.at += 1;
        Ok(byte)
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.peek();
        let start = self.at;
        let is_there = expected.bytes().all(|byte| self.next().is_ok_and(|next| next == byte));
        if !is_there {
            self.at = start;
        }
        is_there
    }

    fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    fn sees(&mut self, expected: &str) -> bool {
        self.peek();
        let start = self.at;
        let is_there = self.eat(expected);
        self.at = start;
        is_there
    }

    fn expect(&mut self, expected: &str) -> Result {
        if self.eat(expected) { Ok(()) } else { Err(Stop::Syntax) }
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while let Some(byte) = self.peek().filter(|&byte| is_wanted(byte)) {
            taken.push(byte.into());
            self.at += 1;
        }
        taken
    }

    /// A variable's name, or nothing.
    fn name(&mut self) -> String {
        let starts_with_digit = self.peek().is_some_and(|byte| byte.is_ascii_digit());
        self.take_while(|byte| !starts_with_digit && is_name_byte(byte))
    }

    /// The text up to `end`, or up to the end of all.
    fn verbatim_until(&mut self, end: u8) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| byte == end).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
    }

    fn skip_blanks_and_comment(&mut self) {
        self.skip_blanks();
        if self.peek() == Some(b'#') {
            self.verbatim_until(b'\n');
        }
    }

    /// For the inside of an array or of `[[ ]]`.
    fn skip_blank_lines(&mut self) -> Result {
        self.skip_blanks_and_comment();
        while self.eat("\n") {
            if self.waiting_documents > 0 {
                return Err(Stop::Syntax);
            }
            self.skip_blanks_and_comment();
        }
        Ok(())
    }

    fn is_at_word_end(&mut self) -> bool {
        match self.peek() {
            Some(b'<' | b'>') => !self.sees("<(") && !self.sees(">("),
            next => next.is_none_or(|byte| b" \t\n;&|()".contains(&byte)),
        }
    }

    /// Takes the next word if it is one of `choices`, with no quotes.
    fn eat_bare(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.peek();
        let start = self.at;
        choices.iter().copied().find(|choice| {
            let is_there = self.eat(choice) && self.is_at_word_end();
            if !is_there {
                self.at = start;
            }
            is_there
        })
    }

    fn sees_bare(&mut self, choices: &[&'static str]) -> bool {
        let start = self.at;
        let is_there = self.eat_bare(choices).is_some();
        self.at = start;
        is_there
    }
}
