//! Python.

use tree_sitter::Node;

use super::{Rules, constant_or_variable};
use crate::outline::{
    Kind,
    tree::collect::{Scope, Visit},
};

pub const RULES: Rules = Rules { visit, scope_inside, attributes: &["decorator"], other_identifiers: &[], sigils: &[] };

fn scope_inside(kind: &str) -> Option<Scope> {
    match kind {
        "class_definition" => Some(Scope::Type),
        "function_definition" => Some(Scope::Local),
        _ => None,
    }
}

fn visit(at: &mut Visit) -> Option<()> {
    match at.kind {
        "class_definition" => at.define(Kind::Class).map(drop),
        "function_definition" => {
            let is_overload = is_overload(at);
            at.define(at.function_or_method())?.is_declaration = is_overload;
            None
        }
        "type_alias_statement" => {
            let inwards = std::iter::successors(at.field("left"), |outer| outer.named_child(0));
            let name = inwards.take(3).find(|inner| inner.kind() == "identifier")?;
            at.define_as(Kind::Type, name.byte_range());
            None
        }
        "assignment" => assignment(at),
        _ => None,
    }
}

fn is_overload(at: &Visit) -> bool {
    at.ancestor(1).filter(|parent| parent.kind() == "decorated_definition").is_some_and(|parent| {
        let is_marker = |child| matches!(at.text_of(child).trim_end().rsplit_once(['@', '.']), Some((_, "overload")));
        parent.children(&mut parent.walk()).filter(|child| child.kind() == "decorator").any(is_marker)
    })
}

fn assignment(at: &mut Visit) -> Option<()> {
    let target = at.field("left")?;
    let lambda = at.field("right").filter(|value| value.kind() == "lambda");
    if let (Some(lambda), "identifier") = (lambda, target.kind()) {
        at.define_as(at.function_or_method(), target.byte_range()).with_body(lambda.child_by_field_name("body"));
        return None;
    }
    let mut targets = vec![target];
    while let Some(target) = targets.pop() {
        at.token.heartbeat().ok()?;
        if matches!(target.kind(), "pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern") {
            at.for_children(target, |_, part| {
                targets.push(part);
                None
            });
        } else {
            variable(at, target);
        }
    }
    None
}

fn variable(at: &mut Visit, name: Node) -> Option<()> {
    let kind = match (name.kind(), at.scope) {
        ("identifier", Scope::Top) => constant_or_variable(at.text_of(name)),
        ("identifier", Scope::Type) => Kind::Field,
        _ => return None,
    };
    // In `a = b = 1` both have the whole statement, so that neither holds the other.
    let holders = (1..8).map_while(|height| at.ancestor(height).filter(|holder| holder.kind() == "assignment"));
    let statement = holders.last().unwrap_or(at.node);
    at.define_as(kind, name.byte_range()).spanning(statement);
    None
}
