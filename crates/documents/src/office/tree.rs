//! A whole XML part in memory, with one branch of each `mc:AlternateContent` in its place.

use std::str::FromStr;

use natives_base::Result;

use super::xml::{Parser, Tag, Token, is_true};
use crate::document::too_large;

/// Elements and attributes together. The part's bound on bytes alone would let them fill the memory.
const MAX_NODES: usize = 8_000_000;

#[derive(Clone, Copy, Default)]
struct Range {
    start: u32,
    end: u32,
}

impl Range {
    fn of<T: std::ops::Index<std::ops::Range<usize>> + ?Sized>(self, all: &T) -> &T::Output {
        &all[self.start as usize..self.end as usize]
    }
}

struct Node {
    name: Range,
    attributes: Range,
    text: Range,
    /// The node after its last descendant.
    end: u32,
}

struct Attribute {
    name: Range,
    value: Range,
    has_prefix: bool,
}

/// Nodes are in the order of the text.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    attributes: Vec<Attribute>,
    strings: String,
}

enum Open {
    Node(usize),
    Alternatives { first_node: usize, is_settled: bool },
    Branch,
}

impl Tree {
    pub fn read(parser: &mut Parser) -> Result<Self> {
        let (mut tree, mut open, part) = (Self::default(), Vec::new(), parser.part());
        while let Some(token) = parser.next()? {
            match (token, open.last_mut()) {
                (Token::Open(_), Some(Open::Alternatives { first_node, is_settled })) => {
                    // A later branch is a poorer copy, unless the earlier one has nothing that we read.
                    *is_settled = *is_settled || tree.has_content_from(*first_node);
                    if *is_settled {
                        parser.skip()?;
                    } else {
                        tree.nodes.truncate(*first_node);
                        open.push(Open::Branch);
                    }
                }
                (Token::Open(tag), Some(_)) if tag.name() == b"AlternateContent" => {
                    open.push(Open::Alternatives { first_node: tree.nodes.len(), is_settled: false });
                }
                (Token::Open(tag), _) => {
                    open.push(Open::Node(tree.nodes.len()));
                    tree.add(&tag)?;
                    if tree.nodes.len() + tree.attributes.len() > MAX_NODES {
                        return Err(too_large(format_args!(
                            "its part {part} has over {MAX_NODES} elements and attributes"
                        )));
                    }
                }
                (Token::Text(text), Some(&mut Open::Node(index)))
                    if tree.nodes[index].text.end as usize == tree.strings.len() =>
                {
                    tree.nodes[index].text.end = tree.store(&text).end;
                }
                (Token::Close, _) => {
                    if let Some(Open::Node(index)) = open.pop() {
                        tree.nodes[index].end = tree.nodes.len() as u32;
                    }
                }
                _ => {}
            }
        }
        Ok(tree)
    }

    fn has_content_from(&self, first: usize) -> bool {
        self.nodes[first..].iter().any(|node| matches!(node.name.of(&*self.strings), "t" | "graphicData"))
    }

    fn store(&mut self, text: &str) -> Range {
        let start = self.strings.len() as u32;
        self.strings.push_str(text);
        Range { start, end: self.strings.len() as u32 }
    }

    fn add(&mut self, tag: &Tag) -> Result<()> {
        let name = self.store(&String::from_utf8_lossy(tag.name()));
        let start = self.attributes.len() as u32;
        for attribute in tag.attributes() {
            let attribute = attribute?;
            // Word's marks of editing sessions are most of its attributes.
            if !attribute.name.starts_with(b"rsid") {
                let (name, value) =
                    (self.store(&String::from_utf8_lossy(attribute.name)), self.store(&attribute.value));
                self.attributes.push(Attribute { name, value, has_prefix: attribute.has_prefix });
            }
        }
        let (attributes, text) = (Range { start, end: self.attributes.len() as u32 }, self.store(""));
        self.nodes.push(Node { name, attributes, text, end: 0 });
        Ok(())
    }

    pub fn root(&self) -> Element<'_> {
        Element { tree: self, index: 0 }
    }
}

/// All names are without their prefix.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Element<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    fn string(self, range: Range) -> &'a str {
        range.of(&*self.tree.strings)
    }

    pub fn name(self) -> &'a str {
        self.string(self.node().name)
    }

    /// What stands before its first child.
    pub fn text(self) -> &'a str {
        self.string(self.node().text)
    }

    fn find_attribute(self, name: &str, needs_prefix: bool) -> Option<&'a str> {
        let mut attributes = self.node().attributes.of(&*self.tree.attributes).iter();
        let found = attributes.find(|found| self.string(found.name) == name && (found.has_prefix || !needs_prefix))?;
        Some(self.string(found.value))
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.find_attribute(name, false)
    }

    /// `r:id`, which may stand beside a plain `id`.
    pub fn relationship_id(self) -> Option<&'a str> {
        self.find_attribute("id", true)
    }

    pub fn number<T: FromStr>(self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    pub fn is_set(self, attribute: &str) -> bool {
        self.attribute(attribute).is_some_and(is_true)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.node().end as usize;
        let at = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.node().end as usize))
    }

    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    pub fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.node().end as usize).map(move |index| Self { index, ..self })
    }

    pub fn find_all(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |element| element.name() == name)
    }

    pub fn find(self, name: &str) -> Option<Self> {
        self.find_all(name).next()
    }

    /// The `val` of a child, which is how most properties are given.
    pub fn value(self, child: &str) -> Option<&'a str> {
        self.child(child)?.attribute("val")
    }

    pub fn numeric_value<T: FromStr>(self, child: &str) -> Option<T> {
        self.child(child)?.number("val")
    }

    /// A property that is on unless its `val` says otherwise.
    pub fn switch(self, child: &str) -> Option<bool> {
        Some(self.child(child)?.attribute("val").is_none_or(is_true))
    }
}
