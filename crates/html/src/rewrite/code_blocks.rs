//! Makes a `<pre>` of each other way to show lines of code, and takes the line numbers out.

use ego_tree::NodeId;
use html5ever::local_name as tag;

use crate::{
    code,
    dom::{Content, Dom, Edit, Element, Node, element, is, is_blank},
    table::{self, is_cell},
};

/// How far highlighters nest a number in its gutter, or a line break in its code.
const MAX_NESTING: usize = 4;

pub fn is_hint(class: &str) -> bool {
    is_editor_line(class) || matches!(class, "whitespace-pre" | "whitespace-pre-wrap")
}

/// A line of an embedded editor, which has no `<pre>` around it.
fn is_editor_line(class: &str) -> bool {
    matches!(class, "cm-line" | "view-line" | "ace_line" | "token-line")
}

pub fn is_numbers(text: &str) -> bool {
    text.chars().all(|next| next.is_ascii_digit() || next.is_whitespace() || matches!(next, '.' | ':' | '|'))
}

pub fn mark(dom: &mut Dom, id: NodeId) {
    let node = dom.node(id);
    let Some(candidate) = element(node) else { return };
    if *candidate.tag() == tag!("table") {
        return merge_gutter_table(dom, id);
    }
    let block = match node.parent() {
        Some(parent) if candidate.classes().any(is_editor_line) && is(parent, &tag!("div")) => parent,
        _ if is_code_block(node, candidate) => node,
        _ => return,
    };
    if !block.ancestors().any(|outer| is(outer, &tag!("pre"))) {
        dom.rename(block.id(), tag!("pre"));
    }
}

fn white_space(element: &Element) -> Option<String> {
    let class = || element.classes().find_map(|class| class.strip_prefix("whitespace-")).map(String::from);
    element.style("white-space").or_else(class).filter(|value| value.starts_with("pre") || value == "break-spaces")
}

fn is_code_block(node: Node, candidate: &Element) -> bool {
    let is_code = matches!(*candidate.tag(), tag!("code") | tag!("samp") | tag!("tt"));
    if !is_code && !matches!(*candidate.tag(), tag!("div") | tag!("p") | tag!("span")) {
        return false;
    }
    let white_space = white_space(candidate);
    let keeps_newlines = if is_code {
        white_space.is_some() || code::declared(candidate).is_some() || candidate.has_class("hljs")
    } else {
        let Some(white_space) = white_space else { return false };
        let is_monospace = candidate.style("font-family").is_some_and(|fonts| fonts.contains("mono"))
            || candidate.classes().any(|class| class.contains("code") || class.contains("mono"));
        let mut shown = node.children().filter(|child| !is_blank(*child));
        let wraps_code = shown.next().is_some_and(|first| is(first, &tag!("code"))) && shown.next().is_none();
        if !(is_monospace || wraps_code || white_space == "pre" && candidate.is_block()) {
            return false;
        }
        true
    };
    let mut lines = Lines { keeps_newlines, ..Lines::default() };
    lines.count(node, MAX_NESTING);
    lines.count > 1 && !lines.has_pre
}

/// Counts the lines that have text.
#[derive(Default)]
struct Lines {
    keeps_newlines: bool,
    count: usize,
    in_line: bool,
    has_pre: bool,
}

impl Lines {
    fn count(&mut self, parent: Node, levels: usize) {
        for child in parent.children() {
            match child.value() {
                Content::Text(text) => {
                    for (index, line) in text.split('\n').take(8).enumerate() {
                        self.in_line &= index == 0 || !self.keeps_newlines;
                        if !self.in_line && !line.trim_ascii().is_empty() {
                            (self.in_line, self.count) = (true, self.count + 1);
                        }
                    }
                }
                Content::Element(inner) if levels > 0 => {
                    self.has_pre |= *inner.tag() == tag!("pre");
                    self.in_line &= !(inner.is_block() || *inner.tag() == tag!("br") || code::is_line(inner));
                    self.count(child, levels - 1);
                }
                _ => {}
            }
        }
    }
}

fn is_named_as_gutter(element: &Element) -> bool {
    const NAMES: [&str; 7] = ["lineno", "linenum", "gutter", "blobnum", "lnnum", "codenum", "crayonnum"];
    let is_name = |class: &str| {
        let letters = class.replace(['-', '_'], "").to_ascii_lowercase();
        matches!(class, "ln" | "lnt" | "lnr" | "gl") || NAMES.iter().any(|name| letters.contains(name))
    };
    element.classes().any(is_name)
        || element.get_custom("data-nosnippet").is_some()
        || element.get_custom("data-line-number").is_some()
        || ["user-select", "-webkit-user-select"].iter().any(|name| element.style(name).is_some_and(|is| is == "none"))
        || element.has_class("select-none")
}

fn holds_only_numbers(node: Node, levels: usize) -> bool {
    match node.value() {
        Content::Text(text) => is_numbers(text),
        Content::Element(_) => node.children().all(|child| levels > 0 && holds_only_numbers(child, levels - 1)),
        Content::Formula(_) => false,
        _ => true,
    }
}

/// The elements with which `node` begins, from itself inwards.
fn leading<'a>(node: Node<'a>) -> impl Iterator<Item = &'a Element> {
    node.descendants().take(3 * MAX_NESTING).filter_map(element)
}

/// A table whose first column numbers the lines of code in its second.
fn merge_gutter_table(dom: &mut Dom, id: NodeId) {
    let node = dom.node(id);
    let is_code = |cell: Node| {
        leading(cell).any(|inner| {
            matches!(*inner.tag(), tag!("pre") | tag!("code")) || inner.classes().any(|class| class.contains("code"))
        })
    };
    let has_pre = |cell: Node| leading(cell).any(|inner| *inner.tag() == tag!("pre"));
    let mut removed = Vec::new();
    for row in table::sections(node).into_iter().flat_map(|section| section.children()).filter(|row| !is_blank(*row)) {
        let mut cells = row.children().filter(|cell| is_cell(*cell));
        let (Some(gutter), Some(lines), None) = (cells.next(), cells.next(), cells.next()) else { return };
        let is_gutter = !removed.is_empty()
            || has_pre(gutter) && has_pre(lines)
            || leading(gutter).any(is_named_as_gutter) && is_code(lines);
        if !is_gutter || !holds_only_numbers(gutter, MAX_NESTING + 1) {
            return;
        }
        removed.push(gutter.id());
    }
    if removed.is_empty() || node.descendants().skip(1).any(|inner| is(inner, &tag!("table"))) {
        return;
    }
    // The source's own indentation, between the rows and around the code.
    let is_block = |sibling: Option<Node>| sibling.and_then(element).is_some_and(Element::is_block);
    let padding = node.descendants().filter(|inner| {
        is_blank(*inner)
            && (inner.parent() == Some(node) || is_block(inner.prev_sibling()) || is_block(inner.next_sibling()))
    });
    removed.extend(padding.map(|inner| inner.id()));
    for id in removed {
        dom.remove(id);
    }
    dom.rename(id, tag!("pre"));
}

/// Removes the gutter around the text `id`, if it is in one, inside a code block or beside it.
pub fn remove_line_number(dom: &mut Dom, id: NodeId) {
    let (mut inner, mut gutter) = (dom.node(id), None);
    while let Some(outer) = inner.parent() {
        // Only the first number of a gutter looks at all of it.
        let is_first = inner.prev_sibling().is_none_or(|before| is_blank(before) && before.prev_sibling().is_none());
        if !is_first || !holds_only_numbers(outer, MAX_NESTING) {
            break;
        }
        let is_line_link = |link: &Element| link.get(tag!("href")).is_some_and(|href| href.starts_with('#'));
        let is_gutter = |outer: &Element| {
            // A line that holds just a number may carry its own number in an attribute.
            !code::is_line(outer)
                && (is_named_as_gutter(outer) || is_line_link(outer) || outer.has(tag!("aria-hidden"), "true"))
        };
        if element(outer).is_some_and(is_gutter) {
            gutter = Some(outer);
        }
        inner = outer;
    }
    let Some(gutter) = gutter else { return };
    let is_beside_code = || {
        let neighbours = gutter.prev_siblings().take(2).chain(gutter.next_siblings().take(2));
        element(gutter).is_some_and(|gutter| gutter.is_block() && is_named_as_gutter(gutter))
            && neighbours.flat_map(leading).any(|near| *near.tag() == tag!("pre"))
    };
    let in_pre = gutter.ancestors().any(|outer| is(outer, &tag!("pre")));
    let is_whole_code = is(gutter, &tag!("code")) && !gutter.has_siblings();
    if in_pre && !is_whole_code && starts_line(gutter) || is_beside_code() {
        dom.remove(gutter.id());
    }
}

fn starts_line(node: Node) -> bool {
    let Some(before) = node.prev_sibling() else { return true };
    // What comes before may end with the line break, or be an empty anchor.
    std::iter::successors(Some(before), |outer| outer.last_child()).take(MAX_NESTING).all(|last| match last.value() {
        Content::Text(text) => text.trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n'),
        _ => true,
    }) || element(before).is_some_and(|before| before.is_block() || code::is_line(before))
}
