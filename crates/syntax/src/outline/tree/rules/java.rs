//! Java.

use super::Rules;
use crate::outline::{
    Kind,
    tree::{collect::Visit, definition::Definition},
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside: |_| None,
    attributes: &["annotation", "marker_annotation"],
    other_identifiers: &[],
    sigils: &[],
};

fn visit(at: &mut Visit) -> Option<()> {
    let kind = match at.kind {
        "class_declaration" | "record_declaration" => Kind::Class,
        "interface_declaration" | "annotation_type_declaration" => Kind::Interface,
        "enum_declaration" => Kind::Enum,
        "enum_constant" => Kind::Variant,
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => Kind::Method,
        "formal_parameter" if at.ancestor_kind(2) == "record_declaration" => Kind::Field,
        "field_declaration" | "constant_declaration" => return fields(at),
        _ => return None,
    };
    at.define(kind).map(drop)
}

fn fields(at: &mut Visit) -> Option<()> {
    let modifiers = at.node.child(0)?;
    let has = |word| modifiers.children(&mut modifiers.walk()).any(|modifier| modifier.kind() == word);
    let is_constant = at.kind == "constant_declaration" || (has("static") && has("final"));
    let kind = if is_constant { Kind::Constant } else { Kind::Field };
    at.for_declarators(at.node, at.node, |at, declarator| {
        at.add(Definition::new(kind, declarator.child_by_field_name("name")?.byte_range(), declarator));
        None
    });
    None
}
