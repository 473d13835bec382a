//! What a rewrite replaces of one match, and what it would lose there.

use std::ops::Range;

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use crate::{
    parse::{Step, walk},
    pattern::{Found, Reading},
};

pub struct Target<'a> {
    pub range: Range<usize>,
    pub reading: &'a Reading,
    /// Each with the comments that stand right beside it.
    pub captures: Vec<Option<Range<usize>>>,
    /// What the matcher has passed over: other comments, words such as `async`, and an inner `else`.
    pub unmatched: Vec<Range<usize>>,
}

impl<'a> Target<'a> {
    pub fn of(found: Found<'a>, text: &str, token: &CancelToken) -> Result<Self> {
        let Found { node, reading, matched_end, mut captures } = found;
        let range = node.start_byte()..matched_end;
        let (mut tokens, mut unmatched) =
            (Vec::from_iter(reading.leaves.tokens.iter().map(String::as_str)), Vec::new());
        let mut comments = Vec::new();
        let is_repeated = |token: &str| {
            reading.leaves.has_repeats && captures.iter().flatten().any(|capture| text[capture.clone()].contains(token))
        };
        walk(node, token, |node, _| {
            let own = node.byte_range();
            let is_in = |capture: &Range<usize>| capture.start <= own.start && own.end <= capture.end;
            if own.is_empty() || own.start >= range.end || captures.iter().flatten().any(is_in) {
                return Ok(Step::PassOver);
            }
            if node.child_count() > 0 && !node.is_extra() {
                return Ok(Step::Enter);
            }
            match tokens.iter().position(|token| *token == &text[own.clone()]) {
                Some(place) => drop(tokens.swap_remove(place)),
                None if node.is_extra() => comments.push(own),
                None if is_meaningful(node, &text[own.clone()]) && !is_repeated(&text[own.clone()]) => {
                    unmatched.push(own)
                }
                None => {}
            }
            Ok(Step::PassOver)
        })?;
        let is_blank = |gap: Range<usize>| text.get(gap).is_some_and(|gap| gap.chars().all(char::is_whitespace));
        comments.retain(|comment| {
            let Some(capture) = captures.iter_mut().flatten().find(|capture| is_blank(capture.end..comment.start))
            else {
                return true;
            };
            // What follows a comment must not land on its line.
            let rest = &text[comment.end..range.end.max(comment.end)];
            let space = &rest[..rest.len() - rest.trim_start().len()];
            capture.end = comment.end + if space.contains('\n') { space.len() } else { 0 };
            false
        });
        for comment in comments.into_iter().rev() {
            match captures.iter_mut().flatten().find(|capture| is_blank(comment.end..capture.start)) {
                Some(capture) => capture.start = comment.start,
                None => unmatched.push(comment),
            }
        }
        unmatched.sort_by_key(|range| range.start);
        Ok(Self { range, reading, captures, unmatched })
    }
}

/// Separators, brackets and quotes say nothing of their own.
fn is_meaningful(node: Node, text: &str) -> bool {
    let is_punctuation = text.chars().all(|sign| sign.is_whitespace() || ",;()[]{}".contains(sign));
    node.is_named() || !(is_punctuation || matches!(node.kind(), "\"" | "then" | "do"))
}
