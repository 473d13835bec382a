//! Where old text lacks the file's indentation, tells from which margin the new text was typed.

use std::{collections::HashSet, ops::Range};

use super::{
    blocks::{self, closes, depth, follows, indent, is_blank, nearest, opens},
    indent::Reindent,
    matcher::Lines,
};

fn filled(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.lines().filter(|line| !is_blank(line))
}

/// For `old` that matches exactly, but only after the indentation `missing` of line `at`: whether `new` can only be meant to
/// take its place character for character. It might instead lack that indentation on each line, or on none.
pub fn is_literal(lines: &Lines, at: usize, missing: &str, old: &str, new: &str) -> bool {
    let mut new_lines = filled(new);
    let Some(first) = new_lines.next() else { return true };
    if new.lines().next().is_some_and(is_blank) {
        return first.starts_with(missing);
    }
    if depth(first) > depth(old) {
        return false;
    }
    // A second old line has matched with all of its indentation.
    let (None, Some(second)) = (filled(old).nth(1), new_lines.clone().next()) else { return true };
    let (line, own, unit) = (lines.lines[at], indent(lines.lines[at]), lines.style().unit);
    let is_opener = opens(first, second) || first.trim() == line.trim() && blocks::has_block(&lines.lines, at);
    let first = format!("{missing}{first}");
    let inner = blocks::inner_depths(&first, unit);
    if is_opener && inner.contains(&Some(depth(&format!("{missing}{second}")))) {
        return false;
    }
    let suits_second = match depth(second).saturating_sub(depth(&first)) {
        0 => !is_opener || closes(second),
        1 if second.trim_start().starts_with('*') => true,
        step => inner.contains(&Some(depth(second))) || is_opener && step == 2 * unit,
    };
    // A line may leave the block only if, with the missing indentation, it would make no sense.
    let may_leave = |outer: &str| {
        let before = &new[..outer.as_ptr() as usize - new.as_ptr() as usize];
        let ends_block = outer.trim_start().starts_with([')', ']', '}']) && blocks::open_brackets(before).is_empty();
        let below = nearest(&lines.lines[at + 1..]).map_or(0, depth);
        let is_outer_level = std::ptr::eq(outer, second) && depth(outer) > depth(old) && depth(outer) >= below;
        own.starts_with(indent(outer)) && (ends_block && indent(old).is_empty() && !closes(line) || is_outer_level)
    };
    suits_second && new_lines.find(|line| !line.starts_with(own)).is_none_or(may_leave)
}

/// Lines of the file, and the text that is to replace them.
pub type Change<'a> = (Range<usize>, &'a str);

/// The texts of `changes`, for `old` that matches at line `at` but for white space and typography. They get the change of
/// indentation that `old` needs. It is `None` if they may be right as typed, or need another change.
pub fn reindented(lines: &Lines, at: usize, old: &[&str], changes: &[Change]) -> Option<Vec<String>> {
    let reindent = lines.reindent_at(at, old)?;
    let shifted: Vec<_> = changes.iter().map(|(_, text)| reindent.apply(text)).collect::<Option<_>>()?;
    if changes.iter().zip(&shifted).all(|((_, typed), shifted)| typed == shifted) {
        return Some(shifted);
    }
    let is_at_margin = !matches!(reindent, Reindent::Shift(..))
        || verdict(lines, changes, &shifted) == Some(Margin::Shifted)
            && keeps_margin(lines, at..at + old.len(), changes, &shifted);
    let has_levels = reindent.holds_for(old, changes.iter().flat_map(|(_, text)| text.lines()), lines.style());
    (is_at_margin && has_levels).then_some(shifted)
}

/// Whether some line stays as far out as the outermost of `matched`. If all move in, they were right as typed.
fn keeps_margin(lines: &Lines, matched: Range<usize>, changes: &[Change], shifted: &[String]) -> bool {
    let depth_at = |at: usize| Some(lines.lines[at]).filter(|line| !is_blank(line)).map(depth);
    let is_kept = |at: &usize| {
        changes.get(changes.partition_point(|(old, _)| old.end <= *at)).is_none_or(|(old, _)| old.start > *at)
    };
    let new = matched
        .clone()
        .filter(is_kept)
        .filter_map(depth_at)
        .chain(shifted.iter().flat_map(|text| filled(text).map(depth)));
    new.min() <= matched.filter_map(depth_at).min()
}

/// Whether the texts of `changes` evidently have the file's indentation already, and not what `reindent` would give them.
pub fn is_right_as_typed(lines: &Lines, reindent: &Reindent, changes: &[Change]) -> bool {
    let shifted: Option<Vec<_>> = changes.iter().map(|(_, text)| reindent.apply(text)).collect();
    shifted.is_some_and(|shifted| verdict(lines, changes, &shifted) == Some(Margin::Typed))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Margin {
    Shifted,
    Typed,
}

/// The margin that some change speaks for, if none speaks against it.
fn verdict(lines: &Lines, changes: &[Change], shifted: &[String]) -> Option<Margin> {
    let mut votes = changes.iter().zip(shifted).filter_map(|((replaced, typed), shifted)| {
        match suits(lines, replaced.clone(), shifted, typed) {
            [true, false] => Some(Margin::Shifted),
            [false, true] => Some(Margin::Typed),
            _ => None,
        }
    });
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

/// For each of the two texts, whether it suits the place of the lines `replaced`.
fn suits(lines: &Lines, replaced: Range<usize>, shifted: &str, typed: &str) -> [bool; 2] {
    let unit = lines.style().unit;
    // The text may start at one margin and go on at the other.
    let changes_margin = |((above, shifted), typed): ((&str, &str), &str)| {
        depth(typed) < depth(shifted)
            && depth(above) < depth(shifted)
            && follows(above, typed, unit)
            && !follows(above, shifted, unit)
    };
    if filled(shifted).zip(filled(shifted).skip(1)).zip(filled(typed).skip(1)).any(changes_margin) {
        return [false, true];
    }
    let old: Vec<_> = lines.lines[replaced.clone()].iter().copied().filter(|line| !is_blank(line)).collect();
    let texts = [shifted, typed];
    let [firsts, lasts] = [texts.map(|text| filled(text).next()), texts.map(|text| filled(text).next_back())];
    let is_level = |line: Option<&str>, other: Option<&&str>| line.map(depth) == other.copied().map(depth);
    match firsts.map(|first| is_level(first, old.first())) {
        [true, false] if !is_level(lasts[0], old.last()) => {
            // A line of the file, indentation and all, may be one that has moved by a level, or one that is right as typed.
            let kept: HashSet<_> = old.iter().map(|line| line.trim_end()).collect();
            let count = |text| filled(text).filter(|line| kept.contains(line.trim_end())).count();
            let is_outermost = firsts[1].map(depth) == old.iter().copied().map(depth).min();
            return [count(typed) <= count(shifted), count(typed) > count(shifted) || is_outermost];
        }
        [false, false] => {}
        levels => return levels,
    }
    let above = nearest(lines.lines[..replaced.start].iter().rev());
    let below = nearest(&lines.lines[replaced.end..]);
    firsts.map(|first| {
        let first = first.unwrap_or("");
        let is_inside = above.is_some_and(|above| opens(above, first));
        let innermost = above.map_or(0, depth) + if is_inside { unit } else { 0 };
        let outermost = below.map_or(0, |below| depth(below) + if closes(below) { unit } else { 0 });
        match closes(first) {
            true => (outermost.saturating_sub(unit)..innermost).contains(&depth(first)),
            false if is_inside => [innermost, outermost.max(innermost)].contains(&depth(first)),
            // Where blocks end, a line may join any of them.
            false => (outermost.min(innermost)..=innermost).contains(&depth(first)),
        }
    })
}
