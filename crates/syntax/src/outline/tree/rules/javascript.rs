//! JavaScript, TypeScript and TSX: their declarations.

mod bindings;

use std::ops::Range;

use tree_sitter::Node;

use super::Rules;
use crate::outline::{
    Kind,
    tree::collect::{Scope, Visit},
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside,
    attributes: &["decorator"],
    other_identifiers: &["shorthand_property_identifier_pattern"],
    sigils: &[],
};

fn scope_inside(kind: &str) -> Option<Scope> {
    matches!(kind, "statement_block" | "arrow_function").then_some(Scope::Local)
}

fn visit(at: &mut Visit) -> Option<()> {
    match at.kind {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            declare(at, Kind::Function)?
        }
        "class_declaration" | "abstract_class_declaration" => declare(at, Kind::Class)?,
        "interface_declaration" => declare(at, Kind::Interface)?,
        "enum_declaration" => declare(at, Kind::Enum)?,
        "type_alias_declaration" => declare(at, Kind::Type)?,
        "module" | "internal_module" => namespace(at)?,
        "function_expression" | "generator_function" | "arrow_function" => unbound_value(at, Kind::Function)?,
        "class" => unbound_value(at, Kind::Class)?,
        "method_definition" | "abstract_method_signature" => member(at, Kind::Method)?,
        "method_signature" if is_in_named_type(at) => member(at, Kind::Method)?,
        "property_signature" if is_in_named_type(at) => member(at, Kind::Field)?,
        "required_parameter" | "optional_parameter" => parameter_property(at)?,
        "enum_assignment" => member(at, Kind::Variant)?,
        "property_identifier" | "string" if at.ancestor_kind(1) == "enum_body" => {
            at.define_as(Kind::Variant, key_name(at.node)?);
        }
        "lexical_declaration" | "variable_declaration" => bindings::variables(at),
        "field_definition" | "public_field_definition" => bindings::field(at)?,
        "pair" => bindings::pair(at)?,
        "assignment_expression" => bindings::assignment(at)?,
        _ => {}
    }
    None
}

/// The node with its `export` and `declare`, and the height of what holds that.
fn statement<'tree>(at: &Visit<'_, 'tree>) -> (Node<'tree>, usize) {
    let is_prefix = |height: &usize| matches!(at.ancestor_kind(*height), "export_statement" | "ambient_declaration");
    let height = (1..=2).take_while(is_prefix).count();
    (if height == 0 { at.node } else { at.ancestor(height).unwrap_or(at.node) }, height + 1)
}

fn declare(at: &mut Visit, kind: Kind) -> Option<()> {
    let (statement, is_signature) = (statement(at).0, at.kind == "function_signature");
    at.define(kind)?.spanning(statement).is_declaration = is_signature;
    Some(())
}

fn namespace(at: &mut Visit) -> Option<()> {
    let (path, statement) = (at.field("name")?, statement(at).0);
    let name = key_name(path.child_by_field_name("property").unwrap_or(path))?;
    at.define_as(Kind::Module, name).spanning(statement).owned_by(path.child_by_field_name("object"));
    Some(())
}

/// A function or class in an expression is listed if it has a name of its own, or is the default export.
fn unbound_value(at: &mut Visit, kind: Kind) -> Option<()> {
    if at.findings.bound_values.remove(&at.node.id()) {
        return None;
    }
    let export = at.ancestor(1).filter(|parent| parent.kind() == "export_statement");
    let default = || export?.children(&mut export?.walk()).find(|child| child.kind() == "default");
    let (name, statement) = (at.field("name").or_else(default)?, export.unwrap_or(at.node));
    at.define_as(kind, name.byte_range()).spanning(statement);
    Some(())
}

fn member(at: &mut Visit, kind: Kind) -> Option<()> {
    let (name, owner) = (key_name(at.field("name")?)?, bindings::owner_of_object(at));
    let is_signature = at.kind == "method_signature";
    at.define_as(kind, name).owned_by(owner).is_declaration = is_signature;
    Some(())
}

/// As in `constructor(private size: number)`.
fn parameter_property(at: &mut Visit) -> Option<()> {
    let name = at.field("pattern").filter(|_| at.ancestor_kind(2) == "method_definition")?;
    let is_modifier = |child: Node| matches!(child.kind(), "accessibility_modifier" | "override_modifier" | "readonly");
    if at.node.children(&mut at.node.walk()).any(is_modifier) {
        at.define_as(Kind::Field, name.byte_range()).is_promoted = true;
    }
    Some(())
}

/// False in the type of a parameter or a variable.
fn is_in_named_type(at: &Visit) -> bool {
    let mut holders = (2..8).map(|height| at.ancestor_kind(height));
    let holder = holders.find(|kind| !matches!(*kind, "intersection_type" | "union_type" | "parenthesized_type"));
    matches!(at.ancestor_kind(1), "interface_body" | "class_body") || holder == Some("type_alias_declaration")
}

/// Without quotes. A computed key has a name only if it is as plain as `[Symbol.iterator]`.
fn key_name(key: Node) -> Option<Range<usize>> {
    const MAX_COMPUTED_BYTES: usize = 100;
    match key.kind() {
        "string" => Some(key.start_byte() + 1..key.end_byte() - 1),
        "computed_property_name" => {
            let inner = key.named_child(0).filter(|inner| inner.byte_range().len() <= MAX_COMPUTED_BYTES)?;
            match inner.kind() {
                "string" => key_name(inner),
                "identifier" | "member_expression" => Some(key.byte_range()),
                _ => None,
            }
        }
        _ => Some(key.byte_range()),
    }
}
