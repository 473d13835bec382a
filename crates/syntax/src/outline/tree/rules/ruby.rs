//! Ruby.

use std::ops::Range;

use tree_sitter::Node;

use super::Rules;
use crate::outline::{
    Kind,
    tree::{
        collect::{Scope, Visit},
        definition::Definition,
    },
};

pub const RULES: Rules = Rules {
    visit,
    scope_inside,
    attributes: &[],
    other_identifiers: &[
        "constant",
        "simple_symbol",
        "bare_symbol",
        "hash_key_symbol",
        "instance_variable",
        "class_variable",
        "global_variable",
    ],
    sigils: &[":", "@", "@@", "$"],
};

fn scope_inside(kind: &str) -> Option<Scope> {
    matches!(kind, "class" | "module" | "singleton_class" | "do_block" | "block").then_some(Scope::Type)
}

fn visit(at: &mut Visit) -> Option<()> {
    match at.kind {
        "class" => constant(at, Kind::Class, at.field("name")?),
        "module" => constant(at, Kind::Module, at.field("name")?),
        "method" => method(at, at.function_or_method()),
        "singleton_method" => method(at, Kind::Method),
        "alias" => {
            let name = at.field("name").filter(|name| name.kind() != "global_variable")?;
            at.define_as(at.function_or_method(), literal_name(name).unwrap_or(name.byte_range()));
            None
        }
        "assignment" => assignment(at),
        "call" => defining_call(at),
        _ => None,
    }
}

fn constant(at: &mut Visit, kind: Kind, path: Node) -> Option<()> {
    let name = path.child_by_field_name("name").unwrap_or(path);
    at.add(Definition::new(kind, name.byte_range(), at.node)).owned_by(path.child_by_field_name("scope"));
    None
}

fn method(at: &mut Visit, kind: Kind) -> Option<()> {
    let head_end = at.field("parameters").or_else(|| at.field("name"))?.end_byte();
    let owner = at.field("object").filter(|object| object.kind() != "self");
    at.define(kind)?.owned_by(owner).body_start = Some(head_end);
    None
}

fn assignment(at: &mut Visit) -> Option<()> {
    let target = at.field("left").filter(|target| matches!(target.kind(), "constant" | "scope_resolution"))?;
    let value = at.text_of(at.field("right")?);
    let makes_class = ["Class.new", "Struct.new", "Data.define"].iter().any(|call| value.starts_with(call));
    constant(at, if makes_class { Kind::Class } else { Kind::Constant }, target)
}

fn defining_call(at: &mut Visit) -> Option<()> {
    let (called, call) = (at.field("method")?, at.node);
    match at.text_of(called) {
        "attr" | "attr_reader" | "attr_writer" | "attr_accessor" if at.field("receiver").is_none() => {
            at.for_children(at.field("arguments")?, |at, argument| {
                at.add(Definition::new(Kind::Field, literal_name(argument)?, call));
                None
            });
        }
        "alias_method" | "define_method" | "define_singleton_method" => {
            let (arguments, block) = (at.field("arguments")?, at.field("block"));
            at.define_as(Kind::Method, literal_name(arguments.named_child(0)?)?).with_body(block);
        }
        _ => {}
    }
    None
}

/// The name in `:name` or `"name"`.
fn literal_name(literal: Node) -> Option<Range<usize>> {
    match literal.kind() {
        "simple_symbol" => Some(literal.start_byte() + 1..literal.end_byte()),
        "string" | "delimited_symbol" if literal.named_child_count() == 1 => {
            literal.named_child(0).filter(|part| part.kind() == "string_content").map(|part| part.byte_range())
        }
        _ => None,
    }
}
