//! Finds the TeX of a formula that is markup or a picture, and puts it in the place of every rendering of it.

use ego_tree::NodeId;
use html5ever::local_name as tag;

use super::mathml;
use crate::dom::{Content, Dom, Edit, Element, Formula, Node, Placement, element, is, is_blank, own_text};

pub const SOURCE_ATTRIBUTES: [&str; 4] = ["data-latex", "data-tex", "data-math", "data-equation"];
/// How far a renderer nests its MathML in the element that also holds the visible copy.
const MAX_NESTING: usize = 4;

/// Whether the class says that the element's text, or its `alt`, is TeX.
pub fn is_hint(class: &str) -> bool {
    matches!(
        class,
        "math"
            | "tex"
            | "latex"
            | "arithmatex"
            | "math-inline"
            | "math-display"
            | "math-tex"
            | "math-container"
            | "js-inline-math"
            | "js-display-math"
            | "katex-eq"
            | "mathjax-inline"
    )
}

fn is_rendering(element: &Element) -> bool {
    &**element.tag() == "mjx-container"
        || element.classes().any(|class| {
            matches!(class, "katex" | "katex-display" | "mwe-math-element" | "MathJax" | "mjx-chtml" | "MJXc-display")
                || class.starts_with("MathJax_")
        })
}

fn is_display(element: &Element) -> bool {
    element.has(tag!("display"), "block")
        || element.has(tag!("display"), "true")
        || element.has(tag!("mode"), "display")
        || element.get(tag!("type")).is_some_and(|kind| kind.contains("mode=display"))
        || element.classes().any(|class| class.to_ascii_lowercase().ends_with("display") || class == "js-display-math")
}

pub fn replace(dom: &mut Dom, id: NodeId) {
    let node = dom.node(id);
    let Some(carrier) = element(node).filter(|carrier| may_carry_tex(carrier)) else { return };
    // A formula that was replaced has taken this one out of the tree. Code shows its markup as it is.
    let is_shown =
        node.ancestors().last() == Some(dom.root()) && !node.ancestors().any(|outer| is(outer, &tag!("pre")));
    let Some(tex) = is_shown.then(|| source(node, carrier)).flatten() else { return };
    let (tex, delimited_as_display) = without_delimiters(&tex);

    let around = || node.ancestors().take(MAX_NESTING);
    let whole = around().filter(|outer| element(*outer).is_some_and(is_rendering)).last().unwrap_or(node);
    let copies = copies(whole, carrier);
    let is_block = delimited_as_display
        || carrier.is_block()
        || is_display(carrier)
        || around().filter_map(element).any(|outer| is_rendering(outer) && is_display(outer));
    let formula = Formula::new(tex, if is_block { Placement::Block } else { Placement::Inline });
    if formula.tex.is_empty() && whole != node {
        return;
    }
    // A page hides the MathML that it has a picture of.
    let wrapper = whole.parent().filter(|_| !copies.is_empty() && is(node, &tag!("math"))).map(|parent| parent.id());
    dom.replace(whole.id(), Content::Formula(formula));
    for copy in copies {
        dom.remove(copy);
    }
    if let Some(wrapper) = wrapper {
        dom.reveal(wrapper);
    }
}

fn may_carry_tex(carrier: &Element) -> bool {
    *carrier.tag() != tag!("script") || carrier.get(tag!("type")).is_some_and(|kind| kind.starts_with("math/tex"))
}

fn source(node: Node, carrier: &Element) -> Option<String> {
    let written = |name: &&str| carrier.get_custom(name).filter(|tex| !tex.trim().is_empty());
    // A flag such as `data-math="true"` is no formula, and neither is the article that has it.
    let is_flag = |tex: &&str| matches!(*tex, "true" | "false" | "inline" | "display" | "block");
    if let Some(tex) = SOURCE_ATTRIBUTES.iter().find_map(written).filter(|tex| !is_flag(tex))
        && matches!(&**carrier.tag(), "span" | "div" | "img" | "math" | "mjx-math" | "mjx-container")
        && !node.children().any(|child| is(child, &tag!("p")))
    {
        return Some(tex.into());
    }
    match *carrier.tag() {
        tag!("math") => Some(mathml::to_tex(node)),
        tag!("script") => Some(own_text(node)),
        tag!("img") => {
            let is_named =
                |class: &str| is_hint(class) || class.starts_with("mwe-math-fallback") || class.starts_with("ql-img-");
            let is_drawn = |src: &str| ["latex.", "/latex", "/math/", "tex.cgi"].iter().any(|part| src.contains(part));
            let alt = carrier.get(tag!("alt")).filter(|alt| !alt.trim().is_empty())?;
            let is_formula = carrier.classes().any(is_named)
                || looks_like_tex(alt) && carrier.get(tag!("src")).is_some_and(is_drawn);
            is_formula.then(|| alt.into())
        }
        _ if carrier.classes().any(is_hint) && node.children().all(|child| element(child).is_none()) => {
            let text = own_text(node);
            let tex = without_delimiters(&text).0;
            let is_delimited = tex.len() < text.trim().len();
            // Prose with several formulas in it is left to the search in text.
            let is_one = !tex.contains('$') && !tex.contains("\\(") && !tex.contains("\\)");
            let is_explicit =
                carrier.classes().any(|class| matches!(class, "math-inline" | "math-display" | "katex-eq"));
            (is_one && (is_delimited || is_explicit || looks_like_tex(tex))).then_some(text)
        }
        _ => None,
    }
}

pub fn looks_like_tex(text: &str) -> bool {
    text.contains(['\\', '^', '_', '='])
}

/// The TeX inside any delimiters, and whether they are those of a displayed formula.
fn without_delimiters(text: &str) -> (&str, bool) {
    let text = text.trim();
    let pairs = [
        ("$$", "$$", true),
        ("\\[", "\\]", true),
        ("\\(", "\\)", false),
        ("$", "$", false),
        ("{\\displaystyle", "}", false),
        ("{\\textstyle", "}", false),
        ("% <![CDATA[", "%]]>", false),
    ];
    let inside =
        |(open, close, display)| Some((text.strip_prefix::<&str>(open)?.strip_suffix::<&str>(close)?, display));
    pairs.into_iter().filter_map(inside).find(|(tex, _)| is_balanced(tex)).unwrap_or((text, false))
}

/// Whether no brace closes a group that began before the text.
fn is_balanced(tex: &str) -> bool {
    let (mut depth, mut escaped) = (0, false);
    tex.bytes().all(|byte| {
        depth += if escaped { 0 } else { i32::from(byte == b'{') - i32::from(byte == b'}') };
        escaped = !escaped && byte == b'\\';
        depth >= 0
    })
}

/// The other renderings that stand beside a formula.
fn copies(formula: Node, carrier: &Element) -> Vec<NodeId> {
    let is_hidden = |node: &Node| element(*node).is_some_and(Element::is_hidden);
    match *carrier.tag() {
        // MathJax 2 puts a preview and its output before the source. The output may be a formula by now.
        tag!("script") => {
            let is_output = |node: &Node| element(*node).is_some_and(is_rendering);
            let before = || formula.prev_siblings().take(4).filter(|node| !is_blank(*node));
            let replaced = before().next().filter(|node| {
                matches!(node.value(), Content::Formula(_))
                    && carrier.get(tag!("id")).is_some_and(|id| id.starts_with("MathJax"))
            });
            let outputs = before().skip(usize::from(replaced.is_some())).take_while(is_output);
            replaced.into_iter().chain(outputs).map(|node| node.id()).collect()
        }
        tag!("math") => {
            let hidden = [Some(formula), formula.parent()].into_iter().flatten().find(is_hidden);
            let next = hidden.and_then(|hidden| hidden.next_siblings().take(2).find(|next| !is_blank(*next)));
            next.filter(|next| is(*next, &tag!("img")) || is(*next, &tag!("svg")))
                .map(|next| next.id())
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    }
}
