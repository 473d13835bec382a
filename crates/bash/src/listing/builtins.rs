//! The builtins that run text, evaluate it, or take the name of a variable, whose subscript they would evaluate.

use super::Listing;
use crate::{
    context::Result,
    script::{Content, Value, is_digits, is_name},
};

/// With these, bash reads later lines in another way, or exports functions.
const SYNTAX_OPTIONS: &[&str] = &["allexport", "histexpand", "history", "keyword", "posix"];

/// Options as bash's builtins take them.
pub struct Options<'a> {
    /// Each with its value, if it takes one.
    pub letters: Vec<(char, Option<Value>)>,
    pub operands: &'a [Value],
}

impl<'a> Options<'a> {
    /// `None` if a word that is not known could be an option.
    pub fn read(mut args: &'a [Value], valued: &str) -> Option<Self> {
        let mut letters = Vec::new();
        while let [first, rest @ ..] = args
            && first.may_start_with('-')
            && first.known()? != "-"
        {
            args = rest;
            if first.text == "--" {
                break;
            }
            for (at, letter) in first.text.char_indices().skip(1) {
                if !letter.is_ascii_alphanumeric() || letters.len() == 64 {
                    return None;
                }
                if !valued.contains(letter) {
                    letters.push((letter, None));
                    continue;
                }
                let value = match &first.text[at + 1..] {
                    "" => args.split_off_first().filter(|value| !value.splits)?.clone(),
                    text => Value { text: text.into(), is_known: true, ..Value::default() },
                };
                letters.push((letter, Some(value)));
                break;
            }
        }
        Some(Self { letters, operands: args })
    }

    pub fn has_any(&self, wanted: &str) -> bool {
        self.letters.iter().any(|(letter, _)| wanted.contains(*letter))
    }

    fn values_of(&self, wanted: char) -> impl Iterator<Item = &Value> {
        self.letters.iter().filter(move |(letter, _)| *letter == wanted).filter_map(|(_, value)| value.as_ref())
    }
}

impl Listing {
    pub(super) fn builtin(&mut self, name: &str, args: &[Value]) -> Result {
        let is_understood = match name {
            "eval" | "source" | "." | "fc" | "enable" | "compgen" | "complete" | "bind" => false,
            "trap" => return self.trap(args),
            "alias" => args.iter().all(|arg| arg.known().is_some_and(|text| !text.contains('='))),
            "hash" => Options::read(args, "").is_some_and(|options| !options.has_any("p")),
            "jobs" => Options::read(args, "").is_some_and(|options| !options.has_any("x")),
            "set" => keeps_syntax(args),
            "shopt" => args.iter().all(|arg| arg.known().is_some_and(is_harmless_shopt)),
            "let" => args.iter().all(|arg| self.let_expression(arg)),
            "test" | "[" => self.test(args),
            "wait" if args.iter().all(|arg| self.variables.rely_on_number(arg)) => true,
            "declare" | "typeset" | "local" | "export" | "readonly" => self.declarations(name, args).is_some(),
            _ => self.named_variables(name, args).is_some(),
        };
        self.incomplete_if(!is_understood);
        Ok(())
    }

    /// For a word that bash takes as arithmetic.
    pub(super) fn evaluate(&mut self, value: &Value) {
        match value.known().filter(|text| is_name(text)) {
            Some(name) => self.variables.evaluate(name),
            None => self.context.is_incomplete |= !self.variables.rely_on_number(value),
        }
    }

    /// Follows only a step, as in `let i++`.
    fn let_expression(&mut self, expression: &Value) -> bool {
        let stepped = expression.known().and_then(|text| text.strip_suffix("++").or(text.strip_suffix("--")));
        stepped.filter(|name| is_name(name)).map(|name| self.variables.evaluate(name)).is_some()
    }

    fn trap(&mut self, args: &[Value]) -> Result {
        match Options::read(args, "").map(|options| options.operands) {
            Some([] | [Value { splits: false, .. }]) => {}
            Some([action, ..]) if action.is_known => {
                if action.text != "-" && !is_digits(&action.text) {
                    self.nested_text(&action.text)?;
                }
            }
            _ => self.incomplete_if(true),
        }
        Ok(())
    }

    /// `test -v 'a[$(ls)]'` runs `ls`, and so does `test $x` if `x` holds those words.
    fn test(&mut self, args: &[Value]) -> bool {
        let mut may_follow_v = false;
        args.iter().all(|arg| {
            let is_number = !arg.is_known && self.variables.rely_on_number(arg);
            let may_be_element = arg.known().is_none_or(|text| text.contains('['));
            let is_safe = is_number || !(arg.splits || (may_follow_v && may_be_element));
            // An empty number that is not quoted leaves no field.
            may_follow_v = if is_number { may_follow_v && arg.splits } else { arg.may_be("-v") };
            is_safe
        })
    }

    /// `None` if a name is not plain.
    fn named_variables(&mut self, builtin: &str, args: &[Value]) -> Option<()> {
        match builtin {
            "printf" => self.assign_all(Options::read(args, "v")?.values_of('v'), Content::Text),
            "wait" => self.assign_all(Options::read(args, "p")?.values_of('p'), Content::Text),
            "unset" => self.assign_all(Options::read(args, "")?.operands, Content::Text),
            "getopts" => {
                let operands = Options::read(args, "")?.operands;
                operands.first().filter(|letters| !letters.splits)?;
                self.assign_all(operands.get(1), Content::Text)
            }
            "read" => {
                let options = Options::read(args, "adinNptu")?;
                self.assign_all(options.values_of('a'), Content::Array)?;
                self.assign_all(options.operands, Content::Text)
            }
            "mapfile" | "readarray" => {
                let options = Options::read(args, "CcdnOsu").filter(|options| !options.has_any("C"))?;
                self.assign_all(options.operands, Content::Array)
            }
            _ => Some(()),
        }
    }

    fn assign_all<'a>(&mut self, names: impl IntoIterator<Item = &'a Value>, content: Content) -> Option<()> {
        for name in names {
            self.assign_outside_command(name.known().filter(|name| is_name(name))?, content);
        }
        Some(())
    }
}

/// For the arguments of `set`.
fn keeps_syntax(args: &[Value]) -> bool {
    args.iter().take_while(|arg| arg.known() != Some("--")).all(|arg| {
        let is_syntax =
            |text: &str| SYNTAX_OPTIONS.contains(&text) || (text.starts_with('-') && text.contains(['a', 'H', 'k']));
        arg.known().is_some_and(|text| !is_syntax(text))
    })
}

fn is_harmless_shopt(text: &str) -> bool {
    !SYNTAX_OPTIONS.contains(&text) && !text.starts_with("compat") && !matches!(text, "extdebug" | "localvar_inherit")
}
