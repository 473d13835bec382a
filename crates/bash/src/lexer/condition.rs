//! The inside of `[[ ]]`, which has operators of its own.

use super::{Lexer, outline::Outline, word::Mode};
use crate::{context::Result, script::Token};

const OPERATORS: &[&str] = &[
    "!", "=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-ef", "-nt", "-ot", "-a", "-b", "-c", "-d",
    "-e", "-f", "-g", "-h", "-k", "-n", "-o", "-p", "-r", "-s", "-t", "-u", "-v", "-w", "-x", "-z", "-G", "-L", "-N",
    "-O", "-R", "-S", "]]",
];

impl Lexer<'_> {
    pub(super) fn condition(&mut self, outline: &mut Outline) -> Result {
        outline.write("[[");
        let mut previous = None;
        while previous != Some("]]") {
            self.context.count_tokens(1)?;
            self.skip_blank_lines()?;
            let mode = match previous {
                Some("=~") => Mode::Regex,
                Some("=" | "==" | "!=") => Mode::Pattern,
                _ => Mode::Single,
            };
            previous = match mode {
                Mode::Regex | Mode::Pattern => None,
                _ if self.is_at_word_end() => self.eat_any(&["&&", "||", "(", ")", "<", ">"]),
                _ => self.eat_bare(OPERATORS),
            };
            match previous {
                Some(operator) => outline.write(operator),
                None => outline.write_token("", Token::Word(self.word(mode)?), ""),
            }
        }
        Ok(())
    }
}
