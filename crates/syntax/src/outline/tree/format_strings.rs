//! The names that Rust's format strings use, as in `println!("{name}")`.

use tree_sitter::Node;

/// How many tokens of a macro's call are read to count the arguments before a string.
const MAX_TOKENS: usize = 256;
/// How far before a width's name its `{` may be.
const MAX_SPECIFIER_BYTES: usize = 64;

/// Whether the content of a string with these `ancestors` is the format of a well-known macro.
pub fn is_format(text: &str, ancestors: &[Node]) -> bool {
    let [.., arguments, string] = ancestors else { return false };
    // The text tells the name, since a call inside another macro is only tokens.
    let called = text.get(..arguments.start_byte()).and_then(|before| before.trim_ascii_end().strip_suffix('!'));
    let Some(called) = called.filter(|_| arguments.kind() == "token_tree") else { return false };
    let position = match called.rsplit(|each: char| !each.is_alphanumeric() && each != '_').next().unwrap_or("") {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => 0,
        "panic" | "todo" | "unimplemented" | "unreachable" | "anyhow" | "bail" => 0,
        "trace" | "debug" | "info" | "warn" | "error" => 0,
        "write" | "writeln" | "assert" | "debug_assert" | "ensure" => 1,
        "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => 2,
        _ => return false,
    };
    let mut cursor = arguments.walk();
    let before = arguments.children(&mut cursor).take(MAX_TOKENS).take_while(|token| token != string);
    before.filter(|token| token.kind() == ",").count() >= position
}

/// Whether the word between `before` and `after` is a value, a width or a precision.
pub fn is_argument(before: &str, after: &str) -> bool {
    let mut backwards = before.bytes().rev();
    if after.starts_with('$') {
        return backwards.take(MAX_SPECIFIER_BYTES).find(|byte| b"{}".contains(byte)) == Some(b'{');
    }
    // `{{` is a brace.
    after.starts_with(['}', ':']) && backwards.by_ref().take_while(|byte| *byte == b'{').count() % 2 == 1
}
