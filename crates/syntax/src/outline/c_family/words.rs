//! What a word is likely to be, with no macro expanded and no type known.

use crate::outline::Kind;

const MAX_TAG_BYTES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    /// A type by itself.
    Type,
    /// A type with the parentheses after it.
    TypeOf,
    /// It starts a struct, a union, a class or an enum.
    Tag(Kind),
    /// It says nothing that an outline needs.
    Qualifier,
    /// Nor does this, or any parentheses after it.
    Attribute,
    Typedef,
    Extern,
    Constexpr,
    Friend,
    Using,
    Concept,
    Namespace,
    Template,
    Requires,
    Operator,
    Access,
    Catch,
}

pub fn keyword(word: &str, is_cpp: bool) -> Option<Keyword> {
    use Keyword::*;
    Some(match word {
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned" | "_Bool" => Type,
        "typeof" | "__typeof" | "__typeof__" | "decltype" => TypeOf,
        "struct" => Tag(Kind::Struct),
        "union" => Tag(Kind::Union),
        "enum" => Tag(Kind::Enum),
        "static" | "inline" | "const" | "volatile" | "register" | "restrict" | "thread_local" | "_Thread_local"
        | "__inline" | "__inline__" | "__restrict" | "__extension__" => Qualifier,
        "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "asm" | "__asm" | "__asm__"
        | "_Pragma" | "__pragma" => Attribute,
        // These follow a name, and nothing else tells them from a name such as `__pad`.
        "__packed"
        | "__aligned"
        | "__read_mostly"
        | "__ro_after_init"
        | "__initdata"
        | "__initconst"
        | "__unused"
        | "__maybe_unused"
        | "____cacheline_aligned"
        | "____cacheline_aligned_in_smp" => Attribute,
        "typedef" => Typedef,
        "extern" => Extern,
        "constexpr" => Constexpr,
        _ if !is_cpp => return None,
        "auto" => Type,
        "class" => Tag(Kind::Class),
        "virtual" | "mutable" | "typename" | "consteval" | "constinit" | "export" | "try" => Qualifier,
        "explicit" | "noexcept" | "throw" => Attribute,
        "friend" => Friend,
        "using" => Using,
        "concept" => Concept,
        "namespace" => Namespace,
        "template" => Template,
        "requires" => Requires,
        "operator" => Operator,
        "public" | "protected" | "private" => Access,
        "catch" => Catch,
        _ => return None,
    })
}

pub fn is_in_capitals(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

pub fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__") || is_in_capitals(word)
}

/// For a macro alone on its line: it is whole without a semicolon, and no attribute or type of what follows.
pub fn looks_like_statement(word: &str) -> bool {
    const PARTS: [&str; 16] = [
        "BEGIN",
        "END",
        "NAMESPACE",
        "DECLARE",
        "DEFINE",
        "OBJECT",
        "GADGET",
        "PROPERTY",
        "ENUM",
        "FLAG",
        "DISABLE",
        "DISALLOW",
        "PUSH",
        "POP",
        "PRAGMA",
        "WARNING",
    ];
    is_in_capitals(word) && word.contains('_') && word.split('_').any(|part| PARTS.contains(&part))
}

/// Linux's macros whose last argument is some of a struct's fields.
pub fn holds_fields(word: &str) -> bool {
    matches!(word, "struct_group" | "struct_group_attr" | "struct_group_tagged" | "__struct_group")
}

/// It is asked for each line of each function, so it knows only the usual ways to write one.
#[inline]
pub fn starts_type(line: &[u8]) -> bool {
    let tag: &[u8] = match line.first() {
        Some(b't') => return line.starts_with(b"typedef "),
        Some(b'u') if line.starts_with(b"using ") => return true,
        Some(b'u') => b"union ",
        Some(b's') => b"struct ",
        Some(b'c') => b"class ",
        Some(b'e') => b"enum ",
        _ => return false,
    };
    line.strip_prefix(tag).is_some_and(|rest| {
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_ \t\n".contains(byte) || !byte.is_ascii();
        !rest.starts_with(b"{")
            && matches!(rest.iter().take(MAX_TAG_BYTES).find(|byte| !is_in_name(byte)), Some(b'{' | b':'))
    })
}
