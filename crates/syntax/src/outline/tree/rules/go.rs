//! Go.

use tree_sitter::Node;

use super::Rules;
use crate::outline::{
    Kind,
    tree::{
        collect::{Scope, Visit},
        definition::Definition,
    },
};

pub const RULES: Rules =
    Rules { visit, scope_inside, attributes: &[], other_identifiers: &["label_name"], sigils: &[] };

fn scope_inside(kind: &str) -> Option<Scope> {
    match kind {
        "type_spec" | "type_alias" => Some(Scope::Type),
        "block" | "parameter_list" => Some(Scope::Local),
        _ => None,
    }
}

fn visit(at: &mut Visit) -> Option<()> {
    match at.kind {
        "function_declaration" => at.define(Kind::Function).map(drop),
        "method_elem" if at.scope == Scope::Type => at.define(Kind::Method).map(drop),
        "method_declaration" => {
            let receiver = receiver_type(at);
            at.define(Kind::Method)?.owned_by(receiver);
            None
        }
        "type_spec" | "type_alias" => {
            let kind = match at.field("type")?.kind() {
                "struct_type" => Kind::Struct,
                "interface_type" => Kind::Interface,
                _ => Kind::Type,
            };
            names(at, kind)
        }
        "field_declaration" if at.scope == Scope::Type => names(at, Kind::Field),
        "const_spec" if at.scope == Scope::Top => names(at, Kind::Constant),
        "var_spec" if at.scope == Scope::Top => names(at, Kind::Variable),
        _ => None,
    }
}

/// `List` for `(l *List[T])`.
fn receiver_type<'tree>(at: &Visit<'_, 'tree>) -> Option<Node<'tree>> {
    let list = at.field("receiver")?;
    let written = list.named_children(&mut list.walk()).find_map(|receiver| receiver.child_by_field_name("type"));
    std::iter::successors(written, |outer| outer.named_child(0)).take(8).find(|inner| inner.kind() == "type_identifier")
}

fn names(at: &mut Visit, kind: Kind) -> Option<()> {
    let (node, parent) = (at.node, at.ancestor(1)?);
    // Outside a group, the keyword is a part of it.
    let is_alone = parent.kind().ends_with("_declaration") && parent.end_byte() == node.end_byte();
    let function =
        at.field("value").and_then(|values| values.named_child(0).filter(|_| values.named_child_count() == 1));
    let body =
        function.filter(|value| value.kind() == "func_literal").and_then(|value| value.child_by_field_name("body"));
    for name in node.children_by_field_name("name", &mut node.walk()) {
        at.token.heartbeat().ok()?;
        if name.is_named() && at.text_of(name) != "_" {
            let kind = if body.is_some() { Kind::Function } else { kind };
            at.add(Definition::new(kind, name.byte_range(), if is_alone { parent } else { node })).with_body(body);
        }
    }
    None
}
