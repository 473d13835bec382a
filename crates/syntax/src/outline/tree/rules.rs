//! What differs between the languages.

mod bash;
mod csharp;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;

use natives_base::Result;

use super::collect::{Scope, Visit};
use crate::{
    Language::{self, *},
    language::unsupported,
    outline::Kind,
};

pub struct Rules {
    /// Lists what a node defines. It returns an `Option` only so that it can leave with `?`.
    pub visit: fn(&mut Visit) -> Option<()>,
    /// For a kind of node that starts a scope.
    pub scope_inside: fn(&str) -> Option<Scope>,
    /// The kinds of decorators, attributes and annotations.
    pub attributes: &'static [&'static str],
    /// The kinds of names that do not end in `identifier`.
    pub other_identifiers: &'static [&'static str],
    /// What may stand before a name in its node, and leave it the same name.
    pub sigils: &'static [&'static str],
}

impl Rules {
    pub fn of(language: Language) -> Result<&'static Self> {
        Ok(match language {
            TypeScript | Tsx | JavaScript => &javascript::RULES,
            Python => &python::RULES,
            Rust => &rust::RULES,
            Go => &go::RULES,
            Java => &java::RULES,
            CSharp => &csharp::RULES,
            Ruby => &ruby::RULES,
            Php => &php::RULES,
            Bash => &bash::RULES,
            C | Cpp | Markdown | Json => {
                return Err(unsupported(format_args!("There are no rules for trees of {}", language.name())));
            }
        })
    }
}

/// For a language in which only capitals mark a constant.
fn constant_or_variable(name: &str) -> Kind {
    let is_in_capitals = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    if is_in_capitals { Kind::Constant } else { Kind::Variable }
}
