//! Finds what `cleanContent` drops. In doubt it keeps: a stray menu costs less than a lost article.

use ego_tree::{NodeId, iter::Edge};
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use super::dom::{Content, Dom, Element, Node, NodeSet};

/// Less prose than this is no article, whatever its share of the page.
const MIN_ARTICLE_BYTES: usize = 200;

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

/// What an element holds, apart from the boilerplate inside it.
#[derive(Default, Clone, Copy)]
struct ContentTotals {
    /// Bytes of text outside links.
    prose: usize,
    /// The part of `prose` that is outside headings and candidates.
    certain: usize,
    main: bool,
    /// An `<article>` or the page's title.
    article: bool,
}

impl ContentTotals {
    fn add(&mut self, bytes: usize, place: Place) {
        self.prose += bytes;
        self.certain += if place.heading { 0 } else { bytes };
    }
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
    Boilerplate,
    /// Boilerplate, unless the article is inside. Some sites wrap the whole page in a form.
    Candidate(BoilerplateReason),
}

/// Why an element may be boilerplate, from the surest reason to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BoilerplateReason {
    Hidden,
    Role,
    /// Only by its class or id.
    Named,
}

struct Candidate {
    id: NodeId,
    totals: ContentTotals,
    reason: BoilerplateReason,
}

pub fn find(dom: &Dom, token: &CancelToken) -> Result<NodeSet> {
    let (mut boilerplate, mut candidates) = (NodeSet::default(), Vec::new());
    let mut open = vec![(Place::default(), ContentTotals::default())];
    for (step, edge) in dom.root().traverse().enumerate() {
        if step % 1024 == 0 {
            token.heartbeat()?;
        }
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let innermost = open.len() - 1;
        let (place, totals) = open[innermost];
        match (edge, node.value()) {
            (Edge::Open(_), Content::Text(text)) if !place.link && !place.unrendered => {
                open[innermost].1.add(text.trim_ascii().len(), place);
            }
            (Edge::Open(_), Content::Formula(formula)) => open[innermost].1.add(formula.tex.len(), place),
            (Edge::Open(_), Content::Element(element)) => open.push(enter(element, place)),
            (Edge::Close(_), Content::Element(element)) => {
                open.pop();
                let (outside, parent) = &mut open[innermost - 1];
                match judge(node, element, *outside, parent.prose == 0) {
                    _ if totals.main => parent.certain += totals.certain,
                    Verdict::Content => parent.certain += totals.certain,
                    Verdict::Candidate(reason) => {
                        candidates.push(Candidate { id: node.id(), totals, reason });
                        if reason == BoilerplateReason::Hidden {
                            continue;
                        }
                    }
                    Verdict::Boilerplate => {
                        boilerplate.insert(node.id());
                        continue;
                    }
                }
                parent.prose += totals.prose;
                parent.main |= totals.main;
                parent.article |= totals.article;
            }
            _ => {}
        }
    }
    let page = open[0].1;
    let is_article = |held: ContentTotals| {
        held.prose * 2 > page.prose && (held.article || held.prose >= MIN_ARTICLE_BYTES && !page.article)
    };
    let has_article =
        candidates.iter().any(|candidate| candidate.reason > BoilerplateReason::Hidden && is_article(candidate.totals));
    // A page that would be left with no text keeps the candidates that are most likely to be its content.
    let with_prose = candidates.iter().filter(|candidate| candidate.totals.prose > 0);
    let spared = with_prose.map(|candidate| candidate.reason).max().filter(|_| page.certain == 0 && !has_article);
    let is_content = |Candidate { totals, reason, .. }: &Candidate| match reason {
        BoilerplateReason::Named => spared == Some(BoilerplateReason::Named) || is_article(*totals),
        BoilerplateReason::Role => is_article(*totals),
        // Scripts show a body that the server sent hidden.
        BoilerplateReason::Hidden => {
            page.prose < MIN_ARTICLE_BYTES && totals.prose >= MIN_ARTICLE_BYTES.max(10 * page.prose)
        }
    };
    boilerplate.extend(candidates.iter().filter(|candidate| !is_content(candidate)).map(|candidate| candidate.id));
    Ok(boilerplate)
}

fn enter(element: &Element, outside: Place) -> (Place, ContentTotals) {
    let name = element.tag();
    let main = (*name == tag!("main") || element.has(tag!("role"), "main")) && element.get(tag!("hidden")).is_none();
    let place = Place {
        article: outside.article || main || *name == tag!("article"),
        quoted: outside.quoted || matches!(*name, tag!("blockquote") | tag!("figure") | tag!("pre") | tag!("code")),
        heading: outside.heading || element.heading_level().is_some(),
        link: outside.link || *name == tag!("a"),
        unrendered: outside.unrendered || element.is_unrendered(),
    };
    (place, ContentTotals { prose: 0, certain: 0, main, article: matches!(*name, tag!("article") | tag!("h1")) })
}

/// `leads` is whether no text comes before it in its parent.
fn judge(node: Node, element: &Element, place: Place, leads: bool) -> Verdict {
    let has_role = |role: &str| element.has(tag!("role"), role);
    match *element.tag() {
        tag!("html") | tag!("body") => Verdict::Content,
        _ if element.is_hidden() => Verdict::Candidate(BoilerplateReason::Hidden),
        // The heading of an accordion is a button.
        tag!("button") if !(place.heading && leads) => Verdict::Boilerplate,
        tag!("a") if is_page_furniture(node, element) => Verdict::Boilerplate,
        tag!("nav") | tag!("select") | tag!("textarea") | tag!("dialog") | tag!("search") => Verdict::Boilerplate,
        _ if place.quoted => Verdict::Content,
        tag!("footer") => Verdict::Boilerplate,
        _ if ROLES.into_iter().any(has_role) => Verdict::Candidate(BoilerplateReason::Role),
        // A page sets this on all its content while a dialog is open.
        _ if element.has(tag!("aria-hidden"), "true") => Verdict::Candidate(BoilerplateReason::Role),
        tag!("form") | tag!("noscript") => Verdict::Candidate(BoilerplateReason::Role),
        tag!("aside") if !place.article => Verdict::Candidate(BoilerplateReason::Role),
        _ if !place.article && (has_role("banner") || has_role("complementary")) => {
            Verdict::Candidate(BoilerplateReason::Role)
        }
        _ if element.heading_level().is_some() => Verdict::Content,
        _ => doubt_by_name(element, place).map_or(Verdict::Content, Verdict::Candidate),
    }
}

/// A heading's permalink, or a link that skips the navigation.
pub fn is_page_furniture(node: Node, anchor: &Element) -> bool {
    let Some(Content::Text(text)) = node.first_child().filter(|child| !child.has_siblings()).map(|child| child.value())
    else {
        return false;
    };
    anchor.get(tag!("href")).is_some_and(|href| href.starts_with('#'))
        && (matches!(text.trim(), "#" | "¶" | "§" | "🔗") || text.trim().starts_with("Skip to "))
}

fn doubt_by_name(element: &Element, place: Place) -> Option<BoilerplateReason> {
    // Manuals name each section after its heading, which may well be "Navigation".
    let id = element.get(tag!("id")).filter(|_| !place.article && *element.tag() != tag!("section"));
    if element.is_block() && element.classes().chain(id).chain(element.get(tag!("aria-label"))).any(names_consent) {
        return Some(BoilerplateReason::Role);
    }
    let is_known = |name: &str| NAMES.iter().any(|known| name.eq_ignore_ascii_case(known));
    element.classes().chain(id).any(is_known).then_some(BoilerplateReason::Named)
}

fn names_consent(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let count = |words: &[&str]| words.iter().filter(|word| name.contains(**word)).count();
    let topics = count(&CONSENT_TOPICS);
    topics > 1 || topics == 1 && count(&CONSENT_SHAPES) > 0 || count(&CONSENT_VENDORS) > 0
}
