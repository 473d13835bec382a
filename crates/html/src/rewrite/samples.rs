//! A hidden sample of code beside one that shows is its other language or version, which a script would switch to.

use ego_tree::NodeId;
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use crate::dom::{Content, Dom, Edit, Element, Node, element, is, is_blank};

/// How far into an element its code may begin, in nodes.
const MAX_LEAD_NODES: usize = 24;
const MAX_SIBLINGS: usize = 32;
/// How much of two samples is compared.
const COMPARED_NODES: usize = 400;
const COMPARED_BYTES: usize = 2048;

pub fn show(dom: &mut Dom, candidates: &[NodeId], token: &CancelToken) -> Result<()> {
    for id in candidates {
        token.heartbeat()?;
        let node = dom.node(*id);
        let Some(code) = Some(node).filter(|node| is_hidden(*node)).and_then(code_in) else { continue };
        let (before, after) = (node.prev_siblings().take(MAX_SIBLINGS), node.next_siblings().take(MAX_SIBLINGS));
        let shown: Vec<_> = shown_samples(before).chain(shown_samples(after)).map(opening_of).collect();
        // A button that copies may keep the same code a second time.
        if !shown.is_empty() && !shown.contains(&opening_of(code)) {
            dom.reveal(*id);
        }
    }
    Ok(())
}

fn is_hidden(node: Node) -> bool {
    element(node).is_some_and(Element::is_hidden)
}

fn code_in(node: Node) -> Option<Node> {
    node.descendants().take(MAX_LEAD_NODES).find(|inner| is(*inner, &tag!("pre")))
}

/// Those of the samples next to it, past a label or a row of buttons.
fn shown_samples<'a>(siblings: impl Iterator<Item = Node<'a>>) -> impl Iterator<Item = Node<'a>> {
    siblings.filter(|sibling| !is_blank(*sibling) && !is_hidden(*sibling)).take(3).filter_map(code_in)
}

fn opening_of(code: Node) -> Vec<u8> {
    let texts = code.descendants().take(COMPARED_NODES).filter_map(|node| match node.value() {
        Content::Text(text) => Some(text.bytes().take(COMPARED_BYTES)),
        _ => None,
    });
    texts.flatten().take(COMPARED_BYTES).filter(|byte| !byte.is_ascii_whitespace()).collect()
}
