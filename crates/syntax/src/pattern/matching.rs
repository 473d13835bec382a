//! Finds the matches of a pattern in one tree.

use std::{ops::Range, sync::Arc};

use ast_grep_core::{
    Matcher, NodeMatch,
    matcher::{MatcherExt, PatternNode},
};
use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::{
    Reading,
    document::Document,
    leaves::{Variable, is_separator},
    words::Sweep,
};
use crate::{
    Source,
    parse::{Step, Tree, walk},
    word::whole_places,
};

pub struct Found<'a> {
    pub node: Node<'a>,
    pub parent: Option<Node<'a>>,
    pub reading: &'a Reading,
    /// The node may go on past what the pattern describes, as with a `;` or an `else`.
    pub matched_end: usize,
    /// In the order of the reading's variables.
    pub captures: Vec<Vec<Node<'a>>>,
}

/// `None` for no nodes.
pub fn span(nodes: &[Node]) -> Option<Range<usize>> {
    Some(nodes.first()?.start_byte()..nodes.last()?.end_byte())
}

pub fn is_branch(node: &Node) -> bool {
    node.is_named()
        && matches!(node.kind(), "else_clause" | "elif_clause" | "except_clause" | "finally_clause" | "else" | "elsif")
}

/// Gives `take` the matches by where they start, each before those inside it, while it returns true.
///
/// Returns where the pattern's words stand in macros, whose text is no tree.
pub fn find(
    readings: &[Reading],
    source: Source,
    tree: &Arc<Tree>,
    token: &CancelToken,
    mut take: impl for<'a> FnMut(Found<'a>) -> Result<bool>,
) -> Result<Vec<usize>> {
    let root = Document::root(source, tree, token);
    let mut sweeps =
        Vec::from_iter(readings.iter().map(|reading| Sweep::new(source.text, &reading.words_and_operators)));
    let (mut wants_more, mut in_macros) = (true, Vec::new());
    walk(tree.root(), token, |node, ancestors| {
        // Where the parser has met an error, it may have made up an operator.
        if !node.has_error() && !sweeps.iter_mut().any(|sweep| sweep.has_all_in(node.byte_range())) {
            return Ok(Step::PassOver);
        }
        let (kind, parent) = (node.kind_id(), ancestors.last().copied());
        in_macros.extend(place_in_macro(node, parent, &readings[0], source.text));
        let readings = if wants_more { readings } else { &[] };
        for reading in readings.iter().filter(|reading| reading.kind.is_none_or(|wanted| wanted == kind)) {
            let candidate = Document::node(&root, node);
            let found = reading.pattern.match_node(candidate.clone());
            Document::check(&root)?;
            // The parser may have made up a keyword too.
            let has_words = || !node.has_error() || reading.has_words_in(&source.text[node.byte_range()]);
            let Some(found) = found.filter(|_| has_words()) else { continue };
            let length = reading.pattern.get_match_len(candidate);
            let mut matched_end = length.map_or(node.end_byte(), |length| node.start_byte() + length);
            let capture = |variable| captured(&found, variable, &mut matched_end, source.text);
            let captures = reading.leaves.variables.iter().map(capture).collect();
            wants_more = take(Found { node, parent, reading, matched_end, captures })?;
            break;
        }
        Ok(Step::Enter)
    })?;
    Ok(in_macros)
}

fn captured<'a>(
    found: &NodeMatch<'a, Document>,
    variable: &Variable,
    matched_end: &mut usize,
    text: &str,
) -> Vec<Node<'a>> {
    let inner = |node: &ast_grep_core::Node<'a, Document>| node.get_inner_node().inner;
    if !variable.is_list {
        return Vec::from_iter(found.get_env().get_match(&variable.name).map(inner));
    }
    let mut nodes = Vec::from_iter(found.get_env().get_labels(&variable.name).into_iter().flatten().map(inner));
    // In Python the other branches are siblings of the body, and the matcher adds them to it.
    if let Some(branch) =
        nodes.iter().position(is_branch).filter(|place| *place > 0 && nodes[place - 1].kind() == "block")
    {
        if nodes[nodes.len() - 1].end_byte() == *matched_end {
            *matched_end = nodes[branch - 1].end_byte();
        }
        nodes.truncate(branch);
    }
    while variable.ends_at_separator && nodes.last().is_some_and(|last| is_separator(&text[last.byte_range()])) {
        nodes.pop();
    }
    nodes
}

/// Where the longest word of the pattern stands whole in `node`, if that is the text of a macro in Rust or C.
fn place_in_macro(node: Node, parent: Option<Node>, reading: &Reading, text: &str) -> Option<usize> {
    let word = reading.words.first()?;
    let is_hidden = match node.kind() {
        "preproc_arg" => true,
        // One name does match there.
        "token_tree" => parent?.kind() != "token_tree" && !matches!(reading.pattern.node, PatternNode::Terminal { .. }),
        _ => false,
    };
    let own = text.get(node.byte_range()).filter(|_| is_hidden)?;
    Some(node.start_byte() + whole_places(own, word).next()?)
}
