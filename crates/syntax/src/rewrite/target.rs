//! What a rewrite needs to know of one match.

use std::ops::Range;

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::template::{Template, place_of};
use crate::{
    outline::signature,
    parse::{Step, walk},
    pattern::{Found, is_branch, is_separator, span},
};

pub struct Target {
    pub range: Range<usize>,
    /// One for each name of the template. `None` for a list of nothing.
    pub captures: Vec<Option<Capture>>,
    /// Those outside the captures, in order.
    pub comments: Vec<Range<usize>>,
    /// Its node goes on with more code, such as an `else`.
    pub has_rest: bool,
    pub is_expression: bool,
    /// It and what is around it parse, so its replacement can be judged.
    pub is_sound: bool,
    pub needs_brackets: bool,
    /// Why it is to stay as it is.
    pub refusal: Option<String>,
}

pub struct Capture {
    /// Without the comments and the separator at its ends.
    pub code: Range<usize>,
    /// The spaces and comments from the token before it.
    pub lead: Range<usize>,
    /// The same to the token after it, past one separator.
    pub trail: Range<usize>,
    pub is_list: bool,
    pub is_expression: bool,
    /// Its own, if it is an operation.
    pub operator: Option<Range<usize>>,
    pub needs_brackets: bool,
}

impl Target {
    pub fn of(found: &Found, template: &Template, text: &str, token: &CancelToken) -> Result<Self> {
        let Found { node, reading, matched_end, .. } = *found;
        // Some nodes take in their line break.
        let range = node.start_byte()..node.start_byte() + text[node.start_byte()..matched_end].trim_end().len();
        let codes = Vec::from_iter(found.captures.iter().map(|nodes| code_of(nodes, text)));
        let (comments, unmatched) = passed_over(found, &codes, text, token)?;
        let capture = |name: &String| {
            let place = place_of(name, reading)?;
            let is_list = reading.leaves.variables[place].is_list;
            let single = found.captures[place].first().filter(|_| !is_list);
            Ok(codes[place].clone().map(|code| Capture {
                lead: gap_start(code.start, &comments, text).max(range.start)..code.start,
                trail: code.end..trail_end(code.end, is_list, &comments, text).min(range.end).max(code.end),
                code,
                is_list,
                is_expression: single.is_some_and(|node| is_expression(*node)),
                operator: single.and_then(|node| node.child_by_field_name("operator")).map(|node| node.byte_range()),
                needs_brackets: false,
            }))
        };
        let captures: Vec<_> = template.names.iter().map(capture).collect::<Result<_>>()?;

        let rest =
            node.named_children(&mut node.walk()).find(|child| child.start_byte() >= range.end && !child.is_extra());
        let lost = unmatched.into_iter().find(|token| !template.is_empty() && !template.has_token(token));
        // More of a list, such as arguments, belongs after its last item. A branch or a block belongs to the whole.
        let last = captures.last().and_then(Option::as_ref).filter(|_| template.ends_with_capture());
        let is_of_whole = |rest: Node| {
            rest.kind().contains("clause")
                || ["alternative", "block"].iter().any(|field| node.child_by_field_name(field) == Some(rest))
        };
        let keeps_rest =
            |rest| !template.is_empty() && (is_of_whole(rest) || last.is_some_and(|last| last.code.end == range.end));
        let refusal = if let Some(lost) = lost {
            Some(format!("it would lose {:?}", excerpt(lost)))
        } else if rest.is_some_and(|rest| !keeps_rest(rest)) {
            Some(format!("it goes on with {:?}", excerpt(&text[range.end..node.end_byte()])))
        } else if template.is_empty() {
            is_whole_body(found).then(|| "the next statement would take its place".into())
        } else {
            misplaces_branch(found, template).then(|| "its body is captured with an `else`".into())
        };
        let is_sound = !found.parent.unwrap_or(node).has_error();
        Ok(Self {
            range,
            captures,
            comments,
            has_rest: rest.is_some(),
            is_expression: is_expression(node),
            is_sound,
            needs_brackets: false,
            refusal,
        })
    }
}

fn excerpt(code: &str) -> String {
    signature(code).chars().take(40).collect()
}

fn is_expression(node: Node) -> bool {
    !["statement", "declaration", "definition", "item", "clause", "block"].iter().any(|part| node.kind().contains(part))
}

/// As the one statement under an `if` without braces.
fn is_whole_body(Found { node, parent, .. }: &Found) -> bool {
    let is_field = |parent: Node| {
        ["consequence", "alternative", "body"].iter().any(|field| parent.child_by_field_name(field) == Some(*node))
    };
    !node.kind().contains("clause") && parent.is_some_and(|parent| parent.kind() == "else_clause" || is_field(parent))
}

/// In bash and Ruby, the list before `fi` or `end` has the other branches too. That is right only if it still comes last.
fn misplaces_branch(found: &Found, template: &Template) -> bool {
    let mut with_branches =
        found.reading.names().zip(&found.captures).filter(|(_, nodes)| nodes.iter().skip(1).any(is_branch));
    with_branches.any(|(name, _)| {
        let after =
            template.names.iter().position(|used| Some(&**used) == name).map(|place| &template.texts[place + 1]);
        let next_word = after.and_then(|after| {
            after.split(|sign: char| sign.is_whitespace() || sign == ';').find(|word| !word.is_empty())
        });
        !matches!(next_word, Some("fi" | "end"))
    })
}

/// A list of comments alone has no code, at the place of the first.
fn code_of(nodes: &[Node], text: &str) -> Option<Range<usize>> {
    let is_code = |node: &Node| !node.kind().contains("comment");
    let is_last = |node: &Node| is_code(node) && (node.is_named() || !is_separator(&text[node.byte_range()]));
    let code = nodes.iter().position(is_code).zip(nodes.iter().rposition(is_last));
    match code.and_then(|(first, last)| span(&nodes[first..=last])) {
        Some(code) => {
            let own = &text[code.clone()];
            Some(code.start + own.trim_end().len() - own.trim().len()..code.start + own.trim_end().len())
        }
        None => nodes.first().map(|first| first.start_byte()..first.start_byte()),
    }
}

/// What is neither captured nor in the pattern: the comments, and tokens such as `async` or an inner `else`.
fn passed_over<'a>(
    found: &Found,
    codes: &[Option<Range<usize>>],
    text: &'a str,
    token: &CancelToken,
) -> Result<(Vec<Range<usize>>, Vec<&'a str>)> {
    let leaves = &found.reading.leaves;
    let is_repeated =
        |token: &str| leaves.has_repeats && codes.iter().flatten().any(|code| text[code.clone()].contains(token));
    let (mut expected, mut comments, mut unmatched) = (Vec::from_iter(&leaves.tokens), Vec::new(), Vec::new());
    walk(found.node, token, |node, _| {
        let own = text[node.byte_range()].trim_start();
        let (start, own) = (node.end_byte() - own.len(), own.trim_end());
        let is_in = |code: &Range<usize>| code.start <= start && start + own.len() <= code.end;
        if own.is_empty() || start >= found.matched_end || codes.iter().flatten().any(is_in) {
            return Ok(Step::PassOver);
        }
        let is_comment = node.kind().contains("comment");
        if node.child_count() > 0 && !is_comment {
            return Ok(Step::Enter);
        }
        match expected.iter().position(|token| token.trim() == own) {
            Some(place) => drop(expected.swap_remove(place)),
            None if is_comment => comments.push(start..start + own.len()),
            None if is_meaningful(node, own) && !is_repeated(own) => unmatched.push(own),
            None => {}
        }
        Ok(Step::PassOver)
    })?;
    Ok((comments, unmatched))
}

/// Separators, brackets and quotes say nothing of their own.
fn is_meaningful(node: Node, text: &str) -> bool {
    let is_punctuation = text.chars().all(|sign| ",;()[]{}".contains(sign));
    let is_filler = matches!(node.kind(), "\"" | "then" | "do" | "line_continuation");
    !is_filler && (node.is_named() || !is_punctuation)
}

fn gap_start(mut at: usize, comments: &[Range<usize>], text: &str) -> usize {
    loop {
        at = text[..at].trim_end().len();
        let Ok(place) = comments.binary_search_by_key(&at, |comment| comment.end) else { return at };
        at = comments[place].start;
    }
}

fn gap_end(mut at: usize, comments: &[Range<usize>], text: &str) -> usize {
    loop {
        at = text.len() - text[at..].trim_start().len();
        let Ok(place) = comments.binary_search_by_key(&at, |comment| comment.start) else { return at };
        at = comments[place].end;
    }
}

fn trail_end(code_end: usize, is_list: bool, comments: &[Range<usize>], text: &str) -> usize {
    let end = gap_end(code_end, comments, text);
    let has_separator = text[end..].starts_with(',') || is_list && text[end..].starts_with(';');
    if has_separator { gap_end(end + 1, comments, text) } else { end }
}
