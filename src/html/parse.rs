//! Parses as a browser does, a slice at a time, so that it can stop and can refuse a page before it costs much.

use std::{
    borrow::Cow,
    cell::{Cell, Ref, RefCell},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::LazyLock,
};

use ego_tree::{NodeId, NodeMut};
use html5ever::{
    Attribute, ParseOpts, QualName, parse_document,
    tendril::{StrTendril, TendrilSink},
    tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink},
};
use regex_automata::{Anchored, Input, meta::Regex};

use super::{
    too_much,
    tree::{Content, Element, Tree, element},
};
use crate::{
    error::{Error, Result},
    task::CancelToken,
};

/// Browsers stop nesting here too. The parser's cost for each tag grows with the depth.
pub const DEEPEST: u32 = 512;
/// Unclosed formatting tags are opened again in each block, so a short page can have any number of nodes.
/// Attributes count too, as they are copied each time.
const MOST_NODES: usize = 4_000_000;
/// The parser compares each attribute of a tag with all the earlier ones.
const MOST_ATTRIBUTES: usize = 4096;
const SLICE_BYTES: usize = 8 << 10;

pub fn too_deep() -> Error {
    too_much(format_args!("elements are nested over {DEEPEST} deep"))
}

pub fn parse(html: &str, token: &CancelToken) -> Result<Tree> {
    let html = html.trim_start_matches('\u{feff}');
    if html.bytes().take(64).filter(|byte| *byte == 0).count() > html.len().min(64) / 4 + 1 {
        return Err(Error::invalid("Invalid html: it is binary data, or UTF-16 that was decoded as UTF-8"));
    }
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    options.tokenizer.discard_bom = false;
    // Pages dense with markup have a node for every 20 bytes or so.
    let tree = Tree::with_capacity(Content::Other, html.len() / 16);
    let builder = Builder { tree: tree.into(), nodes: 0.into() };
    let mut parser = parse_document(builder, options);

    // `checked` is where the last look at a long tag ended.
    let (mut start, mut checked, mut last_growth) = (0, 0, 0);
    while start < html.len() {
        token.heartbeat()?;
        let end = html.ceil_char_boundary(start + SLICE_BYTES);
        let nodes_before = parser.tokenizer.sink.sink.nodes.get();
        catch_unwind(AssertUnwindSafe(|| parser.process(StrTendril::from_slice(&html[start..end]))))
            .map_err(|payload| *payload.downcast::<Error>().unwrap_or_else(|panic| resume_unwind(panic)))?;
        if parser.tokenizer.sink.sink.nodes.get() > nodes_before {
            last_growth = start;
        } else if checked < start {
            checked = check_attributes(html, last_growth.max(checked), start)?;
        }
        start = end;
    }
    Ok(parser.finish())
}

/// A slice that added nothing to the tree may be inside one huge tag. This counts the attributes of the tags that
/// start from `from` to `until`, and returns where the last of them ends.
fn check_attributes(html: &str, mut from: usize, until: usize) -> Result<usize> {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[\t-\r /]*[^\t-\r />][^\t-\r />=]*([\t-\r ]*=[\t-\r ]*("[^"]*"|'[^']*'|[^\t-\r >]*))?"#)
            .expect("the pattern is valid")
    });
    while let Some(offset) = html.as_bytes().get(from..until).and_then(|bytes| memchr::memchr(b'<', bytes)) {
        from += offset + 1;
        if !html[from..].trim_start_matches('/').starts_with(|first: char| first.is_ascii_alphabetic()) {
            continue;
        }
        let mut count = 0;
        while let Some(found) = ATTRIBUTE.search_half(&Input::new(html).range(from..).anchored(Anchored::Yes)) {
            (from, count) = (found.offset(), count + 1);
            if count > MOST_ATTRIBUTES {
                return Err(too_much(format_args!("a tag has over {MOST_ATTRIBUTES} attributes")));
            }
        }
    }
    Ok(from.max(until))
}

struct Builder {
    tree: RefCell<Tree>,
    /// Nodes, attributes and pieces of text so far.
    nodes: Cell<usize>,
}

/// A tree sink cannot return an error, and the rest of the slice could take gigabytes. This runs no panic hook.
fn refuse(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

fn node_mut(tree: &mut Tree, id: NodeId) -> NodeMut<'_, Content> {
    tree.get_mut(id).expect("handles come from this tree")
}

impl Builder {
    fn create(&self, content: Content) -> NodeId {
        let attributes = if let Content::Element(element) = &content { element.attributes.len() } else { 0 };
        self.nodes.update(|nodes| nodes + 1 + attributes);
        if self.nodes.get() > MOST_NODES {
            refuse(too_much(format_args!("it has over {MOST_NODES} nodes and attributes")));
        }
        self.tree.borrow_mut().orphan(content).id()
    }

    fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self.tree.borrow().get(id)?.parent()?.id())
    }

    /// Adds `child` to `parent`, before `next` or else at the end.
    fn insert(&self, parent: NodeId, next: Option<NodeId>, child: NodeOrText<NodeId>) {
        let child = match child {
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) => self.create(Content::Text(text)),
        };
        let tree = &mut *self.tree.borrow_mut();
        let depth = tree.get(parent).and_then(element).map_or(0, |parent| parent.depth) + 1;
        if let Content::Element(element) = node_mut(tree, child).value() {
            element.depth = depth;
            if depth > DEEPEST {
                refuse(too_deep());
            }
        }
        match next {
            Some(next) => node_mut(tree, next).insert_id_before(child).id(),
            None => node_mut(tree, parent).append_id(child).id(),
        };
    }
}

impl TreeSink for Builder {
    type Handle = NodeId;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> NodeId {
        self.tree.borrow().root().id()
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        Ref::map(self.tree.borrow(), |tree| &tree.get(*target).and_then(element).expect("it is an element").name)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> NodeId {
        self.create(Content::Element(Element { name, attributes, depth: 0 }))
    }

    fn create_comment(&self, _: StrTendril) -> NodeId {
        self.create(Content::Other)
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> NodeId {
        self.create(Content::Other)
    }

    fn append(&self, parent: &NodeId, child: NodeOrText<NodeId>) {
        self.insert(*parent, None, child);
    }

    fn append_before_sibling(&self, sibling: &NodeId, child: NodeOrText<NodeId>) {
        if let Some(parent) = self.parent(*sibling) {
            self.insert(parent, Some(*sibling), child);
        }
    }

    fn append_based_on_parent_node(&self, table: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>) {
        match self.parent(*table) {
            Some(parent) => self.insert(parent, Some(*table), child),
            None => self.insert(*previous, None, child),
        }
    }

    fn remove_from_parent(&self, target: &NodeId) {
        node_mut(&mut self.tree.borrow_mut(), *target).detach();
    }

    fn reparent_children(&self, from: &NodeId, to: &NodeId) {
        let tree = &mut *self.tree.borrow_mut();
        while let Some(child) = node_mut(tree, *from).first_child().map(|child| child.id()) {
            node_mut(tree, *to).append_id(child);
        }
    }

    fn get_template_contents(&self, template: &NodeId) -> NodeId {
        *template
    }

    fn same_node(&self, a: &NodeId, b: &NodeId) -> bool {
        a == b
    }

    // None of these changes the Markdown.
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn add_attrs_if_missing(&self, _: &NodeId, _: Vec<Attribute>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
}
