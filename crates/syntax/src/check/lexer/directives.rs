//! The preprocessor's lines. Their own brackets do not count, and only one branch of an `#if` is compiled.

use natives_base::Result;

use super::{Fault, Lexer, Pair, is_in_word, pace, run};
use crate::Language;

/// Openers less closers, for each kind of bracket.
type Balance = [i32; 3];

#[derive(Default)]
pub struct Conditionals {
    balance: Balance,
    open: Vec<Conditional>,
}

struct Conditional {
    start: usize,
    /// The balance and the number of delimiters where the current branch starts.
    branch: (Balance, usize),
    /// An earlier branch has changed the balance, as where each branch has its own head for one body.
    has_shifted: bool,
}

impl Conditionals {
    pub fn count(&mut self, pair: Pair, is_opener: bool) {
        self.balance[pair as usize] += if is_opener { 1 } else { -1 };
    }

    pub fn last_open(&self) -> Option<usize> {
        self.open.last().map(|conditional| conditional.start)
    }
}

impl<'a> Lexer<'a> {
    /// From its `#`.
    pub(super) fn directive(&mut self) -> Result<()> {
        let start = self.at;
        let (name, argument) = self.name_and_argument();
        match name {
            b"if" | b"ifdef" | b"ifndef" => {
                let branch = (self.conditionals.balance, self.layout.delimiters.len());
                self.conditionals.open.push(Conditional { start, branch, has_shifted: false });
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef" | b"endif" if self.conditionals.open.is_empty() => {
                self.faults.push(Fault::unexpected(start, &format!("#{}", String::from_utf8_lossy(name))));
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef" => self.end_branch(),
            b"endif" => {
                self.end_branch();
                self.conditionals.open.pop();
            }
            _ => {}
        }
        self.skip_line()?;
        if matches!(name, b"if" | b"elif") && matches!(argument, b"0" | b"false") {
            self.skip_dead_branch()?;
        }
        Ok(())
    }

    fn name_and_argument(&self) -> (&'a [u8], &'a [u8]) {
        let word = |bytes: &'a [u8]| {
            let bytes = &bytes[run(bytes, |byte| b" \t".contains(&byte))..];
            bytes.split_at(run(bytes, is_in_word))
        };
        let (name, rest) = word(&self.rest()[1..]);
        (name, word(rest).0)
    }

    fn end_branch(&mut self) {
        let Conditionals { balance, open } = &mut self.conditionals;
        let Some(Conditional { branch, has_shifted, .. }) = open.last_mut() else { return };
        if *balance != branch.0 && std::mem::replace(has_shifted, true) {
            *balance = branch.0;
            self.layout.delimiters.truncate(branch.1);
        }
        *branch = (*balance, self.layout.delimiters.len());
    }

    /// The line may be prose, so a quote need not be closed.
    fn skip_line(&mut self) -> Result<()> {
        if self.language == Language::CSharp {
            self.at = self.line_end();
            return Ok(());
        }
        let mut quote = None;
        loop {
            pace(self.at, self.token)?;
            if quote.is_none() && self.skip_comment()? {
                continue;
            }
            match *self.rest() {
                [] | [b'\n', ..] => return Ok(()),
                [b'\\', _, ..] => self.at += 1,
                [mark @ (b'"' | b'\''), ..] if quote.is_none_or(|open| open == mark) => quote = quote.xor(Some(mark)),
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Stops at the directive that ends it.
    fn skip_dead_branch(&mut self) -> Result<()> {
        let mut depth = 0;
        while self.at < self.text.len() {
            self.token.heartbeat()?;
            self.at += run(self.rest(), |byte| byte.is_ascii_whitespace());
            if self.rest().starts_with(b"#") {
                match self.name_and_argument().0 {
                    b"if" | b"ifdef" | b"ifndef" => depth += 1,
                    b"else" | b"elif" | b"elifdef" | b"elifndef" | b"endif" if depth == 0 => break,
                    b"endif" => depth -= 1,
                    _ => {}
                }
            }
            self.skip_line()?;
        }
        Ok(())
    }
}
