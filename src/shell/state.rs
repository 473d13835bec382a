//! A shell's state as bash printed it, and the commands that bring it back.
//!
//! Values need not be UTF-8, so all of it is bytes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use memchr::memmem::find;

use super::driver::{self, OWN_TRAP, quote};
use crate::process::Environment;

/// Bash maintains these itself.
const AUTOMATIC: &str = "_ BASH BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_ARGV0 BASH_CMDS BASH_COMMAND \
    BASH_EXECUTION_STRING BASH_LINENO BASH_MONOSECONDS BASH_REMATCH BASH_SOURCE BASH_SUBSHELL BASH_TRAPSIG BASH_VERSINFO \
    BASH_VERSION BASH_XTRACEFD COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD LINENO \
    PIPESTATUS POSIXLY_CORRECT PPID PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID";

#[derive(Default, Clone)]
pub struct Saved {
    pub cwd: PathBuf,
    /// One text for each time that the variables were printed. Later ones are of outer scopes.
    variables: Vec<Vec<u8>>,
    functions: Vec<u8>,
    aliases: Vec<u8>,
    traps: Vec<u8>,
    settings: Vec<u8>,
    arguments: Option<Vec<u8>>,
}

impl Saved {
    pub fn parse(replies: &[u8], previous: Option<&Self>) -> Option<Self> {
        let mut saved = Self { arguments: previous.and_then(|previous| previous.arguments.clone()), ..Self::default() };
        for (name, text) in driver::last_save(replies)? {
            match name {
                b"cwd" => {
                    saved.cwd = String::from_utf8_lossy(text.strip_suffix(b"\n").unwrap_or(text)).into_owned().into()
                }
                b"variables" => saved.variables.push(text.into()),
                b"functions" => saved.functions = text.into(),
                b"aliases" => saved.aliases = text.into(),
                b"traps" => saved.traps = text.into(),
                b"settings" => saved.settings = text.into(),
                b"arguments" => saved.arguments = Some(text.into()),
                _ => {}
            }
        }
        Some(saved)
    }

    /// Whether `word` may be a function or an alias.
    pub fn defines(&self, word: &str) -> bool {
        find(&self.functions, format!("{word} ()").as_bytes()).is_some()
            || find(&self.aliases, format!(" {word}=").as_bytes()).is_some()
    }

    /// Whether tracing or an ERR trap reacts to what commands do.
    pub fn observes_commands(&self) -> bool {
        self.is_verbose() || find(&self.settings, b"-o xtrace").or_else(|| find(&self.traps, b" ERR\n")).is_some()
    }

    pub fn is_verbose(&self) -> bool {
        find(&self.settings, b"-o verbose").is_some()
    }

    pub fn traps_term(&self) -> bool {
        statements(&self.traps).any(|line| line.ends_with(b"TERM"))
    }

    /// A command that runs the user's EXIT trap, if there is one.
    pub fn exit_trap(&self) -> Option<Vec<u8>> {
        let action = statements(&self.traps).find_map(|line| line.strip_prefix(b"trap -- ")?.strip_suffix(b" EXIT"))?;
        let action = match action.strip_prefix(b"'")?.starts_with(OWN_TRAP.as_bytes()) {
            true => {
                const END_OF_OURS: &[u8] = b"} 2>/dev/null; ";
                [b"'", &action[find(action, END_OF_OURS)? + END_OF_OURS.len()..]].concat()
            }
            false => action.to_vec(),
        };
        (action != b"''").then(|| [br"\builtin eval -- ", &action[..]].concat())
    }

    fn declarations(&self) -> BTreeMap<&str, &[u8]> {
        self.variables
            .iter()
            .flat_map(|text| statements(text))
            .filter_map(|line| Some((declared_name(line)?, line)))
            .collect()
    }

    /// A command that gives `name` the value and attributes that it has here.
    pub fn reset_variable(&self, name: &str) -> Vec<u8> {
        let unset = format!(r"\builtin unset -v {name}").into_bytes();
        match self.declarations().get(name) {
            Some(line) => [&unset[..], b"; ", line].concat(),
            None => unset,
        }
    }

    /// Commands for a new bash that was started with `env`. The order keeps each part from disturbing the next.
    pub fn script(&self, env: &Environment) -> Vec<u8> {
        let declarations = self.declarations();
        let is_carried =
            |name: &str| name != driver::VARIABLE && !AUTOMATIC.split(' ').any(|automatic| automatic == name);
        let mut script = br"\builtin shopt -s extglob; \builtin unset -v".to_vec();
        for name in env.keys().filter(|name| is_name(name) && is_carried(name)) {
            script.extend([b" ", name.as_bytes()].concat());
        }
        let mut add = |prefix: &str, line: &[u8]| script.extend([b"\n", prefix.as_bytes(), line].concat());
        for (_, line) in declarations.iter().filter(|(name, _)| is_carried(name)) {
            add("", line);
        }
        add("", &self.functions);
        let own = |line: &&[u8]| line.ends_with(b" EXIT") || line.ends_with(b" DEBUG") || line.ends_with(b"URG");
        for line in statements(&self.aliases).chain(statements(&self.traps).filter(|line| !own(line))) {
            add(r"\builtin ", line);
        }
        add(r"\builtin set -- ", self.arguments.as_deref().unwrap_or(b""));
        // Before bash 5, leaving POSIX mode turns aliases off, even when it was not on.
        for line in statements(&self.settings).filter(|line| *line != b"set +o posix") {
            // Some options are read-only, and `set -e` may be on by then.
            add(r"\builtin ", &[line, b" || ((1))"].concat());
        }
        script
    }
}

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

/// The name in `declare -x NAME="value"`. Any other line could run something.
fn declared_name(line: &[u8]) -> Option<&str> {
    let before_value = line.strip_prefix(b"declare -")?.split(|byte| *byte == b'=').next()?;
    std::str::from_utf8(before_value.rsplit(|byte| *byte == b' ').next()?).ok().filter(|name| is_name(name))
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric())
}

/// A command that enters `dir`, or the nearest parent that is left.
pub fn enter_nearest(dir: &Path) -> String {
    format!(r"\builtin cd -- {}", quote(&nearest_directory(dir).to_string_lossy()))
}

pub fn nearest_directory(dir: &Path) -> &Path {
    dir.ancestors().find(|dir| crate::process::check_directory(dir).is_ok()).unwrap_or(Path::new("/"))
}
