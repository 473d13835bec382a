//! What a reader can open is content: this shows every tab under its label, and every folded section.

use std::collections::{HashMap, HashSet};

use ego_tree::NodeId;
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use crate::dom::{Content, Dom, Edit, Element, Node, element, is, is_blank, short_text};

pub const TOGGLE_ATTRIBUTES: [&str; 2] = ["data-toggle", "data-bs-toggle"];
const FOLD_NAMES: [&str; 7] = ["accordion", "collaps", "spoiler", "faq", "expand", "read-more", "disclosure"];
/// How much of a section is read to tell it from a menu.
const SAMPLE_NODES: usize = 200;

pub fn is_hint(class: &str) -> bool {
    is_panel_class(class) || is_label_class(class) || matches!(class, "tabbed-labels" | "tabs" | "tablinks")
}

/// Of a tab that stands right before its own panel.
fn is_label_class(class: &str) -> bool {
    matches!(class, "tab-label" | "sd-tab-label")
}

fn is_panel_class(class: &str) -> bool {
    matches!(
        class,
        "tab-pane" | "tab-panel" | "tabs-panel" | "tabs__panel" | "tabpanel" | "tabcontent" | "tabbed-block"
    )
}

fn toggles(element: &Element, kinds: &[&str]) -> bool {
    TOGGLE_ATTRIBUTES.iter().filter_map(|name| element.get_custom(name)).any(|kind| kinds.contains(&kind))
}

/// The id of what a tab or a button opens.
fn target(control: &Element) -> Option<&str> {
    let selectors =
        [control.get_custom("data-bs-target"), control.get_custom("data-target"), control.get(tag!("href"))];
    control.get(tag!("aria-controls")).or_else(|| selectors.into_iter().find_map(|text| text?.strip_prefix('#')))
}

/// A tab, or a panel, in the order of the page.
enum Part {
    Tab(NodeId),
    Panel(NodeId),
}

pub fn open(dom: &mut Dom, candidates: &[NodeId], token: &CancelToken) -> Result<()> {
    let (mut parts, mut buttons, mut hidden) = (Vec::new(), HashMap::new(), Vec::new());
    let mut pairs = Vec::new();
    for id in candidates {
        token.heartbeat()?;
        let node = dom.node(*id);
        let Some(candidate) = element(node) else { continue };
        if candidate.has(tag!("role"), "tab") || toggles(candidate, &["tab", "pill"]) || candidate.has_class("tablinks")
        {
            parts.push(Part::Tab(*id));
        } else if candidate.has(tag!("role"), "tabpanel") || candidate.classes().any(is_panel_class) {
            parts.push(Part::Panel(*id));
        } else if *candidate.tag() == tag!("label") && candidate.classes().any(is_label_class) {
            let panel = node.next_siblings().take(2).find(|next| is(*next, &tag!("div")));
            pairs.extend(panel.map(|panel| (*id, panel.id())));
        } else if candidate.has_class("tabbed-labels") || candidate.has_class("tabs") {
            // Tabs that work without a script are the labels of radio buttons.
            parts.extend(node.children().filter(|child| is(*child, &tag!("label"))).map(|label| Part::Tab(label.id())));
            let panels =
                node.next_siblings().take(2).filter(|next| element(*next).is_some_and(|next| next.has_class("blocks")));
            parts.extend(
                panels
                    .flat_map(|all| all.children())
                    .filter(|child| !is_blank(*child))
                    .map(|panel| Part::Panel(panel.id())),
            );
        } else if candidate.is_hidden() || candidate.has(tag!("aria-hidden"), "true") {
            hidden.push(*id);
        } else if (candidate.get(tag!("aria-expanded")).is_some() || toggles(candidate, &["collapse"]))
            && candidate.get(tag!("aria-haspopup")).is_none_or(|value| value == "false")
            && let Some(target) = target(candidate)
        {
            buttons.insert(target.to_owned(), *id);
        }
    }
    for id in hidden {
        token.heartbeat()?;
        let node = dom.node(id);
        let button = element(node).and_then(|section| buttons.get(section.get(tag!("id"))?)).copied();
        if (button.is_some() || is_named_as_fold(node)) && is_prose(node) {
            let before = node.prev_siblings().take(2).find(|before| is(*before, &tag!("button")));
            if let Some(button) = button.or(before.map(|button| button.id())) {
                dom.rename(button, tag!("div"));
            }
            dom.reveal(id);
        }
    }
    pairs.extend(pair(dom, &parts, token)?);
    for (tab, panel) in pairs {
        token.heartbeat()?;
        label(dom, tab, panel);
    }
    for part in parts {
        if let Part::Panel(id) = part {
            token.heartbeat()?;
            dom.reveal(id);
        }
    }
    Ok(())
}

fn is_named_as_fold(section: Node) -> bool {
    let is_fold = |class: &str| FOLD_NAMES.iter().any(|name| class.contains(name));
    element(section).is_some_and(|section| section.is_block() && section.classes().any(is_fold))
}

/// Whether most of its text is outside links and controls, unlike a menu's.
fn is_prose(section: Node) -> bool {
    let (mut prose, mut other) = (0, 0);
    for node in section.descendants().take(SAMPLE_NODES) {
        if let Content::Text(text) = node.value() {
            let mut around = node.ancestors().take(3).filter_map(element);
            let is_control = around.any(|outer| matches!(*outer.tag(), tag!("a") | tag!("button") | tag!("label")));
            *(if is_control { &mut other } else { &mut prose }) += text.trim_ascii().len();
        }
    }
    prose > other
}

/// Each panel with its tab: by their ids, or else by their order, where there are as many tabs as panels.
fn pair(dom: &Dom, parts: &[Part], token: &CancelToken) -> Result<Vec<(NodeId, NodeId)>> {
    let parent = |id: NodeId| dom.node(id).parent().map(|parent| parent.id());
    let (mut by_target, mut by_id, mut siblings) = (HashMap::new(), HashMap::new(), HashMap::<_, Vec<_>>::new());
    for part in parts {
        token.heartbeat()?;
        if let Part::Panel(id) = part {
            siblings.entry(parent(*id)).or_default().push(*id);
        }
    }
    let (mut pairs, mut run, mut labelled) = (Vec::new(), Vec::new(), HashSet::new());
    for part in parts {
        token.heartbeat()?;
        match *part {
            Part::Tab(id) => {
                let Some(tab) = element(dom.node(id)) else { continue };
                by_target.extend(target(tab).map(|name| (name, id)));
                by_id.extend(tab.get(tag!("id")).map(|name| (name, id)));
                run.push(id);
            }
            Part::Panel(id) => {
                let tabs = std::mem::take(&mut run);
                let Some(panel) = element(dom.node(id)) else { continue };
                let named = (panel.get(tag!("id")).and_then(|name| by_target.remove(name)))
                    .or_else(|| by_id.remove(panel.get(tag!("aria-labelledby"))?));
                let panels = siblings.remove(&parent(id)).unwrap_or_default();
                match named {
                    Some(tab) if labelled.insert(id) => pairs.push((tab, id)),
                    None if panels.len() == tabs.len() => {
                        pairs.extend(tabs.into_iter().zip(panels).filter(|(_, panel)| labelled.insert(*panel)));
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(pairs)
}

/// Moves the tab's text to the top of its panel.
fn label(dom: &mut Dom, tab: NodeId, panel: NodeId) {
    let node = dom.node(tab);
    let Some(first) = dom.node(panel).first_child().map(|first| first.id()) else { return };
    // An accordion's heading is in its place already.
    let mut near = node.descendants().take(4).chain(node.parent()).filter_map(element);
    let text = short_text(node).filter(|text| !text.trim().is_empty());
    let Some(text) = text.filter(|_| !near.any(|near| near.heading_level().is_some())) else { return };
    let is_alone = |item: &Node| item.children().take(4).filter(|child| !is_blank(*child)).count() == 1;
    let item = node.parent().filter(|parent| is(*parent, &tag!("li"))).filter(is_alone);
    dom.remove(item.map_or(tab, |item| item.id()));
    let mut paragraph = dom.orphan(Element::new(tag!("p")).into());
    paragraph.append(Element::new(tag!("b")).into()).append(Content::Text(text.into()));
    let paragraph = paragraph.id();
    dom.move_before(if is(dom.node(panel), &tag!("pre")) { panel } else { first }, paragraph);
}
