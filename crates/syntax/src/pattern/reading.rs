//! Reads a pattern as code.
//!
//! ast-grep parses a pattern as a whole file. So to it `free($A)` in C names a type, and a method is no code at all. Here
//! a pattern is also parsed where a part of a file can stand, as in a function or in a class.

use ast_grep_core::{Language as _, Pattern, matcher::PatternNode, meta_var::MetaVariable};
use natives_base::{CancelToken, Error, Result};
use tree_sitter::Node;

use super::{document::Document, words};
use crate::{
    Language::{self, *},
    Source,
    language::no_tree,
    parse::{Step, parse, walk},
};

/// The matcher recurses over a pattern.
const MAX_DEPTH: usize = 100;

pub struct Reading {
    pub pattern: Pattern,
    /// Of every node that matches. `None` if the pattern is one variable.
    pub kind: Option<u16>,
    /// Each once. `$_` and `$$$` get a number for a name, so that a rewrite knows what they have matched.
    pub variables: Vec<MetaVariable>,
    /// The text of its tokens.
    pub tokens: Vec<String>,
    pub words: Vec<String>,
}

impl Reading {
    pub fn has_words_in(&self, text: &str) -> bool {
        self.words.iter().all(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
    }

    /// Those of `variables`, and `None` for one that the caller has not named.
    pub fn names(&self) -> impl Iterator<Item = Option<&str>> {
        self.variables.iter().map(|variable| match variable {
            MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) => {
                Some(&**name).filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()))
            }
            _ => None,
        })
    }
}

/// The text before and after each place where a pattern may stand. The first is a file.
fn contexts(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        TypeScript | Tsx | JavaScript => &[
            ("", ""),
            ("(", "\n)"),
            ("class A {", "\n}"),
            ("({", "\n})"),
            ("switch (a) {", "\n}"),
            ("try {} ", ""),
            ("", "\nclass A {}"),
        ],
        Python => &[("", ""), ("{", "\n}"), ("try: pass\n", ""), ("if a: pass\n", ""), ("", "\ndef a(): pass")],
        Rust => &[
            ("", ""),
            ("fn a() {", "\n}"),
            ("fn a() { match a {", "\n} }"),
            ("type A = ", "\n;"),
            ("struct A {", "\n}"),
        ],
        Go => &[("", "\n"), ("var _ = ", "\n"), ("func a() {\n", "\n}\n"), ("func a() { switch {\n", "\n} }\n")],
        Java => &[
            ("", ""),
            ("class A { int a = ", "\n; }"),
            ("class A {", "\n}"),
            ("class A {{ try {} ", "\n}}"),
            ("", "\nclass A {}"),
        ],
        C => &[("", ""), ("void a() { return ", "\n; }"), ("void a() {", "\n}"), ("void a() {", "\n; }")],
        Cpp => &[
            ("", ""),
            ("void a() { return ", "\n; }"),
            ("void a() {", "\n}"),
            ("void a() {", "\n; }"),
            ("class A {", "\n};"),
            ("void a() { try {} ", "\n}"),
        ],
        CSharp => &[
            ("", ""),
            ("class A { int a = ", "\n; }"),
            ("class A {", "\n}"),
            ("class A { A() {", "\n; } }"),
            ("try {} ", ""),
            ("", "\nclass A {}"),
        ],
        Ruby => &[("", ""), ("a(", "\n)"), ("begin\n", "\nend"), ("case a\n", "\nend")],
        Php => &[("<?php ", ""), ("<?php ", "\n;"), ("<?php class A {", "\n}"), ("<?php try {} ", "")],
        Bash | Markdown | Json => &[("", "")],
    }
}

/// At least one.
pub fn all(text: &str, language: Language, token: &CancelToken) -> Result<Vec<Reading>> {
    let invalid = |problem: &str| Error::pattern(format!("Invalid pattern for {}: {problem}", language.name()));
    let code = language.in_ast_grep().ok_or_else(|| no_tree(language))?.pre_process_pattern(text);
    let (mut readings, mut problem) = (Vec::<Reading>::new(), None);
    for (before, after) in contexts(language) {
        match read(before, &code, after, language, token)? {
            Ok((reading, kind)) => {
                // Each of these is also a call or an object, which is more often meant.
                let is_ambiguous = matches!(
                    kind.as_str(),
                    "macro_type_specifier" | "type_conversion_expression" | "statement_block" | "function_declarator"
                );
                if readings.iter().all(|known| known.kind != reading.kind) {
                    readings.push(reading);
                }
                if !is_ambiguous {
                    break;
                }
            }
            Err(found) => problem = problem.or(Some(found)),
        }
    }
    match problem {
        Some(problem) if readings.is_empty() => Err(invalid(&problem)),
        _ => Ok(readings),
    }
}

const HINT: &str = "Write one whole expression, statement or declaration, with $NAME for a part and $$$NAME for a list, as in `log($LEVEL, $$$REST)`";

/// With the name of its kind, or what is wrong with it.
fn read(
    before: &str,
    code: &str,
    after: &str,
    language: Language,
    token: &CancelToken,
) -> Result<std::result::Result<(Reading, String), String>> {
    let text = [before, code, after].concat();
    let (range, tree) = (before.len()..before.len() + code.len(), parse(&text, language, token)?);
    let in_ast_grep = language.in_ast_grep().ok_or_else(|| no_tree(language))?;
    let (mut whole, mut problem) = (None, None);
    walk(tree.root(), token, |node, ancestors| {
        if ancestors.len() > MAX_DEPTH {
            return Err(Error::limit(format!("Invalid pattern: it is nested more than {MAX_DEPTH} levels deep")));
        }
        let own = &text[node.byte_range()];
        let is_variable = in_ast_grep.extract_meta_var(own).is_some();
        let spans_it = node.start_byte() == range.start && own.trim_end().len() == code.len();
        if spans_it && !ancestors.is_empty() && !is_list(node) {
            whole = Some(node);
        }
        // A pattern need not end its statement, and a list needs no end either.
        if node.is_missing() && node.kind() != ";" {
            problem.get_or_insert_with(|| format!("it lacks {:?}", node.kind()));
        } else if node.is_error() && !is_variable && !(spans_it && node.child_count() == 1) {
            problem.get_or_insert_with(|| "it does not parse".into());
        }
        Ok(if is_variable { Step::PassOver } else { Step::Enter })
    })?;
    let Some(node) = whole.filter(|node| {
        problem.is_none() && !code.is_empty() && (!node.is_error() || in_ast_grep.extract_meta_var(code).is_some())
    }) else {
        let lacking =
            if code.is_empty() { "it is empty" } else { "it is several statements, and a pattern matches one" };
        return Ok(Err(format!("{}. {HINT}", problem.as_deref().unwrap_or(lacking))));
    };
    let root = Document::root(Source::unnamed(&text, language), &tree, token);
    let mut pattern = Pattern::from(Document::node(&root, node));
    Document::check(&root)?;
    let kind = match &pattern.node {
        PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) } => {
            return Ok(Err(format!("a list cannot stand alone. {HINT}")));
        }
        PatternNode::MetaVar { .. } => None,
        PatternNode::Terminal { kind_id, .. } | PatternNode::Internal { kind_id, .. } => Some(*kind_id),
    };
    let (words, mut variables, mut tokens) = (words::required(&pattern.node, language), Vec::new(), Vec::new());
    list_leaves(&mut pattern.node, &mut variables, &mut tokens);
    Ok(Ok((Reading { pattern, kind, variables, tokens, words }, node.kind().into())))
}

/// Statements in a row, for which some grammars have a node of their own.
fn is_list(node: Node) -> bool {
    matches!(node.kind(), "statement_list" | "body_statement") && node.named_child_count() > 1
}

fn list_leaves(node: &mut PatternNode, variables: &mut Vec<MetaVariable>, tokens: &mut Vec<String>) {
    match node {
        PatternNode::Internal { children, .. } => {
            children.iter_mut().for_each(|child| list_leaves(child, variables, tokens))
        }
        PatternNode::Terminal { text, .. } => tokens.push(text.clone()),
        PatternNode::MetaVar { meta_var } => {
            match meta_var {
                MetaVariable::Dropped(is_named) => {
                    *meta_var = MetaVariable::Capture(variables.len().to_string(), *is_named)
                }
                MetaVariable::Multiple => *meta_var = MetaVariable::MultiCapture(variables.len().to_string()),
                _ => {}
            }
            if !variables.contains(meta_var) {
                variables.push(meta_var.clone());
            }
        }
    }
}
