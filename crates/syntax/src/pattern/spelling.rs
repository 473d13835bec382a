//! Writes a pattern so that its grammar takes the variables in it.

use ast_grep_core::Language as _;
use ast_grep_language::SupportLang;

use crate::Language::{self, *};

/// In place of a `$` that begins no variable of the pattern.
pub const LITERAL_DOLLAR: &str = "\u{1}";

/// PHP's own variables in capitals.
pub fn is_superglobal(name: &str) -> bool {
    matches!(name, "GLOBALS" | "_SERVER" | "_GET" | "_POST" | "_FILES" | "_COOKIE" | "_SESSION" | "_REQUEST" | "_ENV")
}

/// The name of a variable that `text` starts with, after its `$`.
pub fn leading_name(text: &str) -> &str {
    let length = text.find(|next| !matches!(next, 'A'..='Z' | '0'..='9' | '_')).unwrap_or(text.len());
    // `$_private` is a name of the code's own.
    let is_private = &text[..length] == "_" && text[length..].starts_with(char::is_alphabetic);
    if is_private || text.starts_with(|first: char| first.is_ascii_digit()) { "" } else { &text[..length] }
}

/// Two texts of the same length.
pub struct Spelling {
    /// The matcher finds the variables in this.
    pub code: String,
    /// The parser gets this.
    pub parsed: String,
}

/// In the order in which to try them.
pub fn spellings(text: &str, language: Language, in_ast_grep: SupportLang) -> Vec<Spelling> {
    let code = in_ast_grep.pre_process_pattern(&mark_literal_dollars(text)).into_owned();
    let sign = in_ast_grep.expando_char();
    let code = if matches!(language, Cpp | Bash) { end_lists_in_bodies(&code, sign) } else { code };
    let spelling = |parsed: &str| Spelling { code: code.clone(), parsed: parsed.replace(LITERAL_DOLLAR, "$") };
    let stand_in = match language {
        // What is assigned to or defined has no `$`.
        Bash => {
            let is_bare = |before: &str, after: &str| {
                after.starts_with('=') || after.starts_with("()") || before.ends_with("for ")
            };
            return vec![spelling(&replace_variables(&code.replace("$$$", "___"), sign, is_bare, "__"))];
        }
        // A name alone is no statement.
        CSharp => {
            let is_body = |before: &str, after: &str| {
                opens_body(before) && after.trim_start().starts_with('}')
                    || after.is_empty() && before.trim_end().ends_with(')')
            };
            return vec![spelling(&replace_variables(&code, sign, is_body, "{}")), spelling(&code)];
        }
        Ruby => code.replace("class µ", "class Aa").replace("module µ", "module Aa"),
        Php => code.replacen('µ', "$a", usize::from(code.starts_with('µ'))),
        // The name of a module is a string.
        Go => replace_variables(&code, sign, |before, _| before == "import ", "\"\""),
        _ => replace_variables(&code, sign, |before, _| before.ends_with("from "), "\"\""),
    };
    [spelling(&code)].into_iter().chain((stand_in != code).then(|| spelling(&stand_in))).collect()
}

fn mark_literal_dollars(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut marked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_escaped = !leading_name(piece).is_empty() && marked.ends_with('\\') && marked.pop().is_some();
        marked.extend([if is_escaped || is_superglobal(leading_name(piece)) { LITERAL_DOLLAR } else { "$" }, piece]);
    }
    marked
}

/// Puts a stand-in of its length, with the two characters of `ends` at its ends, for each variable that `is_meant` picks by
/// the text before and after it.
fn replace_variables(code: &str, sign: char, is_meant: impl Fn(&str, &str) -> bool, ends: &str) -> String {
    let mut replaced = code.to_owned();
    for (start, _) in code.match_indices(sign).filter(|(start, _)| !code[..*start].ends_with(sign)) {
        let after_signs = code[start..].trim_start_matches(sign);
        let end = code.len() - after_signs.len() + leading_name(after_signs).len();
        if end - start >= 2 && is_meant(&code[..start], &code[end..]) {
            let filler = if ends == "{}" { " " } else { "a" };
            replaced.replace_range(start..end, &[&ends[..1], &filler.repeat(end - start - 2), &ends[1..]].concat());
        }
    }
    replaced
}

/// Whether `code` ends with the brace that opens the statements of a function or a branch.
fn opens_body(code: &str) -> bool {
    let head = code.trim_end().strip_suffix('{').unwrap_or_default().trim_end();
    [")", "const", "noexcept", "override", "else", "try", "finally"].iter().any(|end| head.ends_with(end))
}

/// To some grammars, the braces of `f() { $$$ }` hold statements only if the list ends in a semicolon.
fn end_lists_in_bodies(code: &str, sign: char) -> String {
    let list = sign.to_string().repeat(3);
    let mut pieces = code.split(&list);
    let mut ended = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_body = opens_body(&ended);
        let (name, rest) = piece.split_at(leading_name(piece).len());
        ended.extend([&*list, name, if is_body && rest.trim_start().starts_with('}') { ";" } else { "" }, rest]);
    }
    ended
}
