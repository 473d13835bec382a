//! C#.

use tree_sitter::Node;

use super::Rules;
use crate::outline::{
    Kind,
    tree::{collect::Visit, definition::Definition},
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside: |_| None,
    attributes: &["attribute_list", "preproc_if_in_attribute_list"],
    other_identifiers: &["implicit_parameter"],
    sigils: &["@"],
};

fn visit(at: &mut Visit) -> Option<()> {
    let kind = match at.kind {
        "record_declaration" if child_of_kind(at.node, "struct").is_some() => Kind::Struct,
        "class_declaration" | "record_declaration" => Kind::Class,
        "struct_declaration" => Kind::Struct,
        "interface_declaration" => Kind::Interface,
        "enum_declaration" => Kind::Enum,
        "enum_member_declaration" => Kind::Variant,
        "delegate_declaration" => Kind::Type,
        "method_declaration" | "constructor_declaration" => Kind::Method,
        "destructor_declaration" => return marked_method(at, "~", at.field("name")?),
        "local_function_statement" => Kind::Function,
        "parameter" if at.ancestor_kind(2) == "record_declaration" => Kind::Field,
        "property_declaration" | "event_declaration" => Kind::Field,
        "namespace_declaration" | "file_scoped_namespace_declaration" => return namespace(at),
        "field_declaration" | "event_field_declaration" => return fields(at),
        "operator_declaration" => return marked_method(at, "operator", at.field("operator")?),
        "conversion_operator_declaration" => return marked_method(at, "operator", at.field("type")?),
        "indexer_declaration" => {
            at.define_as(Kind::Field, child_of_kind(at.node, "this")?.byte_range());
            return None;
        }
        _ => return None,
    };
    at.define(kind).map(drop)
}

fn child_of_kind<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn namespace(at: &mut Visit) -> Option<()> {
    let path = at.field("name")?;
    let name = path.child_by_field_name("name").unwrap_or(path);
    at.define_as(Kind::Module, name.byte_range()).owned_by(path.child_by_field_name("qualifier"));
    None
}

/// Its name runs from the token `mark` through `last`.
fn marked_method(at: &mut Visit, mark: &str, last: Node) -> Option<()> {
    at.define_as(Kind::Method, child_of_kind(at.node, mark)?.start_byte()..last.end_byte());
    None
}

fn fields(at: &mut Visit) -> Option<()> {
    let is_constant = at.node.children(&mut at.node.walk()).any(|child| at.text_of(child) == "const");
    let kind = if is_constant { Kind::Constant } else { Kind::Field };
    at.for_declarators(at.node, child_of_kind(at.node, "variable_declaration")?, |at, declarator| {
        at.add(Definition::new(kind, declarator.child_by_field_name("name")?.byte_range(), declarator));
        None
    });
    None
}
