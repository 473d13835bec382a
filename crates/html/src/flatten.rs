//! Brings a page with hundreds of unclosed tags within the depth that the later steps can take.
//!
//! A browser puts whatever is too deep side by side. This does so only with the chain of unclosed elements, so the lists, links
//! and tables along it stay whole.

use ego_tree::{NodeId, iter::Edge};
use natives_base::{CancelToken, Result};

use super::{
    dom::{Dom, Edit, NodeSet, element},
    limits::{MAX_DEPTH, MAX_PARSED_DEPTH, too_deep},
};

/// An element with more levels than this inside it is part of such a chain.
const MAX_WHOLE_HEIGHT: u32 = 64;
/// This leaves room for what `rewrite` adds.
const MAX_CHAIN_DEPTH: u32 = MAX_DEPTH - 2 * MAX_WHOLE_HEIGHT;

pub fn flatten(dom: &mut Dom, token: &CancelToken) -> Result<()> {
    let chain = find_chain(dom, token)?;
    let is_in_chain: NodeSet = chain.iter().copied().collect();
    // Outermost first, so that each node moves once.
    for id in chain.into_iter().rev() {
        token.heartbeat()?;
        let node = dom.node(id);
        let is_shown = element(node).is_some_and(|element| !element.is_unrendered() && !element.is_hidden());
        let inside = node.children().map(|child| child.id());
        let rest: Vec<_> = inside.skip_while(|child| !is_in_chain.contains(child)).collect();
        let is_attached = node.parent().is_some();
        for child in rest.into_iter().rev() {
            dom.remove(child);
            if is_shown && is_attached {
                dom.node_mut(id).insert_id_after(child);
            }
        }
    }
    Ok(())
}

/// The elements that are both deep and tall, each before those around it.
fn find_chain(dom: &Dom, token: &CancelToken) -> Result<Vec<NodeId>> {
    let (mut chain, mut heights) = (Vec::new(), Vec::<u32>::new());
    for (step, edge) in dom.root().traverse().enumerate() {
        if step % 1024 == 0 {
            token.heartbeat()?;
        }
        match edge {
            // The parser's own count misses elements that it moves after attaching them.
            Edge::Open(_) if heights.len() > MAX_PARSED_DEPTH as usize + 1 => return Err(too_deep(MAX_PARSED_DEPTH)),
            Edge::Open(_) => heights.push(0),
            Edge::Close(node) => {
                let height = heights.pop().unwrap_or_default();
                if height > MAX_WHOLE_HEIGHT && heights.len() > MAX_CHAIN_DEPTH as usize {
                    chain.push(node.id());
                }
                if let Some(outer) = heights.last_mut() {
                    *outer = (*outer).max(height + 1);
                }
            }
        }
    }
    Ok(chain)
}
