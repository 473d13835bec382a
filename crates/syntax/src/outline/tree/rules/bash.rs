//! Bash.

use super::{Rules, constant_or_variable};
use crate::outline::{
    Kind,
    tree::collect::{Scope, Visit},
};

pub const RULES: Rules =
    Rules { visit, scope_inside, attributes: &[], other_identifiers: &["variable_name"], sigils: &[] };

/// An assignment in a `command` holds only for that command.
fn scope_inside(kind: &str) -> Option<Scope> {
    matches!(
        kind,
        "function_definition" | "command" | "subshell" | "command_substitution" | "do_group" | "c_style_for_statement"
    )
    .then_some(Scope::Local)
}

fn visit(at: &mut Visit) -> Option<()> {
    match at.kind {
        // The grammar takes a pattern such as `-@(a|b)` for one.
        "function_definition" if !at.text_of(at.field("name")?).ends_with(['@', '!', '*', '+']) => {
            at.define(Kind::Function).map(drop)
        }
        "variable_assignment" if at.scope == Scope::Top => {
            let name = at.field("name").filter(|name| name.kind() == "variable_name")?;
            let command = at.ancestor(1).filter(|parent| parent.kind() == "declaration_command").unwrap_or(at.node);
            at.define(constant_or_variable(at.text_of(name)))?.spanning(command);
            None
        }
        _ => None,
    }
}
