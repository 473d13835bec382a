//! `declare`, `typeset`, `local`, `export` and `readonly`.

use super::{Listing, builtins::Options};
use crate::{
    Assignment,
    script::{Content, Value, is_name},
};

impl Listing {
    /// `None` if they may run something.
    pub(super) fn declarations(&mut self, builtin: &str, args: &[Value]) -> Option<()> {
        // The word of `export PATH="$a"` is not known, and a rule needs the name all the same.
        if let Some(command) = self.commands.last_mut() {
            command.assignments.extend(args.iter().filter_map(assignment_in));
        }
        let options = Options::read(args, "")?;
        let only_marks = matches!(builtin, "export" | "readonly");
        // An integer evaluates all that is later assigned to it, and a reference does so with its subscript.
        if !only_marks && options.has_any("inI") {
            return None;
        }
        // An exported function is printed and parsed again, which does not always give the same commands.
        if options.has_any("f") && (builtin == "export" || options.has_any("x")) {
            return None;
        }
        let makes_arrays = options.has_any("aA");
        for operand in options.operands {
            let (name, value) = match operand.text.split_once('=') {
                Some((name, value)) => (name.strip_suffix('+').unwrap_or(name), Some(value)),
                None => (operand.known()?, None),
            };
            if operand.splits || !is_name(name) {
                return None;
            }
            // An array takes `(…)` in a value as code, also from quotes or a variable.
            let may_be_list = !operand.is_array
                && value.is_some_and(|value| value.starts_with('(') || (value.is_empty() && !operand.is_known));
            if may_be_list && (makes_arrays || !only_marks) {
                if builtin != "local" || makes_arrays || options.has_any("g") {
                    return None;
                }
                self.variables.assign_local_of_any_text(name);
            }
            self.variables.assign(name, if makes_arrays || operand.is_array { Content::Array } else { Content::Text });
        }
        Some(())
    }
}

fn assignment_in(operand: &Value) -> Option<Assignment> {
    let (target, value) = operand.text.split_once('=')?;
    let name = target.strip_suffix('+').unwrap_or(target);
    let is_known = operand.is_known && !operand.is_array && name == target;
    is_name(name).then(|| Assignment { name: name.into(), value: is_known.then(|| value.into()) })
}
