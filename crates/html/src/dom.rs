//! The parsed page. Its nodes are in one arena, so dropping it does not recurse.

use std::collections::HashSet;

use ego_tree::{NodeId, NodeMut};
use html5ever::{Attribute, LocalName, QualName, local_name as tag, ns, tendril::StrTendril};

/// Each child of an element may read its class and its style, so no more of them is read than real ones have.
const MAX_CLASS_BYTES: usize = 2048;
const MAX_STYLE_BYTES: usize = 4096;

pub type Dom = ego_tree::Tree<Content>;
pub type Node<'a> = ego_tree::NodeRef<'a, Content>;
pub type NodeSet = HashSet<NodeId>;

pub enum Content {
    Element(Element),
    Text(StrTendril),
    Formula(Formula),
    Comment(StrTendril),
    Document,
}

impl From<Element> for Content {
    fn from(element: Element) -> Self {
        Self::Element(element)
    }
}

pub struct Formula {
    /// On one line.
    pub tex: String,
    pub placement: Placement,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Inline,
    /// Between `$$`, where the text had it.
    Display,
    /// Between `$$`, as a paragraph.
    Block,
}

impl Formula {
    pub fn new(source: &str, placement: Placement) -> Self {
        let (mut tex, has_lines) = (String::new(), source.contains('\n'));
        for line in source.lines() {
            // On one line, a comment would swallow what follows it.
            let is_comment = |at: &usize| has_lines && !line[..*at].ends_with('\\');
            let end = line.match_indices('%').map(|(at, _)| at).find(is_comment).unwrap_or(line.len());
            for word in line[..end].split_whitespace() {
                tex.extend([if tex.is_empty() { "" } else { " " }, word]);
            }
        }
        // A backslash that has lost its space would escape the closing dollar.
        if tex.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            tex.push(',');
        }
        Self { tex, placement }
    }
}

pub struct Element {
    pub name: QualName,
    pub attributes: Vec<Attribute>,
    /// At the time it was attached.
    pub depth: u32,
    /// How many attributes it and the elements around it have, counting only tags such as `<b>` and `<font>`.
    pub formatting_attributes: u32,
}

pub fn element<'a>(node: Node<'a>) -> Option<&'a Element> {
    match node.value() {
        Content::Element(element) => Some(element),
        _ => None,
    }
}

pub fn is(node: Node, name: &LocalName) -> bool {
    element(node).is_some_and(|element| element.tag() == name)
}

/// Whether it is a comment, or only white space.
pub fn is_blank(node: Node) -> bool {
    match node.value() {
        Content::Element(_) | Content::Formula(_) => false,
        Content::Text(text) => text.trim_ascii().is_empty(),
        Content::Comment(_) | Content::Document => true,
    }
}

fn text<'a>(node: Node<'a>) -> Option<&'a str> {
    match node.value() {
        Content::Text(text) => Some(text),
        _ => None,
    }
}

/// The text directly inside it.
pub fn own_text(node: Node) -> String {
    node.children().filter_map(text).collect()
}

/// All the text inside it, unless it is larger than a label.
pub fn short_text(node: Node) -> Option<String> {
    let is_shown = |inner: &Node| *inner == node || element(*inner).is_none_or(|inner| !inner.is_unrendered());
    let pieces = || node.descendants().filter(|inner| inner.parent().as_ref().is_some_and(is_shown)).filter_map(text);
    (node.descendants().nth(64).is_none() && pieces().map(str::len).sum::<usize>() <= 2048).then(|| pieces().collect())
}

/// Changes by id. A node that is removed stays in the arena, so its id stays valid.
pub trait Edit {
    fn node(&self, id: NodeId) -> Node<'_>;
    fn node_mut(&mut self, id: NodeId) -> NodeMut<'_, Content>;

    fn remove(&mut self, id: NodeId) {
        self.node_mut(id).detach();
    }

    fn replace(&mut self, id: NodeId, content: Content) {
        while let Some(child) = self.node(id).first_child().map(|child| child.id()) {
            self.remove(child);
        }
        *self.node_mut(id).value() = content;
    }

    fn insert_before(&mut self, place: NodeId, content: Content) {
        if self.node(place).parent().is_some() {
            self.node_mut(place).insert_before(content);
        }
    }

    fn move_before(&mut self, place: NodeId, id: NodeId) {
        self.remove(id);
        if self.node(place).parent().is_some() {
            self.node_mut(place).insert_id_before(id);
        }
    }

    fn rename(&mut self, id: NodeId, name: LocalName) {
        if let Content::Element(element) = self.node_mut(id).value() {
            element.name.local = name;
        }
    }

    /// Takes away what hides an element.
    fn reveal(&mut self, id: NodeId) {
        if let Content::Element(element) = self.node_mut(id).value() {
            let is_hidden = element.is_hidden();
            element.attributes.retain(|attribute| match attribute.name.local {
                tag!("hidden") | tag!("aria-hidden") => false,
                tag!("style") => !is_hidden,
                _ => true,
            });
        }
    }
}

impl Edit for Dom {
    fn node(&self, id: NodeId) -> Node<'_> {
        self.get(id).expect("ids come from this tree")
    }

    fn node_mut(&mut self, id: NodeId) -> NodeMut<'_, Content> {
        self.get_mut(id).expect("ids come from this tree")
    }
}

impl Element {
    pub fn new(name: LocalName) -> Self {
        Self { name: QualName::new(None, ns!(html), name), attributes: Vec::new(), depth: 0, formatting_attributes: 0 }
    }

    pub fn tag(&self) -> &LocalName {
        &self.name.local
    }

    pub fn get(&self, name: LocalName) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name.local == name).map(|attribute| &*attribute.value)
    }

    /// For attributes whose name is not one of HTML's own.
    pub fn get_custom(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| &*attribute.name.local == name).map(|attribute| &*attribute.value)
    }

    pub fn has(&self, name: LocalName, value: &str) -> bool {
        self.get(name).is_some_and(|found| found.trim_ascii().eq_ignore_ascii_case(value))
    }

    pub fn number(&self, name: LocalName) -> Option<usize> {
        self.get(name)?.trim_ascii().parse().ok()
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        let classes = self.get(tag!("class")).unwrap_or_default();
        classes[..classes.floor_char_boundary(MAX_CLASS_BYTES)].split_ascii_whitespace()
    }

    pub fn has_class(&self, name: &str) -> bool {
        self.classes().any(|class| class == name)
    }

    pub fn is_hidden(&self) -> bool {
        self.get(tag!("hidden")).is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
            || self.style("display").is_some_and(|value| value == "none")
            || self.style("visibility").is_some_and(|value| value == "hidden")
    }

    /// The value of a property in the `style` attribute, in lower case.
    pub fn style(&self, property: &str) -> Option<String> {
        let style = self.get(tag!("style"))?;
        let style = &style[style.ceil_char_boundary(style.len().saturating_sub(MAX_STYLE_BYTES))..];
        let mut declarations = style.rsplit(';').filter_map(|text| text.split_once(':'));
        let (_, value) = declarations.find(|(name, _)| name.trim_ascii().eq_ignore_ascii_case(property))?;
        Some(value.split('!').next()?.trim_ascii().to_ascii_lowercase())
    }

    pub fn heading_level(&self) -> Option<usize> {
        match self.tag().as_bytes() {
            [b'h', digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
            _ => None,
        }
    }

    /// Whether a browser never shows its text.
    #[rustfmt::skip]
    pub fn is_unrendered(&self) -> bool {
        matches!(
            *self.tag(),
            tag!("head") | tag!("script") | tag!("style") | tag!("template") | tag!("title") | tag!("iframe")
                | tag!("noembed") | tag!("noframes") | tag!("datalist") | tag!("desc") | tag!("metadata")
                | tag!("defs") | tag!("annotation") | tag!("annotation-xml")
        )
    }

    /// Whether it stands on lines of its own.
    #[rustfmt::skip]
    pub fn is_block(&self) -> bool {
        self.heading_level().is_some() || matches!(
            *self.tag(),
            tag!("address") | tag!("article") | tag!("aside") | tag!("blockquote") | tag!("caption") | tag!("center")
                | tag!("dd") | tag!("details") | tag!("dialog") | tag!("div") | tag!("dl") | tag!("dt")
                | tag!("fieldset") | tag!("figcaption") | tag!("figure") | tag!("footer") | tag!("form")
                | tag!("header") | tag!("hgroup") | tag!("hr") | tag!("legend") | tag!("li") | tag!("main")
                | tag!("nav") | tag!("ol") | tag!("p") | tag!("pre") | tag!("search") | tag!("section")
                | tag!("summary") | tag!("table") | tag!("td") | tag!("textarea") | tag!("th") | tag!("tr") | tag!("ul")
        )
    }
}
