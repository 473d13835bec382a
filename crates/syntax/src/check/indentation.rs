//! Python's rules for lines and blocks, which its grammar does not enforce.

use natives_base::{CancelToken, Result};

use super::{
    MAX_ERRORS,
    fault::{Fault, quoted},
    layout::Layout,
    lexer::is_in_word,
    pace,
};

/// A logical line.
#[derive(Clone, Copy)]
struct Statement<'a> {
    start: usize,
    end: usize,
    indent: u32,
    /// The indent with a tab as one column. Both counts must give the same order.
    margin_bytes: usize,
    keyword: &'a str,
    starts_block: bool,
    /// Its last line of code.
    tail: &'a str,
}

/// The brackets of `layout` pair up.
pub fn faults(layout: &Layout, token: &CancelToken) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    // The last statement of each open block.
    let mut levels: Vec<Statement> = Vec::new();
    // One line out of place upsets the next too.
    let mut follows_fault = false;
    for (step, statement) in statements(layout, token)?.into_iter().enumerate() {
        pace(step, token)?;
        let above = levels.last().copied();
        let mut fault = above.and_then(|above| lacks_operand(above).or_else(|| lacks_body(above, Some(statement))));
        let mut has_left_block = false;
        while let Some(left) = levels.pop_if(|level| level.indent > statement.indent) {
            fault = fault.or_else(|| lacks_handler(left, None));
            has_left_block = true;
        }
        let sibling = levels.pop_if(|level| level.indent == statement.indent);
        let problem = |message| Some(Fault::new(statement.start, message));
        let fault = fault.or_else(|| match (sibling, above) {
            (Some(sibling), _) if sibling.margin_bytes != statement.margin_bytes => {
                problem("the indentation mixes tabs and spaces")
            }
            (Some(sibling), _) => {
                lacks_handler(sibling, Some(statement)).or_else(|| lacks_head(statement, Some(sibling)))
            }
            (None, _) if has_left_block => problem("the indentation matches no outer block"),
            (None, Some(above)) if above.starts_block => lacks_head(statement, None),
            (None, Some(above)) if is_compound(above.keyword) => Some(Fault::new(above.end, "missing \":\"")),
            (None, None) if statement.indent == 0 => lacks_head(statement, None),
            (None, _) => problem("unexpected indent"),
        });
        levels.push(statement);
        let is_echo = std::mem::replace(&mut follows_fault, fault.is_some());
        faults.extend(fault.filter(|_| !is_echo));
        if faults.len() > MAX_ERRORS {
            return Ok(faults);
        }
    }
    let unfinished = levels.last().and_then(|last| lacks_operand(*last).or_else(|| lacks_body(*last, None)));
    faults.extend(unfinished.or_else(|| levels.iter().find_map(|level| lacks_handler(*level, None))));
    Ok(faults)
}

fn statements<'a>(layout: &Layout<'a>, token: &CancelToken) -> Result<Vec<Statement<'a>>> {
    let (mut statements, mut depth) = (Vec::<Statement>::new(), 0);
    let mut delimiters = layout.delimiters.iter().peekable();
    for (index, row) in layout.rows.iter().enumerate() {
        pace(index, token)?;
        let (code, start, end) = (layout.code(index), row.code.start, row.code.end);
        let starts_block = code.ends_with(':');
        match statements.last_mut() {
            Some(last) if depth > 0 => *last = Statement { end, starts_block, tail: code, ..*last },
            _ => {
                let margin_bytes = layout.text[..start].bytes().rev().take_while(|byte| b" \t".contains(byte)).count();
                let keyword = code.split(|each: char| !each.is_alphanumeric() && each != '_').next().unwrap_or("");
                statements.push(Statement {
                    start,
                    end,
                    indent: row.indent,
                    margin_bytes,
                    keyword,
                    starts_block,
                    tail: code,
                });
            }
        }
        while let Some(delimiter) = delimiters.next_if(|delimiter| delimiter.row() == index) {
            depth += if delimiter.is_opener { 1 } else { -1 };
        }
    }
    Ok(statements)
}

fn is_compound(keyword: &str) -> bool {
    let keywords = ["if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async"];
    keywords.contains(&keyword)
}

/// The grammar would take the operand from the next line.
fn lacks_operand(Statement { tail, end, .. }: Statement) -> Option<Fault> {
    fn last_word(code: &str) -> &str {
        &code[code.len() - code.bytes().rev().take_while(|byte| is_in_word(*byte)).count()..]
    }
    let before = tail.trim_end_matches(['=', '+', '-', '*', '/', '%', '&', '|', '^', '<', '>', '@', '~', '.']);
    let (last, is_open) = match &tail[before.len()..] {
        "" => (last_word(tail), matches!(last_word(tail), "and" | "or" | "not" | "in" | "is" | "as" | "import")),
        "*" => ("*", last_word(before.trim_end_matches([' ', '\t', '\n', '\\'])) != "import"),
        // As in `1.` and `x=...`.
        signs if signs.ends_with('.') => {
            (signs, signs == "." && !last_word(before).starts_with(|first: char| first.is_ascii_digit()))
        }
        signs => (signs, true),
    };
    is_open.then(|| Fault::new(end, format!("something is missing after {}", quoted(last))))
}

fn lacks_body(head: Statement, next: Option<Statement>) -> Option<Fault> {
    let is_empty = head.starts_block && next.is_none_or(|next| next.indent <= head.indent);
    let fault = || Fault::new(head.end - 1, "expected an indented block after \":\"");
    is_empty.then(|| fault().reaching(next.map_or(head.end, |next| next.start)))
}

fn lacks_handler(head: Statement, next: Option<Statement>) -> Option<Fault> {
    let is_alone = head.keyword == "try" && next.is_none_or(|next| !matches!(next.keyword, "except" | "finally"));
    is_alone.then(|| Fault::new(head.start, "\"try\" has no \"except\" or \"finally\""))
}

fn lacks_head(branch: Statement, sibling: Option<Statement>) -> Option<Fault> {
    let heads: &[&str] = match branch.keyword {
        "elif" => &["if", "elif"],
        "else" => &["if", "elif", "for", "while", "except", "async"],
        "except" => &["try", "except"],
        "finally" => &["try", "except", "else"],
        _ => return None,
    };
    sibling
        .is_none_or(|sibling| !heads.contains(&sibling.keyword))
        .then(|| Fault::unexpected(branch.start, branch.keyword))
}
