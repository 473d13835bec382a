//! Whether bash could take a variable's text for code.
//!
//! Arithmetic on `x` runs `ls` if `x` holds `a[$(ls)]`, and an earlier command may have put that there. So it is safe only if
//! this text is sure to have given `x` a number by then, and nowhere gives it anything else.

use std::collections::{HashMap, HashSet};

use crate::script::{Content, Value};

/// Bash keeps numbers in these, and evaluates what is assigned to most of them.
const NUMBERS_OF_BASH: &[&str] = &[
    "BASHPID",
    "EPOCHSECONDS",
    "EUID",
    "HISTCMD",
    "LINENO",
    "MAILCHECK",
    "OPTIND",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "SECONDS",
    "SRANDOM",
    "UID",
];
/// These hold code, or change how it is read. So do many that start with `BASH`.
const CODE_OF_BASH: &[&str] = &["ENV", "POSIXLY_CORRECT", "PROMPT_COMMAND", "PS0", "PS1", "PS2", "PS4", "SHELLOPTS"];
/// Bash puts text in these with no assignment.
const TEXTS_OF_BASH: &[&str] = &["_", "DIRSTACK", "FUNCNAME", "GROUPS", "MAPFILE", "OLDPWD", "OPTARG", "PWD", "REPLY"];

#[derive(Default)]
pub struct Variables {
    pub numbers: Numbers,
    evaluated: HashSet<String>,
    texts: HashSet<String>,
    arrays: HashSet<String>,
    locals_of_any_text: HashSet<String>,
    has_code: bool,
}

/// The variables that are sure to have been given a number at this point, in that order.
#[derive(Default)]
pub struct Numbers {
    names: Vec<String>,
    counts: HashMap<String, usize>,
}

impl Numbers {
    pub fn push(&mut self, name: String) {
        *self.counts.entry(name.clone()).or_default() += 1;
        self.names.push(name);
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for name in self.names.drain(length..) {
            self.counts.entry(name).and_modify(|count| *count -= 1);
        }
    }

    fn has(&self, name: &str) -> bool {
        NUMBERS_OF_BASH.contains(&name) || self.counts.get(name).is_some_and(|&count| count > 0)
    }
}

impl Variables {
    pub fn assign(&mut self, name: &str, content: Content) {
        self.has_code |= name.starts_with("BASH") || CODE_OF_BASH.contains(&name);
        if content != Content::Number {
            self.has_code |= NUMBERS_OF_BASH.contains(&name);
            self.texts.insert(name.into());
        }
        if content == Content::Array {
            self.arrays.insert(name.into());
        }
    }

    /// `local x=$1` reads `(…)` in the value as code if `x` is an array already.
    pub fn assign_local_of_any_text(&mut self, name: &str) {
        self.has_code |= TEXTS_OF_BASH.contains(&name);
        self.locals_of_any_text.insert(name.into());
    }

    pub fn evaluate(&mut self, name: &str) {
        self.has_code |= !self.numbers.has(name) || TEXTS_OF_BASH.contains(&name);
        self.evaluated.insert(name.into());
    }

    /// Whether `value` is a number. If so, the result of the call now depends on that.
    pub fn rely_on_number(&mut self, value: &Value) -> bool {
        let Some(names) = value.number_if.as_ref().filter(|names| names.iter().all(|name| self.numbers.has(name)))
        else {
            return false;
        };
        names.iter().for_each(|name| self.evaluate(name));
        true
    }

    pub fn may_run_code(&self) -> bool {
        self.has_code || !self.evaluated.is_disjoint(&self.texts) || !self.locals_of_any_text.is_disjoint(&self.arrays)
    }
}
