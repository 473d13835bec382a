//! Pieces of Markdown that every format writes. A document's own text always stays text.

use natives_html::escape::{self, Position};

/// Text that begins a line, and has no line break.
pub fn paragraph(text: &str) -> String {
    let mut markdown = String::with_capacity(text.len());
    escape::prose(&mut markdown, text.trim(), Position { starts_line: true, in_table: false });
    markdown
}

/// From text that is already escaped.
pub fn heading(level: usize, mut text: String) -> String {
    // Markdown drops such signs at the end.
    let rest = text.trim_end_matches('#');
    if rest.len() < text.len() && (rest.is_empty() || rest.ends_with([' ', '\t'])) {
        text.insert(rest.len(), '\\');
    }
    format!("{} {text}", "#".repeat(level.min(6)))
}

/// The text of a table's cell, which may have line breaks.
pub fn cell(text: &str) -> String {
    let mut markdown = String::with_capacity(text.len());
    for (index, line) in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).enumerate() {
        markdown.push_str(if index > 0 { "<br>" } else { "" });
        escape::prose(&mut markdown, line, Position { starts_line: false, in_table: true });
    }
    markdown
}

/// From the Markdown of each cell.
pub fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut markdown = String::from("|");
    for cell in cells {
        markdown.extend([" ", cell.as_ref(), " |"]);
    }
    markdown
}

/// The line under a table's first row.
pub fn header_rule(columns: usize) -> String {
    row(std::iter::repeat_n("---", columns))
}

pub fn code_block(language: &str, code: &str) -> String {
    let fence = escape::fence_for(code);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end_matches('\n'))
}
