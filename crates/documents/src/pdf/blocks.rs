//! Writes lines in reading order as headings, lists, code and paragraphs.

mod body;
mod wrapping;

use natives_html::escape::{self, Position};

pub use self::wrapping::has_leader;
use self::{
    body::Body,
    wrapping::{Placed, is_alike, place, wraps},
};
use super::{
    hyphens::{self, Words},
    lines::Line,
    table::Table,
};
use crate::{
    markdown,
    output::{Output, Stop, Written},
};

const BULLETS: [char; 16] = ['•', '◦', '▪', '▫', '■', '□', '●', '○', '‣', '⁃', '∙', '·', '➢', '–', '-', '∗'];
const MAX_HEADING_CHARS: usize = 160;
const MAX_HEADING_LINES: usize = 3;
const MAX_LIST_DEPTH: usize = 8;

pub enum Item {
    Line { line: Line, starts_column: bool },
    Table(Table),
}

/// The Markdown for a list's marker that begins `text`, and the rest of the text.
pub fn marker_of(text: &str) -> Option<(String, &str)> {
    let (first, rest) = text.split_once(' ').or_else(|| text.strip_prefix('•').map(|rest| ("•", rest)))?;
    let number = first
        .strip_suffix(['.', ')'])
        .filter(|digits| digits.len() < 4 && digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.is_empty());
    let is_bullet = first.strip_prefix(BULLETS) == Some("");
    number
        .map(|_| format!("{first} "))
        .or(is_bullet.then(|| "- ".into()))
        .filter(|_| !rest.is_empty())
        .map(|marker| (marker, rest))
}

pub fn write(items: &[Item], out: &mut Output) -> Written {
    let page_text = || {
        let text = |item: &Item| match item {
            Item::Line { line, .. } => line.text(),
            Item::Table(table) => table.texts().collect::<Vec<_>>().join(" "),
        };
        items.iter().map(text).collect::<Vec<_>>().join(" ")
    };
    let mut writer =
        Writer { words: Words::new(&page_text), body: Body::of(items), list: Vec::new(), is_in_paragraph: false, out };
    for run in items.chunk_by(|a, b| matches!((a, b), (Item::Line { .. }, Item::Line { .. }))) {
        if let [Item::Table(table)] = run {
            writer.list.clear();
            table.write(&writer.words, writer.out)?;
            continue;
        }
        let lines = place(run, writer.body.leading);
        let mut rest = &lines[..];
        while !rest.is_empty() {
            rest = &rest[writer.block(rest)?..];
        }
    }
    Ok(())
}

struct Writer<'a> {
    words: Words<'a>,
    body: Body,
    /// For each open list, where its markers stand and how far its items' Markdown is indented.
    list: Vec<(f32, usize)>,
    is_in_paragraph: bool,
    out: &'a mut Output,
}

impl Writer<'_> {
    /// Writes the block that begins at the first line, and says how many lines it took.
    fn block(&mut self, lines: &[Placed]) -> Result<usize, Stop> {
        let (first, was_in_paragraph) = (&lines[0], std::mem::take(&mut self.is_in_paragraph));
        let count_while = |goes_on: &dyn Fn(&Placed, &Placed) -> bool| {
            1 + lines.windows(2).take_while(|pair| goes_on(&pair[0], &pair[1])).count()
        };
        let marker = if first.line.has_dot { Some(("- ".into(), &*first.text)) } else { marker_of(&first.text) };

        if marker.as_ref().is_none_or(|(marker, _)| marker != "- ")
            && let Some((count, markdown)) = self.heading(lines)
        {
            self.list.clear();
            self.out.block(&markdown)?;
            return Ok(count);
        }

        if first.line.style.is_monospace && !first.line.has_dot {
            let count = count_while(&|_, below| {
                below.line.style.is_monospace && below.distance.is_some_and(|distance| distance < 4.0)
            });
            self.list.clear();
            self.out.block(&markdown::code_block("", &code(&lines[..count])))?;
            return Ok(count);
        }

        let count = count_while(&|above, below| {
            wraps(above, below, marker.is_some() && std::ptr::eq(above, first), self.body.leading)
        });
        if let Some((marker, rest)) = &marker {
            let text = markdown::paragraph(&self.joined(rest, &lines[1..count]));
            self.item(first.line, marker, &text)?;
            return Ok(count);
        }
        let text = markdown::paragraph(&self.joined(&first.text, &lines[1..count]));
        // Short lines that stand close, as in an address or an index, stay together.
        let is_close = first.distance.is_some_and(|distance| distance < 1.2 * self.body.leading);
        self.list.clear();
        self.is_in_paragraph = true;
        if was_in_paragraph && is_close && count == 1 {
            self.out.line(&text)?;
        } else {
            self.out.block(&text)?;
        }
        Ok(count)
    }

    /// How many lines the heading at the first line takes, and its Markdown.
    fn heading(&self, lines: &[Placed]) -> Option<(usize, String)> {
        let (first, leading) = (&lines[0], self.body.leading);
        let level = self.body.heading_level(first.line)?;
        let goes_on = |below: &&Placed| {
            is_alike(first.line, below.line)
                && first.line.style.is_bold == below.line.style.is_bold
                && below.distance.is_some_and(|distance| distance < 1.5)
                && !below.text.starts_with(|c: char| c.is_ascii_digit())
        };
        let count = 1 + lines[1..].iter().take(MAX_HEADING_LINES).take_while(goes_on).count();
        let text = self.joined(&first.text, &lines[1..count]);
        let runs_on =
            |next: &Placed| next.text.starts_with(char::is_lowercase) && wraps(&lines[count - 1], next, false, leading);
        let stands_apart = first.distance.is_none_or(|distance| distance > 1.1 * leading)
            && !text.ends_with(['.', ',', ';'])
            && first.line.spans.last().is_some_and(|span| span.text.contains(char::is_alphabetic))
            && !lines.get(count).is_some_and(runs_on);
        let is_heading = count <= MAX_HEADING_LINES
            && text.chars().count() <= MAX_HEADING_CHARS
            && text.chars().filter(|c| c.is_alphabetic()).count() > 1
            && !has_leader(&text)
            && (self.body.is_larger(first.line) || stands_apart);
        is_heading.then(|| {
            let mut escaped = String::new();
            escape::prose(&mut escaped, &text, Position::default());
            (count, markdown::heading(level, escaped))
        })
    }

    fn item(&mut self, line: &Line, marker: &str, text: &str) -> Written {
        let (start, is_first) = (line.extent().0, self.list.is_empty());
        self.list.retain(|(outer, _)| (0.8..6.0).contains(&((start - outer) / line.size)));
        self.list.truncate(MAX_LIST_DEPTH);
        let indent = self.list.last().map_or(0, |(_, indent)| *indent);
        self.list.push((start, indent + marker.len()));
        let item = format!("{}{marker}{text}", " ".repeat(indent));
        if is_first { self.out.block(&item) } else { self.out.line(&item) }
    }

    fn joined(&self, first: &str, more: &[Placed]) -> String {
        let mut text = first.to_owned();
        more.iter().for_each(|placed| hyphens::append_line(&mut text, &placed.text, &self.words));
        // One that was drawn looks like any other.
        if text.contains('\u{ad}') { text.replace('\u{ad}', "-") } else { text }
    }
}

/// With the spaces and the empty lines that its places stand for.
fn code(lines: &[Placed]) -> String {
    let left = lines.iter().map(|placed| placed.line.left).fold(f32::INFINITY, f32::min);
    let mut code = String::new();
    for (index, Placed { line, distance, .. }) in lines.iter().enumerate() {
        code.push_str(if index > 0 && distance.is_some_and(|distance| distance > 1.9) { "\n" } else { "" });
        let mut end = left;
        for span in &line.spans {
            code.extend(std::iter::repeat_n(' ', (((span.left - end) / line.pitch).round() as usize).min(200)));
            code += &span.text;
            end = span.right;
        }
        code.push('\n');
    }
    code
}
