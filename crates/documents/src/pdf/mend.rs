//! Makes plain characters of what typesetters build from several glyphs, or from glyphs and rules.

use icu_normalizer::ComposingNormalizerBorrowed;

use super::drawing::{Glyph, Layer, Rule};

const MAX_DROP_CAPITALS: usize = 50;

pub fn mend(layer: &mut Layer) {
    join_accents(&mut layer.glyphs);
    lift_drop_capitals(&mut layer.glyphs);
    add_ruled_characters(&mut layer.glyphs, &layer.across);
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
    let stands_alone = |index: &usize| {
        let (capital, mut neighbours) =
            (&glyphs[*index], [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| glyphs.get(index)));
        capital.first_char().is_uppercase()
            && neighbours.all(|other| {
                capital.size > 1.9 * other.size || (capital.baseline - other.baseline).abs() > capital.size
            })
    };
    for index in (0..glyphs.len()).filter(stands_alone).take(MAX_DROP_CAPITALS).collect::<Vec<_>>() {
        let capital = &glyphs[index];
        let is_beside = |other: &&Glyph| {
            capital.size > 1.9 * other.size
                && (0.6 * other.size..0.8 * capital.size).contains(&(capital.baseline - other.baseline))
                && (-0.3..1.0).contains(&((other.left - capital.right) / other.size))
        };
        let by_place = |a: &&Glyph, b: &&Glyph| a.baseline.total_cmp(&b.baseline).then(a.left.total_cmp(&b.left));
        if let Some(next) =
            glyphs.iter().filter(is_beside).min_by(by_place).filter(|next| next.first_char().is_alphabetic())
        {
            let right = next.left - if next.follows_space { 0.3 * next.size } else { 0.0 };
            glyphs[index] = Glyph { text: capital.text.clone(), left: capital.left, right, ..next.clone() };
        }
    }
}

/// TeX draws an underscore and the bar of a fraction as rules.
fn add_ruled_characters(glyphs: &mut [Glyph], across: &[Rule]) {
    let rules_between = |top: f32, bottom: f32| {
        across[across.partition_point(|rule| rule.at < top)..].iter().take_while(move |rule| rule.at <= bottom).take(64)
    };
    for index in 1..if across.is_empty() { 0 } else { glyphs.len() } {
        let [.., before, after] = &mut glyphs[..=index] else { continue };
        let (size, gap, drop) = (after.size, after.left - before.right, after.baseline - before.baseline);
        let is_underscore = |rule: &Rule| {
            rule.from > before.right - 0.1 * size
                && rule.to < after.left + 0.1 * size
                && rule.to - rule.from > gap - 0.25 * size
        };
        let is_bar = |rule: &Rule| {
            rule.from < after.left + 0.1 * size
                && rule.to > before.right - 0.1 * size
                && rule.to - rule.from < 8.0 * size
        };
        if drop == 0.0
            && (0.25..0.8).contains(&(gap / size))
            && rules_between(after.baseline - 0.1 * size, after.baseline + 0.2 * size).any(is_underscore)
        {
            (after.text, after.left) = (format!("_{}", after.text).into(), before.right);
        } else if gap < 0.0
            && (0.6..1.3).contains(&(drop / size))
            && rules_between(before.baseline, after.baseline - 0.5 * size).any(is_bar)
        {
            after.text = format!("/{}", after.text).into();
        }
    }
}
