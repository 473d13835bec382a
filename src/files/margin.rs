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
    let (line, own) = (lines.lines[at], indent(lines.lines[at]));
    if let Some(outer) = new_lines.find(|line| !line.starts_with(own)) {
        // Only the end of the block around it shows that the text is meant to leave that block.
        let before = &new[..outer.as_ptr() as usize - new.as_ptr() as usize];
        let ends_block = outer.trim_start().starts_with([')', ']', '}']) && blocks::open_brackets(before).is_empty();
        if !ends_block || !indent(old).is_empty() || closes(line) {
            return false;
        }
    }
    let is_opener = opens(first, second) || first.trim() == line.trim() && blocks::has_block(&lines.lines, at);
    let (first, unit) = (format!("{missing}{first}"), lines.style().unit);
    let inner = blocks::inner_depths(&first, unit);
    let suits_literal = match depth(second).saturating_sub(depth(&first)) {
        0 => !is_opener || closes(second),
        1 if second.trim_start().starts_with('*') => true,
        step => inner.contains(&Some(depth(second))) || is_opener && step == 2 * unit,
    };
    suits_literal && !(is_opener && inner.contains(&Some(depth(&format!("{missing}{second}")))))
}

/// Lines of the file, and the text that is to replace them.
pub type Change<'a> = (Range<usize>, &'a str);

/// The texts of `changes`, for `old` that matches at line `at` but for white space and typography. They get the change of
/// indentation that `old` needs. It is `None` if they may be right as typed, or need another change.
pub fn reindented(lines: &Lines, at: usize, old: &[&str], changes: &[Change]) -> Option<Vec<String>> {
    let reindent = lines.reindent_at(at, old)?;
    let shifted: Vec<_> = changes.iter().map(|(_, text)| reindent.apply(text)).collect::<Option<_>>()?;
    let is_sure = changes.iter().zip(&shifted).all(|((_, typed), shifted)| typed == shifted)
        || reindent.holds_for(old, changes.iter().flat_map(|(_, text)| text.lines()), lines.style())
            && (!matches!(reindent, Reindent::Shift(..)) || verdict(lines, changes, &shifted) == Some(Margin::Shifted));
    is_sure.then_some(shifted)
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
            return if count(typed) > count(shifted) { [false, true] } else { [true, false] };
        }
        [false, false] => {}
        levels => return levels,
    }
    let above = nearest(lines.lines[..replaced.start].iter().rev());
    let below = nearest(&lines.lines[replaced.end..]);
    firsts.map(|first| {
        let first = first.unwrap_or("");
        let level = above.map_or(0, |above| depth(above) + if opens(above, first) { unit } else { 0 });
        match closes(first) {
            true => (below.map_or(0, depth).saturating_sub(unit)..level).contains(&depth(first)),
            false => depth(first) == level || below.is_some_and(|below| !closes(below) && depth(below) == depth(first)),
        }
    })
}
