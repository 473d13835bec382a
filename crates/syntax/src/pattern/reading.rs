//! Reads a pattern as code.
//!
//! ast-grep parses a pattern as a whole file. So to it `free($A)` in C names a type, and a method is no code at all. Here
//! a pattern is also parsed where a part of a file can stand, as in a function or in a class.

use ast_grep_core::{Language as _, Pattern, matcher::PatternNode, meta_var::MetaVariable};
use ast_grep_language::SupportLang;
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

/// The text before and after each place where a pattern may stand. The first is a file, as for ast-grep.
#[rustfmt::skip]
fn contexts(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        TypeScript | Tsx | JavaScript => &[
            ("", ""), ("try {} ", ""), ("type A = ", "\n;"), ("(", "\n)"), ("({", "\n})"), ("class A {", "\n}"),
            ("switch (a) {", "\n}"), ("", "\nclass A {}"),
        ],
        Python => &[("", ""), ("{", "\n}"), ("try: pass\n", ""), ("if a: pass\n", ""), ("", "\ndef a(): pass")],
        Rust => &[
            ("", ""), ("fn a() {", "\n}"), ("fn a() { match a {", "\n} }"), ("type A = ", "\n;"), ("struct A {", "\n}"),
        ],
        Go => &[("", "\n"), ("var _ = ", "\n"), ("func a() {\n", "\n}\n"), ("func a() { switch {\n", "\n} }\n")],
        Java => &[
            ("", ""), ("class A { int a = ", "\n; }"), ("try {} ", ""), ("class A {", "\n}"), ("", "\nclass A {}"),
        ],
        C | Cpp => &[
            ("", ""), ("void a() { return ", "\n; }"), ("void a() {", "\n}"), ("void a() {", "\n; }"),
            ("void a() { try {} ", "\n}"), ("struct A {", "\n};"),
        ],
        CSharp => &[
            ("", ""), ("class A { int a = ", "\n; }"), ("try {} ", ""), ("class A {", "\n}"),
            ("class A { A() {", "\n; } }"), ("", "\nclass A {}"),
        ],
        Ruby => &[("", ""), ("{", "\n}"), ("begin\n", "\nend"), ("case a\n", "\nend")],
        Php => &[("<?php ", ""), ("<?php ", "\n;"), ("<?php class A {", "\n}"), ("<?php try {} ", "")],
        Bash | Markdown | Json => &[("", "")],
    }
}

/// At the top of a file, a call, an object, a property, a type or a method is taken for one of these. Both are searched for.
fn has_second_reading(kind: &str, code: &str) -> bool {
    match kind {
        "macro_type_specifier" | "type_conversion_expression" | "statement_block" | "labeled_statement" => true,
        "instantiation_expression" | "local_function_statement" => true,
        "declaration" => code.ends_with(')'),
        _ => false,
    }
}

/// At least one, or what is wrong with the pattern.
pub fn all(text: &str, language: Language, token: &CancelToken) -> Result<Verdict<Vec<Reading>>> {
    let is_type = ["struct ", "union ", "enum ", "class "].iter().any(|start| text.starts_with(start));
    if matches!(language, C | Cpp) && is_type && text.ends_with("};") && !text.contains('=') {
        return Ok(Err("the last semicolon is no part of a type, so leave it out".into()));
    }
    let code = language.in_ast_grep().ok_or_else(|| no_tree(language))?.pre_process_pattern(text);
    let code = if language == Cpp { end_lists_in_bodies(&code) } else { code.into() };
    let (mut readings, mut problem) = (Vec::<Reading>::new(), None);
    let stand_in = with_stand_ins(&code, language);
    let spellings = [&code].into_iter().chain(&stand_in);
    for (parsed, context) in
        spellings.flat_map(|parsed| contexts(language).iter().map(move |context| (parsed, context)))
    {
        match read(&code, parsed, *context, language, token)? {
            Ok((reading, _)) if readings.first().is_some_and(|first| first.kind == reading.kind) => {}
            // A type of an object is no second reading of a block.
            Ok((_, kind)) if kind == "object_type" && !readings.is_empty() => {}
            Ok((reading, kind)) => {
                readings.push(reading);
                if readings.len() > 1 || !has_second_reading(&kind, &code) {
                    break;
                }
            }
            Err(found) => problem = problem.or(Some(found)),
        }
    }
    Ok(problem.filter(|_| readings.is_empty()).map_or(Ok(readings), Err))
}

/// Of the same length, with plain names where the grammar takes no variable: for a class in Ruby, and a command in bash.
fn with_stand_ins(code: &str, language: Language) -> Option<String> {
    match language {
        Ruby => Some(code.replace("class µ", "class Aa").replace("module µ", "module Aa")),
        Bash => Some(code.replace("$$$", "___").replacen('$', "_", usize::from(code.starts_with('$')))),
        _ => None,
    }
}

/// To C++, the braces of `void f() { $$$ }` hold a variable's first value, unless the list ends in a semicolon.
fn end_lists_in_bodies(code: &str) -> String {
    let list = SupportLang::Cpp.expando_char().to_string().repeat(3);
    let mut pieces = code.split(&list);
    let mut ended = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let head = ended.trim_end().strip_suffix('{').unwrap_or_default().trim_end();
        let is_body = [")", "const", "noexcept", "override"].iter().any(|end| head.ends_with(end));
        let (name, rest) =
            piece.split_at(piece.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(piece.len()));
        ended.extend([&*list, name, if is_body && rest.trim_start().starts_with('}') { ";" } else { "" }, rest]);
    }
    ended
}

/// What is wrong with a pattern is no failure of the work.
pub type Verdict<T> = std::result::Result<T, String>;

/// With the name of its kind. `parsed` stands for `code` before the parser.
fn read(
    code: &str,
    parsed: &str,
    (before, after): (&str, &str),
    language: Language,
    token: &CancelToken,
) -> Result<Verdict<(Reading, String)>> {
    let (text, tree) = ([before, code, after].concat(), parse(&[before, parsed, after].concat(), language, token)?);
    let in_ast_grep = language.in_ast_grep().ok_or_else(|| no_tree(language))?;
    let (mut whole, mut problem) = (None, None);
    walk(tree.root(), token, |node, ancestors| {
        if ancestors.len() > MAX_DEPTH {
            return Err(Error::limit(format!("Invalid pattern: it is nested more than {MAX_DEPTH} levels deep")));
        }
        let own = text.get(node.byte_range()).unwrap_or_default();
        let is_variable = in_ast_grep.extract_meta_var(own).is_some();
        let spans_it = node.start_byte() == before.len() && own.trim_end().len() == code.len();
        if spans_it && !ancestors.is_empty() && !is_sequence(node) {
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
        return Ok(Err(problem.unwrap_or(lacking.into())));
    };
    let root = Document::root(Source::unnamed(&text, language), &tree, token);
    let mut pattern = Pattern::from(Document::node(&root, node));
    Document::check(&root)?;
    let (mut variables, mut tokens) = (Vec::new(), Vec::new());
    list_leaves(&mut pattern.node, &mut variables, &mut tokens);
    let kind = match &pattern.node {
        list if words::is_list(list) => return Ok(Err("a list cannot stand alone".into())),
        PatternNode::MetaVar { .. } => None,
        PatternNode::Terminal { kind_id, .. } | PatternNode::Internal { kind_id, .. } => Some(*kind_id),
    };
    let words = words::required(&pattern.node, language);
    Ok(Ok((Reading { pattern, kind, variables, tokens, words }, node.kind().into())))
}

/// Statements in a row, for which some grammars have a node of their own.
fn is_sequence(node: Node) -> bool {
    matches!(node.kind(), "statement_list" | "body_statement" | "block_body") && node.named_child_count() > 1
}

fn list_leaves(node: &mut PatternNode, variables: &mut Vec<MetaVariable>, tokens: &mut Vec<String>) {
    // `$$$;` is a list of statements, and not one statement.
    if let PatternNode::Internal { children, .. } = node
        && let [list, PatternNode::Terminal { text, .. }] = &children[..]
        && words::is_list(list)
        && text == ";"
    {
        *node = list.clone();
    }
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
