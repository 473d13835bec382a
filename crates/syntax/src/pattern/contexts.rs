//! What each grammar needs to take a pattern for what it looks like.
//!
//! ast-grep parses a pattern as a whole file. So to it `free($A)` in C names a type, and a method is no code at all. Here
//! a pattern is also parsed where a part of a file can stand, as in a function or in a class.

use ast_grep_core::Language as _;
use ast_grep_language::SupportLang;

use crate::Language::{self, *};

/// The text before and after each place where a pattern may stand. The first is a file, as for ast-grep.
#[rustfmt::skip]
pub fn contexts(language: Language) -> &'static [(&'static str, &'static str)] {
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
pub fn has_second_reading(kind: &str, code: &str) -> bool {
    match kind {
        "macro_type_specifier" | "type_conversion_expression" | "statement_block" | "labeled_statement" => true,
        "instantiation_expression" | "local_function_statement" => true,
        "declaration" => code.ends_with(')'),
        _ => false,
    }
}

/// Of the same length, with what the grammar needs in place of a variable: a class in Ruby, a command in bash, and
/// what is assigned to in PHP.
pub fn with_stand_ins(code: &str, language: Language) -> Option<String> {
    match language {
        Ruby => Some(code.replace("class µ", "class Aa").replace("module µ", "module Aa")),
        Bash => Some(code.replace("$$$", "___").replacen('$', "_", usize::from(code.starts_with('$')))),
        Php => Some(code.replacen('µ', "$a", usize::from(code.starts_with('µ')))),
        _ => None,
    }
}

/// To C++, the braces of `void f() { $$$ }` hold a variable's first value, unless the list ends in a semicolon.
pub fn end_lists_in_bodies(code: &str) -> String {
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
