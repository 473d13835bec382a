//! Go, in which a line break after a list's last item ends the statement.

use super::{Fault, Subject};

const LISTS: [&str; 6] = [
    "argument_list",
    "literal_value",
    "parameter_list",
    "type_arguments",
    "type_parameter_list",
    "type_conversion_expression",
];

pub fn fault(at: &Subject) -> Option<Fault> {
    if !LISTS.contains(&at.node.kind()) {
        return None;
    }
    let (last, closer) = at.neighbours().last()?;
    // No statement ends after `...`.
    let is_item = last.is_named() && !at.text_of(last).ends_with("...");
    (is_item && last.end_position().row < closer.start_position().row)
        .then(|| Fault::new(last.end_byte(), "missing \",\" before the line break").reaching(closer.end_byte()))
}
