//! The errors in a tree, each at the token that the parser could not take.

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::{
    MAX_ERRORS,
    fault::{Fault, quoted},
};
use crate::{
    Language, Source,
    parse::{Step, Tree, walk},
};

pub fn faults(Source { text, language, .. }: Source, tree: &Tree, token: &CancelToken) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    // An error whose own tokens were all in order: the next token is the cause.
    let mut unfinished: Option<Node> = None;
    walk(tree.root(), token, |node, _| {
        if faults.len() > MAX_ERRORS {
            return Ok(Step::PassOver);
        }
        if let Some(error) = unfinished {
            if node.byte_range().is_empty() || node.is_extra() && !node.is_error() {
                return Ok(Step::PassOver);
            }
            faults.push(after_unfinished(text, error, first_leaf(node)));
            unfinished = None;
        }
        if node.is_missing() {
            let kind = if node.is_named() { node.kind().replace('_', " ") } else { quoted(node.kind()) };
            faults.push(Fault::new(node.start_byte(), format!("missing {kind}")));
        } else if node.is_error() {
            match first_misfit(node, token)? {
                // The error around it is most likely its result.
                Some(inner) if inner.has_error() && inner.child_count() > 0 => return Ok(Step::Enter),
                Some(leaf) => faults.push(unexpected(text, leaf).reaching(node.start_byte()).reaching(node.end_byte())),
                None => unfinished = Some(node),
            }
        } else if node.has_error() {
            if has_broken_child(node, token)? {
                return Ok(Step::Enter);
            }
            match second_on_a_line(node, token)? {
                Some(second) => faults.push(unexpected(text, first_leaf(second))),
                // Go needs no `;` before a closing bracket or the end of the text, but its grammar may.
                None if language == Language::Go => {}
                None => faults.push(incomplete(text, node)),
            }
        }
        Ok(Step::PassOver)
    })?;
    faults.extend(unfinished.map(|error| {
        Fault::new(text.trim_ascii_end().len(), "unexpected end of the text").reaching(error.start_byte())
    }));
    Ok(faults.into_iter().map(|fault| stray_keyword(text, tree, fault.at).unwrap_or(fault)).collect())
}

/// A keyword that is out of place is read as a name, and the parser fails further along the line.
fn stray_keyword(text: &str, tree: &Tree, at: usize) -> Option<Fault> {
    let before = &text[..text.floor_char_boundary(at)];
    let line_start = before.rfind('\n').map_or(0, |line_break| line_break + 1);
    ["else", "catch", "finally"].into_iter().find_map(|keyword| {
        let start = line_start + before[line_start..].rfind(keyword)?;
        let word = start..start + keyword.len();
        let node = tree.root().descendant_for_byte_range(word.start, word.end)?;
        let is_name = node.byte_range() == word && matches!(node.kind(), "identifier" | "type_identifier");
        (is_name && !before[..start].ends_with('.')).then(|| Fault::unexpected(start, keyword).reaching(at))
    })
}

fn unexpected(text: &str, leaf: Node) -> Fault {
    let token = &text[text.floor_char_boundary(leaf.start_byte())..text.ceil_char_boundary(leaf.end_byte())];
    match token.trim_ascii() {
        "" => Fault::new(leaf.start_byte(), "unexpected end of the line"),
        word => Fault::unexpected(leaf.end_byte() - token.trim_ascii_start().len(), word),
    }
}

fn after_unfinished(text: &str, error: Node, next: Node) -> Fault {
    let fault = match next.start_position().row > error.end_position().row {
        true => {
            let last = text[..text.ceil_char_boundary(error.end_byte())].trim_ascii_end();
            let word = last.rsplit(|character: char| character.is_ascii_whitespace()).next().unwrap_or("");
            Fault::new(last.len(), format!("something is missing after {}", quoted(word)))
        }
        false => unexpected(text, next),
    };
    fault.reaching(error.start_byte())
}

fn first_leaf(node: Node) -> Node {
    let mut cursor = node.walk();
    while cursor.goto_first_child() {}
    cursor.node()
}

/// The first child of an error that is broken itself, or is a token which could not follow the one before it.
fn first_misfit<'tree>(error: Node<'tree>, token: &CancelToken) -> Result<Option<Node<'tree>>> {
    if error.child_count() == 0 {
        return Ok(Some(error));
    }
    let language = error.language();
    for child in error.children(&mut error.walk()) {
        token.heartbeat()?;
        let is_expected = || {
            let expected = language.lookahead_iterator(child.parse_state()).filter(|_| child.parse_state() != 0);
            expected.is_some_and(|mut symbols| symbols.any(|symbol| symbol == child.grammar_id()))
        };
        if child.has_error() || child.is_error() || child.child_count() == 0 && !child.is_extra() && !is_expected() {
            return Ok(Some(child));
        }
    }
    Ok(None)
}

fn has_broken_child(node: Node, token: &CancelToken) -> Result<bool> {
    for child in node.children(&mut node.walk()) {
        token.heartbeat()?;
        if child.has_error() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The tree does not show every token that is missing. Mostly that is the end of a statement, between two on one line.
fn second_on_a_line<'tree>(node: Node<'tree>, token: &CancelToken) -> Result<Option<Node<'tree>>> {
    let mut previous: Option<Node> = None;
    for child in node.children(&mut node.walk()).filter(|child| !child.is_extra()) {
        token.heartbeat()?;
        let is_on_same_line = |previous: Node| previous.end_position().row == child.start_position().row;
        if child.is_named() && previous.is_some_and(|previous| previous.is_named() && is_on_same_line(previous)) {
            return Ok(Some(child));
        }
        previous = Some(child);
    }
    Ok(None)
}

fn incomplete(text: &str, node: Node) -> Fault {
    let end = text.as_bytes()[..node.end_byte()].trim_ascii_end().len();
    Fault::new(end, format!("incomplete {}", node.kind().replace('_', " "))).reaching(node.start_byte())
}
