//! The text of a paragraph or a cell, with its emphasis, links, pictures and notes.

use std::rc::Rc;

use natives_html::escape::{self, Position};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Style {
    #[default]
    Plain,
    Bold,
    Italic,
    BoldItalic,
    Struck,
    Superscript,
    Subscript,
}

impl Style {
    pub fn emphasis(is_bold: bool, is_italic: bool) -> Self {
        match (is_bold, is_italic) {
            (false, false) => Self::Plain,
            (true, false) => Self::Bold,
            (false, true) => Self::Italic,
            (true, true) => Self::BoldItalic,
        }
    }

    fn is_emphasis(self) -> bool {
        matches!(self, Self::Bold | Self::Italic | Self::BoldItalic)
    }

    fn marks(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("", ""),
            Self::Bold => ("**", "**"),
            Self::Italic => ("*", "*"),
            Self::BoldItalic => ("***", "***"),
            Self::Struck => ("<del>", "</del>"),
            Self::Superscript => ("<sup>", "</sup>"),
            Self::Subscript => ("<sub>", "</sub>"),
        }
    }
}

pub type Link = Option<Rc<str>>;

pub struct Note {
    pub label: String,
    pub text: Inline,
}

#[derive(Clone)]
pub enum Span {
    Text(String, Style, Link),
    LineBreak,
    /// `source` is a part's name, or an address.
    Picture {
        description: String,
        source: Rc<str>,
    },
    Note(Rc<Note>),
}

impl Span {
    fn text(&self) -> Option<&str> {
        if let Self::Text(text, ..) = self { Some(text) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Paragraph,
    Heading,
    Cell,
}

#[derive(Clone, Default)]
pub struct Inline {
    pub spans: Vec<Span>,
}

impl From<&str> for Inline {
    fn from(text: &str) -> Self {
        let mut inline = Self::default();
        inline.push(text, Style::Plain, &None);
        inline
    }
}

impl Inline {
    /// Joins runs that look the same, since text is only escaped rightly as a whole.
    pub fn push(&mut self, text: &str, style: Style, link: &Link) {
        for (index, line) in text.split(['\n', '\r', '\u{b}']).enumerate() {
            if index > 0 {
                self.spans.push(Span::LineBreak);
            }
            let line = line.chars().filter(|character| *character == '\t' || !character.is_control());
            match self.spans.last_mut() {
                Some(Span::Text(last, last_style, last_link))
                    if last_link == link && (*last_style == style || text == " " && last_style.is_emphasis()) =>
                {
                    last.extend(line);
                }
                _ if line.clone().next().is_none() => {}
                _ => self.spans.push(Span::Text(line.collect(), style, link.clone())),
            }
        }
    }

    pub fn append(&mut self, other: Self) {
        for span in other.spans {
            match span {
                Span::Text(text, style, link) => self.push(&text, style, &link),
                span => self.spans.push(span),
            }
        }
    }

    /// Appends what is not blank, with `separator` between.
    pub fn join(&mut self, separator: &str, other: Self) {
        if !other.is_blank() {
            if !self.spans.is_empty() {
                self.push(separator, Style::Plain, &None);
            }
            self.append(other);
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().filter_map(Span::text)
    }

    /// Its last few characters, which may be in several spans.
    pub fn ending(&self) -> String {
        const LENGTH: usize = 64;
        let spans = &self.spans[self.spans.len().saturating_sub(LENGTH)..];
        let texts = spans.iter().filter_map(Span::text);
        texts.map(|text| &text[text.floor_char_boundary(text.len().saturating_sub(LENGTH))..]).collect()
    }

    pub fn has_text(&self) -> bool {
        self.texts().any(|text| !text.trim().is_empty())
    }

    pub fn is_blank(&self) -> bool {
        !self.spans.iter().rev().any(|span| match span {
            Span::Text(text, ..) => !text.trim().is_empty(),
            Span::LineBreak => false,
            Span::Picture { .. } | Span::Note(_) => true,
        })
    }

    /// About how many bytes of Markdown it makes.
    pub fn size(&self) -> usize {
        let size_of = |span: &Span| match span {
            Span::Text(text, _, link) => text.len() + link.as_ref().map_or(0, |link| link.len()),
            Span::Picture { description, source } => description.len() + source.len(),
            Span::LineBreak | Span::Note(_) => 1,
        };
        self.spans.iter().map(size_of).sum()
    }

    /// The Markdown of each line that is not blank.
    pub fn lines(&self, place: Place) -> Vec<String> {
        let lines = self.spans.split(|span| matches!(span, Span::LineBreak));
        lines.map(|line| markdown(&settled(line, place), place)).filter(|line| !line.is_empty()).collect()
    }
}

/// Trims a line, and moves out of emphasis what would keep its asterisks from being read as such.
fn settled(line: &[Span], place: Place) -> Vec<Span> {
    let is_space = |span: &Span| matches!(span, Span::Text(text, ..) if text.trim().is_empty());
    let start = line.iter().position(|span| !is_space(span)).unwrap_or(line.len());
    let line = &line[start..line.iter().rposition(|span| !is_space(span)).map_or(start, |last| last + 1)];
    let mut out = Inline::default();
    for (index, span) in line.iter().enumerate() {
        let Span::Text(text, style, link) = span else {
            out.spans.push(span.clone());
            continue;
        };
        let text = if index == 0 { text.trim_start() } else { text };
        let text = if index + 1 == line.len() { text.trim_end() } else { text };
        let mut core = text.trim();
        if style.is_emphasis() {
            let is_inside_word = |c: char| !c.is_whitespace() && !c.is_ascii_punctuation();
            let is_sign = |c: char| !c.is_alphanumeric();
            match out.spans.last().filter(|_| !text.starts_with(char::is_whitespace)) {
                // Asterisks that touch are read as one run.
                Some(Span::Text(_, last, _)) if last.is_emphasis() => core = "",
                Some(Span::Text(last, ..)) if last.ends_with(is_inside_word) => core = core.trim_start_matches(is_sign),
                _ => {}
            }
            if let Some(Span::Text(next, ..)) = line.get(index + 1)
                && !text.ends_with(char::is_whitespace)
                && next.starts_with(is_inside_word)
            {
                core = core.trim_end_matches(is_sign);
            }
        }
        if *style == Style::Plain || core.is_empty() || style.is_emphasis() && place == Place::Heading {
            push_exactly(&mut out, text, Style::Plain, link);
        } else {
            let start = core.as_ptr().addr() - text.as_ptr().addr();
            push_exactly(&mut out, &text[..start], Style::Plain, link);
            push_exactly(&mut out, core, *style, link);
            push_exactly(&mut out, &text[start + core.len()..], Style::Plain, link);
        }
    }
    out.spans
}

/// Unlike `push`, it lets no space take the style of the text before it.
fn push_exactly(out: &mut Inline, text: &str, style: Style, link: &Link) {
    match out.spans.last_mut() {
        _ if text.is_empty() => {}
        Some(Span::Text(last, last_style, last_link)) if *last_style == style && last_link == link => {
            last.push_str(text)
        }
        _ => out.spans.push(Span::Text(text.into(), style, link.clone())),
    }
}

fn markdown(line: &[Span], place: Place) -> String {
    let in_table = place == Place::Cell;
    let link_at =
        |index: usize| if let Some(Span::Text(_, _, link)) = line.get(index) { link.as_deref() } else { None };
    let has_brackets = line.iter().any(|span| !matches!(span, Span::Text(_, _, None)));
    let mut out = String::new();
    for (index, span) in line.iter().enumerate() {
        let before = index.wrapping_sub(1);
        let opens_link = link_at(index).is_some() && link_at(index) != link_at(before);
        if (opens_link || matches!(span, Span::Note(_))) && out.ends_with('!') {
            out.insert(out.len() - 1, '\\');
        }
        match span {
            Span::Text(text, style, link) => {
                let (open, close) = style.marks();
                out.extend([if opens_link { "[" } else { "" }, open]);
                if matches!(line.get(before), Some(Span::Note(_))) && out.ends_with(']') && text.starts_with(['(', ':'])
                {
                    out.push('\\');
                }
                let position = Position { starts_line: out.is_empty() && place == Place::Paragraph, in_table };
                (if has_brackets { escape::text } else { escape::prose })(&mut out, text, position);
                out.push_str(close);
                if let Some(address) = link.as_deref().filter(|address| Some(*address) != link_at(index + 1)) {
                    out.push(']');
                    escape::destination(&mut out, address, None, in_table);
                }
            }
            Span::Picture { description, source } => {
                let words: Vec<_> = description.split_whitespace().collect();
                out.push_str("![");
                escape::text(&mut out, &words.join(" "), Position { starts_line: false, in_table });
                out.push(']');
                escape::destination(&mut out, source, None, in_table);
            }
            Span::Note(note) => out.extend(["[^", &note.label, "]"]),
            Span::LineBreak => {}
        }
    }
    out
}
