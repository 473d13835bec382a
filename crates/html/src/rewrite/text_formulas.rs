//! Finds the TeX that a page leaves in its text for a script to render, which must not be escaped.

use std::{collections::HashSet, ops::Range};

use ego_tree::NodeId;
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use crate::dom::{Content, Dom, Edit, Element, Formula, Node, Placement, element, is};

/// Stands for a `<br>` in a run of text. The parser lets no NUL through.
const BREAK: char = '\0';
/// A delimiter with no partner this near is a dollar sign or a backslash.
const MAX_INLINE_BYTES: usize = 1000;
const MAX_DISPLAY_BYTES: usize = 20_000;

pub fn replace(dom: &mut Dom, texts: &[NodeId], token: &CancelToken) -> Result<()> {
    let mut searched = HashSet::new();
    for id in texts {
        token.heartbeat()?;
        let first = dom.node(*id);
        if searched.contains(id) || first.parent().is_none() || first.ancestors().filter_map(element).any(is_literal) {
            continue;
        }
        let is_text = |node: &Node| matches!(node.value(), Content::Text(_)) || is(*node, &tag!("br"));
        let (mut run, mut text) = (Vec::new(), String::new());
        for node in std::iter::once(first).chain(first.next_siblings()).take_while(is_text) {
            run.push(node.id());
            match node.value() {
                Content::Text(piece) => text.push_str(piece),
                _ => text.push(BREAK),
            }
        }
        if split(dom, *id, &text, token)? {
            run.iter().for_each(|id| dom.remove(*id));
        }
        searched.extend(run.into_iter().skip(1));
    }
    Ok(())
}

fn is_literal(element: &Element) -> bool {
    element.is_unrendered()
        || matches!(
            *element.tag(),
            tag!("pre") | tag!("code") | tag!("kbd") | tag!("samp") | tag!("tt") | tag!("textarea") | tag!("xmp")
        )
}

/// Puts the formulas of `text`, and the text between them, before `place`. It does nothing if there are none.
fn split(dom: &mut Dom, place: NodeId, text: &str, token: &CancelToken) -> Result<bool> {
    let (mut written, mut from) = (0, 0);
    // Where each kind of closing delimiter was last looked for in vain, so that no text is searched twice.
    let mut exhausted = [0; 5];
    while let Some(offset) = memchr::memchr2(b'$', b'\\', &text.as_bytes()[from..]) {
        token.heartbeat()?;
        let start = from + offset;
        let Some((tex, end, placement)) = formula_at(text, start, &mut exhausted) else {
            let is_pair = matches!(text.as_bytes()[start..], [b'\\', b'\\' | b'$', ..] | [b'$', b'$', ..]);
            from = start + 1 + usize::from(is_pair);
            continue;
        };
        insert_text(dom, place, &text[written..start]);
        let tex = text[tex].replace(BREAK, "\n");
        let formula = Formula::new(&tex, placement);
        // Text that was TeX between dollars stays as it was written.
        let pad = |is_space: bool| if is_space && text[start..].starts_with('$') { " " } else { "" };
        let tex = [pad(tex.starts_with(' ')), &formula.tex, pad(tex.ends_with(' '))].concat();
        dom.insert_before(place, Content::Formula(Formula { tex, placement }));
        (written, from) = (end, end);
    }
    if written > 0 {
        insert_text(dom, place, &text[written..]);
    }
    Ok(written > 0)
}

fn insert_text(dom: &mut Dom, place: NodeId, text: &str) {
    for (index, line) in text.split(BREAK).enumerate() {
        if index > 0 {
            dom.insert_before(place, Element::new(tag!("br")).into());
        }
        dom.insert_before(place, Content::Text(line.into()));
    }
}

/// The TeX of the formula that begins at `start`, and the end of its closing delimiter.
fn formula_at(text: &str, start: usize, exhausted: &mut [usize; 5]) -> Option<(Range<usize>, usize, Placement)> {
    const DELIMITERS: [(&str, &str, Placement); 5] = [
        ("$$", "$$", Placement::Display),
        ("\\[", "\\]", Placement::Display),
        ("\\begin{", "\\end{", Placement::Display),
        ("\\(", "\\)", Placement::Inline),
        ("$", "$", Placement::Inline),
    ];
    let kind = DELIMITERS.iter().position(|(open, ..)| text[start..].starts_with(open))?;
    let (open, close, placement) = DELIMITERS[kind];
    let inside = start + open.len();
    if inside < exhausted[kind] {
        return None;
    }
    let reach = if placement == Placement::Inline { MAX_INLINE_BYTES } else { MAX_DISPLAY_BYTES };
    let rest = &text[inside..text.floor_char_boundary(inside + reach)];
    let is_environment = open == "\\begin{";
    let close = match rest.bytes().take(20).position(|byte| byte == b'}') {
        Some(length) if is_environment => &[close, &rest[..=length]].concat(),
        None if is_environment => return None,
        _ => close,
    };
    let Some(length) = rest
        .match_indices(close)
        .map(|(at, _)| at)
        .find(|at| !rest[..*at].ends_with('\\') || *at > 1 && rest[..*at].ends_with("\\\\"))
    else {
        exhausted[kind] = inside + rest.len();
        return None;
    };
    let (tex, end) = (&rest[..length], inside + length + close.len());
    let is_formula = match open {
        // Prices and shell variables come in pairs too.
        "$" => {
            tex.contains(['\\', '^', '_', '*', '[', '<'])
                && tex.trim() == tex
                && !tex.contains(BREAK)
                && !text[end..].starts_with(|next: char| next.is_ascii_alphanumeric())
        }
        // A bracket that was escaped once too often.
        "\\[" => tex.contains(['\\', '^', '_', '=', '+', '<', '>']),
        _ => tex.contains(char::is_alphanumeric),
    };
    if !is_formula || tex.contains('`') {
        if open != "$" {
            exhausted[kind] = inside + length;
        }
        return None;
    }
    Some((if is_environment { start..end } else { inside..inside + length }, end, placement))
}
