//! Compiles a search pattern.

use std::sync::Arc;

use grep_matcher::LineTerminator;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use natives_base::{CancelToken, Error, Result};
use regex_syntax::{
    ast,
    hir::{Hir, Look, translate::TranslatorBuilder},
};

use super::{
    analysis,
    backtrack::Program,
    class_run::ClassRun,
    cost::{self, Survey},
    syntax::{self, Extensions},
};

const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_PROGRAM_BYTES: usize = 32 << 20;
/// More lookarounds narrow the index's answer no further.
const MAX_INDEXED_PARTS: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub struct PatternSpec {
    pub text: String,
    pub ignore_case: bool,
    pub smart_case: bool,
    pub fixed_strings: bool,
    pub literal_fallback: bool,
    pub word: bool,
    pub multiline: bool,
}

#[derive(Clone)]
pub struct Pattern {
    /// Under `backtracking`, it only finds the lines that may match.
    pub regex: RegexMatcher,
    /// What `regex` matches.
    pub hir: Arc<Hir>,
    /// All of the pattern, with the meanings of the groups that are not the caller's.
    pub whole: (Arc<Hir>, Arc<Extensions>),
    pub backtracking: Option<Arc<Program>>,
    pub class_run: Option<Arc<ClassRun>>,
    /// Every text with a match has the literal parts of this, in some order.
    pub for_index: Arc<Hir>,
    pub terminator: LineTerminator,
    pub multiline: bool,
    /// Bytes that are not UTF-8 have to become U+FFFD, for `.` and its like to match them.
    pub needs_valid_text: bool,
    /// See `cost::stride`.
    pub stride: usize,
    pub is_taken_literally: bool,
}

struct Parsed {
    regex: String,
    hir: Hir,
    extensions: Extensions,
    ignores_case: bool,
}

impl PatternSpec {
    pub fn compile(&self, token: &CancelToken) -> Result<Pattern> {
        if self.text.len() > MAX_PATTERN_BYTES {
            return Err(Error::limit(format!("Invalid pattern: it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let literally = || self.parse(&regex_syntax::escape(&self.text), token);
        match if self.fixed_strings { literally() } else { self.parse(&self.text, token) } {
            Err(error) if self.literal_fallback && error.code == "ERR_INVALID_PATTERN" => {
                Ok(Pattern { is_taken_literally: true, ..self.build(literally()?, token)? })
            }
            parsed => self.build(parsed?, token),
        }
    }

    fn parse(&self, text: &str, token: &CancelToken) -> Result<Parsed> {
        let parse =
            |regex: &str| token.heartbeat().and_then(|()| ast::parse::Parser::new().parse(regex).map_err(unparsed));
        let (mut regex, mut extensions) = (text.to_owned(), Extensions::new());
        let mut ast = parse(&regex).or_else(|_| {
            (regex, extensions) = syntax::rewrite(text);
            parse(&regex)
        })?;
        let survey = Survey::of(&ast, &regex)?;
        let ignores_case = self.ignore_case || (self.smart_case && survey.has_literal() && !survey.has_capital);
        survey.check(ignores_case)?;
        if self.multiline && !survey.line_breaks.is_empty() {
            regex = accepting_crlf(&regex, &survey.line_breaks);
            ast = parse(&regex)?;
        }
        token.heartbeat()?;
        let mut translator = TranslatorBuilder::new();
        translator.utf8(false).multi_line(true).crlf(true).case_insensitive(ignores_case);
        let hir = translator.build().translate(&regex, &ast).map_err(unparsed)?;
        Ok(Parsed { regex, hir, extensions, ignores_case })
    }

    fn build(
        &self,
        Parsed { regex, mut hir, extensions, ignores_case }: Parsed,
        token: &CancelToken,
    ) -> Result<Pattern> {
        cost::check_compiled_size(&hir)?;
        if !self.multiline && analysis::has_literal(&hir, "\n") {
            return Err(line_break());
        }
        // A pattern that asks for a carriage return gets to see it.
        let sees_return = !self.multiline && analysis::has_literal(&hir, "\r");
        let terminator = if sees_return { LineTerminator::byte(b'\n') } else { LineTerminator::crlf() };
        let needs_valid_text = analysis::can_match_replacement(&hir);
        if !self.multiline {
            hir = analysis::without_in_classes(&hir, terminator.as_bytes());
        }
        if self.word {
            hir = Hir::concat(vec![Hir::look(Look::WordStartHalfUnicode), hir, Hir::look(Look::WordEndHalfUnicode)]);
        }
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).size_limit(MAX_PROGRAM_BYTES);
        if self.multiline || sees_return {
            builder.line_terminator(sees_return.then_some(b'\n'));
        }
        token.heartbeat()?;
        let backtracking = (!extensions.is_empty()).then(|| Arc::new(Program::new(&hir, &extensions, &[])));
        let whole = Arc::new(hir);
        let (regex, hir, for_index) = if extensions.is_empty() {
            (builder.case_insensitive(ignores_case).word(self.word).build(&regex), whole.clone(), whole.clone())
        } else {
            let parts = analysis::plain_parts(&whole, &extensions);
            let apart = parts.iter().take(MAX_INDEXED_PARTS).flat_map(|part| [part.clone(), analysis::anything()]);
            let for_index = Hir::concat(apart.collect());
            let best = parts.into_iter().rev().max_by_key(analysis::required_text_length).unwrap_or_else(Hir::empty);
            let best = if self.multiline { best } else { analysis::without_in_classes(&best, terminator.as_bytes()) };
            (builder.build(&best.to_string()), best.into(), for_index.into())
        };
        Ok(Pattern {
            regex: regex.map_err(|error| match error.kind() {
                ErrorKind::NotAllowed(_) => line_break(),
                _ => Error::pattern(format!("Invalid pattern: {error}")),
            })?,
            class_run: if self.multiline { None } else { ClassRun::of(&hir).map(Arc::new) },
            stride: cost::stride(&hir),
            hir,
            whole: (whole, extensions.into()),
            backtracking,
            for_index,
            terminator,
            multiline: self.multiline,
            needs_valid_text,
            is_taken_literally: false,
        })
    }
}

fn line_break() -> Error {
    Error::pattern("Invalid pattern: it has a line break, which needs `multiline: true`")
}

fn unparsed(cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    // The parser quotes the whole pattern.
    let cause = if cause.len() > 2000 { cause.lines().last().unwrap_or_default() } else { &cause };
    let cause = cause.replace("backreferences are not supported", "a backreference needs its group before it");
    Error::pattern(format!(
        "Invalid pattern: {cause}\nPut a backslash before a character that stands for itself, or set `fixedStrings: true`. \
         The syntax is ripgrep's, with lookaround and backreferences."
    ))
}

/// Lets each line break in `regex` match CRLF too.
fn accepting_crlf(regex: &str, line_breaks: &[ast::Span]) -> String {
    let (mut rewritten, mut copied) = (String::new(), 0);
    for span in line_breaks {
        rewritten.push_str(&regex[copied..span.start.offset]);
        rewritten.push_str(r"(?:\r?\n)");
        copied = span.end.offset;
    }
    rewritten + &regex[copied..]
}
