//! Collects the content of one paragraph, heading or cell, and writes it once its neighbours are known.
//!
//! Spans open at their first content and white space waits for the next, so no span is empty or has space at an edge.
//! A span that crosses blocks is closed at the end of each and opened again in the next.

use std::{ops::Range, rc::Rc};

use natives_base::{CancelToken, Result};

use super::{
    dom::{Formula, Placement},
    emphasis::{self, Neighbour, Style},
    escape::{self, Position},
    limits::check_output,
};

pub struct Destination {
    pub address: String,
    pub title: Option<String>,
}

#[derive(Clone)]
pub enum Span {
    Styled(Style),
    Link(Rc<Destination>),
}

/// Ranges are into `Inline::text`.
enum Piece {
    Text(Range<usize>),
    Code(Range<usize>),
    /// With its delimiter.
    Formula(Range<usize>, &'static str),
    Image(Range<usize>, Box<Destination>),
    Break,
    /// With the index of its `Close`.
    Open(Span, usize),
    /// With its markup, once the `Open` has been written.
    Close(&'static str),
    /// What the `Close` of a link becomes then.
    EndLink(Rc<Destination>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Paragraph,
    Heading,
    Cell,
}

#[derive(Default)]
pub struct Inline {
    pieces: Vec<Piece>,
    text: String,
    /// The spans around the current place, outermost first.
    spans: Vec<Span>,
    /// The indexes of the `Open` pieces of those that have content.
    opened: Vec<usize>,
    pending_space: String,
    pending_breaks: usize,
    pending_marker: String,
    address_bytes: usize,
}

impl Inline {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// A lower bound on the length of what is collected.
    pub fn weight(&self) -> usize {
        self.address_bytes + self.pieces.len()
    }

    pub fn is_styled(&self, style: Style) -> bool {
        self.spans.iter().any(|span| matches!(span, Span::Styled(open) if *open == style))
    }

    pub fn is_linked(&self) -> bool {
        self.spans.iter().any(|span| matches!(span, Span::Link(_)))
    }

    pub fn open(&mut self, span: Span) {
        self.spans.push(span);
    }

    pub fn close(&mut self) {
        self.spans.pop();
        self.close_beyond(self.spans.len());
    }

    fn close_beyond(&mut self, depth: usize) {
        while self.opened.len() > depth {
            let end = self.pieces.len();
            if let Some(Piece::Open(_, close)) = self.opened.pop().map(|open| &mut self.pieces[open]) {
                *close = end;
            }
            self.pieces.push(Piece::Close(""));
        }
    }

    pub fn space(&mut self) {
        if !self.pending_space.ends_with(' ') {
            self.pending_space.push(' ');
        }
    }

    pub fn line_break(&mut self) {
        self.pending_breaks += 1;
        self.pending_space.clear();
    }

    /// Ends the line unless it has just ended.
    pub fn new_line(&mut self) {
        self.pending_breaks = self.pending_breaks.max(1);
        self.pending_space.clear();
    }

    /// Text to put before the next content, such as the bullet of a list in a cell.
    pub fn marker(&mut self, marker: String) {
        self.pending_marker = marker;
    }

    /// Collapses white space as a browser does.
    pub fn text(&mut self, text: &str) {
        let mut rest = text;
        while !rest.is_empty() {
            let words = rest.trim_ascii_start();
            if words.len() < rest.len() {
                self.space();
            }
            let (run, after) = words.split_at(collapsed_length(words.as_bytes()));
            let start = run.trim_start_matches(['\u{a0}', ' ']);
            let core = start.trim_end_matches(['\u{a0}', ' ']);
            self.pending_space.push_str(&run[..run.len() - start.len()]);
            if !core.is_empty() {
                self.begin_content();
                self.push_text(core);
                self.pending_space.push_str(&start[core.len()..]);
            }
            rest = after;
        }
    }

    pub fn code(&mut self, code: &str) {
        if code.trim_ascii().is_empty() {
            return self.text(code);
        }
        self.begin_content();
        let range = self.store(&code.replace(['\n', '\r'], " "));
        self.pieces.push(Piece::Code(range));
    }

    pub fn formula(&mut self, formula: &Formula) {
        if !formula.tex.is_empty() {
            self.begin_content();
            let range = self.store(&formula.tex);
            self.pieces.push(Piece::Formula(range, if formula.placement == Placement::Inline { "$" } else { "$$" }));
        }
    }

    pub fn image(&mut self, description: &str, source: Destination) {
        self.begin_content();
        self.address_bytes += source.address.len();
        let range = self.store(&description.replace(['\n', '\r'], " "));
        self.pieces.push(Piece::Image(range, source.into()));
    }

    /// Writes the white space and opens the spans that were waiting for content.
    pub fn begin_content(&mut self) {
        let breaks = std::mem::take(&mut self.pending_breaks);
        let starts_line = breaks > 0 || self.is_empty();
        if !self.is_empty() {
            self.pieces.extend((0..breaks).map(|_| Piece::Break));
        }
        let mut space = std::mem::take(&mut self.pending_space);
        space.push_str(&std::mem::take(&mut self.pending_marker));
        self.push_text(if starts_line { space.trim_start_matches(' ') } else { &space });
        space.clear();
        self.pending_space = space;
        for span in &self.spans[self.opened.len()..] {
            if let Span::Link(link) = span {
                self.address_bytes += link.address.len() + link.title.as_ref().map_or(0, String::len);
            }
            self.opened.push(self.pieces.len());
            self.pieces.push(Piece::Open(span.clone(), 0));
        }
    }

    fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn push_text(&mut self, text: &str) {
        let range = self.store(text);
        match self.pieces.last_mut() {
            _ if range.is_empty() => {}
            Some(Piece::Text(last)) => last.end = range.end,
            _ => self.pieces.push(Piece::Text(range)),
        }
    }

    /// The Markdown of what was collected, which is then forgotten.
    pub fn take(&mut self, context: Context, token: &CancelToken) -> Result<String> {
        self.close_beyond(0);
        check_output(self.weight())?;
        let mut out = String::with_capacity(self.text.len() + self.weight());
        let (mut index, mut enclosing) = (0, Vec::new());
        while index < self.pieces.len() {
            if index % 1024 == 1023 {
                token.heartbeat()?;
            }
            index = self.write(index, context, &mut enclosing, &mut out);
        }
        self.pieces.clear();
        self.text.clear();
        self.pending_space.clear();
        (self.pending_breaks, self.address_bytes) = (0, 0);
        Ok(out)
    }

    /// Writes the piece at `index`, and returns the index of the next. `enclosing` has the markup of each open span.
    fn write(&mut self, index: usize, context: Context, enclosing: &mut Vec<&'static str>, out: &mut String) -> usize {
        let in_table = context == Context::Cell;
        let starts_line = context == Context::Paragraph && (out.is_empty() || out.ends_with('\n'));
        let within_line = Position { starts_line: false, in_table };
        match &self.pieces[index] {
            Piece::Text(range) => escape::text(out, &self.text[range.clone()], Position { starts_line, in_table }),
            Piece::Code(range) => {
                let code = &self.text[range.clone()];
                // Backticks would join those before them, end a cell, or turn a link into a definition.
                let needs_html = index > 0 && matches!(self.pieces[index - 1], Piece::Code(_)) && out.ends_with('`')
                    || in_table && code.contains("\\|")
                    || enclosing.contains(&"[") && code.contains("]:");
                if needs_html {
                    out.push_str("<code>");
                    escape::text(out, code, within_line);
                    out.push_str("</code>");
                } else {
                    write_code(out, code, in_table);
                }
            }
            Piece::Formula(range, delimiter) => {
                // Two dollars in a row would open a displayed formula.
                out.extend([if out.ends_with('$') { " " } else { "" }, delimiter]);
                escape::tex(out, &self.text[range.clone()], in_table, enclosing.contains(&"["));
                out.push_str(delimiter);
            }
            Piece::Image(description, source) => {
                out.push_str("![");
                escape::text(out, &self.text[description.clone()], within_line);
                out.push(']');
                escape::destination(out, &source.address, source.title.as_deref(), in_table);
            }
            Piece::Break if context != Context::Paragraph => out.push_str("<br>"),
            // A line of spaces alone would end the paragraph.
            Piece::Break => out.push_str(if starts_line { "\\\n" } else { "  \n" }),
            &Piece::Open(Span::Styled(style), close) => {
                let neighbours = [self.before(index), self.after(index), self.before(close), self.after(close)];
                let (opening, closing) = emphasis::choose(style, neighbours, enclosing);
                self.pieces[close] = Piece::Close(closing);
                enclosing.push(opening);
                out.push_str(opening);
            }
            &Piece::Open(Span::Link(ref link), close) => {
                if self.is_autolink(link, index, close) {
                    out.extend(["<", &link.address, ">"]);
                    return close + 1;
                }
                if out.ends_with('!') {
                    out.insert(out.len() - 1, '\\');
                }
                self.pieces[close] = Piece::EndLink(link.clone());
                enclosing.push("[");
                out.push('[');
            }
            Piece::Close(markup) => {
                enclosing.pop();
                out.push_str(markup);
            }
            Piece::EndLink(link) => {
                enclosing.pop();
                out.push(']');
                escape::destination(out, &link.address, link.title.as_deref(), in_table);
            }
        }
        index + 1
    }

    fn is_autolink(&self, link: &Destination, open: usize, close: usize) -> bool {
        close == open + 2
            && link.title.is_none()
            && matches!(&self.pieces[open + 1], Piece::Text(text) if self.text[text.clone()] == link.address)
            && (link.address.starts_with("https://") || link.address.starts_with("http://"))
            && link.address.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~:/?#=".contains(&byte))
    }

    fn before(&self, index: usize) -> Neighbour {
        index.checked_sub(1).map_or(Neighbour::Space, |index| self.edge(index, |text| text.chars().next_back()))
    }

    fn after(&self, index: usize) -> Neighbour {
        self.edge(index + 1, |text| text.chars().next())
    }

    fn edge(&self, index: usize, character: fn(&str) -> Option<char>) -> Neighbour {
        match self.pieces.get(index) {
            None => Neighbour::Space,
            Some(Piece::Text(range)) => {
                character(&self.text[range.clone()]).map_or(Neighbour::Space, Neighbour::Character)
            }
            Some(Piece::Close(markup)) => Neighbour::Markup(markup),
            Some(&Piece::Open(_, close)) => self.edge(close, character),
            // A break may be written as spaces, but what works beside punctuation works beside those too.
            Some(_) => Neighbour::Markup(""),
        }
    }
}

/// How much of `text` is words with single spaces between them, which needs no change.
fn collapsed_length(text: &[u8]) -> usize {
    let ends_run = |at: &usize| match text[*at] {
        b' ' => text.get(at + 1).is_none_or(u8::is_ascii_whitespace),
        byte => byte.is_ascii_whitespace(),
    };
    (0..text.len()).find(ends_run).unwrap_or(text.len())
}

fn write_code(out: &mut String, code: &str, in_table: bool) {
    let fence = "`".repeat(escape::longest_backticks(code) + 1);
    let is_padded = code.starts_with('`') || code.ends_with('`') || code.starts_with(' ') && code.ends_with(' ');
    let padding = if is_padded { " " } else { "" };
    let escaped = in_table.then(|| code.replace('|', "\\|"));
    out.extend([&fence, padding, escaped.as_deref().unwrap_or(code), padding, &fence]);
}
