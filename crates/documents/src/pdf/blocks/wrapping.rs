//! Tells a line that goes on from the one above from a line that begins anew.

use super::{Item, marker_of};
use crate::pdf::{drawing::is_ideographic, hyphens, lines::Line};

/// A line with what is known of it from its neighbours.
pub struct Placed<'a> {
    pub line: &'a Line,
    pub text: String,
    /// From the line above, in ems. There is none at the top of a column.
    pub distance: Option<f32>,
    /// Where the longest of the lines that stand close with it ends.
    pub margin: f32,
}

pub fn place(run: &[Item], leading: f32) -> Vec<Placed<'_>> {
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

/// Whether `below` goes on with the text that had no room in `above`.
pub fn wraps(above: &Placed, below: &Placed, is_item: bool, leading: f32) -> bool {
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
    if distance > 1.2 * leading {
        return false;
    }
    if is_broken && below.text.starts_with(char::is_lowercase) {
        return true;
    }
    let first_word = below.text.chars().take_while(|c| *c != ' ' && !is_ideographic(*c)).count() + 2;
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

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', ')']).ends_with(['.', ':', '!', '?', '。', '！', '？', '؟'])
}

pub fn is_alike(a: &Line, b: &Line) -> bool {
    (a.size / b.size - 1.0).abs() < 0.12
}

/// Dots lead to a page number in a table of contents.
pub fn has_leader(text: &str) -> bool {
    text.contains(". . . .") || text.contains("......")
}
