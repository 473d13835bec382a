//! What a rule says of a node, and the symbol that is made of it.

use std::ops::Range;

use tree_sitter::Node;

use crate::outline::{
    Kind, Symbol,
    symbol::{MAX_HEAD_BYTES, signature},
};

/// A longer owner is an expression, not a name.
const MAX_OWNER_BYTES: usize = 200;
/// How many comments and attributes a signature passes before it gives up.
const MAX_OMISSIONS: usize = 256;

pub struct Definition {
    pub kind: Kind,
    pub name: Range<usize>,
    pub range: Range<usize>,
    /// Without a body, the head of a function is all of it, and that of anything else ends with the line of its name.
    pub body_start: Option<usize>,
    /// What its statement says of all of its names: the `int` of `int a, b`.
    pub shared_head: Range<usize>,
    pub owner: Option<Range<usize>>,
    pub is_declaration: bool,
    pub is_promoted: bool,
}

impl Definition {
    pub fn new(kind: Kind, name: Range<usize>, node: Node) -> Self {
        let range = node.byte_range();
        Self {
            kind,
            name,
            range,
            body_start: None,
            shared_head: 0..0,
            owner: None,
            is_declaration: false,
            is_promoted: false,
        }
    }

    /// Takes in a node around it, such as an `export`.
    pub fn spanning(&mut self, node: Node) -> &mut Self {
        self.range = self.range.start.min(node.start_byte())..self.range.end.max(node.end_byte());
        self
    }

    pub fn with_body(&mut self, body: Option<Node>) -> &mut Self {
        self.body_start = body.map(|body| body.start_byte());
        self
    }

    pub fn owned_by(&mut self, owner: Option<Node>) -> &mut Self {
        self.owner = owner.map(|owner| owner.byte_range());
        self
    }

    /// `omitted` has the text's comments and attributes, in order. `None` for a name that the parser has made up.
    pub fn into_symbol(self, text: &str, omitted: &[Range<usize>]) -> Option<Symbol> {
        let name = text.get(self.name.clone()).filter(|name| !name.is_empty())?;
        let mut head = String::new();
        for part in [self.shared_head.clone(), self.range.start..self.head_end(text)] {
            push_without(&mut head, text, part, omitted);
        }
        let owner = self.owner.filter(|owner| (1..=MAX_OWNER_BYTES).contains(&owner.len()));
        Some(Symbol {
            name: name.into(),
            name_start: self.name.start,
            kind: self.kind,
            signature: tidy_signature(&head, name),
            range: self.range.start..text[..self.range.end].trim_ascii_end().len().max(self.name.end),
            parent: None,
            owner: owner.map(|owner| text[owner].replace("::", ".").replace('\\', ".")),
            is_declaration: self.is_declaration,
            is_promoted: self.is_promoted,
        })
    }

    fn head_end(&self, text: &str) -> usize {
        match (self.body_start, self.kind) {
            (Some(start), _) => start,
            (None, Kind::Function | Kind::Method) => self.range.end,
            (None, _) => {
                let end = text.floor_char_boundary(self.range.end.min(self.name.end + MAX_HEAD_BYTES));
                let line_length = text.get(self.name.end..end).and_then(|rest| rest.find('\n'));
                line_length.map_or(end, |length| self.name.end + length)
            }
        }
    }
}

fn push_without(head: &mut String, text: &str, part: Range<usize>, omitted: &[Range<usize>]) {
    let following = &omitted[omitted.partition_point(|range| range.start < part.start)..];
    let inside = following.iter().take_while(|range| range.start < part.end).cloned();
    let mut start = part.start;
    for gap in inside.chain(std::iter::once(part.end..part.end)).take(MAX_OMISSIONS) {
        let kept = text.get(start..gap.start).unwrap_or_default();
        head.push_str(&kept[..kept.floor_char_boundary(MAX_HEAD_BYTES.saturating_sub(head.len()))]);
        start = gap.end + usize::from(text.as_bytes().get(gap.end) == Some(&b' '));
    }
}

/// Without what only leads to a body or a value, and without the spaces that wrapped parameters leave.
pub fn tidy_signature(head: &str, name: &str) -> String {
    let mut head = head[..head.floor_char_boundary(MAX_HEAD_BYTES)].trim_ascii();
    while !head.ends_with(name)
        && let Some(rest) = head.strip_suffix(['{', '[', '(', ':', ';', ',', '='])
    {
        head = rest.trim_ascii_end();
    }
    let line = signature(head);
    if head.contains('\n') { line.replace("( ", "(").replace(", )", ")").replace(" )", ")") } else { line }
}
