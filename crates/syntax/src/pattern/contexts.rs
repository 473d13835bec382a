//! Where in a file a pattern may stand.
//!
//! ast-grep parses a pattern as a whole file. So to it `free($A)` in C names a type, and a method is no code at all. Here
//! a pattern is also parsed where a part of a file can stand, as in a function or in a class.

use crate::Language::{self, *};

/// The text before and after each place. The first is a file, as for ast-grep.
#[rustfmt::skip]
pub fn contexts(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        TypeScript | Tsx | JavaScript => &[
            ("", ""), ("try {} ", ""), ("(", "\n)"), ("({", "\n})"), ("class A {", "\n}"), ("switch (a) {", "\n}"),
            ("type A = ", "\n;"), ("type A = {", "\n}"), ("function a(", "\n) {}"), ("let ", "\n;"), ("<a ", "\n/>"),
            ("", "\nclass A {}"),
        ],
        Python => &[
            ("", ""), ("{", "\n}"), ("a(", "\n)"), ("def a(", "\n): pass"), ("try: pass\n", ""), ("if a: pass\n", ""),
            ("", "\ndef a(): pass"),
        ],
        Rust => &[
            ("", ""), ("fn a() {", "\n}"), ("fn a() { match a {", "\n} }"), ("type A = ", "\n;"), ("struct A {", "\n}"),
            ("fn a(", "\n) {}"), ("const A: A = A {", "\n};"),
        ],
        Go => &[
            ("", "\n"), ("var _ = ", "\n"), ("var _ ", "\n"), ("var _ = A{", "}\n"), ("func a() {\n", "\n}\n"),
            ("func a() { switch {\n", "\n} }\n"),
        ],
        Java => &[
            ("", ""), ("class A { int a = ", "\n; }"), ("try {} ", ""), ("class A {", "\n}"), ("class A { ", " a; }"),
            ("", "\nclass A {}"),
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
        Php => &[
            ("<?php ", ""), ("<?php ", "\n;"), ("<?php [", "\n];"), ("<?php class A {", "\n}"), ("<?php try {} ", ""),
        ],
        Bash | Markdown | Json => &[("", "")],
    }
}

/// Whether what is a `kind` at the top of a file is as likely to be meant as something else: a call, an object, a property,
/// a type, a member or an argument. Then both are searched for.
pub fn is_ambiguous(kind: &str, code: &str, language: Language) -> bool {
    let starts = |words: &[&str]| code.split_whitespace().next().is_some_and(|first| words.contains(&first));
    let has_tight_equals = code.split_once('=').is_some_and(|(name, _)| !name.ends_with(' '));
    match (language, kind) {
        (C | Cpp, _) => kind == "macro_type_specifier" || kind == "declaration" && code.ends_with(')'),
        (_, "identifier" | "statement_block" | "labeled_statement" | "instantiation_expression") => true,
        (TypeScript | Tsx, "binary_expression") => code.contains(" | "),
        (TypeScript | Tsx | JavaScript, "assignment_expression") => has_tight_equals,
        (Python, "assignment") => has_tight_equals || !code.contains('='),
        (Go, "type_conversion_expression" | "selector_expression" | "qualified_type") => true,
        (CSharp, "local_function_statement" | "collection_expression") => true,
        (Java | CSharp, _) => starts(&["public", "protected", "private", "internal", "static"]),
        (Ruby, _) => kind == "match_pattern" || starts(&["rescue", "when"]),
        _ => false,
    }
}

/// Whether to search for a `kind` too, once the pattern has been read as a `first`.
pub fn is_other_reading(first: &str, kind: &str) -> bool {
    match first {
        "identifier" => kind.contains("type"),
        "statement_block" => kind == "object",
        _ => true,
    }
}
