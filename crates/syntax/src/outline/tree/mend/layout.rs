//! The lines of code in a text, and the blocks that their indentation shows.

use std::{borrow::Cow, ops::Range};

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use crate::{
    Language::{self, *},
    Source,
    parse::{Step, walk},
};

/// A line that is neither blank nor a comment, with the further lines of a string that starts in it.
pub struct Line {
    pub start: usize,
    pub end: usize,
    pub indent: usize,
}

impl Line {
    pub fn code_start(&self) -> usize {
        self.start + self.indent
    }
}

/// `lines` is not empty.
pub fn span(lines: &[Line]) -> Range<usize> {
    lines[0].start..lines[lines.len() - 1].end
}

/// Each is a line, those indented under it, and those that close it.
pub struct Blocks<'a> {
    lines: &'a [Line],
    /// The places in `lines` where they start.
    starts: Vec<usize>,
}

impl<'a> Blocks<'a> {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Those of at most `count` blocks.
    pub fn lines(&self, first: usize, count: usize) -> &'a [Line] {
        &self.lines[self.starts[first]..self.starts.get(first + count).map_or(self.lines.len(), |next| *next)]
    }
}

pub struct Layout<'a> {
    /// With spaces for C#'s directives, as a piece can hold an `#if` without its `#endif`.
    pub text: Cow<'a, str>,
    pub language: Language,
    pub lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    pub fn of(root: Node, Source { text, language, .. }: Source<'a>, token: &CancelToken) -> Result<Self> {
        let text = if language == CSharp { Cow::Owned(without_directives(text, token)?) } else { Cow::Borrowed(text) };
        let mut literals = long_literals(root, &text, token)?.into_iter().peekable();
        let mut offset = if language == Php { text.find("<?php").map_or(text.len(), |tag| tag + 5) } else { 0 };
        let (mut lines, mut is_in_comment) = (Vec::<Line>::new(), false);
        for written in text[offset..].split_inclusive('\n') {
            token.heartbeat()?;
            let (start, code) = (offset, written.trim_ascii());
            let end = start + written.trim_ascii_end().len();
            offset += written.len();
            while literals.next_if(|literal| literal.end < start).is_some() {}
            if code.is_empty() {
                continue;
            }
            if let Some(last) = lines.last_mut().filter(|_| literals.peek().is_some_and(|next| next.start < start)) {
                last.end = end;
            } else if is_in_comment || (code.starts_with("/*") && !matches!(language, Python | Ruby | Bash)) {
                is_in_comment = !code.contains("*/");
                let is_followed = !is_in_comment && !code.ends_with("*/") && code.starts_with("/*");
                lines.extend(is_followed.then(|| Line { start, end, indent: end - start - code.len() }));
            } else if !is_comment(code, language) {
                lines.push(Line { start, end, indent: end - start - code.len() });
            }
        }
        Ok(Self { text, language, lines })
    }

    pub fn text_of(&self, line: &Line) -> &str {
        &self.text[line.code_start()..line.end]
    }

    pub fn line_at(&self, offset: usize) -> &str {
        self.lines.get(self.lines.partition_point(|line| line.end <= offset)).map_or("", |line| self.text_of(line))
    }

    pub fn blocks<'l>(&self, lines: &'l [Line], token: &CancelToken) -> Result<Blocks<'l>> {
        let (mut starts, mut follows_attribute) = (Vec::new(), false);
        for (place, line) in lines.iter().enumerate().filter(|(_, line)| line.indent <= lines[0].indent) {
            token.heartbeat()?;
            if place == 0 || !(self.continues(line) || self.text_of(&lines[place - 1]).ends_with("=>")) {
                starts.extend((!follows_attribute).then_some(place));
                follows_attribute = self.is_attribute(line);
            }
        }
        Ok(Blocks { lines, starts })
    }

    /// Whether its last line does nothing but end it.
    pub fn is_closed(&self, block: &[Line]) -> bool {
        block[1..].last().is_some_and(|last| last.indent == block[0].indent && self.only_closes(last))
    }

    /// Without what is indented under that line, as after bash's `} &&`.
    pub fn length_to_closing_line(&self, block: &[Line]) -> usize {
        let last = block.iter().rposition(|line| line.indent == block[0].indent);
        last.filter(|last| self.is_closed(&block[..=*last])).map_or(block.len(), |last| last + 1)
    }

    pub fn only_closes(&self, line: &Line) -> bool {
        let code = self.code_of(line);
        let is_word = matches!((self.language, first_word(code)), (Ruby, "end") | (Bash, "fi" | "done" | "esac"));
        let may_go_on = code.ends_with(['{', '(', '[', ':', '>']) || code.contains('"');
        is_word || (code.starts_with(['}', ')', ']']) && !may_go_on)
    }

    /// Without a comment at its end.
    pub fn code_of(&self, line: &Line) -> &str {
        let text = self.text_of(line);
        text.split_once(self.comment_mark()).map_or(text, |(code, _)| code.trim_ascii_end())
    }

    pub fn comment_mark(&self) -> &'static str {
        if matches!(self.language, Python | Ruby | Bash) { " #" } else { " //" }
    }

    pub fn is_attribute(&self, line: &Line) -> bool {
        let code = self.code_of(line);
        let is_marked = match self.language {
            Rust | Php => code.starts_with("#["),
            CSharp => code.starts_with('['),
            Ruby | Bash | Go => false,
            _ => code.starts_with('@') && first_word(&code[1..]) != "interface",
        };
        let has_definition_too = code.ends_with([';', '}']) || (code.ends_with('{') && !code.ends_with("({"));
        is_marked && !has_definition_too
    }

    pub fn continues(&self, line: &Line) -> bool {
        let code = self.text_of(line);
        let words: &[&str] = match self.language {
            Python => &["else", "elif", "except", "finally"],
            Ruby => &["end", "else", "elsif", "when", "in", "rescue", "ensure"],
            Bash => &["then", "else", "elif", "fi", "do", "done", "esac"],
            Rust | CSharp => &["else", "where", "catch", "finally"],
            Go => &["case", "default"],
            _ => &["else"],
        };
        let is_label = self.language == Go && code.strip_suffix(':') == Some(first_word(code));
        let is_html = self.language == Php && code.starts_with(['<', '?']);
        is_label || is_html || code.starts_with(['{', '}', ')', ']', '>']) || words.contains(&first_word(code))
    }
}

pub fn first_word(code: &str) -> &str {
    code.split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap_or_default()
}

fn is_comment(code: &str, language: Language) -> bool {
    match language {
        Python | Ruby | Bash => code.starts_with('#'),
        Php => code.starts_with("//") || (code.starts_with('#') && !code.starts_with("#[")),
        _ => code.starts_with("//"),
    }
}

fn without_directives(text: &str, token: &CancelToken) -> Result<String> {
    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        token.heartbeat()?;
        let blanked = if line.trim_ascii_start().starts_with('#') { line.trim_ascii_end().len() } else { 0 };
        kept.extend(std::iter::repeat_n(' ', blanked));
        kept.push_str(&line[blanked..]);
    }
    Ok(kept)
}

/// The strings and stretches of HTML that have several lines, whose indentation means nothing.
///
/// After an unclosed quote, the parser takes the code between two strings for a string. An error or a word follows that.
fn long_literals(root: Node, text: &str, token: &CancelToken) -> Result<Vec<Range<usize>>> {
    const LINES_TO_ERROR: usize = 2;
    let mut literals = Vec::<Node>::new();
    walk(root, token, |node, ancestors| {
        let first_row = node.start_position().row;
        if node.is_error() || node.is_missing() {
            while literals.pop_if(|last| last.end_position().row + LINES_TO_ERROR >= first_row).is_some() {}
        }
        if first_row == node.end_position().row && !node.has_error() {
            return Ok(Step::PassOver);
        }
        let is_quoted = node.kind().ends_with("string") || node.kind().ends_with("string_literal");
        if !is_quoted && !matches!(node.kind(), "heredoc" | "nowdoc" | "heredoc_body" | "text") {
            return Ok(Step::Enter);
        }
        let is_before_word = text.as_bytes().get(node.end_byte()).is_some_and(|next| !b"\n ,;.)]}<".contains(next));
        if !node.has_error() && !is_before_word && !ancestors.last().is_some_and(Node::is_error) {
            literals.push(node);
        }
        Ok(Step::PassOver)
    })?;
    Ok(literals.iter().map(Node::byte_range).collect())
}
