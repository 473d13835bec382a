//! Keeps text from being read as markup, with as few backslashes as are safe.

/// Where a run of text stands.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub starts_line: bool,
    pub in_table: bool,
}

/// What follows `text` may be markup, but is not more text.
pub fn text(out: &mut String, text: &str, position: Position) {
    escape_text(out, text, position, true);
}

/// As `text`, outside a link and before no `(`. It leaves brackets that can make no link, as in `see [1]`.
pub fn prose(out: &mut String, text: &str, position: Position) {
    let may_link = text.contains(['[', ']']) && ["](", "]:", "[^"].iter().any(|joint| text.contains(joint));
    escape_text(out, text, position, may_link);
}

fn escape_text(out: &mut String, text: &str, position: Position, escapes_brackets: bool) {
    let bytes = text.as_bytes();
    let marker = if position.starts_line { block_marker(bytes) } else { None };
    let mut written = 0;
    for (index, byte) in bytes.iter().enumerate() {
        let next = || bytes.get(index + 1);
        let is_markup = match byte {
            b'`' | b'~' => true,
            b'[' | b']' => escapes_brackets,
            b'*' => !(text[..index].ends_with(' ') && next() == Some(&b' ')),
            b'_' => {
                !(text[..index].ends_with(char::is_alphanumeric)
                    && text[index + 1..].starts_with(char::is_alphanumeric))
            }
            b'\\' => next().is_none_or(u8::is_ascii_punctuation),
            b'<' => next() != Some(&b' '),
            b'&' => starts_entity(&bytes[index + 1..]),
            b'|' if position.in_table => true,
            _ => marker == Some(index),
        };
        if is_markup {
            out.push_str(&text[written..index]);
            out.push('\\');
            written = index;
        }
    }
    out.push_str(&text[written..]);
}

/// The place of the character that would make this line a heading, a list, a quotation, a rule or a table.
fn block_marker(line: &[u8]) -> Option<usize> {
    match line {
        [b'#' | b'+' | b'-' | b':', next, ..] if next.is_ascii_alphanumeric() => None,
        [b'#' | b'+' | b'-' | b':' | b'=' | b'>' | b'|', ..] => Some(0),
        _ => {
            let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
            (digits > 0 && matches!(line[digits..], [b'.' | b')'] | [b'.' | b')', b' ', ..])).then_some(digits)
        }
    }
}

fn starts_entity(after_ampersand: &[u8]) -> bool {
    let name = after_ampersand.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'#').count();
    name > 0 && after_ampersand.get(name) == Some(&b';')
}

/// Writes TeX, in which a backslash cannot escape. What would be a tag, a link, code or the end of a cell to a reader
/// that knows no formulas is spelled in another way that means the same.
pub fn tex(out: &mut String, tex: &str, in_table: bool, in_link: bool) {
    let mut characters = tex.chars().peekable();
    let mut is_escaped = false;
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or('$');
        match character {
            '<' if next.is_ascii_alphabetic() || matches!(next, '/' | '!' | '?') => out.push_str("< "),
            '[' if in_link && !is_escaped => out.push_str("\\lbrack "),
            ']' if in_link && !is_escaped => out.push_str("\\rbrack "),
            ']' if next == '(' => out.push_str("] "),
            '|' if in_table => out.push_str(if is_escaped { "Vert " } else { "\\vert " }),
            '$' | '`' if !is_escaped => out.extend(['\\', character]),
            _ => out.push(character),
        }
        is_escaped = character == '\\' && !is_escaped;
    }
}

/// Writes the `(address "title")` of a link or an image.
pub fn destination(out: &mut String, address: &str, title: Option<&str>, in_table: bool) {
    let bracketed = address.is_empty() && title.is_some() || address.bytes().any(|byte| byte <= b' ' || byte == 0x7f);
    out.push_str(if bracketed { "(<" } else { "(" });
    literal(out, address, if bracketed { &['<', '>'] } else { &['(', ')', '<'] }, in_table);
    out.push_str(if bracketed { ">" } else { "" });
    if let Some(title) = title {
        out.push_str(" \"");
        literal(out, title, &['"'], in_table);
        out.push('"');
    }
    out.push(')');
}

fn literal(out: &mut String, text: &str, delimiters: &[char], in_table: bool) {
    let may_be_markup = |byte| matches!(byte, b'\\' | b'|' | b'&' | b'(' | b')' | b'<' | b'>' | b'"' | b'\n' | b'\r');
    if !text.bytes().any(may_be_markup) {
        return out.push_str(text);
    }
    for (index, character) in text.char_indices() {
        let is_markup = match character {
            '\\' => true,
            '|' => in_table,
            '&' => starts_entity(&text.as_bytes()[index + 1..]),
            '(' | ')' | '<' | '>' | '"' => delimiters.contains(&character),
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(if matches!(character, '\n' | '\r') { ' ' } else { character });
    }
}

/// The length of the longest run of backticks, which a fence has to exceed.
pub fn longest_backticks(code: &str) -> usize {
    code.as_bytes().split(|byte| *byte != b'`').map(<[u8]>::len).max().unwrap_or(0)
}

/// The line that opens and closes a block of this code.
pub fn fence_for(code: &str) -> String {
    "`".repeat((longest_backticks(code) + 1).max(3))
}
