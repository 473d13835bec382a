//! JavaScript, TypeScript and TSX.

use tree_sitter::Node;

use super::{Fault, Subject, lone_try};
use crate::{
    Language,
    check::{
        fault::quoted,
        fence::{self, FENCE},
    },
};

pub fn fault(at: &Subject) -> Option<Fault> {
    match at.node.kind() {
        "arguments" | "object" | "object_pattern" => hole(at),
        "try_statement" => lone_try(at),
        "lexical_declaration" => constant_without_value(at),
        "jsx_element" => unequal_tags(at),
        // The grammar reads a fence as an empty template that is the tag of another.
        "template_string" => {
            let start = at.node.start_byte();
            at.source.text.get(start..)?.starts_with(FENCE).then(|| fence::fault(start))
        }
        _ => None,
    }
}

/// Only an array may have one.
fn hole(at: &Subject) -> Option<Fault> {
    let (_, comma) = at.neighbours().find(|(before, next)| next.kind() == "," && !before.is_named())?;
    Some(Fault::unexpected(comma.start_byte(), ","))
}

fn constant_without_value(at: &Subject) -> Option<Fault> {
    at.node.child(0).filter(|keyword| keyword.kind() == "const")?;
    // Without a file's name, the text may be that of a `.d.ts`.
    let may_be_ambient = at.source.language == Language::TypeScript && !at.source.name.ends_with("ts");
    let lacks_value = |child: &Node| {
        child.kind() == "variable_declarator"
            && child.child_by_field_name("value").is_none()
            && !(may_be_ambient && child.child_by_field_name("type").is_some())
    };
    let name = at.children().find(lacks_value)?.child_by_field_name("name")?;
    Some(
        Fault::new(name.start_byte(), format!("the constant {} has no value", quoted(at.text_of(name))))
            .of_class("constant".into()),
    )
}

fn unequal_tags(at: &Subject) -> Option<Fault> {
    let (open, close) = (at.node.child_by_field_name("open_tag")?, at.node.child_by_field_name("close_tag")?);
    let [opened, closed] = [open, close].map(|tag| {
        let name = tag.child_by_field_name("name").map_or("", |name| at.text_of(name));
        name.split_whitespace().collect::<String>()
    });
    (opened != closed).then(|| {
        Fault::missing_partner(close.start_byte(), &format!("</{opened}>"), open.start_byte(), &format!("<{opened}>"))
            .of_class("tag".into())
    })
}
