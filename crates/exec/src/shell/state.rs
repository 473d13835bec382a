//! A shell's state as bash printed it, and the scripts that bring it back.
//!
//! Values need not be UTF-8, so all of it is bytes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::{Error, Result};
use tokio::sync::watch;

use super::{
    driver,
    quoting::{Assignments, quote},
};
use crate::process::{Environment, EnvironmentChanges, check_directory, check_text};

/// Bash maintains these itself.
const AUTOMATIC: &str = "_ BASH BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_ARGV0 BASH_CMDS BASH_COMMAND \
    BASH_EXECUTION_STRING BASH_LINENO BASH_MONOSECONDS BASH_REMATCH BASH_SOURCE BASH_SUBSHELL BASH_TRAPSIG BASH_VERSINFO \
    BASH_VERSION BASH_XTRACEFD COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD LINENO \
    PIPESTATUS POSIXLY_CORRECT PPID PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID";

/// All that a new bash needs to take over.
#[derive(Clone)]
pub struct SessionState {
    pub cwd: PathBuf,
    pub status: i32,
    /// Bash saves after a run has settled. The value is final once its sender is gone, and `None` before the first run.
    saved: watch::Receiver<Option<Arc<Saved>>>,
}

impl SessionState {
    pub fn starting_in(cwd: PathBuf) -> Self {
        Self { cwd, status: 0, saved: watch::channel(None).1 }
    }

    pub fn has_started(&self) -> bool {
        self.saved.borrow().is_some()
    }

    pub async fn saved(&self) -> Option<Arc<Saved>> {
        let mut saved = self.saved.clone();
        while saved.changed().await.is_ok() {}
        saved.borrow().clone()
    }

    /// From now on, `saved` waits for the result to be filled or dropped.
    pub fn expect_save(&mut self) -> PendingSave {
        let (sender, receiver) = watch::channel(self.saved.borrow().clone());
        self.saved = receiver;
        PendingSave(sender)
    }
}

pub struct PendingSave(watch::Sender<Option<Arc<Saved>>>);

impl PendingSave {
    pub fn fill(self, mut saved: Saved) {
        // They cannot be seen from inside a function.
        if saved.arguments.is_none() {
            saved.arguments = self.0.borrow().as_ref().and_then(|earlier| earlier.arguments.clone());
        }
        self.0.send_replace(Some(Arc::new(saved)));
    }
}

#[derive(Default, Clone)]
pub struct Saved {
    /// It leaves its own escape byte in front of 0x01 and 0x7f.
    is_from_bash_3: bool,
    variables: Vec<u8>,
    functions: Vec<u8>,
    /// The attributes of functions, aliases, traps and the umask.
    definitions: Vec<u8>,
    /// The names of the options that are on, between colons.
    shopt_options: String,
    set_options: String,
    arguments: Option<Vec<u8>>,
    /// The cleanup of a run that its bash did not live to do.
    cleanup: String,
}

impl Saved {
    pub fn new(is_from_bash_3: bool) -> Self {
        Self { is_from_bash_3, ..Self::default() }
    }

    pub fn with_cleanup(self, cleanup: String) -> Self {
        Self { cleanup, ..self }
    }

    pub fn read_record(&mut self, name: &[u8], text: &[u8]) {
        let unescaped = || {
            let mut bytes = text.iter().copied();
            let next = || {
                bytes.next().and_then(|byte| if byte == 1 && self.is_from_bash_3 { bytes.next() } else { Some(byte) })
            };
            std::iter::from_fn(next).collect()
        };
        match name {
            b"variables" => self.variables = unescaped(),
            b"functions" => self.functions = unescaped(),
            b"definitions" => self.definitions = text.into(),
            b"shopt" => self.shopt_options = String::from_utf8_lossy(text).into(),
            b"set" => self.set_options = String::from_utf8_lossy(text).into(),
            b"arguments" => self.arguments = Some(text.into()),
            _ => {}
        }
    }

    /// The `declare` command of each variable. Of several with one name, the last is the global.
    pub fn declarations(&self) -> BTreeMap<&str, &[u8]> {
        statements(&self.variables).filter_map(|line| Some((declared_name(line)?, line))).collect()
    }

    /// This state with the variables, functions, aliases and umask of `user`, and `changes` on top.
    pub fn with_user(self, user: &Self, changes: &EnvironmentChanges) -> Self {
        let mut declarations = self.declarations();
        declarations.retain(|name, line| !has_attribute(line, b'x') && *name != "OLDPWD");
        // The user's bash may be newer, and bash 3.2 would exit over the keys of an associative array.
        let is_known = |line: &[u8]| !self.is_from_bash_3 || !has_attribute(line, b'A');
        declarations.extend(user.declarations().into_iter().filter(|(_, line)| is_known(line)));
        let joined = Self {
            variables: declarations.into_values().collect::<Vec<_>>().join(&b'\n'),
            functions: [&self.functions[..], &user.functions].concat(),
            definitions: [&self.definitions[..], &user.definitions].concat(),
            ..self
        };
        joined.with_exports(changes)
    }

    /// The names of the variables for whose name and value `is_wanted` holds. The value may have escapes.
    pub fn names_where(&self, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<&str> {
        let has_wanted_value = |(name, line): &(&str, &[u8])| {
            let line = String::from_utf8_lossy(line);
            line.split_once('=').is_some_and(|(_, value)| is_wanted(name, value.trim_matches('"')))
        };
        self.declarations().into_iter().filter(has_wanted_value).map(|(name, _)| name).collect()
    }

    pub fn with_exports(self, changes: &EnvironmentChanges) -> Self {
        let mut declarations = self.declarations();
        declarations.retain(|name, _| !changes.contains_key(*name));
        let added: Vec<String> = (changes.iter())
            .filter_map(|(name, value)| Some(format!("declare -x {name}={}", quote(value.as_ref()?.as_bytes()))))
            .collect();
        let variables: Vec<&[u8]> = declarations.into_values().chain(added.iter().map(String::as_bytes)).collect();
        Self { variables: variables.join(&b'\n'), ..self }
    }

    /// `change` gets each variable's name and attributes, such as `rx`. It returns new ones, or `None` to remove the variable.
    pub fn with_attributes(self, change: impl Fn(&str, &str) -> Option<String>) -> Self {
        let changed = self.declarations().into_iter().filter_map(|(name, line)| {
            let mut words = line.splitn(3, |byte| *byte == b' ').skip(1);
            let attributes = change(name, std::str::from_utf8(words.next()?).ok()?.trim_start_matches('-'))?;
            Some([format!("declare -{attributes:-<1} ").as_bytes(), words.next()?].concat())
        });
        Self { variables: changed.collect::<Vec<_>>().join(&b'\n'), ..self }
    }

    /// Turns each name reference into a copy of the variable that it names.
    pub fn without_references(self) -> Self {
        let declarations = self.declarations();
        let copied = declarations.iter().filter_map(|(name, line)| {
            if !has_attribute(line, b'n') {
                return Some(line.to_vec());
            }
            let target = declarations.get(self.value(name)?.as_str())?;
            let kind = ['a', 'A'].into_iter().find(|kind| has_attribute(target, *kind as u8)).unwrap_or('-');
            Some([format!("declare -{kind} {name}").as_bytes(), &target[memchr::memchr(b'=', target)?..]].concat())
        });
        Self { variables: copied.collect::<Vec<_>>().join(&b'\n'), ..self }
    }

    /// The value of a variable, if bash printed it in plain double quotes.
    pub fn value(&self, name: &str) -> Option<String> {
        let line = String::from_utf8_lossy(self.declarations().get(name)?);
        let mut characters = line.split_once("=\"")?.1.strip_suffix('"')?.chars();
        let next = || characters.next().and_then(|next| if next == '\\' { characters.next() } else { Some(next) });
        Some(std::iter::from_fn(next).collect())
    }

    /// Turns off those of the options that a run could spoil the next with, and that are off in this state.
    pub fn reset_options_script(&self) -> String {
        let is_off = |name: &&str| !self.set_options.split(':').any(|on| on == *name);
        let names = ["xtrace", "errexit", "nounset", "verbose", "pipefail"].into_iter().filter(is_off);
        names.map(|name| format!("\\builtin set +o {name}\n")).collect()
    }

    /// A command for a new bash that was started with `env`.
    pub fn restore_script(&self, env: &Environment) -> String {
        let is_carried = |name: &str| {
            is_name(name) && !name.starts_with(driver::PREFIX) && !AUTOMATIC.split(' ').any(|known| known == name)
        };
        let inherited: Vec<&str> = env.keys().map(String::as_str).filter(|name| is_carried(name)).collect();
        let variables: Vec<&[u8]> =
            self.declarations().into_iter().filter(|(name, _)| is_carried(name)).map(|(_, line)| line).collect();
        let arguments = [b"set -- ", self.arguments.as_deref().unwrap_or(b"")].concat();
        let options: Vec<String> = [("shopt -s", &self.shopt_options), ("set -o", &self.set_options)]
            .into_iter()
            .flat_map(|(builtin, names)| names.split_terminator(':').map(move |name| format!("{builtin} {name}")))
            // `set -v` ends with its bash, as `docs/commands.md` says.
            .filter(|line| line != "set -o verbose")
            .collect();
        let is_driver_trap = |line: &[u8]| {
            line.starts_with(b"trap ") && [&b" EXIT"[..], b" DEBUG", b"TRAP"].iter().any(|name| line.ends_with(name))
        };
        let statements: Vec<Vec<u8>> = (statements(&self.definitions).filter(|line| !is_driver_trap(line)))
            .chain([&arguments[..]])
            .chain(options.iter().map(String::as_bytes))
            .filter(|line| DEFINING_BUILTINS.iter().any(|start| line.starts_with(start.as_bytes())))
            .map(|line| [br"\builtin ", line].concat())
            .collect();
        let assignments = Assignments::default()
            .set("inherited", inherited.join(" "))
            .set("variables", variables.join(&b'\n'))
            .set("functions", &self.functions)
            .set("statements", statements.join(&b'\n'));
        assignments.followed_by(&driver::RESTORE) + &self.cleanup
    }
}

const DEFINING_BUILTINS: [&str; 6] = ["declare -f", "alias ", "trap -- ", "set ", "shopt ", "umask "];

/// Splits at the line breaks that are outside quotes.
fn statements(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (mut closing, mut escapes, mut at) = (None, true, 0);
        while let Some(&byte) = text.get(at).filter(|byte| **byte != b'\n' || closing.is_some()) {
            match (closing, byte) {
                (_, b'\\') if escapes => at += 1,
                (None, b'"' | b'\'') => (closing, escapes) = (Some(byte), byte == b'"' || text[..at].ends_with(b"$")),
                (Some(quote), _) if quote == byte => (closing, escapes) = (None, true),
                _ => {}
            }
            at += 1;
        }
        let line = (!text.is_empty()).then(|| &text[..at.min(text.len())]);
        text = text.get(at + 1..).unwrap_or(b"");
        line
    })
}

/// The name in `declare -x NAME="value"`. Any other line has none, and so is never replayed.
fn declared_name(line: &[u8]) -> Option<&str> {
    let before_value = line.strip_prefix(b"declare -")?.split(|byte| *byte == b'=').next()?;
    std::str::from_utf8(before_value.splitn(2, |byte| *byte == b' ').nth(1)?).ok().filter(|name| is_name(name))
}

fn has_attribute(declaration: &[u8], attribute: u8) -> bool {
    declaration.split(|byte| *byte == b' ').nth(1).is_some_and(|flags| flags.contains(&attribute))
}

pub fn check_changes(option: &str, changes: &EnvironmentChanges) -> Result<()> {
    changes.iter().try_for_each(|(name, value)| {
        if !is_name(name) {
            return Err(Error::invalid(format!("Invalid {option}: {name:?} is not a variable name")));
        }
        check_text(&format!("{option}.{name}"), value.as_deref().unwrap_or(""))
    })
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric())
}

pub fn nearest_directory(dir: &Path) -> &Path {
    dir.ancestors().find(|dir| check_directory(dir).is_ok()).unwrap_or(Path::new("/"))
}
