//! React streams a slow part as `<div hidden id="S:0">`, and a script moves it to `<template id="B:0">` or `"P:0"`.

use std::collections::HashMap;

use ego_tree::{NodeId, iter::Edge};
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use crate::{
    dom::{Content, Dom, Edit, Node, element, is},
    limits::{MAX_DEPTH, too_deep},
};

pub fn put_in_place(dom: &mut Dom, candidates: &[NodeId], token: &CancelToken) -> Result<()> {
    let (mut slots, mut parts) = (HashMap::new(), Vec::new());
    for id in candidates {
        token.heartbeat()?;
        let node = dom.node(*id);
        // The rows of a table come in a hidden table, one level down.
        let named = [Some(node), node.first_child()].into_iter().flatten().find_map(|node| Some((node, name(node)?)));
        match named {
            Some((slot, (b'B' | b'P', key))) if is(slot, &tag!("template")) => drop(slots.insert(key, slot.id())),
            Some((part, (b'S', key))) => parts.push((key, part.id(), *id)),
            _ => {}
        }
    }
    for (key, part, wrapper) in &parts {
        token.heartbeat()?;
        let is_outside = |slot: &NodeId| {
            dom.node(*slot)
                .ancestors()
                .take(MAX_DEPTH as usize)
                .all(|outer| outer.id() != *wrapper && !is(outer, &tag!("head")))
        };
        let Some(slot) = slots.remove(key).filter(is_outside) else {
            dom.reveal(*wrapper);
            continue;
        };
        if dom.node(slot).ancestors().nth(MAX_DEPTH as usize).is_some() {
            return Err(too_deep(MAX_DEPTH));
        }
        for id in fallback(dom.node(slot)) {
            dom.remove(id);
        }
        while let Some(child) = dom.node(*part).first_child().map(|child| child.id()) {
            dom.move_before(slot, child);
        }
        dom.remove(*wrapper);
    }
    if parts.is_empty() { Ok(()) } else { check_depth(dom, token) }
}

/// The letter before the colon of its id, and the rest of the id.
fn name(node: Node) -> Option<(u8, String)> {
    let (start, number) = element(node)?.get(tag!("id"))?.rsplit_once(':')?;
    let prefix = start.strip_suffix(['B', 'P', 'S'])?;
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_number.then(|| (start.as_bytes()[prefix.len()], format!("{prefix}:{number}")))
}

/// What shows until the part arrives: all from the slot to the comment that ends its boundary.
fn fallback(slot: Node) -> Vec<NodeId> {
    /// A placeholder is a spinner or a skeleton. This bounds the search where the comment is missing.
    const MAX_NODES: usize = 256;
    if name(slot).is_none_or(|(letter, _)| letter != b'B') {
        return Vec::new();
    }
    let (mut nodes, mut depth) = (Vec::new(), 0);
    for sibling in slot.next_siblings().take(MAX_NODES) {
        match sibling.value() {
            Content::Comment(text) if &**text == "/$" && depth == 0 => return nodes,
            Content::Comment(text) if &**text == "/$" => depth -= 1,
            Content::Comment(text) if text.starts_with('$') => depth += 1,
            _ => {}
        }
        nodes.push(sibling.id());
    }
    Vec::new()
}

fn check_depth(dom: &Dom, token: &CancelToken) -> Result<()> {
    let mut depth = 0;
    for (step, edge) in dom.root().traverse().enumerate() {
        if step % 1024 == 0 {
            token.heartbeat()?;
        }
        match edge {
            Edge::Open(_) if depth > MAX_DEPTH + 1 => return Err(too_deep(MAX_DEPTH)),
            Edge::Open(_) => depth += 1,
            Edge::Close(_) => depth -= 1,
        }
    }
    Ok(())
}
