//! Writes lines in reading order as headings, lists, code and paragraphs.

use natives_html::escape::{self, Position};

use super::{
    hyphens::{self, Words},
    lines::Line,
    table::Table,
};
use crate::{
    markdown,
    output::{Output, Written},
};

const BULLETS: [char; 16] = ['•', '◦', '▪', '▫', '■', '□', '●', '○', '‣', '⁃', '∙', '·', '➢', '–', '-', '∗'];
const MAX_HEADING_CHARS: usize = 160;
const MAX_LIST_DEPTH: usize = 8;

pub enum Item {
    Line { line: Line, starts_column: bool },
    Table(Table),
}

/// A line with what is known of it from its neighbours.
struct Placed<'a> {
    line: &'a Line,
    text: String,
    /// From the line above, in ems. There is none at the top of a column.
    distance: Option<f32>,
    /// Where the longest of the lines that stand close with it ends.
    margin: f32,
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

/// What most of a page's text looks like.
struct Body {
    size: f32,
    is_bold: bool,
    /// The distance between its lines, in ems.
    leading: f32,
    /// The sizes of larger text, from the largest.
    larger: Vec<f32>,
}

impl Body {
    fn of(items: &[Item]) -> Self {
        let lines: Vec<&Line> = items
            .iter()
            .filter_map(|item| if let Item::Line { line, .. } = item { Some(line) } else { None })
            .collect();
        let weight = |line: &Line| line.spans.iter().map(|span| span.text.len()).sum::<usize>();
        let total: usize = lines.iter().map(|line| weight(line)).sum();
        let size_and_weight = |item: &Item| match item {
            Item::Line { line, .. } => (line.size, weight(line)),
            Item::Table(table) => (table.size, table.texts().map(str::len).sum()),
        };
        let mut sizes: Vec<(f32, usize)> = items.iter().map(size_and_weight).collect();
        sizes.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Code and footnotes are smaller, and may be most of a page. So it is the largest size that has a good share.
        let (mut seen, all) = (0, sizes.iter().map(|(_, weight)| weight).sum::<usize>());
        let usual = sizes.iter().find(|(_, weight)| {
            seen += weight;
            seen * 10 >= all * 3 && seen > 120
        });
        let size = usual.map_or(sizes.last().map_or(12.0, |(size, _)| size.clamp(12.0, 14.0)), |(size, _)| *size);
        let mut larger: Vec<f32> = sizes.iter().map(|(size, _)| *size).filter(|own| *own > 1.12 * size).collect();
        larger.dedup_by(|next, last| *next > 0.96 * *last);

        let alike = lines.windows(2).filter(|pair| {
            (pair[0].size - pair[1].size).abs() < 0.5 && weight(pair[0]) > 20 && !ends_sentence(&pair[0].text())
        });
        let mut distances: Vec<f32> = alike
            .map(|pair| (pair[1].baseline - pair[0].baseline) / pair[1].size)
            .filter(|distance| (0.8..2.6).contains(distance))
            .collect();
        distances.sort_by(f32::total_cmp);
        let is_bold =
            lines.iter().filter(|line| line.style.is_bold).map(|line| weight(line)).sum::<usize>() * 2 > total.max(200);
        Self {
            size,
            is_bold,
            leading: distances.get(distances.len() / 3).map_or(1.3, |distance| distance.max(1.2)),
            larger,
        }
    }

    fn heading_level(&self, line: &Line) -> Option<usize> {
        let least = |size: f32| 1 + [1.6, 1.25].iter().filter(|ratio| size < *ratio * self.size).count();
        let level = self
            .larger
            .iter()
            .take_while(|size| **size >= line.size)
            .fold(0, |level, size| least(*size).max(level + 1));
        match line.size > 1.12 * self.size {
            true => Some(level.clamp(1, 4)),
            false => {
                (line.style.is_bold && !self.is_bold && line.size > 0.9 * self.size).then_some((level + 1).clamp(3, 5))
            }
        }
    }
}

fn place(run: &[Item], leading: f32) -> Vec<Placed<'_>> {
    let mut placed: Vec<Placed> = Vec::new();
    for item in run {
        let Item::Line { line, starts_column } = item else { continue };
        let above = placed.last().filter(|_| !starts_column).map(|above| above.line);
        let distance = above.map(|above| (line.baseline - above.baseline) / line.size.min(above.size));
        placed.push(Placed { line, text: line.text(), distance, margin: 0.0 });
    }
    let is_close = |above: &Placed, below: &Placed| {
        below.distance.is_some_and(|distance| distance < 1.2 * leading)
            && above.line.is_right_to_left == below.line.is_right_to_left
    };
    let furthest = |lines: &[Placed], is_right_to_left: bool| {
        let ends = lines.iter().map(|placed| if is_right_to_left { -placed.line.left } else { placed.line.right });
        ends.fold(f32::NEG_INFINITY, f32::max)
    };
    for column in placed.chunk_by_mut(|_, below| below.distance.is_some()) {
        let margins = [furthest(column, false), furthest(column, true)];
        for stack in column.chunk_by_mut(is_close) {
            // A narrow paragraph has a margin of its own, but lines that are merely short do not.
            let is_prose = stack.windows(2).any(|pair| {
                !ends_sentence(&pair[0].text)
                    && !pair[1].text.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit())
            });
            let is_right_to_left = stack[0].line.is_right_to_left;
            let margin =
                if is_prose { furthest(stack, is_right_to_left) } else { margins[usize::from(is_right_to_left)] };
            stack.iter_mut().for_each(|placed| placed.margin = margin);
        }
    }
    placed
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
    fn block(&mut self, lines: &[Placed]) -> Result<usize, crate::output::Stop> {
        let (first, was_in_paragraph) = (&lines[0], std::mem::take(&mut self.is_in_paragraph));
        let count_while = |goes_on: &dyn Fn(&Placed, &Placed) -> bool| {
            1 + lines.windows(2).take_while(|pair| goes_on(&pair[0], &pair[1])).count()
        };
        let marker = if first.line.has_dot { Some(("- ".into(), &*first.text)) } else { marker_of(&first.text) };

        if let Some(level) =
            self.body.heading_level(first.line).filter(|_| marker.as_ref().is_none_or(|(marker, _)| marker != "- "))
        {
            let count = count_while(&|above, below| {
                is_alike(above.line, below.line)
                    && above.line.style.is_bold == below.line.style.is_bold
                    && below.distance.is_some_and(|distance| distance < 1.5)
                    && !below.text.starts_with(|c: char| c.is_ascii_digit())
            });
            let text = self.joined(&first.text, &lines[1..count]);
            let is_large = first.line.size > 1.12 * self.body.size;
            let stands_apart = first.distance.is_none_or(|distance| distance > 1.1 * self.body.leading)
                && !text.ends_with(['.', ',', ';'])
                && first.line.spans.last().is_some_and(|span| span.text.contains(char::is_alphabetic))
                && lines.get(count).is_none_or(|next| {
                    !self.wraps(&lines[count - 1], next, false) || !next.text.starts_with(char::is_lowercase)
                });
            let has_words = text.chars().filter(|c| c.is_alphabetic()).count() > 1 && !has_leader(&text);
            if count <= 3 && text.chars().count() <= MAX_HEADING_CHARS && has_words && (is_large || stands_apart) {
                self.list.clear();
                self.out.block(&format!("{} {}", "#".repeat(level), heading(&text)))?;
                return Ok(count);
            }
        }

        if first.line.style.is_monospace && !first.line.has_dot {
            let count = count_while(&|_, below| {
                below.line.style.is_monospace && below.distance.is_some_and(|distance| distance < 4.0)
            });
            self.list.clear();
            self.out.block(&markdown::code_block("", &code(&lines[..count])))?;
            return Ok(count);
        }

        let count =
            count_while(&|above, below| self.wraps(above, below, marker.is_some() && std::ptr::eq(above, first)));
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

    /// Whether `below` goes on with the text that had no room in `above`.
    fn wraps(&self, above: &Placed, below: &Placed, is_item: bool) -> bool {
        let (size, (start, end), (next_start, next_end)) = (above.line.size, above.line.extent(), below.line.extent());
        let is_broken = hyphens::ends_in_broken_word(&above.text);
        let ends_sentence = ends_sentence(&above.text);
        let is_wide = end - start > 7.0 * size;
        if !is_alike(above.line, below.line) || below.line.has_dot || has_leader(&above.text) {
            return false;
        }
        let Some(distance) = below.distance else {
            return (is_broken || is_wide && !ends_sentence && end > above.margin - 4.0 * size)
                && below.text.starts_with(char::is_lowercase);
        };
        if distance > 1.2 * self.body.leading {
            return false;
        }
        if is_broken && below.text.starts_with(char::is_lowercase) {
            return true;
        }
        let first_word =
            below.text.chars().take_while(|c| *c != ' ' && !super::drawing::is_ideographic(*c)).count() + 2;
        let first_word_width = (next_end - next_start) * first_word as f32 / below.text.chars().count() as f32;
        let is_full = is_wide && end + first_word_width + size > above.margin
            || above.line.is_right_to_left != below.line.is_right_to_left
                && is_wide
                && !ends_sentence
                && above.text.chars().count() > 40;
        let is_indented = next_start > start + 0.7 * size && ends_sentence && !is_item;
        let has_column = |line: &Line| {
            line.spans.windows(2).skip(usize::from(is_item)).any(|pair| pair[1].left - pair[0].right > 3.0 * size)
        };
        let is_new_item = marker_of(&below.text).is_some_and(|(marker, _)| {
            is_item
                || ends_sentence
                || next_start < start - 0.5 * size
                || marker == "- " && !below.text.starts_with(['–', '-'])
        });
        is_full
            && !is_indented
            && !is_new_item
            && (!has_column(above.line)
                || below.text.starts_with(char::is_lowercase)
                    && (next_start - start).abs() < 0.1 * size
                    && next_end > end - size)
            && !(below.line.style.is_monospace && ends_sentence)
    }
}

/// A `#` at its end would close it.
fn heading(text: &str) -> String {
    let mut markdown = String::new();
    escape::prose(&mut markdown, text, Position::default());
    markdown.strip_suffix('#').map_or(markdown.clone(), |rest| format!("{rest}\\#"))
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', ':', '!', '?', '。', '！', '？', '؟'])
}

fn is_alike(a: &Line, b: &Line) -> bool {
    (a.size / b.size - 1.0).abs() < 0.12
}

fn has_leader(text: &str) -> bool {
    text.contains(". . . .") || text.contains("......")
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
