//! SmartArt as the nested list that its author typed.

use std::collections::{HashMap, HashSet};

use super::text;
use crate::office::{blocks::Block, tree::Element};

/// From the diagram's data: points, and connections that put one under another.
pub fn read(model: Element, blocks: &mut Vec<Block>) {
    let mut links: Vec<_> =
        model.find_all("cxn").filter(|it| matches!(it.attribute("type"), None | Some("parOf"))).collect();
    links.sort_by_cached_key(|link| link.number::<u32>("srcOrd"));
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    for link in &links {
        children.entry(link.attribute("srcId")).or_default().push(link.attribute("destId"));
    }
    let inner: HashSet<_> = links.iter().map(|link| link.attribute("destId")).collect();
    let points = || model.child("ptLst").into_iter().flat_map(Element::children);
    let mut unread: HashMap<_, _> = points().map(|point| (point.attribute("modelId"), point)).collect();
    // The roots come first, and then whatever only a loop leads to.
    let mut stack: Vec<_> = points().map(|point| (point.attribute("modelId"), 0)).collect();
    stack.sort_by_key(|(id, _)| inner.contains(id));
    stack.reverse();
    while let Some((id, level)) = stack.pop() {
        let Some(point) = unread.remove(&id) else { continue };
        if let Some(words) = point.child("t").map(text::plain).filter(|words| !words.is_empty()) {
            blocks.push(Block::Item { depth: (level, 0), number: None, text: words.as_str().into() });
        }
        stack.extend(children.get(&id).into_iter().flatten().rev().map(|child| (*child, level + 1)));
    }
}
