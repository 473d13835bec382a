//! JavaScript's values that get a name from a variable, a field, a key or an assignment.

use std::ops::Range;

use tree_sitter::Node;

use super::{key_name, statement};
use crate::outline::{
    Kind,
    tree::{
        collect::{Scope, Visit},
        definition::Definition,
    },
};

/// How many brackets, casts or further assignments may stand between a name and its value.
const MAX_WRAPPERS: usize = 8;

pub fn variables(at: &mut Visit) {
    let (statement, height) = statement(at);
    let in_namespace = at.ancestor_kind(height) == "statement_block"
        && matches!(at.ancestor_kind(height + 1), "module" | "internal_module" | "ambient_declaration");
    let is_top_level =
        in_namespace || (at.scope == Scope::Top && matches!(at.ancestor_kind(height), "program" | "ERROR"));
    let kind = if at.text_of(at.node).starts_with("const") { Kind::Constant } else { Kind::Variable };
    at.for_declarators(statement, at.node, |at, declarator| {
        let (name, value) = (declarator.child_by_field_name("name")?, declarator.child_by_field_name("value"));
        let is_plain = name.kind() == "identifier";
        if is_plain && bind(at, name.byte_range(), declarator, value, Kind::Function).is_some() {
            return None;
        }
        if !is_top_level || value.is_some_and(|value| is_import(at, value)) {
            return None;
        }
        if is_plain {
            at.add(Definition::new(kind, name.byte_range(), declarator));
            return None;
        }
        let mut patterns = vec![name];
        while let Some(pattern) = patterns.pop() {
            at.for_children(pattern, |at, part| {
                let part = part.child_by_field_name("value").unwrap_or(part);
                let is_wrapped = part.kind().ends_with("assignment_pattern") || part.kind() == "rest_pattern";
                let part = if is_wrapped { part.named_child(0)? } else { part };
                match part.kind() {
                    "identifier" | "shorthand_property_identifier_pattern" => {
                        at.add(Definition::new(kind, part.byte_range(), declarator));
                    }
                    "object_pattern" | "array_pattern" => patterns.push(part),
                    _ => {}
                }
                None
            });
        }
        None
    });
}

pub fn field(at: &mut Visit) -> Option<()> {
    let name = key_name(at.field("name").or_else(|| at.field("property"))?)?;
    if bind(at, name.clone(), at.node, at.field("value"), Kind::Method).is_none() {
        at.define_as(Kind::Field, name);
    }
    Some(())
}

pub fn pair(at: &mut Visit) -> Option<()> {
    let value = at.field("value").filter(|value| definable(*value).is_some())?;
    let (name, owner) = (key_name(at.field("key")?)?, owner_of_object(at));
    bind(at, name, at.node, Some(value), Kind::Method)?.owned_by(owner);
    Some(())
}

pub fn assignment(at: &mut Visit) -> Option<()> {
    let (target, value) = (at.field("left")?, at.field("right")?);
    if target.kind() == "identifier" {
        return bind(at, target.byte_range(), at.node, Some(value), Kind::Function).map(drop);
    }
    let object = target.child_by_field_name("object")?;
    let quoted = || target.child_by_field_name("index").filter(|index| index.kind() == "string");
    let name = target.child_by_field_name("property").or_else(quoted)?;
    if at.text_of(target) == "module.exports" && value.child_by_field_name("name").is_some() {
        return None;
    }
    let is_export =
        matches!(at.text_of(object), "exports" | "module.exports") || at.text_of(target) == "module.exports";
    let (kind, owner) = if is_export { (Kind::Function, None) } else { (Kind::Method, owner_named_by(at, object)) };
    if let Some(definition) = bind(at, key_name(name)?, at.node, Some(value), kind) {
        definition.owned_by(owner);
        return None;
    }
    // Compilers write `exports.a = exports.b = void 0` ahead, and `exports.a = a` for what is defined elsewhere.
    let is_new_value = !matches!(value.kind(), "assignment_expression" | "unary_expression")
        && at.text_of(value) != at.text_of(name)
        && !is_import(at, value);
    if is_export && is_new_value && at.scope == Scope::Top && at.text_of(object) != "module" {
        at.define_as(Kind::Variable, key_name(name)?);
    }
    Some(())
}

/// For a member of the object in `A.prototype = { … }`, or of one that a local variable holds.
pub fn owner_of_object<'tree>(at: &Visit<'_, 'tree>) -> Option<Node<'tree>> {
    let holder = at.ancestor(2).filter(|_| at.ancestor_kind(1) == "object")?;
    let target = match holder.kind() {
        "assignment_expression" => holder.child(0)?,
        "variable_declarator" if at.scope == Scope::Local => holder.child(0)?,
        _ => return None,
    };
    owner_named_by(at, target)
        .filter(|owner| !at.text_of(*owner).starts_with("module.exports") && !at.text_of(*owner).starts_with("exports"))
}

fn owner_named_by<'tree>(at: &Visit, object: Node<'tree>) -> Option<Node<'tree>> {
    let is_prototype = object.child_by_field_name("property").is_some_and(|last| at.text_of(last) == "prototype");
    let owner = if is_prototype { object.child_by_field_name("object")? } else { object };
    matches!(owner.kind(), "identifier" | "member_expression").then_some(owner)
}

/// Lists `node` if `value` is a function, as `function_kind`, or a class.
fn bind<'a>(
    at: &'a mut Visit,
    name: Range<usize>,
    node: Node,
    value: Option<Node>,
    function_kind: Kind,
) -> Option<&'a mut Definition> {
    let value = definable(value?)?;
    // Under another name of its own, it is listed by that too.
    if value.child_by_field_name("name").is_none_or(|own| at.text_of(own) == at.text_in(name.clone())) {
        at.findings.bound_values.insert(value.id());
    }
    let kind = if value.kind() == "class" { Kind::Class } else { function_kind };
    Some(at.add(Definition::new(kind, name, node)).with_body(value.child_by_field_name("body")))
}

fn definable(mut value: Node) -> Option<Node> {
    for _ in 0..MAX_WRAPPERS {
        value = match value.kind() {
            "arrow_function" | "function_expression" | "generator_function" | "class" => return Some(value),
            "parenthesized_expression" | "as_expression" | "satisfies_expression" => value.named_child(0)?,
            "assignment_expression" => value.child_by_field_name("right")?,
            _ => return None,
        };
    }
    None
}

fn is_import(at: &Visit, value: Node) -> bool {
    let is_call_of_result =
        || value.child_by_field_name("function").is_some_and(|called| called.kind() != "identifier");
    (at.text_of(value).starts_with("require(") && !is_call_of_result())
        || at.text_of(value).starts_with("await import(")
}
