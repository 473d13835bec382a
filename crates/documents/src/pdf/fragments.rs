//! Joins glyphs that were drawn in turn, close together on one line, and decides where the spaces are.

use std::ops::Range;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::drawing::{Glyph, Layer, Rule, is_ideographic};

/// In ems. A wider gap may part two columns.
pub const MAX_SPACE: f32 = 0.85;
const MIN_SPACE: f32 = 0.115;
/// Some producers kern with a space of almost no width.
const MIN_DRAWN_SPACE: f32 = 0.03;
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
    /// The table that it stands for.
    pub table: Option<usize>,
}

pub fn find(layer: &mut Layer) -> Vec<Fragment> {
    join_accents(&mut layer.glyphs);
    lift_drop_capitals(&mut layer.glyphs);
    let Layer { glyphs, down, .. } = layer;
    let mut fragments: Vec<Fragment> = Vec::new();
    for index in 0..glyphs.len() {
        let glyph = &glyphs[index];
        match fragments.last_mut().filter(|last| continues(last, glyph, down)) {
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

/// TeX's older fonts draw an accent and its letter as two glyphs, one over the other.
fn join_accents(glyphs: &mut Vec<Glyph>) {
    glyphs.dedup_by(|second, first| {
        let (mark, accent, letter) = match (combining_form(&first.text), combining_form(&second.text)) {
            (Some(mark), None) => (mark, &*first, &*second),
            (None, Some(mark)) => (mark, &*second, &*first),
            _ => return false,
        };
        let is_over = (letter.left..letter.right).contains(&((accent.left + accent.right) / 2.0))
            && (accent.baseline - letter.baseline).abs() < 0.5 * letter.size;
        if !is_over || !letter.first_char().is_alphabetic() {
            return false;
        }
        let text = format!("{}{mark}", letter.text.replace('ı', "i"));
        let text = ComposingNormalizerBorrowed::new_nfc().normalize(&text).into();
        *first = Glyph { text, follows_space: first.follows_space, ..letter.clone() };
        true
    });
}

fn combining_form(accent: &str) -> Option<char> {
    Some(match accent {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "ˆ" | "^" => '\u{302}',
        "˜" | "~" => '\u{303}',
        "¯" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30a}',
        "˝" => '\u{30b}',
        "ˇ" => '\u{30c}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => return None,
    })
}

/// A large first letter stands on the baseline of a later line than its word.
fn lift_drop_capitals(glyphs: &mut [Glyph]) {
    for index in 1..glyphs.len() {
        let [.., capital, next] = &mut glyphs[..=index] else { continue };
        if capital.size > 1.9 * next.size
            && capital.first_char().is_uppercase()
            && next.first_char().is_alphabetic()
            && (0.6 * next.size..capital.size).contains(&(capital.baseline - next.baseline))
            && (next.left - capital.right).abs() < next.size
        {
            (capital.baseline, capital.size, capital.style) = (next.baseline, next.size, next.style);
            capital.right = next.left - if next.follows_space { 0.3 * next.size } else { 0.0 };
        }
    }
}
