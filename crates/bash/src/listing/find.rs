//! The commands that `find` runs.

use super::Listing;
use crate::{context::Result, script::Value};

const ACTIONS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];

impl Listing {
    /// Every word that could be an action counts as one, so nothing depends on which tests this `find` has.
    pub(super) fn find(&mut self, args: &[Value]) -> Result {
        let last_possible_end = args.iter().rposition(|arg| arg.may_be(";") || arg.may_be("+"));
        for (at, arg) in args.iter().enumerate() {
            let rest = &args[at + 1..];
            if arg.known().is_some_and(|text| ACTIONS.contains(&text)) {
                self.find_action(rest)?;
            } else if !arg.is_known && ACTIONS.iter().any(|action| arg.may_be(action)) {
                // A word such as `-name` is no program.
                let has_program = rest.first().is_some_and(|next| !next.known().is_some_and(is_test));
                self.incomplete_if(arg.splits || (has_program && last_possible_end.is_some_and(|end| end > at + 1)));
            }
        }
        Ok(())
    }

    fn find_action(&mut self, rest: &[Value]) -> Result {
        let is_end = |at: usize| match rest[at].known() {
            Some("+") => at > 0 && rest[at - 1].known() == Some("{}"),
            text => text == Some(";"),
        };
        let end = (0..rest.len()).find(|&at| is_end(at)).unwrap_or(rest.len());
        let takes_many = rest.get(end).is_some_and(|word| word.text == "+");
        let fill = |word: &Value| {
            // A word that is not known may hold `{}` too, but only after its known start.
            let start = word.text.find("{}").or(word.text.strip_suffix('{').filter(|_| !word.is_known).map(str::len));
            match start {
                Some(at) => {
                    Value { text: word.text[..at].into(), splits: takes_many || word.splits, ..Value::default() }
                }
                None => word.clone(),
            }
        };
        let mut argv: Vec<_> = rest[..end].iter().map(fill).collect();
        // A word that is not known may end the command, so the words after it are not sure to be its own.
        if let Some(at) = rest[..end].iter().position(|word| !word.is_known && (word.may_be(";") || word.may_be("+"))) {
            argv.splice(at.., [Value { splits: true, ..Value::default() }]);
        }
        self.wrapped(&argv, Vec::new())
    }
}

fn is_test(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
