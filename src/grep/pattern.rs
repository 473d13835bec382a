//! Compiles a search pattern.

use std::convert::Infallible;

use grep_matcher::LineTerminator;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex_syntax::{
    ast::{self, Ast},
    hir::Hir,
};

use crate::error::{Error, Result};

const LONGEST_PATTERN_BYTES: usize = 1 << 20;
const LARGEST_PROGRAM_BYTES: usize = 32 << 20;

#[derive(Clone, Default, PartialEq)]
pub struct PatternSpec {
    pub text: String,
    pub ignore_case: bool,
    pub smart_case: bool,
    pub fixed_strings: bool,
    pub word: bool,
    pub multiline: bool,
}

#[derive(Clone)]
pub struct Pattern {
    pub matcher: RegexMatcher,
    pub terminator: LineTerminator,
    pub multiline: bool,
    /// Matches wherever `matcher` does, and perhaps elsewhere: it leaves out `word` and takes `smartCase` as ignoring case.
    pub superset: Hir,
}

impl PatternSpec {
    pub fn compile(&self) -> Result<Pattern> {
        if self.text.len() > LONGEST_PATTERN_BYTES {
            return Err(Error::limit(format!("Invalid pattern: it is longer than {LONGEST_PATTERN_BYTES} bytes")));
        }
        let mut regex = if self.fixed_strings { regex_syntax::escape(&self.text) } else { self.text.clone() };
        // Parsed here first, because grep-regex wraps the pattern and its messages point at the wrong place.
        let mut superset = self.parse(&regex)?;
        if self.multiline {
            regex = accepting_crlf(&regex)?;
            superset = self.parse(&regex)?;
        }
        let build = |terminator: LineTerminator| {
            let mut builder = RegexMatcherBuilder::new();
            builder.case_insensitive(self.ignore_case).case_smart(self.smart_case).word(self.word);
            builder.multi_line(true).crlf(true).size_limit(LARGEST_PROGRAM_BYTES);
            if self.multiline || !terminator.is_crlf() {
                builder.line_terminator((!self.multiline).then_some(b'\n'));
            }
            builder.build(&regex).map(|matcher| (matcher, terminator))
        };
        let forbids =
            |error: &grep_regex::Error, text| matches!(error.kind(), ErrorKind::NotAllowed(found) if found == text);
        let built = match build(LineTerminator::crlf()) {
            // A pattern that asks for a carriage return gets to see it.
            Err(error) if forbids(&error, "\r") => build(LineTerminator::byte(b'\n')),
            built => built,
        };
        match built {
            Ok((matcher, terminator)) => Ok(Pattern { matcher, terminator, multiline: self.multiline, superset }),
            Err(error) if forbids(&error, "\n") => Err(invalid("it has a line break, which needs `multiline: true`")),
            Err(error) => Err(invalid(error)),
        }
    }

    fn parse(&self, regex: &str) -> Result<Hir> {
        let mut builder = regex_syntax::ParserBuilder::new();
        builder.utf8(false).multi_line(true).crlf(true).case_insensitive(self.ignore_case || self.smart_case);
        builder.build().parse(regex).map_err(invalid)
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::pattern(format!("Invalid pattern: {cause}"))
}

/// Lets each line break in `regex` match CRLF too.
fn accepting_crlf(regex: &str) -> Result<String> {
    struct LineBreaks(Vec<ast::Span>);

    impl ast::Visitor for LineBreaks {
        type Output = Vec<ast::Span>;
        type Err = Infallible;

        fn visit_pre(&mut self, node: &Ast) -> std::result::Result<(), Infallible> {
            if let Ast::Literal(literal) = node
                && literal.c == '\n'
            {
                self.0.push(literal.span);
            }
            Ok(())
        }

        fn finish(self) -> std::result::Result<Self::Output, Infallible> {
            Ok(self.0)
        }
    }

    let Ok(spans) = ast::visit(&ast::parse::Parser::new().parse(regex).map_err(invalid)?, LineBreaks(Vec::new()));
    let (mut rewritten, mut copied) = (String::new(), 0);
    for span in spans {
        rewritten.push_str(&regex[copied..span.start.offset]);
        rewritten.push_str(r"(?:\r?\n)");
        copied = span.end.offset;
    }
    Ok(rewritten + &regex[copied..])
}
