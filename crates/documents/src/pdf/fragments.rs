//! Joins glyphs that were drawn in turn, close together on one line, and decides where the spaces are.

use std::ops::Range;

use super::{
    bidi::is_right_to_left,
    drawing::{Glyph, Layer, Rule, is_ideographic},
    mend,
};

/// In ems. A wider gap may part two columns.
pub const MAX_SPACE: f32 = 0.85;
const MIN_SPACE: f32 = 0.115;
/// Some producers kern with a space of almost no width.
const MIN_DRAWN_SPACE: f32 = 0.03;
pub const MIN_CELL_GAP: f32 = 0.25;
const MIN_BLANK: usize = 4;
const MAX_LETTER_SPACING: f32 = 0.45;

#[derive(Clone)]
pub struct Fragment {
    /// Their start is also the fragment's place in the order of drawing.
    pub glyphs: Range<usize>,
    pub left: f32,
    pub right: f32,
    /// With `size`, that of its main glyphs.
    pub baseline: f32,
    pub size: f32,
    pub top: f32,
    pub bottom: f32,
    /// A gap with no space in it comes before it, on a page that draws its spaces.
    pub starts_cell: bool,
    /// The table that it stands for.
    pub table: Option<usize>,
}

pub fn find(layer: &mut Layer) -> Vec<Fragment> {
    mend::mend(layer);
    let Layer { glyphs, down, .. } = layer;
    let draws_spaces = draws_spaces(glyphs);
    let mut fragments: Vec<Fragment> = Vec::new();
    for index in 0..glyphs.len() {
        let glyph = &glyphs[index];
        let starts_cell = draws_spaces && index > 0 && !glyph.follows_space && is_wide_gap(&glyphs[index - 1], glyph);
        // A blank stands alone, as what fills it in takes its place.
        let is_blank = |range: Range<usize>| glyphs.get(range).is_some_and(is_blank);
        let edges_blank = index > 0
            && (&*glyph.text == "_") != (&*glyphs[index - 1].text == "_")
            && (is_blank(index..index + MIN_BLANK) || is_blank(index.saturating_sub(MIN_BLANK)..index));
        match fragments.last_mut().filter(|last| !starts_cell && !edges_blank && continues(last, glyph, down)) {
            Some(last) => {
                let follows_space = is_space(&glyphs[index - 1], glyph.left - last.right, glyph);
                if glyph.size > 1.1 * last.size {
                    (last.baseline, last.size) = (glyph.baseline, glyph.size);
                }
                (last.glyphs.end, last.right) = (index + 1, last.right.max(glyph.right));
                glyphs[index].follows_space = follows_space;
            }
            None => {
                let Glyph { left, right, baseline, size, .. } = *glyph;
                fragments.push(Fragment {
                    glyphs: index..index + 1,
                    left,
                    right,
                    baseline,
                    size,
                    top: 0.0,
                    bottom: 0.0,
                    starts_cell,
                    table: None,
                });
            }
        }
    }
    for fragment in &mut fragments {
        (fragment.top, fragment.bottom) =
            (fragment.baseline - 0.65 * fragment.size, fragment.baseline + 0.1 * fragment.size);
        close_letter_spacing(&mut glyphs[fragment.glyphs.clone()]);
    }
    fragments
}

/// A row of underscores, to be filled in.
pub fn is_blank(glyphs: &[Glyph]) -> bool {
    glyphs.len() >= MIN_BLANK && glyphs.iter().all(|glyph| &*glyph.text == "_")
}

fn is_wide_gap(before: &Glyph, after: &Glyph) -> bool {
    before.baseline == after.baseline
        && (MIN_CELL_GAP..MAX_SPACE).contains(&((after.left - before.right) / after.size))
        && [before, after].map(Glyph::first_char).into_iter().all(|own| !is_ideographic(own) && !is_right_to_left(own))
}

/// Browsers and word processors draw a glyph for each space, and TeX only leaves a gap.
fn draws_spaces(glyphs: &[Glyph]) -> bool {
    let drawn = glyphs.iter().filter(|glyph| glyph.follows_space).count();
    let left_out = glyphs.windows(2).filter(|pair| !pair[1].follows_space && is_wide_gap(&pair[0], &pair[1])).count();
    drawn > 3 * left_out
}

fn continues(fragment: &Fragment, glyph: &Glyph, down: &[Rule]) -> bool {
    let size = fragment.size.max(glyph.size);
    let gap = (glyph.left - fragment.right) / size;
    let is_ruled_off = || {
        let between = down[down.partition_point(|rule| rule.at < fragment.right)..]
            .iter()
            .take_while(|rule| rule.at <= glyph.left);
        between.take(256).any(|rule| (rule.from..rule.to).contains(&glyph.baseline))
    };
    (glyph.baseline - fragment.baseline).abs() < 0.5 * size
        && (-0.7..MAX_SPACE).contains(&gap)
        && glyph.left > fragment.left + if glyph.right > glyph.left { 0.1 * size } else { -0.1 * size }
        && !(gap > MIN_SPACE && is_ruled_off())
}

pub fn is_space(before: &Glyph, gap: f32, after: &Glyph) -> bool {
    let gap = gap / before.size.max(after.size);
    match after.follows_space {
        true => gap > MIN_DRAWN_SPACE,
        false if is_ideographic(before.first_char()) && is_ideographic(after.first_char()) => gap > 0.6,
        false => gap > MIN_SPACE,
    }
}

/// Makes a word of `T I T L E`, unless its letters are as far apart as words in a formula or a row of an alphabet.
fn close_letter_spacing(glyphs: &mut [Glyph]) {
    let gaps = || glyphs.windows(2).map(|pair| (pair[1].left - pair[0].right) / pair[0].size);
    if glyphs.len() < 4
        || glyphs.iter().skip(1).filter(|glyph| glyph.follows_space).count() * 10 < (glyphs.len() - 1) * 9
    {
        return;
    }
    let mut sorted: Vec<f32> = gaps().collect();
    sorted.sort_by(f32::total_cmp);
    let usual = sorted[sorted.len() / 2];
    let letters = glyphs.iter().filter(|glyph| glyph.first_char().is_alphabetic()).count();
    let is_one_word = sorted[sorted.len() - 1] < usual + 0.15;
    if usual < if is_one_word { 0.22 } else { MAX_LETTER_SPACING } && letters * 10 >= glyphs.len() * 7 {
        let spaces: Vec<bool> = gaps().map(|gap| gap > usual + 0.15).collect();
        glyphs[1..].iter_mut().zip(spaces).for_each(|(glyph, is_space)| glyph.follows_space = is_space);
    }
}
