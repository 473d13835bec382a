//! A footnote is content, also where it is hidden until its mark is clicked. This shows each, and gives it the role of one.

use std::collections::HashSet;

use ego_tree::NodeId;
use html5ever::{Attribute, QualName, local_name as tag, ns};
use natives_base::{CancelToken, Result};

use crate::dom::{Content, Dom, Edit, Element, Node, element, is, is_blank, short_text};

const ROLE: &str = "doc-footnote";
const NAMES: [&str; 6] = ["footnote", "endnote", "sidenote", "side-note", "marginnote", "margin-note"];
/// How much of an element is searched for the id that a mark points to.
const SAMPLE_NODES: usize = 32;

pub fn is_footnote(element: &Element) -> bool {
    element.get(tag!("role")) == Some(ROLE)
}

/// `marks` may point to notes, and `candidates` are asides and elements that may be hidden.
pub fn show(dom: &mut Dom, marks: &[NodeId], candidates: &[NodeId], token: &CancelToken) -> Result<()> {
    let mut targets = HashSet::new();
    for id in marks {
        token.heartbeat()?;
        targets.extend(target_of_mark(dom.node(*id)).map(str::to_owned));
    }
    for id in candidates {
        token.heartbeat()?;
        let node = dom.node(*id);
        let Some(candidate) = element(node) else { continue };
        let (is_hidden, is_inline) = (candidate.is_hidden(), !candidate.is_block());
        if !is_hidden && *candidate.tag() != tag!("aside") {
            continue;
        }
        let is_target = |inner: &Element| inner.get(tag!("id")).is_some_and(|name| targets.contains(name));
        let is_note = is_named_as_note(candidate)
            || node.descendants().take(SAMPLE_NODES).filter_map(element).any(is_target)
            || is_hidden && follows_mark(node)
            || !is_hidden && is_headed_as_notes(node);
        if !is_note {
            continue;
        }
        dom.reveal(*id);
        let mut note = dom.node_mut(*id);
        if let Content::Element(note) = note.value() {
            note.attributes.retain(|attribute| attribute.name.local != tag!("role"));
            note.attributes.push(Attribute { name: QualName::new(None, ns!(), tag!("role")), value: ROLE.into() });
        }
        // It would run into the sentence around it.
        if is_inline {
            note.prepend(Content::Text(" (".into()));
            note.append(Content::Text(")".into()));
        }
    }
    Ok(())
}

fn is_named_as_note(element: &Element) -> bool {
    let values = [element.get(tag!("role")), element.get(tag!("id")), element.get_custom("epub:type")];
    let mut names = values.into_iter().flatten().chain(element.classes()).map(str::to_ascii_lowercase);
    names.any(|name| NAMES.iter().any(|known| name.contains(known)))
}

fn is_headed_as_notes(aside: Node) -> bool {
    let first = aside.children().take(4).find(|child| !is_blank(*child));
    let heading = first.filter(|first| element(*first).is_some_and(|first| first.heading_level().is_some()));
    heading.and_then(short_text).is_some_and(|text| {
        ["notes", "footnotes", "endnotes"].iter().any(|known| text.trim().eq_ignore_ascii_case(known))
    })
}

/// Such as `1`, `[12]` or `†`, raised or in brackets. A plain number may be that of a page or a slide.
fn is_mark(node: Node) -> bool {
    let Some(text) = short_text(node) else { return false };
    let sign = text.trim().trim_matches(['[', ']', '(', ')']);
    let is_number = (1..=3).contains(&sign.len()) && sign.bytes().all(|byte| byte.is_ascii_digit());
    let is_raised = node.parent().into_iter().chain(node.descendants().take(4)).any(|near| is(near, &tag!("sup")));
    let is_set_off = is_raised || text.contains('[') || element(node).is_some_and(is_named_as_note);
    matches!(sign, "†" | "‡" | "¹" | "²" | "³") || (is_number || sign == "*") && is_set_off
}

fn target_of_mark<'a>(node: Node<'a>) -> Option<&'a str> {
    let mark = element(node)?;
    let target = mark.get(tag!("href"))?.strip_prefix('#').filter(|target| !target.is_empty())?;
    (mark.has(tag!("role"), "doc-noteref") || is_mark(node)).then_some(target)
}

fn follows_mark(node: Node) -> bool {
    let mut before = node.prev_siblings().take(3).filter(|near| !is_blank(*near) && !is(*near, &tag!("input")));
    let is_inline = |near: &Node| element(*near).is_some_and(|near| !near.is_block());
    before.next().filter(is_inline).is_some_and(is_mark)
}
