//! Visits the nodes of a tree.

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

/// What a walk does after a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Enter,
    PassOver,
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
