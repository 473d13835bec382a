//! Parses as a browser does, a slice at a time, so that it can stop and can refuse a page before it costs much.

use std::{
    borrow::Cow,
    cell::{Cell, Ref, RefCell},
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::LazyLock,
};

use ego_tree::NodeId;
use encoding_rs::{Encoding, UTF_8};
use html5ever::{
    Attribute, LocalName, ParseOpts, Parser, QualName, TokenizerResult, local_name as tag, parse_document,
    tendril::{StrTendril, TendrilSink},
    tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink},
};
use natives_base::{CancelToken, Error, Result};
use regex_automata::{Anchored, Input, meta::Regex};

use super::{
    decode::{certain_encoding, decode, encoding_labelled, opening_encoding},
    dom::{Content, Dom, Edit, Element, element},
    flatten::flatten,
    limits::{MAX_DEPTH, MAX_PARSED_DEPTH, too_deep, too_much},
};

/// Unclosed formatting tags are opened again in each block, so a short page can have any number of nodes.
/// Attributes count too, as they are copied each time.
const MAX_NODES: usize = 4_000_000;
const MAX_ATTRIBUTE_BYTES: usize = 256 << 20;
/// The parser compares each attribute of a tag with all the earlier ones.
const MAX_ATTRIBUTES: usize = 4096;
/// The parser keeps names in a hash table that never grows.
const MAX_NAMES: usize = 32_768;
/// The parser compares the attributes of each formatting tag with those of all that are open.
const MAX_COMPARED_ATTRIBUTES: usize = 16_000_000;
const SLICE_BYTES: usize = 8 << 10;
/// It takes as long in the deepest page as a whole slice does at `MAX_DEPTH`.
const DEEP_SLICE_BYTES: usize = SLICE_BYTES / (MAX_PARSED_DEPTH / MAX_DEPTH) as usize;

pub fn parse(html: &str, token: &CancelToken) -> Result<Dom> {
    finish(parse_until(html, token, |_| false)?, token)
}

/// A byte-order mark decides the encoding, then the server, then the first `<meta>` that names one, then `<?xml`. Else it is UTF-8.
pub fn parse_bytes(bytes: &[u8], served_as: Option<&'static Encoding>, token: &CancelToken) -> Result<Dom> {
    let parse_as = |encoding| parse(&decode(bytes, encoding, false, token)?.text, token);
    if let Some(encoding) = certain_encoding(bytes, served_as) {
        return parse_as(encoding);
    }
    match parse_as_utf8(bytes, token, |declared| declared != UTF_8)? {
        (parser, encoding) if encoding == UTF_8 => finish(parser, token),
        (_, encoding) => parse_as(encoding),
    }
}

/// The one that `parse_bytes` takes where neither a byte-order mark nor the server has named one.
pub fn declared_encoding(bytes: &[u8], token: &CancelToken) -> Result<&'static Encoding> {
    Ok(parse_as_utf8(bytes, token, |_| true)?.1)
}

/// Also gives the encoding that the page declares.
fn parse_as_utf8(
    bytes: &[u8],
    token: &CancelToken,
    gives_up_for: impl Fn(&'static Encoding) -> bool,
) -> Result<(Parser<Builder>, &'static Encoding)> {
    let mut declared = None;
    let parser = parse_until(&decode(bytes, UTF_8, false, token)?.text, token, |label| {
        declared = declared.or(encoding_labelled(label.as_bytes()));
        declared.is_some_and(&gives_up_for)
    })?;
    Ok((parser, declared.unwrap_or_else(|| opening_encoding(bytes))))
}

fn finish(parser: Parser<Builder>, token: &CancelToken) -> Result<Dom> {
    let is_too_deep = parser.tokenizer.sink.sink.is_too_deep.get();
    let mut dom = parser.finish();
    if is_too_deep {
        flatten(&mut dom, token)?;
    }
    Ok(dom)
}

/// `gives_up` is asked at each `<meta>` that names an encoding.
fn parse_until(html: &str, token: &CancelToken, mut gives_up: impl FnMut(&str) -> bool) -> Result<Parser<Builder>> {
    let html = html.trim_start_matches('\u{feff}');
    if html.bytes().take(64).filter(|byte| *byte == 0).count() > html.len().min(64) / 4 + 1 {
        return Err(Error::invalid("Invalid html: it is binary data, or UTF-16 that was decoded as UTF-8"));
    }
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    options.tokenizer.discard_bom = false;
    // An element has two tags, and about one text. Room that is left over costs time once it is mapped in huge pages.
    let tags = memchr::memchr_iter(b'<', html.as_bytes()).count();
    let expected_nodes = (tags + tags / 2).min(html.len() / 16);
    let builder = Builder {
        dom: Dom::with_capacity(Content::Document, expected_nodes).into(),
        nodes: 0.into(),
        attribute_bytes: 0.into(),
        compared_attributes: 0.into(),
        names: RefCell::default(),
        in_meta: false.into(),
        is_too_deep: false.into(),
        token: token.clone(),
    };
    let parser = parse_document(builder, options);
    let builder = &parser.tokenizer.sink.sink;

    // `checked` is where the last look at a long tag ended.
    let (mut start, mut checked, mut last_growth) = (0, 0, 0);
    while start < html.len() {
        token.heartbeat()?;
        let slice_bytes = if builder.is_too_deep.get() { DEEP_SLICE_BYTES } else { SLICE_BYTES };
        let end = html.ceil_char_boundary(start + slice_bytes);
        let nodes_before = builder.nodes.get();
        parser.input_buffer.push_back(StrTendril::from_slice(&html[start..end]));
        loop {
            let paused_by = catch_unwind(AssertUnwindSafe(|| parser.tokenizer.feed(&parser.input_buffer)))
                .map_err(|payload| *payload.downcast::<Error>().unwrap_or_else(|panic| resume_unwind(panic)))?;
            match paused_by {
                TokenizerResult::Done => break,
                // The parser also reports the `charset` of a `<link>`.
                TokenizerResult::EncodingIndicator(label) if builder.in_meta.get() && gives_up(&label) => {
                    return Ok(parser);
                }
                _ => {}
            }
        }
        if builder.nodes.get() > nodes_before {
            last_growth = start;
        } else if checked < start {
            checked = check_attributes(html, last_growth.max(checked), start)?;
        }
        start = end;
    }
    Ok(parser)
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
            if count > MAX_ATTRIBUTES {
                return Err(too_much(format_args!("a tag has over {MAX_ATTRIBUTES} attributes")));
            }
        }
    }
    Ok(from.max(until))
}

struct Builder {
    dom: RefCell<Dom>,
    /// Nodes, attributes and pieces of text so far.
    nodes: Cell<usize>,
    attribute_bytes: Cell<usize>,
    compared_attributes: Cell<usize>,
    names: RefCell<HashSet<LocalName>>,
    /// Whether the last element was a `<meta>`.
    in_meta: Cell<bool>,
    /// Whether any element has been deeper than `MAX_DEPTH`.
    is_too_deep: Cell<bool>,
    token: CancelToken,
}

/// A tree sink cannot return an error, and the rest of the slice could take gigabytes. This runs no panic hook.
fn refuse(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

fn add_within(count: &Cell<usize>, more: usize, limit: usize, unit: &str) {
    count.update(|count| count + more);
    if count.get() > limit {
        refuse(too_much(format_args!("it has over {limit} {unit}")));
    }
}

/// The tags that the parser opens again when they are left unclosed. An `<a>` closes the one before it.
#[rustfmt::skip]
fn is_formatting(name: &LocalName) -> bool {
    matches!(
        *name,
        tag!("b") | tag!("big") | tag!("code") | tag!("em") | tag!("font") | tag!("i") | tag!("nobr") | tag!("s")
            | tag!("small") | tag!("strike") | tag!("strong") | tag!("tt") | tag!("u")
    )
}

impl Builder {
    fn create(&self, content: Content) -> NodeId {
        let attributes = if let Content::Element(element) = &content { element.attributes.len() } else { 0 };
        add_within(&self.nodes, 1 + attributes, MAX_NODES, "nodes and attributes");
        self.dom.borrow_mut().orphan(content).id()
    }

    fn count_name(&self, name: &LocalName) {
        let mut names = self.names.borrow_mut();
        if !names.contains(name) && names.insert(name.clone()) && names.len() > MAX_NAMES {
            refuse(too_much(format_args!("it has over {MAX_NAMES} different names of tags and attributes")));
        }
    }

    /// Text comes in pieces, which end at each character reference. Returns whether `text` joined the piece before it.
    fn extend_text(&self, parent: NodeId, text: &StrTendril) -> bool {
        let dom = &mut *self.dom.borrow_mut();
        let mut parent = dom.node_mut(parent);
        let Some(mut last) = parent.last_child() else { return false };
        let Content::Text(before) = last.value() else { return false };
        add_within(&self.nodes, 1, MAX_NODES, "nodes and attributes");
        before.push_tendril(text);
        true
    }

    fn parent(&self, id: NodeId) -> Option<NodeId> {
        Some(self.dom.borrow().get(id)?.parent()?.id())
    }

    /// Adds `child` to `parent`, before `next` or else at the end.
    fn insert(&self, parent: NodeId, next: Option<NodeId>, child: NodeOrText<NodeId>) {
        let child = match child {
            NodeOrText::AppendNode(id) => id,
            NodeOrText::AppendText(text) if next.is_none() && self.extend_text(parent, &text) => return,
            NodeOrText::AppendText(text) => self.create(Content::Text(text)),
        };
        let dom = &mut *self.dom.borrow_mut();
        let outside = element(dom.node(parent));
        let (depth, open_attributes) = outside.map_or((1, 0), |outer| (outer.depth + 1, outer.formatting_attributes));
        if let Content::Element(element) = dom.node_mut(child).value() {
            (element.depth, element.formatting_attributes) = (depth, open_attributes);
            if depth > MAX_PARSED_DEPTH {
                refuse(too_deep(MAX_PARSED_DEPTH));
            } else if depth > MAX_DEPTH {
                self.is_too_deep.set(true);
            }
            if is_formatting(element.tag()) {
                element.formatting_attributes += element.attributes.len() as u32;
                if open_attributes > 0 {
                    let (compared, unit) = (
                        open_attributes as usize + element.attributes.len(),
                        "attributes to compare in nested formatting nodes",
                    );
                    add_within(&self.compared_attributes, compared, MAX_COMPARED_ATTRIBUTES, unit);
                    self.token.heartbeat().unwrap_or_else(|stop| refuse(stop));
                }
            }
        }
        match next {
            Some(next) => dom.node_mut(next).insert_id_before(child).id(),
            None => dom.node_mut(parent).append_id(child).id(),
        };
    }
}

impl TreeSink for Builder {
    type Handle = NodeId;
    type Output = Dom;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Dom {
        self.dom.into_inner()
    }

    fn get_document(&self) -> NodeId {
        self.dom.borrow().root().id()
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Ref<'a, QualName> {
        Ref::map(self.dom.borrow(), |dom| &dom.get(*target).and_then(element).expect("it is an element").name)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> NodeId {
        // Short names are not in the table, but a tag with many of them is slow too.
        let names = attributes.iter().map(|attribute| &attribute.name.local).chain([&name.local]);
        names.filter(|name| name.is_dynamic() || attributes.len() > 64).for_each(|name| self.count_name(name));
        let bytes = attributes.iter().map(|attribute| attribute.value.len()).sum();
        add_within(&self.attribute_bytes, bytes, MAX_ATTRIBUTE_BYTES, "bytes of attributes in its nodes");
        self.in_meta.set(name.local == tag!("meta"));
        self.create(Element { name, attributes, depth: 0, formatting_attributes: 0 }.into())
    }

    fn create_comment(&self, text: StrTendril) -> NodeId {
        self.create(Content::Comment(text))
    }

    fn create_pi(&self, _: StrTendril, text: StrTendril) -> NodeId {
        self.create(Content::Comment(text))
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
        self.dom.borrow_mut().remove(*target);
    }

    fn reparent_children(&self, from: &NodeId, to: &NodeId) {
        let dom = &mut *self.dom.borrow_mut();
        while let Some(child) = dom.node_mut(*from).first_child().map(|child| child.id()) {
            dom.node_mut(*to).append_id(child);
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
