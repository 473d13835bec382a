//! Fragments that stand level, as one line of text.

use std::ops::Range;

use super::{
    bidi,
    drawing::{Glyph, Layer, Style},
    fragments::{Fragment, MAX_SPACE, MIN_CELL_GAP, is_blank, is_space},
};

const MAX_SCRIPT_GLYPHS: usize = 32;

/// Text between two wide gaps.
pub struct Span {
    pub text: String,
    pub left: f32,
    pub right: f32,
    /// From the first of its glyphs that was drawn to the last.
    pub drawn: Range<usize>,
}

pub struct Line {
    /// From left to right.
    pub spans: Vec<Span>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// What all of its letters have.
    pub style: Style,
    pub is_right_to_left: bool,
    /// The width of one character, for a monospaced line.
    pub pitch: f32,
    /// A bullet that is a shape stands before it.
    pub has_dot: bool,
    /// The table that it stands for.
    pub table: Option<usize>,
}

impl Line {
    pub fn text(&self) -> String {
        let mut texts: Vec<&str> = self.spans.iter().map(|span| &*span.text).collect();
        if self.is_right_to_left {
            texts.reverse();
        }
        texts.join(" ")
    }

    /// Where it starts and ends, on an axis that runs as it is read.
    pub fn extent(&self) -> (f32, f32) {
        if self.is_right_to_left { (-self.right, -self.left) } else { (self.left, self.right) }
    }
}

/// The least range that holds them all.
pub fn hull<'a>(ranges: impl Iterator<Item = &'a Range<usize>>) -> Range<usize> {
    ranges.cloned().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or_default()
}

/// From top to bottom. Each group is from left to right.
pub fn level_groups(mut fragments: Vec<Fragment>) -> Vec<Vec<Fragment>> {
    fragments.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut groups: Vec<Vec<Fragment>> = Vec::new();
    // That of the group's widest fragment, so that a superscript does not set it.
    let (mut baseline, mut size, mut width) = (f32::NEG_INFINITY, 0.0_f32, 0.0);
    for fragment in fragments {
        let is_level = fragment.table.is_none()
            && fragment.baseline - baseline < 0.5 * size.max(fragment.size).min(1.6 * size.min(fragment.size));
        if !is_level {
            groups.push(Vec::new());
        }
        if !is_level || fragment.right - fragment.left > width {
            baseline = if fragment.table.is_some() { f32::NEG_INFINITY } else { fragment.baseline };
            (size, width) = (fragment.size, fragment.right - fragment.left);
        }
        groups.last_mut().expect("the first fragment begins one").push(fragment);
    }
    groups.iter_mut().for_each(|group| group.sort_by(|a, b| a.left.total_cmp(&b.left)));
    groups
}

pub fn of(fragments: Vec<Fragment>, layer: &Layer) -> Vec<Line> {
    let is_right_to_left = is_right_to_left(&fragments, layer);
    level_groups(fragments).into_iter().map(|group| line(group, layer, is_right_to_left)).collect()
}

pub fn is_right_to_left(fragments: &[Fragment], layer: &Layer) -> bool {
    bidi::is_mostly_right_to_left(glyphs_of(fragments, layer).map(Glyph::first_char))
}

fn glyphs_of<'a>(fragments: &'a [Fragment], layer: &'a Layer) -> impl Iterator<Item = &'a Glyph> + Clone {
    fragments
        .iter()
        .filter(|fragment| fragment.table.is_none())
        .flat_map(|fragment| &layer.glyphs[fragment.glyphs.clone()])
}

fn line(mut fragments: Vec<Fragment>, layer: &Layer, among_right_to_left: bool) -> Line {
    // Text is drawn twice for a shadow, or in place of a bold font.
    let texts = |fragment: &Fragment| layer.glyphs[fragment.glyphs.clone()].iter().map(|glyph| &glyph.text);
    fragments.dedup_by(|a, b| a.left - b.left < (0.15 * a.size).min(0.5 * (b.right - b.left)) && texts(a).eq(texts(b)));
    let is_blank = |fragment: &Fragment| is_blank(&layer.glyphs[fragment.glyphs.clone()]);
    let starts: Vec<f32> =
        fragments.iter().filter(|fragment| !is_blank(fragment)).map(|fragment| fragment.left).collect();
    let is_written_over = |blank: &Fragment| {
        let first = starts.partition_point(|start| *start < blank.left - 0.15 * blank.size);
        starts.get(first).is_some_and(|start| *start < blank.right - 0.3 * blank.size)
    };
    fragments.retain(|fragment| !(is_blank(fragment) && is_written_over(fragment)));

    let glyphs = glyphs_of(&fragments, layer);
    let has_right_to_left = glyphs.clone().any(|glyph| bidi::is_right_to_left(glyph.first_char()));
    let is_right_to_left = has_right_to_left && {
        let letters = || glyphs.clone().filter(|glyph| glyph.first_char().is_alphabetic());
        let by_place = |a: &&Glyph, b: &&Glyph| a.left.total_cmp(&b.left);
        let mut ends = letters().min_by(by_place).into_iter().chain(letters().max_by(by_place));
        among_right_to_left && ends.any(|glyph| bidi::is_right_to_left(glyph.first_char()))
            || self::is_right_to_left(&fragments, layer)
    };
    let (mut spans, mut start, mut right) = (Vec::new(), 0, f32::NEG_INFINITY);
    for (index, fragment) in fragments.iter().enumerate().filter(|(_, fragment)| fragment.table.is_none()) {
        right = right.max(fragment.right);
        let min_gap =
            |next: &Fragment| fragment.size.max(next.size) * if next.starts_cell { MIN_CELL_GAP } else { MAX_SPACE };
        if fragments.get(index + 1).is_none_or(|next| next.left - right >= min_gap(next)) {
            let own = &fragments[start..=index];
            let text =
                if has_right_to_left { bidirectional_text(own, layer, is_right_to_left) } else { text(own, layer) };
            let drawn = hull(own.iter().map(|fragment| &fragment.glyphs));
            spans.push(Span { text, left: own[0].left, right, drawn });
            start = index + 1;
        }
    }

    let widest =
        fragments.iter().max_by(|a, b| (a.right - a.left).total_cmp(&(b.right - b.left))).expect("no group is empty");
    let own = &layer.glyphs[widest.glyphs.clone()];
    // A heading in small capitals has its larger size, but one large symbol makes no heading.
    let has_size = own.iter().filter(|glyph| glyph.size > 0.9 * widest.size).count() * 8 >= own.len();
    let size = if has_size { widest.size } else { own[own.len() / 2].size };
    let mut letters = glyphs.clone().filter(|glyph| glyph.first_char().is_alphanumeric()).peekable();
    let (left, baseline) = (fragments[0].left, widest.baseline);
    let stands_before = |dot: &hayro::kurbo::Rect| {
        let gap = if is_right_to_left { dot.x0 as f32 - right } else { left - dot.x1 as f32 };
        (0.1..1.5).contains(&(gap / size))
            && (0.1..0.6).contains(&((baseline - dot.center().y as f32) / size))
            && (dot.width() as f32) < 0.5 * size
    };
    Line {
        spans,
        left,
        right: right.max(widest.right),
        baseline,
        size,
        style: Style {
            is_bold: letters.peek().is_some() && letters.all(|glyph| glyph.style.is_bold),
            is_monospace: glyphs.clone().all(|glyph| glyph.style.is_monospace),
        },
        is_right_to_left,
        pitch: own.first().map_or(0.0, |glyph| glyph.right - glyph.left).clamp(0.3 * size, size),
        has_dot: layer.dots.iter().take(500).any(stands_before),
        table: widest.table,
    }
}

fn text(fragments: &[Fragment], layer: &Layer) -> String {
    // Each glyph, and whether it follows the same glyph as when it was drawn.
    let mut glyphs: Vec<(&Glyph, bool)> = Vec::new();
    for fragment in fragments {
        glyphs
            .extend(layer.glyphs[fragment.glyphs.clone()].iter().enumerate().map(|(index, glyph)| (glyph, index > 0)));
    }
    // The letters of a second font may be drawn afterwards, into the gaps. Text that lies over other text stays apart.
    if fragments.windows(2).any(|pair| pair[1].left < pair[0].right - 0.2 * pair[1].size) {
        let mut merged: Vec<_> = glyphs.iter().map(|(glyph, _)| (*glyph, false)).collect();
        merged.sort_by(|a, b| a.0.left.total_cmp(&b.0.left));
        if merged.windows(2).all(|pair| pair[1].0.left > pair[0].0.right - 0.2 * pair[0].0.size) {
            glyphs = merged;
        }
    }
    let (mut text, mut right, mut script_end) = (String::new(), f32::NEG_INFINITY, None);
    for (index, &(glyph, is_in_turn)) in glyphs.iter().enumerate() {
        if let Some((last, _)) = glyphs[..index].last() {
            let gap = glyph.left - right;
            if if is_in_turn { glyph.follows_space } else { gap < -glyph.size || is_space(last, gap, glyph) } {
                text.push(' ');
            } else if last.first_char().is_ascii_digit() && glyph.size < 0.9 * last.size {
                let script = glyphs[index..]
                    .iter()
                    .map(|(glyph, _)| *glyph)
                    .take_while(|glyph| glyph.size < 0.9 * last.size)
                    .take(MAX_SCRIPT_GLYPHS);
                if let Some(mark) = script_mark(last, script.clone()) {
                    let has_terms =
                        script.clone().skip(1).any(|glyph| matches!(glyph.first_char(), '+' | '-' | '−' | '/'));
                    script_end = has_terms.then(|| index + script.count() - 1).or(script_end);
                    text.extend([mark].into_iter().chain(has_terms.then_some('(')));
                }
            }
        }
        text += &glyph.text;
        text.extend((script_end == Some(index)).then_some(')'));
        right = right.max(glyph.right);
    }
    text
}

/// What parts a digit from the raised or lowered text after it, which would else read as one number with it.
fn script_mark<'a>(digit: &Glyph, mut after: impl Iterator<Item = &'a Glyph> + Clone) -> Option<char> {
    let start: String = after.clone().take(2).map(Glyph::first_char).collect();
    let first =
        after.next().filter(|first| first.first_char().is_alphanumeric() || matches!(first.first_char(), '-' | '−'))?;
    let rise = (digit.baseline - first.baseline) / digit.size;
    let is_ordinal = matches!(&*start, "st" | "nd" | "rd" | "th" | "er" | "e" | "º" | "ª");
    (rise > 0.2 && !is_ordinal).then_some('^').or((rise < -0.1).then_some('_'))
}

/// Such text is drawn in either order, so only the places of its glyphs count.
fn bidirectional_text(fragments: &[Fragment], layer: &Layer, is_right_to_left: bool) -> String {
    let (marks, mut glyphs): (Vec<&Glyph>, Vec<&Glyph>) =
        glyphs_of(fragments, layer).partition(|glyph| glyph.text.chars().all(bidi::is_mark));
    glyphs.sort_by(|a, b| (a.left + a.right).total_cmp(&(b.left + b.right)));
    let mut texts: Vec<String> = glyphs.iter().map(|glyph| glyph.text.to_string()).collect();
    for mark in marks {
        let under = glyphs.partition_point(|glyph| glyph.right <= (mark.left + mark.right) / 2.0 + 0.05 * mark.size);
        if let Some(text) = texts.get_mut(under.min(glyphs.len().saturating_sub(1))) {
            *text += &mark.text;
        }
    }
    let (mut seen, mut right) = (Vec::new(), f32::INFINITY);
    for (glyph, text) in glyphs.into_iter().zip(texts) {
        seen.extend((glyph.left - right > 0.12 * glyph.size).then(|| " ".into()));
        seen.push(text);
        right = if right.is_finite() { right.max(glyph.right) } else { glyph.right };
    }
    bidi::reading_order(&seen, is_right_to_left)
}
