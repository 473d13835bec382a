//! Rust.

use tree_sitter::Node;

use super::Rules;
use crate::outline::{
    Kind,
    tree::collect::{Scope, Visit},
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside,
    attributes: &["attribute_item"],
    other_identifiers: &["metavariable"],
    sigils: &["r#", "$"],
};

fn scope_inside(kind: &str) -> Option<Scope> {
    match kind {
        "mod_item" => Some(Scope::Top),
        "impl_item" | "trait_item" => Some(Scope::Type),
        "block" => Some(Scope::Local),
        _ => None,
    }
}

fn visit(at: &mut Visit) -> Option<()> {
    let kind = match at.kind {
        "function_item" | "function_signature_item" => at.function_or_method(),
        "struct_item" => Kind::Struct,
        "union_item" => Kind::Union,
        "enum_item" => Kind::Enum,
        "enum_variant" => Kind::Variant,
        "field_declaration" => Kind::Field,
        "trait_item" => Kind::Trait,
        "type_item" | "associated_type" => Kind::Type,
        "mod_item" => Kind::Module,
        "macro_definition" => Kind::Macro,
        "const_item" if at.scope != Scope::Local => Kind::Constant,
        "static_item" if at.scope != Scope::Local => Kind::Variable,
        "impl_item" => {
            at.define_as(Kind::Impl, type_name(at.field("type")?).byte_range());
            return None;
        }
        "token_tree" if at.scope != Scope::Local && at.ancestor_kind(1) == "macro_invocation" => return macro_call(at),
        _ => return None,
    };
    let name = at.field("name").filter(|name| at.text_of(*name) != "_")?;
    let name_start = name.start_byte() + if at.text_of(name).starts_with("r#") { 2 } else { 0 };
    let is_foreign = at.ancestor_kind(2) == "foreign_mod_item";
    let body = at.field("body").filter(|body| body.kind() != "ordered_field_declaration_list");
    at.define_as(kind, name_start..name.end_byte()).with_body(body).is_declaration = is_foreign;
    None
}

/// `Name` for `&'a mut path::Name<T>`. A tuple or a slice is named as it is written, or by its bracket if that is long.
fn type_name(mut written: Node) -> Node {
    const MAX_WRAPPERS: usize = 8;
    const MAX_NAME_BYTES: usize = 100;
    for _ in 0..MAX_WRAPPERS {
        let Some(inner) = ["type", "name", "trait"].iter().find_map(|field| written.child_by_field_name(field)) else {
            break;
        };
        written = inner;
    }
    if written.byte_range().len() > MAX_NAME_BYTES { written.child(0).unwrap_or(written) } else { written }
}

/// The items that a macro is given, or that the branches of a `cfg_if!` hold.
fn macro_call(at: &mut Visit) -> Option<()> {
    let mut tokens = at.node.walk();
    let first = at.node.children(&mut tokens).skip(1).find(|token| !token.is_extra())?;
    if first.kind() == "if" {
        at.for_children(at.node, |at, branch| at.text_of(branch).starts_with('{').then(|| embed(at, branch)));
    } else {
        embed(at, at.node);
    }
    None
}

fn embed(at: &mut Visit, tokens: Node) {
    let is_keyword = |token: Node| {
        matches!(
            at.text_of(token),
            "fn" | "struct" | "enum" | "union" | "trait" | "impl" | "type" | "mod" | "const" | "static" | "!"
        )
    };
    if !tokens.has_error() && tokens.children(&mut tokens.walk()).any(is_keyword) {
        at.findings.embedded.push((tokens.start_byte() + 1..tokens.end_byte() - 1, at.scope));
    }
}
