//! Where old text lacks the file's indentation, tells from which margin the new text was typed.

use std::{collections::HashSet, ops::Range};

use super::{
    blocks::{self, closes, depth, first_word, follows, indent, is_blank, nearest, opens},
    indent::Reindent,
    matcher::Lines,
};

const MAX_PARENT_LINES: usize = 1000;

fn filled(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.lines().filter(|line| !is_blank(line))
}

/// For `old` that matches exactly, but only after the indentation `missing` of line `at`: whether `new` can only be meant to
/// take its place character for character. It might instead lack that indentation on each line, or on none.
pub fn is_literal(lines: &Lines, at: usize, missing: &str, old: &str, new: &str) -> bool {
    let mut new_lines = filled(new).filter(|line| !blocks::is_directive(line) || line.as_ptr() == new.as_ptr());
    let Some(first) = new_lines.next() else { return true };
    if new.lines().next().is_some_and(is_blank) {
        return first.starts_with(missing);
    }
    let placed = format!("{missing}{first}");
    // With the first old line gone, a later one would get its indentation.
    let moves_in = |later: &str| later.trim() == first.trim() && depth(later) < depth(&placed);
    if depth(first) > depth(old) || first.trim() != lines.lines[at].trim() && filled(old).skip(1).any(moves_in) {
        return false;
    }
    let outermost = filled(old).skip(1).map(indent).chain([indent(lines.lines[at])]).min_by_key(|indent| indent.len());
    let outer = new_lines.clone().find(|line| !line.starts_with(outermost.unwrap_or("")));
    // A second old line has matched with all of its indentation, and so shows the margin of the later lines.
    let second = new_lines.next().filter(|_| filled(old).nth(1).is_none());
    second.is_none_or(|second| goes_on(lines, at, missing, &placed, second))
        && outer.is_none_or(|outer| leaves_block(lines, at, old, new, outer))
}

/// Whether `second` suits the line `placed`, which takes the place of line `at`, only without the indentation `missing`.
fn goes_on(lines: &Lines, at: usize, missing: &str, placed: &str, second: &str) -> bool {
    let is_opener =
        opens(placed, second) || placed.trim() == lines.lines[at].trim() && blocks::has_block(&lines.lines, at);
    let unit = lines.style().unit;
    let inner = blocks::inner_depths(placed, unit);
    match depth(second).saturating_sub(depth(placed)) {
        _ if is_opener && inner.contains(&Some(depth(&format!("{missing}{second}")))) => false,
        0 => !is_opener || closes(second),
        1 if second.trim_start().starts_with('*') => true,
        step => inner.contains(&Some(depth(second))) || is_opener && step == 2 * unit,
    }
}

/// Whether `outer`, a line of `new` that is further out than any of `old`, would make no sense further in.
fn leaves_block(lines: &Lines, at: usize, old: &str, new: &str, outer: &str) -> bool {
    let (line, before) = (lines.lines[at], &new[..outer.as_ptr() as usize - new.as_ptr() as usize]);
    let below = nearest(lines.lines.iter().skip(at + old.trim_end().lines().count())).map_or(0, depth);
    let ends_block = outer.trim_start().starts_with([')', ']', '}']) && blocks::open_brackets(before).is_empty();
    let is_outer_level = (filled(before).count() == 1 || filled(old).count() > 1) && depth(outer) > depth(old);
    // Python's next function, unless it may be a method.
    let is_parent = |above: &&&str| !is_blank(above) && depth(above) < depth(line);
    let is_definition = (matches!(first_word(outer), "def" | "class" | "async") || outer.starts_with('@'))
        && before.ends_with("\n\n")
        && lines.lines[..at]
            .iter()
            .rev()
            .take(MAX_PARENT_LINES)
            .find(is_parent)
            .is_some_and(|parent| first_word(parent) != "class" && parent.trim_end().ends_with(':'));
    indent(line).starts_with(indent(outer))
        && (indent(old).is_empty() && ends_block && !closes(line)
            || depth(outer) >= below && (is_outer_level || indent(old).is_empty() && is_definition))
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
    let below = nearest(&lines.lines[replaced.end..]);
    let outermost = old.iter().copied().chain(below.filter(|below| !closes(below))).map(depth).min();
    match firsts.map(|first| is_level(first, old.first())) {
        // Several lines have gone, and the text may be meant for the level that they end on.
        [true, false] if old.len() > 1 && filled(typed).map(depth).min() == outermost => return [true, true],
        [true, false] if !is_level(lasts[0], old.last()) => {
            // A line of the file, indentation and all, may be one that has moved by a level, or one that is right as typed.
            let kept: HashSet<_> = old.iter().map(|line| line.trim_end()).collect();
            let count = |text| filled(text).filter(|line| kept.contains(line.trim_end())).count();
            return [count(typed) <= count(shifted), count(typed) > count(shifted)];
        }
        [false, false] => {}
        levels => return levels,
    }
    let above = nearest(lines.lines[..replaced.start].iter().rev());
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
