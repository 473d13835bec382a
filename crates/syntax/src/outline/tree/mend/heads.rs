//! The ways to read a damaged block as a head that parses, and a body.

use std::ops::Range;

use super::layout::{Layout, Line, first_word};
use crate::Language::*;

const MAX_HEAD_LINES: usize = 60;
const MAX_HEAD_BYTES: usize = 8 << 10;
/// A line that starts so is no further line of a head.
const STATEMENTS: [&str; 6] = ["if", "for", "while", "switch", "try", "return"];

pub struct Head<'a> {
    pub range: Range<usize>,
    /// After its attributes.
    pub first_line: &'a Line,
    /// What it lacks before its body.
    pub added: String,
    pub is_as_written: bool,
    /// What has to follow its body.
    pub closing: String,
    pub opens_body: bool,
    /// The lines after it, without those that close the block.
    pub rest: &'a [Line],
}

/// The likeliest first.
pub fn readings<'a>(block: &'a [Line], layout: &Layout) -> Vec<Head<'a>> {
    let is_near = |line: &&Line| line.end - block[0].start <= MAX_HEAD_BYTES;
    let near = &block[..block.iter().take(MAX_HEAD_LINES).take_while(is_near).count()];
    let is_outer = |line: &Line| line.indent <= block[0].indent;
    let starts_definition = |line| is_outer(line) && !layout.is_attribute(line) && !layout.continues(line);
    let Some(first) = near.iter().position(starts_definition) else { return Vec::new() };
    let first_line = &block[first];

    // The last line of the head, and where in it the head ends.
    let opens = |place: &usize| opens_body(&block[*place], layout);
    let after_parameters = (first + 1..near.len()).filter(|place| is_outer(&block[*place])).find(opens);
    let is_statement = |place: &usize| STATEMENTS.contains(&first_word(layout.text_of(&block[*place])));
    let wrapped = (first..near.len())
        .find(opens)
        .filter(|last| Some(*last) != after_parameters && *last > first && !is_statement(last));
    let whole_lines =
        [after_parameters, wrapped, Some(first)].into_iter().flatten().map(|last| (last, block[last].end));
    let brackets = [str::rfind, str::find].map(|find| find(layout.text_of(first_line), '('));
    let cuts = brackets.into_iter().flatten().map(|at| (first, first_line.code_start() + at + 1));
    let mut ends: Vec<_> = whole_lines.chain(cuts).collect();
    ends.dedup();

    let ends_with_brace = layout.is_closed(block) && layout.text_of(&block[block.len() - 1]).starts_with('}');
    let mut heads = Vec::new();
    for (last, end) in ends {
        let rest = without_closing_lines(&block[last + 1..], first_line, layout);
        // The damage may be in an attribute.
        for start in std::iter::once(block[0].start).chain((first > 0).then_some(first_line.start)) {
            let is_cut = end < block[last].end;
            for (added, closing, opens_body) in endings(&layout.text[start..end], is_cut, ends_with_brace, layout) {
                let is_as_written = !is_cut && added.is_empty();
                heads.push(Head { range: start..end, first_line, added, is_as_written, closing, opens_body, rest });
            }
        }
    }
    // Its grammar fails on many conditions, and functions are often defined under one.
    if layout.language == Bash && first_word(layout.text_of(first_line)) == "if" {
        let (range, rest) =
            (block[0].start..block[0].start, without_closing_lines(&block[first + 1..], first_line, layout));
        let (added, closing) = ("if :; then".into(), ":\nfi".into());
        heads.push(Head { range, first_line, added, is_as_written: false, closing, opens_body: true, rest });
    }
    heads
}

fn opens_body(line: &Line, layout: &Layout) -> bool {
    let code = layout.code_of(line);
    match layout.language {
        Python => code.ends_with(':'),
        Ruby => code.starts_with(')'),
        _ => code.ends_with('{') || (code.starts_with([')', '}']) && code.ends_with("=>")),
    }
}

fn without_closing_lines<'a>(rest: &'a [Line], head: &Line, layout: &Layout) -> &'a [Line] {
    let closing = rest.iter().rev().take_while(|line| line.indent <= head.indent && layout.only_closes(line));
    &rest[..rest.len() - closing.count()]
}

/// What may complete `head`: the text before its body, the text after that, and whether it then has a body.
fn endings(head: &str, is_cut: bool, ends_with_brace: bool, layout: &Layout) -> Vec<(String, String, bool)> {
    let language = layout.language;
    let (quote, brackets) = unclosed(head, layout);
    let mut endings = Vec::new();
    if !is_cut && (!ends_with_brace || brackets.contains('}')) {
        // Ruby's methods may be indented under `private`.
        let opens_body = !brackets.is_empty() || matches!(language, Python | Ruby);
        endings.push((quote.clone(), brackets.clone(), opens_body));
        endings.push((quote.clone(), format!("{brackets};"), opens_body));
    }
    if head.ends_with("=>") || head.ends_with("=> (") {
        endings.push((String::new(), format!("0{brackets};"), true));
    }
    let (opener, closer) = match (language, first_word(head.trim_ascii_start())) {
        (Python, _) => (":", ""),
        (Ruby, _) => ("", "end"),
        (Bash, "if") => ("", ":\nfi"),
        (Bash, "for" | "while" | "until") => ("", ":\ndone"),
        (Bash, _) if brackets == "}" && quote.is_empty() => return vec![(String::new(), ":\n}".into(), true)],
        (Bash, _) => (" {", ":\n}"),
        _ => (" {", "}"),
    };
    endings.push((format!("{quote}{brackets}{opener}"), closer.into(), true));
    endings.push((format!("{quote}{brackets};"), String::new(), false));
    endings
}

/// The quote that `head` leaves open, if any, and what closes its brackets.
fn unclosed(head: &str, layout: &Layout) -> (String, String) {
    let (language, comment) = (layout.language, layout.comment_mark());
    let (mut quote, mut brackets) = (None, Vec::new());
    for line in head.lines() {
        let mut characters = line.char_indices();
        quote = None;
        while let Some((at, character)) = characters.next() {
            match (quote, character) {
                (Some(_), '\\') => _ = characters.next(),
                (Some(open), _) => quote = (open != character).then_some(open),
                _ if line[at..].starts_with(comment) => break,
                // It is a lifetime more often than not.
                (_, '\'') if language == Rust => {}
                (_, '"' | '\'' | '`') => quote = Some(character),
                (_, '(') => brackets.push(')'),
                (_, '[') => brackets.push(']'),
                (_, '{') => brackets.push('}'),
                (_, ')' | ']' | '}') => _ = brackets.pop(),
                _ => {}
            }
        }
    }
    (quote.into_iter().collect(), brackets.into_iter().rev().collect())
}
