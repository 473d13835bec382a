//! Python 3.

use super::{Fault, Subject};
use crate::word::is_in_word;

const OLD_PRINT: &str = "\"print\" needs brackets in Python 3";

pub(super) fn fault(at: &Subject) -> Option<Fault> {
    match at.node.kind() {
        "argument_list" => late_positional_argument(at),
        "parameters" | "lambda_parameters" => late_required_parameter(at),
        "print_statement" => old_print(at),
        _ => None,
    }
}

/// Whether a text with these faults prints as Python 2 does.
pub fn has_old_print(text: &str, faults: &[Fault]) -> bool {
    faults.iter().any(is_old_print) || text.contains("print >>")
}

pub fn is_old_print(fault: &Fault) -> bool {
    fault.class == OLD_PRINT
}

fn late_positional_argument(at: &Subject) -> Option<Fault> {
    let is_keyword = |argument| at.text_of(argument).starts_with("**") || argument.kind() == "keyword_argument";
    let arguments = at.children().filter(|child| child.is_named());
    let late = arguments
        .skip_while(|argument| !is_keyword(*argument))
        .find(|argument| !is_keyword(*argument) && !at.text_of(*argument).starts_with('*'))?;
    Some(Fault::new(late.start_byte(), "a positional argument follows a keyword argument"))
}

fn late_required_parameter(at: &Subject) -> Option<Fault> {
    let late = at
        .children()
        .take_while(|parameter| !at.text_of(*parameter).starts_with('*'))
        .skip_while(|parameter| !parameter.kind().ends_with("default_parameter"))
        .find(|parameter| matches!(parameter.kind(), "identifier" | "typed_parameter"))?;
    Some(Fault::new(late.start_byte(), "a parameter without a default follows one with a default"))
}

/// `print (a), b`, `print -1` and `print >>f` are expressions in Python 3 too.
fn old_print(at: &Subject) -> Option<Fault> {
    let printed = at.text_of(at.children().nth(1)?);
    let word = printed.split(|character| !is_in_word(character)).next()?;
    let is_operand =
        printed.starts_with(['"', '\'']) || !matches!(word, "" | "and" | "or" | "not" | "in" | "is" | "if");
    let text = at.source.text;
    let asks_for_python_2 =
        || text.starts_with("#!") && text.lines().next().is_some_and(|line| line.contains("python2"));
    (is_operand && !asks_for_python_2()).then(|| Fault::new(at.node.start_byte(), OLD_PRINT))
}
