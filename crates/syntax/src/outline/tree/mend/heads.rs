//! The ways to read a damaged block as a head that parses, and a body.

use std::ops::Range;

use super::layout::{Layout, Line, first_word};
use crate::Language::{self, *};

const MAX_HEAD_LINES: usize = 60;
const MAX_HEAD_BYTES: usize = 8 << 10;

/// The heads around a block, and what closes them.
pub struct Frame {
    pub opening: String,
    pub closing: String,
}

pub struct Head<'a> {
    pub range: Range<usize>,
    pub last_line: &'a Line,
    /// What it lacks before its body.
    pub added: String,
    /// What has to follow its body.
    pub closing: String,
    pub body: &'a [Line],
}

/// The likeliest first.
pub fn readings<'a>(block: &'a [Line], layout: &Layout) -> Vec<Head<'a>> {
    let (language, start) = (layout.language, block[0].start);
    let closing_line = layout.closing_line(block);
    let lines = &block[..block.len() - usize::from(closing_line.is_some())];
    let is_near = |place: &usize| *place < MAX_HEAD_LINES && lines[*place].end - start <= MAX_HEAD_BYTES;
    let starts_definition =
        |line| !layout.is_attribute(line) && !layout.continues(line) && line.indent <= block[0].indent;
    let Some(first) = (0..lines.len()).take_while(is_near).find(|place| starts_definition(&lines[*place])) else {
        return Vec::new();
    };
    let (opener, closer) = match language {
        Python => (":", ""),
        Ruby => ("", "end"),
        _ => ("{", "}"),
    };
    let opens_body = |place: &usize| {
        let code = layout.text_of(&lines[*place]);
        code.split(if language == Python { " #" } else { " //" }).next().unwrap_or(code).trim_end().ends_with(opener)
    };
    let wrapped_end = (first..lines.len()).take_while(is_near).find(opens_body).filter(|last| *last > first);
    let parameters =
        layout.text_of(&lines[first]).find('(').map(|at| lines[first].start + lines[first].indent + at + 1);
    let ends = [
        wrapped_end.map(|last| (last, lines[last].end)),
        Some((first, lines[first].end)),
        parameters.map(|end| (first, end)),
    ];

    let mut heads = Vec::new();
    for (last, end) in ends.into_iter().flatten() {
        let (written, last_line) = (&layout.text[start..end], &lines[last]);
        let (quote, brackets) = unclosed(written, language);
        let mut add = |added: String, closing: String, has_body: bool| {
            let body = if has_body { &lines[last + 1..] } else { &[] };
            heads.push(Head { range: start..end, last_line, added, closing, body });
        };
        let is_whole_line = end == last_line.end;
        let lacks_brace = closing_line.is_some_and(|line| line.starts_with('}')) && !brackets.contains('}');
        if is_whole_line && !lacks_brace {
            let has_body = !brackets.is_empty() || (language == Python && opens_body(&last));
            add(quote.clone(), brackets.clone(), has_body);
            add(quote.clone(), format!("{brackets};"), has_body);
        }
        if language == Bash {
            let closer = match first_word(written.trim_ascii_start()) {
                "if" => ":\nfi",
                "for" | "while" | "until" => ":\ndone",
                _ => ":\n}",
            };
            add(String::new(), closer.into(), true);
        }
        if is_whole_line || last + 1 < lines.len() {
            add(format!("{quote}{brackets} {opener}"), closer.into(), true);
        }
        add(format!("{quote}{brackets};"), String::new(), false);
    }
    heads
}

/// The quote that `head` leaves open, if any, and what closes its brackets.
fn unclosed(head: &str, language: Language) -> (String, String) {
    let comment = if matches!(language, Python | Ruby | Bash) { " #" } else { "//" };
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
