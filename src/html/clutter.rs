//! Finds what `cleanContent` drops. In doubt it keeps: a stray menu costs less than a lost article.

use std::collections::HashSet;

use ego_tree::{NodeId, iter::Edge};
use html5ever::local_name as tag;

use super::tree::{Content, Element, Node, Tree};
use crate::{error::Result, task::CancelToken};

/// Less prose than this is no article, whatever its share of the page.
const SHORTEST_ARTICLE: usize = 200;

#[rustfmt::skip]
const ROLES: [&str; 9] =
    ["navigation", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog", "form"];
#[rustfmt::skip]
const NAMES: [&str; 20] = [
    "nav", "navbar", "navigation", "site-nav", "breadcrumb", "breadcrumbs", "sidebar", "footer", "site-footer",
    "page-footer", "site-header", "ad", "ads", "advert", "advertisement", "skip-link", "social-share", "share-buttons",
    "cc-window", "cc-banner",
];
const CONSENT_VENDORS: [&str; 5] = ["onetrust", "cookiebot", "didomi", "usercentrics", "qc-cmp"];
const CONSENT_TOPICS: [&str; 3] = ["cookie", "consent", "gdpr"];
/// A topic alone would match a recipe, or the documentation of a cookie jar.
#[rustfmt::skip]
const CONSENT_SHAPES: [&str; 12] = [
    "banner", "notice", "bar", "popup", "modal", "dialog", "overlay", "prompt", "law", "warning", "message", "notif",
];

/// What an element holds, apart from the clutter inside it.
#[derive(Default, Clone, Copy)]
struct Holdings {
    /// Bytes of text outside links.
    prose: usize,
    main: bool,
    /// An `<article>` or the page's title.
    article: bool,
}

/// What an element is inside of.
#[derive(Default, Clone, Copy)]
struct Place {
    article: bool,
    /// A quotation, a figure or code, where a `<footer>` or a class means something else.
    quoted: bool,
    heading: bool,
    link: bool,
    unrendered: bool,
}

enum Verdict {
    Content,
    Clutter,
    /// Clutter, unless the article is inside. Some sites wrap the whole page in a form.
    Suspect,
}

pub fn find(tree: &Tree, token: &CancelToken) -> Result<HashSet<NodeId>> {
    let (mut clutter, mut suspects) = (HashSet::new(), Vec::new());
    let mut open = vec![(Place::default(), Holdings::default())];
    for (step, edge) in tree.root().traverse().enumerate() {
        if step % 1024 == 0 {
            token.heartbeat()?;
        }
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let innermost = open.len() - 1;
        let (place, holdings) = open[innermost];
        match (edge, node.value()) {
            (Edge::Open(_), Content::Text(text)) if !place.link && !place.unrendered => {
                open[innermost].1.prose += text.trim_ascii().len();
            }
            (Edge::Open(_), Content::Element(element)) => open.push(enter(element, place)),
            (Edge::Close(_), Content::Element(element)) => {
                open.pop();
                let (outside, parent) = &mut open[innermost - 1];
                match judge(node, element, *outside, parent.prose == 0) {
                    _ if holdings.main => {}
                    Verdict::Content => {}
                    Verdict::Suspect => suspects.push((node.id(), holdings)),
                    Verdict::Clutter => {
                        clutter.insert(node.id());
                        continue;
                    }
                }
                parent.prose += holdings.prose;
                parent.main |= holdings.main;
                parent.article |= holdings.article;
            }
            _ => {}
        }
    }
    let page = open[0].1;
    let is_article = |held: Holdings| {
        held.prose * 2 > page.prose && (held.article || held.prose >= SHORTEST_ARTICLE && !page.article)
    };
    clutter.extend(suspects.into_iter().filter(|(_, held)| !is_article(*held)).map(|(id, _)| id));
    Ok(clutter)
}

fn enter(element: &Element, outside: Place) -> (Place, Holdings) {
    let name = element.tag();
    let main = (*name == tag!("main") || element.has(tag!("role"), "main")) && element.get(tag!("hidden")).is_none();
    let place = Place {
        article: outside.article || main || *name == tag!("article"),
        quoted: outside.quoted || matches!(*name, tag!("blockquote") | tag!("figure") | tag!("pre") | tag!("code")),
        heading: outside.heading || element.heading_level().is_some(),
        link: outside.link || *name == tag!("a"),
        unrendered: outside.unrendered || element.is_unrendered(),
    };
    (place, Holdings { prose: 0, main, article: matches!(*name, tag!("article") | tag!("h1")) })
}

/// `leads` is whether no text comes before it in its parent.
fn judge(node: Node, element: &Element, place: Place, leads: bool) -> Verdict {
    let has_role = |role: &str| element.has(tag!("role"), role);
    match *element.tag() {
        tag!("html") | tag!("body") => Verdict::Content,
        _ if is_hidden(element) => Verdict::Clutter,
        // The heading of an accordion is a button.
        tag!("button") if !(place.heading && leads) => Verdict::Clutter,
        tag!("a") if is_page_furniture(node, element) => Verdict::Clutter,
        tag!("nav") | tag!("select") | tag!("textarea") | tag!("dialog") | tag!("search") => Verdict::Clutter,
        _ if place.quoted => Verdict::Content,
        tag!("footer") => Verdict::Clutter,
        _ if ROLES.into_iter().any(has_role) => Verdict::Suspect,
        // A page sets this on all its content while a dialog is open.
        _ if element.has(tag!("aria-hidden"), "true") => Verdict::Suspect,
        tag!("form") | tag!("noscript") => Verdict::Suspect,
        tag!("aside") if !place.article => Verdict::Suspect,
        _ if !place.article && (has_role("banner") || has_role("complementary")) => Verdict::Suspect,
        _ if element.heading_level().is_none() && is_named_as_clutter(element, place) => Verdict::Suspect,
        _ => Verdict::Content,
    }
}

/// A heading's permalink, or a link that skips the navigation.
fn is_page_furniture(node: Node, anchor: &Element) -> bool {
    let Some(Content::Text(text)) = node.first_child().filter(|child| !child.has_siblings()).map(|child| child.value())
    else {
        return false;
    };
    anchor.get(tag!("href")).is_some_and(|href| href.starts_with('#'))
        && (matches!(text.trim(), "#" | "¶" | "§" | "🔗") || text.trim().starts_with("Skip to "))
}

fn is_hidden(element: &Element) -> bool {
    element.get(tag!("hidden")).is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
        || element.style("display").is_some_and(|value| value == "none")
        || element.style("visibility").is_some_and(|value| value == "hidden")
}

fn is_named_as_clutter(element: &Element, place: Place) -> bool {
    // Manuals name each section after its heading, which may well be "Navigation".
    let id = element.get(tag!("id")).filter(|_| !place.article && *element.tag() != tag!("section"));
    element.classes().chain(id).any(|name| NAMES.iter().any(|known| name.eq_ignore_ascii_case(known)))
        || element.is_block() && element.classes().chain(id).chain(element.get(tag!("aria-label"))).any(names_consent)
}

fn names_consent(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let count = |words: &[&str]| words.iter().filter(|word| name.contains(**word)).count();
    let topics = count(&CONSENT_TOPICS);
    topics > 1 || topics == 1 && count(&CONSENT_SHAPES) > 0 || count(&CONSENT_VENDORS) > 0
}
