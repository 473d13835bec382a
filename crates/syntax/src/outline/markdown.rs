//! The headings of Markdown, each with its section.

use std::ops::Range;

use natives_base::{CancelToken, Result};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::{Kind, Outline, Symbol, symbol::signature};

pub fn outline(text: &str, token: &CancelToken) -> Result<Outline> {
    let body_start = front_matter_length(text);
    let mut sections = Sections { text, symbols: Vec::new(), open: Vec::new() };
    let (mut depth, mut title) = (0usize, None::<Range<usize>>);
    for (event, range) in Parser::new(&text[body_start..]).into_offset_iter() {
        token.heartbeat()?;
        let range = body_start + range.start..body_start + range.end;
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        match event {
            Event::Start(Tag::Heading { .. }) => title = None,
            // One in a quote or a list starts no section.
            Event::End(TagEnd::Heading(level)) if depth == 0 => sections.start(level, range.start, title.take()),
            _ => title.get_or_insert(range.clone()).end = range.end,
        }
    }
    sections.end(HeadingLevel::H1, text.len());
    Ok(Outline { symbols: sections.symbols, may_be_incomplete: false })
}

/// The parser's own rule would also take two rulers further down for front matter.
fn front_matter_length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return 0 };
    let mut length = first.len();
    for line in lines {
        if length == first.len() && line.trim().is_empty() {
            break;
        }
        length += line.len();
        if [first.trim_end(), "..."].contains(&line.trim_end()) {
            return length;
        }
    }
    0
}

struct Sections<'a> {
    text: &'a str,
    symbols: Vec<Symbol>,
    /// The headings whose sections have not ended, by their places in `symbols`.
    open: Vec<(HeadingLevel, usize)>,
}

impl Sections<'_> {
    fn start(&mut self, level: HeadingLevel, start: usize, title: Option<Range<usize>>) {
        let Some(title) = title else { return };
        self.end(level, start);
        let written = &self.text[title.clone()];
        self.symbols.push(Symbol {
            name: written.lines().next().unwrap_or(written).trim_end().into(),
            name_start: title.start,
            kind: Kind::Heading,
            signature: signature(&format!("{} {written}", "#".repeat(level as usize))),
            range: start..title.end,
            parent: self.open.last().map(|(_, place)| *place),
            owner: None,
            is_declaration: false,
            is_promoted: false,
        });
        self.open.push((level, self.symbols.len() - 1));
    }

    /// Ends those of `level` and below.
    fn end(&mut self, level: HeadingLevel, offset: usize) {
        while let Some((_, place)) = self.open.pop_if(|(open, _)| *open >= level) {
            self.symbols[place].range.end = self.text[..offset].trim_ascii_end().len();
        }
    }
}
