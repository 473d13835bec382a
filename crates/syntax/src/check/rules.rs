//! Errors that a grammar lets through. Each rule is one that no valid code breaks.

mod bash;
mod go;
mod javascript;
pub mod python;

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::fault::Fault;
use crate::{
    Language::*,
    Source,
    parse::{Step, Tree, walk},
};

/// Far more than are shown, as those of two texts are compared by their numbers.
const MAX_FAULTS: usize = 2000;

/// A node with no error in it, as a rule sees it.
struct Subject<'a> {
    node: Node<'a>,
    source: Source<'a>,
    token: &'a CancelToken,
}

impl<'a> Subject<'a> {
    fn text_of(&self, node: Node) -> &'a str {
        self.source.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Without comments. A stop ends them early, and `faults` then reports it.
    fn children(&self) -> impl Iterator<Item = Node<'a>> {
        let mut cursor = self.node.walk();
        let mut has_next = cursor.goto_first_child();
        let all = std::iter::from_fn(move || {
            let child = has_next.then(|| cursor.node())?;
            has_next = cursor.goto_next_sibling();
            Some(child)
        });
        all.take_while(|_| self.token.heartbeat().is_ok()).filter(|child| !child.is_extra())
    }

    /// Each child with the one before it.
    fn neighbours(&self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut previous = None;
        self.children().filter_map(move |child| Some((previous.replace(child)?, child)))
    }
}

pub fn faults(source: Source, tree: &Tree, token: &CancelToken) -> Result<Vec<Fault>> {
    let rule: fn(&Subject) -> Option<Fault> = match source.language {
        JavaScript | TypeScript | Tsx => javascript::fault,
        Python => python::fault,
        Go => go::fault,
        Bash => bash::fault,
        CSharp => lone_try,
        _ => return Ok(Vec::new()),
    };
    let mut faults = Vec::new();
    walk(tree.root(), token, |node, _| {
        // What TypeScript only declares has other rules.
        if faults.len() >= MAX_FAULTS || node.child_count() == 0 || node.kind() == "ambient_declaration" {
            return Ok(Step::PassOver);
        }
        if !node.has_error() {
            faults.extend(rule(&Subject { node, source, token }));
        }
        Ok(Step::Enter)
    })?;
    token.heartbeat()?;
    Ok(faults)
}

fn lone_try(at: &Subject) -> Option<Fault> {
    let is_handler = |child: Node| matches!(child.kind(), "catch_clause" | "finally_clause");
    let is_alone = at.node.kind() == "try_statement" && !at.children().any(is_handler);
    is_alone.then(|| Fault::new(at.node.start_byte(), "\"try\" has no \"catch\" or \"finally\""))
}
