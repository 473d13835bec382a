//! PHP.

use super::Rules;
use crate::outline::{
    Kind,
    tree::{collect::Visit, definition::Definition},
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside: |_| None,
    attributes: &["attribute_list"],
    other_identifiers: &["name", "variable_name"],
    sigils: &[],
};

fn visit(at: &mut Visit) -> Option<()> {
    let kind = match at.kind {
        "class_declaration" => Kind::Class,
        "interface_declaration" => Kind::Interface,
        "trait_declaration" => Kind::Trait,
        "enum_declaration" => Kind::Enum,
        "enum_case" => Kind::Variant,
        "function_definition" => Kind::Function,
        "method_declaration" => Kind::Method,
        "namespace_definition" => return namespace(at),
        "const_declaration" => return members(at, Kind::Constant),
        "property_declaration" => return members(at, Kind::Field),
        "property_promotion_parameter" => return promoted_property(at),
        "function_call_expression" => return defined_constant(at),
        "assignment_expression" => return closure(at),
        _ => return None,
    };
    at.define(kind).map(drop)
}

fn namespace(at: &mut Visit) -> Option<()> {
    let path = at.field("name")?;
    let name_start = path.start_byte() + at.text_of(path).rfind('\\').map_or(0, |place| place + 1);
    at.define_as(Kind::Module, name_start..path.end_byte()).owner = Some(path.start_byte()..name_start - 1);
    None
}

/// A property is named without its `$`, as its uses are.
fn members(at: &mut Visit, kind: Kind) -> Option<()> {
    at.for_declarators(at.node, at.node, |at, element| {
        let written = element.named_child(0)?;
        at.add(Definition::new(kind, written.named_child(0).unwrap_or(written).byte_range(), element));
        None
    });
    None
}

fn promoted_property(at: &mut Visit) -> Option<()> {
    let inwards = std::iter::successors(at.field("name"), |outer| outer.named_child(0));
    let name = inwards.take(3).find(|inner| inner.kind() == "name")?;
    at.add(Definition::new(Kind::Field, name.byte_range(), at.node)).is_promoted = true;
    None
}

fn defined_constant(at: &mut Visit) -> Option<()> {
    at.field("function").filter(|function| at.text_of(*function) == "define")?;
    let string =
        at.field("arguments")?.named_child(0)?.named_child(0).filter(|first| first.named_child_count() == 1)?;
    let name = string.named_child(0).filter(|content| content.kind() == "string_content")?;
    at.define_as(Kind::Constant, name.byte_range());
    None
}

fn closure(at: &mut Visit) -> Option<()> {
    let value = at.field("right").filter(|value| matches!(value.kind(), "anonymous_function" | "arrow_function"))?;
    let name = at.field("left").filter(|target| target.kind() == "variable_name")?.named_child(0)?;
    at.define_as(Kind::Function, name.byte_range()).with_body(value.child_by_field_name("body"));
    None
}
