//! The parsed page. Its nodes are in one arena, so dropping it does not recurse.

use html5ever::{Attribute, LocalName, QualName, local_name as tag, tendril::StrTendril};

pub type Tree = ego_tree::Tree<Content>;
pub type Node<'a> = ego_tree::NodeRef<'a, Content>;

pub enum Content {
    Element(Element),
    Text(StrTendril),
    /// The document itself, or a comment.
    Other,
}

pub struct Element {
    pub name: QualName,
    pub attributes: Vec<Attribute>,
    /// At the time it was attached.
    pub depth: u32,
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
        Content::Element(_) => false,
        Content::Text(text) => text.trim_ascii().is_empty(),
        Content::Other => true,
    }
}

impl Element {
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
        self.get(tag!("class")).unwrap_or_default().split_ascii_whitespace()
    }

    /// The value of a property in the `style` attribute, in lower case.
    pub fn style(&self, property: &str) -> Option<String> {
        let mut declarations = self.get(tag!("style"))?.rsplit(';').filter_map(|text| text.split_once(':'));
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
