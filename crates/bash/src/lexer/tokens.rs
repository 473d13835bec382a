//! Tells operators, keywords and words apart. Their order is for the parser to check.

use super::{
    Lexer,
    arithmetic::End,
    draft::Draft,
    outline::{Outline, Position},
    word::Mode,
};
use crate::{
    context::{Result, Stop},
    script::Token,
};

const OPERATORS: &[&str] = &[";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "(", ")"];
const DECLARERS: &[&str] = &["declare", "typeset", "local", "export", "readonly"];
/// `time` is last, as it is not always one.
const KEYWORDS: &[&str] = &[
    "if", "then", "elif", "else", "fi", "while", "until", "for", "select", "in", "do", "done", "case", "esac", "{",
    "}", "[[", "]]", "!", "function", "coproc", "time",
];
const KEYWORDS_BUT_TIME: &[&str] = KEYWORDS.split_at(KEYWORDS.len() - 1).0;

impl Lexer<'_> {
    /// Reads to the end of the text, or past the `)` of a substitution.
    pub(super) fn commands(&mut self, outline: &mut Outline) -> Result {
        loop {
            self.skip_blanks_and_comment();
            match self.peek() {
                None if outline.is_substitution => return Err(Stop::Syntax),
                None => break,
                Some(b')') if outline.is_substitution && outline.open_compounds == 0 => {
                    self.at += 1;
                    break;
                }
                Some(b'\n') => {
                    self.at += 1;
                    self.documents(outline)?;
                    outline.break_line();
                }
                Some(_) => self.token(outline)?,
            }
        }
        if outline.open_compounds > 0 || !outline.documents.is_empty() {
            return Err(Stop::Syntax);
        }
        outline.end_line();
        Ok(())
    }

    fn token(&mut self, outline: &mut Outline) -> Result {
        self.context.count_tokens(1)?;
        if self.redirect(outline)? {
            return Ok(());
        }
        if let Some(operator) = self.eat_any(OPERATORS) {
            return self.operator(operator, outline);
        }
        let keywords = match outline.position {
            Position::Command | Position::Operand | Position::FunctionBody => KEYWORDS,
            Position::Piped => KEYWORDS_BUT_TIME,
            Position::AfterLoopName => &["in", "do"],
            Position::AfterCaseSubject => &["in"],
            Position::FirstPattern => &["esac"],
            _ => &[],
        };
        match self.eat_bare(keywords) {
            Some(keyword) => self.keyword(keyword, outline),
            None => self.operand(outline),
        }
    }

    fn operator(&mut self, operator: &str, outline: &mut Outline) -> Result {
        // Bash 5.2 prints a substitution and parses it again. After a here-document it loses a `;`, which joins two commands.
        self.context.is_incomplete |= operator == ";" && outline.is_substitution && outline.has_had_document;
        let is_in_patterns = matches!(outline.position, Position::FirstPattern | Position::Patterns);
        outline.position = match operator {
            "(" | "|" if is_in_patterns => Position::Patterns,
            ")" if is_in_patterns => Position::Command,
            "(" => return self.parenthesis(outline),
            ")" => self.close(outline).map(|()| Position::Command)?,
            ";;&" | ";;" | ";&" => Position::FirstPattern,
            "&&" | "||" => Position::Operand,
            "|" | "|&" => Position::Piped,
            _ => Position::Command,
        };
        // The parser would make up a redirect for `|&`.
        outline.write(if operator == "|&" { "|" } else { operator });
        Ok(())
    }

    fn parenthesis(&mut self, outline: &mut Outline) -> Result {
        if self.eat("(") {
            let is_loop = outline.position == Position::LoopName;
            let mut draft = Draft::default();
            self.arithmetic(&mut draft, if is_loop { End::Loop } else { End::Parentheses })?;
            outline.write_token("((", Token::Word(draft.finish()), if is_loop { ";;))" } else { "))" });
            outline.position = Position::Command;
            return Ok(());
        }
        self.skip_blanks();
        if self.eat(")") {
            outline.write("()");
            outline.position = Position::FunctionBody;
            return Ok(());
        }
        outline.write("(");
        outline.position = Position::Command;
        self.open(outline)
    }

    fn keyword(&mut self, keyword: &str, outline: &mut Outline) -> Result {
        match keyword {
            "if" | "while" | "until" | "for" | "select" | "case" | "{" => self.open(outline)?,
            "fi" | "done" | "esac" | "}" => self.close(outline)?,
            // With `extglob` this is a pattern, which runs whichever file matches.
            "!" if self.sees("(") => self.context.is_incomplete = true,
            "]]" => return Err(Stop::Syntax),
            _ => {}
        }
        outline.position = match keyword {
            "for" | "select" => Position::LoopName,
            "case" => Position::CaseSubject,
            "in" if outline.position == Position::AfterCaseSubject => Position::FirstPattern,
            "in" if outline.position == Position::AfterLoopName => Position::Arguments,
            "in" => return Err(Stop::Syntax),
            "function" => Position::FunctionName,
            _ => Position::Command,
        };
        match keyword {
            "[[" => self.condition(outline)?,
            "coproc" => self.coprocess_name(),
            // It changes nothing that is listed, and the parser takes it in fewer places than bash.
            "time" => self.time_options(),
            // The parser takes `esac` for a pattern if it comes straight after.
            "in" if outline.position == Position::FirstPattern => outline.write("in\n"),
            _ => outline.write(keyword),
        }
        Ok(())
    }

    fn time_options(&mut self) {
        for option in ["-p", "--"] {
            self.skip_blanks();
            self.eat_bare(&[option]);
        }
        // In POSIX mode an option makes `time` the program, which reads it as its own.
        self.skip_blanks();
        self.context.is_incomplete |= self.sees("-");
    }

    /// Versions of bash disagree on which word names a coprocess, so its command is listed but not vouched for.
    fn coprocess_name(&mut self) {
        self.context.is_incomplete = true;
        let start = self.at;
        self.skip_blanks();
        self.name();
        self.skip_blanks();
        if !self.sees("(") && !self.sees_bare(&["{", "if", "while", "until", "for", "case", "[["]) {
            self.at = start;
        }
    }

    fn operand(&mut self, outline: &mut Outline) -> Result {
        use Position::*;
        let is_before_name =
            matches!(outline.position, Command | Operand | Piped | Assignments | Redirected | FunctionBody);
        if is_before_name && let Some(assignment) = self.assignment(outline.position != Redirected)? {
            outline.write_token("", Token::Assignment(assignment), "=");
            if outline.position != Redirected {
                outline.position = Assignments;
            }
            return Ok(());
        }
        // Bash prints a substitution with its redirects last, and parses that again. So this could become a keyword.
        self.context.is_incomplete |= outline.position == Redirected && self.sees_bare(KEYWORDS);
        let (mode, next) = match outline.position {
            _ if is_before_name && self.sees_bare(DECLARERS) => (Mode::Argument, Declarations),
            Declarations => (Mode::Declared, Declarations),
            LoopName => (Mode::Argument, AfterLoopName),
            CaseSubject => (Mode::Single, AfterCaseSubject),
            FirstPattern | Patterns => (Mode::Single, Patterns),
            FunctionName => (Mode::Argument, FunctionBody),
            _ => (Mode::Argument, Arguments),
        };
        let word = if mode == Mode::Declared { self.declaration()? } else { self.word(mode)? };
        outline.write_token("", Token::Word(word), "");
        outline.position = next;
        Ok(())
    }

    fn open(&mut self, outline: &mut Outline) -> Result {
        outline.open_compounds += 1;
        self.context.descend()
    }

    fn close(&mut self, outline: &mut Outline) -> Result {
        outline.open_compounds = outline.open_compounds.checked_sub(1).ok_or(Stop::Syntax)?;
        self.context.ascend();
        Ok(())
    }
}
