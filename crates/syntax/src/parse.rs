//! Makes a syntax tree. Every parse goes through here, which bounds its time and memory and lets it be stopped.

use std::ops::ControlFlow;

use ast_grep_language::LanguageExt;
use natives_base::{CancelToken, Error, Result};
use tree_sitter::{Node, ParseOptions, Parser};

use crate::language::{Language, unsupported};

pub struct Tree(tree_sitter::Tree);

/// What a walk does after a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Enter,
    PassOver,
}

pub fn parse(text: &str, language: Language, token: &CancelToken) -> Result<Tree> {
    let no_grammar = || unsupported(format_args!("There is no syntax tree for {}", language.name()));
    let grammar = match language {
        Language::Php => tree_sitter_php::LANGUAGE_PHP.into(),
        _ => language.in_ast_grep().ok_or_else(no_grammar)?.get_ts_language(),
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar).map_err(|cause| Error::internal(cause.to_string()))?;
    let mut progress =
        |_: &_| if token.reason().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let mut read = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    token.heartbeat()?;
    tree.map(Tree).ok_or_else(|| Error::internal("The parser gave no tree"))
}

impl Tree {
    /// Another handle on the same nodes.
    pub fn shared(&self) -> tree_sitter::Tree {
        self.0.clone()
    }

    pub fn root(&self) -> Node<'_> {
        self.0.root_node()
    }
}

/// Visits `top` and the nodes below it in the order of the text, each with its ancestors from `top` down.
///
/// A tree can be a million levels deep, so nothing may recurse over one. `Node::parent` and the siblings of a node search
/// from the root, which is as slow.
pub fn walk<'tree>(
    top: Node<'tree>,
    token: &CancelToken,
    mut visit: impl FnMut(Node<'tree>, &[Node<'tree>]) -> Result<Step>,
) -> Result<()> {
    let (mut cursor, mut ancestors) = (top.walk(), Vec::new());
    for count in 0usize.. {
        if count.is_multiple_of(256) {
            token.heartbeat()?;
        }
        let node = cursor.node();
        if visit(node, &ancestors)? == Step::Enter && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Ok(());
            }
            ancestors.pop();
        }
    }
    Ok(())
}
