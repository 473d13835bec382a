//! Turns what pages build with scripts and style sheets into the plain HTML that it stands for.
//!
//! One scan finds the few nodes of interest. Each step then looks a bounded way around them, so the cost is linear.

mod code_blocks;
mod footnotes;
mod formulas;
mod images;
mod mathml;
mod panels;
mod samples;
mod streamed;
mod text_formulas;

use ego_tree::NodeId;
use html5ever::{local_name as tag, ns};
use natives_base::{CancelToken, Result};

pub use self::footnotes::is_footnote;
use super::dom::{Content, Dom, Element};

#[derive(Default)]
struct Candidates {
    streamed: Vec<NodeId>,
    panels: Vec<NodeId>,
    /// Links to a place on the page.
    marks: Vec<NodeId>,
    numbers: Vec<NodeId>,
    code: Vec<NodeId>,
    formulas: Vec<NodeId>,
    images: Vec<NodeId>,
    tex: Vec<NodeId>,
}

pub fn rewrite(dom: &mut Dom, token: &CancelToken) -> Result<()> {
    let mut found = Candidates::default();
    for (index, node) in dom.nodes().enumerate() {
        if index % 1024 == 0 {
            token.heartbeat()?;
        }
        match node.value() {
            Content::Element(element) => found.add(node.id(), element),
            Content::Text(text) if memchr::memchr2(b'$', b'\\', text.as_bytes()).is_some() => found.tex.push(node.id()),
            Content::Text(text) if !text.trim_ascii_start().is_empty() && code_blocks::is_numbers(text) => {
                found.numbers.push(node.id());
            }
            _ => {}
        }
    }
    streamed::put_in_place(dom, &found.streamed, token)?;
    panels::open(dom, &found.panels, token)?;
    samples::show(dom, &found.panels, token)?;
    footnotes::show(dom, &found.marks, &found.panels, token)?;
    for (nodes, step) in [
        (&found.formulas, formulas::replace as fn(&mut Dom, NodeId)),
        (&found.images, images::complete),
        (&found.code, code_blocks::mark),
        (&found.numbers, code_blocks::remove_line_number),
    ] {
        for id in nodes {
            token.heartbeat()?;
            step(dom, *id);
        }
    }
    text_formulas::replace(dom, &found.tex, token)
}

impl Candidates {
    fn add(&mut self, id: NodeId, element: &Element) {
        let mut code = matches!(*element.tag(), tag!("code") | tag!("table"));
        let mut formula = element.name.ns == ns!(mathml) && *element.tag() == tag!("math")
            || matches!(*element.tag(), tag!("script") | tag!("img"));
        let (mut streamed, mut panel) = (*element.tag() == tag!("template"), *element.tag() == tag!("aside"));
        let mut mark = false;
        for attribute in &element.attributes {
            match attribute.name.local {
                tag!("href") => mark = attribute.value.starts_with('#'),
                tag!("id") | tag!("title") => {}
                tag!("hidden") => (streamed, panel) = (true, true),
                tag!("role") | tag!("aria-controls") | tag!("aria-hidden") => panel = true,
                tag!("style") => (code, panel) = (true, true),
                tag!("class") => {
                    for class in element.classes() {
                        code |= code_blocks::is_hint(class);
                        formula |= formulas::is_hint(class);
                        panel |= panels::is_hint(class);
                    }
                }
                ref name => {
                    formula |= formulas::SOURCE_ATTRIBUTES.contains(&&**name);
                    panel |= panels::TOGGLE_ATTRIBUTES.contains(&&**name);
                }
            }
        }
        for (is_one, list) in [
            (streamed, &mut self.streamed),
            (panel, &mut self.panels),
            (mark, &mut self.marks),
            (code, &mut self.code),
            (formula, &mut self.formulas),
            (matches!(*element.tag(), tag!("picture") | tag!("noscript")), &mut self.images),
        ] {
            if is_one {
                list.push(id);
            }
        }
    }
}
