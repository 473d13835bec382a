//! Checks that the new text means what its replacements say. Text that is put into code can join what is around it.

use std::{collections::HashSet, ops::Range};

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::target::{Capture, Target};
use crate::{Language, Source, parse::parse};

/// A part of the new text.
pub struct Written {
    pub target: usize,
    pub piece: Piece,
    pub range: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Piece {
    Whole,
    /// By its place in the template.
    Capture(usize),
    /// One that has moved to the end of its line.
    Comment,
}

/// Gives brackets to the expressions that have come apart, and refuses the targets that nothing mends.
///
/// Returns whether all was well.
pub fn verify(
    new: Source,
    old: &str,
    written: &[Written],
    targets: &mut [Target],
    token: &CancelToken,
) -> Result<bool> {
    let (tree, text) = (parse(new.text, new.language, token)?, new.text);
    let (mut broken, mut regrouped) = (Vec::new(), Vec::new());
    for Written { target: index, piece, range } in written.iter().filter(|written| targets[written.target].is_sound) {
        token.heartbeat()?;
        let (own, target) = (&text[range.clone()], &targets[*index]);
        let range = range.end - own.trim_start().len()..range.start + own.trim_end().len();
        let Some(cover) =
            (!range.is_empty()).then(|| tree.root().descendant_for_byte_range(range.start, range.end)).flatten()
        else {
            continue;
        };
        let holds = match piece {
            Piece::Whole
                if cover.has_error()
                    || tree.root().has_error() && cover.parent().is_some_and(|parent| parent.is_error()) =>
            {
                broken.push(*index);
                continue;
            }
            Piece::Whole if target.has_rest => {
                cover.start_byte() == range.start && cover.end_byte() > range.end && is_whole(cover, &range, text)
            }
            Piece::Whole => is_whole(cover, &range, text),
            Piece::Comment => cover.kind().contains("comment"),
            Piece::Capture(place) => {
                let is_text = cover.child_count() == 0
                    || ["string", "token_tree", "regex", "concatenation", "comment"]
                        .iter()
                        .any(|part| cover.kind().contains(part));
                let joins = |capture: &Capture| {
                    cover.end_byte() == range.end && is_associative(capture, &text[..range.start], old)
                };
                is_text || is_whole(cover, &range, text) || target.captures[*place].as_ref().is_some_and(joins)
            }
        };
        if !holds {
            regrouped.push((*index, *piece));
        }
    }
    for index in &broken {
        targets[*index].refusal = Some("the new code would not parse there".into());
    }
    // An error also upsets the code around it. And one piece of a target is mended at a time, as that may mend the whole.
    let mut mended = HashSet::new();
    for (index, piece) in regrouped.iter().filter(|(index, _)| broken.is_empty() && mended.insert(*index)) {
        let target = &mut targets[*index];
        let needs_brackets = match piece {
            Piece::Whole if target.is_expression && !target.has_rest => Some(&mut target.needs_brackets),
            Piece::Capture(place) => target.captures[*place]
                .as_mut()
                .filter(|capture| capture.is_expression)
                .map(|capture| &mut capture.needs_brackets),
            _ => None,
        };
        match needs_brackets.filter(|has_them| !**has_them && new.language != Language::Bash) {
            Some(needs_brackets) => *needs_brackets = true,
            None => target.refusal = Some("the new code would be grouped differently there".into()),
        }
    }
    Ok(broken.is_empty() && regrouped.is_empty())
}

/// Whether `range` is `cover`, the smallest node around it, or a run of its children.
fn is_whole(cover: Node, range: &Range<usize>, text: &str) -> bool {
    let child_at = |offset| cover.first_child_for_byte(offset).unwrap_or(cover);
    let (first, last) = (child_at(range.start), child_at(range.end - 1));
    // A statement takes in the separator and the comment after it.
    let beyond = text[range.end..last.end_byte().max(range.end)].trim_start_matches([' ', '\t', '\n', ';', ',']);
    let next = || last.descendant_for_byte_range(last.end_byte() - beyond.len(), last.end_byte());
    text.get(first.start_byte()..range.start).is_some_and(|ahead| ahead.trim().is_empty())
        && (beyond.is_empty() || !last.is_extra() && next().is_some_and(|next| next.is_extra()))
}

/// As `a + b` after `c +`, which needs no brackets. `before` is the new text up to the capture.
fn is_associative(capture: &Capture, before: &str, old: &str) -> bool {
    let operator = capture.operator.clone().map_or("", |range| &old[range]);
    let operator = if operator == "-" { "+" } else { operator };
    matches!(operator, "+" | "*" | "&&" | "||" | "and" | "or" | "&" | "|") && before.trim_end().ends_with(operator)
}
