//! Bash, in which no block may be empty.

use super::{Fault, Subject};
use crate::check::fault::quoted;

pub fn fault(at: &Subject) -> Option<Fault> {
    if !matches!(at.node.kind(), "if_statement" | "elif_clause" | "else_clause" | "do_group" | "compound_statement") {
        return None;
    }
    let mut children = at.children().peekable();
    while let Some(child) = children.next() {
        let is_end = |kind| matches!(kind, "fi" | "elif_clause" | "else_clause" | "done" | "}");
        if matches!(child.kind(), "then" | "else" | "do" | "{")
            && children.peek().is_none_or(|next| is_end(next.kind()))
        {
            let message = format!("expected a command after {}", quoted(child.kind()));
            return Some(Fault::new(child.start_byte(), message).reaching(at.node.end_byte()));
        }
    }
    None
}
