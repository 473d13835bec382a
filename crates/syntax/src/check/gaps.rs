//! Valid code that the grammars refuse. Each entry can go once its grammar has learnt the syntax.

use super::fault::Fault;
use crate::{Language::*, Source};

/// Whether the text is of a kind in which the grammar's errors say nothing.
pub fn is_beyond_grammar(Source { text, language, name }: Source) -> bool {
    let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    match language {
        // Any name can be a macro.
        C | Cpp => true,
        JavaScript => has(&["@flow", "@noflow", "\nimport type ", "\nexport type "]),
        TypeScript => name.contains(".d.") || has_bare_call_signature(text),
        // A branch can hold a part of a statement.
        CSharp => has(&["#if", " extension(", " extension<"]),
        _ => false,
    }
}

/// One that starts with type parameters, below a member that has no `;`.
fn has_bare_call_signature(text: &str) -> bool {
    let is_comment = |line: &str| line.starts_with(['/', '*']);
    let lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty() && !is_comment(line));
    lines.clone().zip(lines.skip(1)).any(|(above, line)| {
        let starts_parameters = line.strip_prefix('<').is_some_and(|rest| {
            rest.chars().next().is_none_or(|first| first.is_ascii_uppercase()) || rest.starts_with("const ")
        });
        starts_parameters && !above.ends_with([';', ',', '{', '(', '=', ':'])
    })
}

/// Whether the lines of `fault` look like syntax that the grammar lacks.
pub fn may_be_valid(Source { text, language, .. }: Source, fault: &Fault) -> bool {
    let line_start = |at| text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |line_break| line_break + 1);
    let (from, to) = (line_start(fault.span.start), text.floor_char_boundary(fault.span.end));
    let end = text[to..].find('\n').map_or(text.len(), |length| to + length);
    let (lines, token) = (&text[from..end], &text[text.floor_char_boundary(fault.at)..]);
    let has = |marks: &[&str]| marks.iter().any(|mark| lines.contains(mark));
    let starts =
        |marks: &[&str]| lines.lines().any(|line| marks.iter().any(|mark| line.trim_start().starts_with(mark)));
    let next = text[end..].lines().find(|line| !line.trim().is_empty()).unwrap_or("");
    // A bare `&` in JSX, a `[` that starts a line with no `;` above it, and what came after ES2022.
    let is_script_gap = || {
        token.starts_with('&')
            || starts(&["["])
            || next.trim_start().starts_with('[')
            || has(&[" with {", " assert {", "import defer ", "import source ", "accessor ", "using ", "String.raw"])
    };
    match language {
        JavaScript => is_script_gap() || has(&[" as "]),
        TypeScript | Tsx => {
            is_script_gap()
                || has(&["<in ", "<out ", ", in ", ", out ", "import(", "keyof readonly"])
                || has(&["abstract override", "(any)", "export default function", ">`"])
                || starts(&["in ", "out ", "in:", "in?:", "abstract:", "abstract?:"])
        }
        Python => {
            let is_default_type =
                token.starts_with('=') && has(&["["]) && starts(&["type ", "class ", "def ", "async def "]);
            is_default_type || starts(&["lazy "])
        }
        Rust => {
            has(&["#[", "$", "~", "try!", "str!", "safe fn ", "safe static ", "for<", " where ", "become "])
                || has(&["macro ", "trait ", "impl const ", "[const]"])
                || starts(&["where", "():", "---"])
                || next.trim_start().starts_with("#[")
        }
        Go => has(&["new("]) || starts(&["func ("]) && has(&[" any]"]),
        Java => has(&["case ", "instanceof ", "import module ", "super(", "this(", " ...", ".@"]),
        CSharp => {
            has(&["?.", "?[", "? [", ")[", "is [", "allows ref ", "operator ", "async:", "*("]) || starts(&["#:"])
        }
        Ruby => starts(&["def "]) && has(&[" = "]),
        Php => has(&["(void)"]),
        C | Cpp | Bash | Markdown | Json => false,
    }
}
