//! Keeps the user's overrides from coming back in a run, by `PROMPT_COMMAND` or by a start-up file that is sourced again.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::{
    command::UNATTENDED,
    driver,
    quoting::Assignments,
    standard_commands::{BASH_SETTINGS, DEFAULT_OPTIONS, MAKE_OPTIONS, SHOPT_OPTIONS},
};

/// Bash reads this pattern too.
const START_UP_FILE: &str =
    r"(\.(bashrc|bash_[a-z]+|aliases|functions|z?profile|zshrc)|/etc/(bashrc|profile))([^-./_[:alnum:]]|$)";
/// The options of `set` that change a standard command, with their letters.
const SET_OPTIONS: [(&str, &str); 8] = [
    ("allexport", "a"),
    ("braceexpand", "B"),
    ("errexit", "e"),
    ("noclobber", "C"),
    ("noglob", "f"),
    ("nounset", "u"),
    ("physical", "P"),
    ("pipefail", ""),
];

macro_rules! pattern {
    ($text:expr) => {
        LazyLock::new(|| Regex::new($text).expect("the pattern is valid"))
    };
}

static NAMES_START_UP_FILE: LazyLock<Regex> = pattern!(START_UP_FILE);
static SETTING: LazyLock<Regex> = pattern!(r"(?-u:\b)(set +[-+]|shopt +-[su]|unset |declare -|typeset -)[^;&|\n]*");
static FUNCTION: LazyLock<Regex> = pattern!(r"function +([-.:[:word:]]+)|([-.:[:word:]]+) *\( *\)[[:space:]]*[{(]");

pub static PROMPT_SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let assignments = sparing("")
        .set("note", &*driver::NOTE_DEFINITIONS)
        .set("undo", &*driver::UNDO_OVERRIDES)
        .set("drop_script", format!("{}; {}", *driver::GUARD_CD, *driver::DROP_SHADOWS));
    assignments.followed_by(&driver::RUN_PROMPT_COMMAND)
});

/// Follows `PROMPT_SCRIPT`, and uses the scripts that it has assigned.
pub fn setup_script(command: &str) -> String {
    let mut script = String::new();
    let functions = functions_in(command);
    if !functions.is_empty() {
        script += &Assignments::default().set_all("functions_typed", functions).followed_by(&driver::SET_ALIASES_ASIDE);
    }
    if NAMES_START_UP_FILE.is_match(command) {
        script += &sparing(command)
            .set("start_up_file", START_UP_FILE)
            .set("after_source", &*driver::AFTER_SOURCE)
            .set("alias_script", &*driver::ALIAS_WITHOUT_ASKING)
            .followed_by(&driver::WATCH_SOURCING);
    }
    script
}

pub fn cleanup_script(command: &str) -> String {
    if NAMES_START_UP_FILE.is_match(command) { format!("{}\n", *driver::UNWATCH_SOURCING) } else { String::new() }
}

fn functions_in(command: &str) -> Vec<&str> {
    let names = FUNCTION.captures_iter(command).filter_map(|found| found.get_group(1).or(found.get_group(2)));
    names.map(|span| &command[span]).filter(|name| !name.starts_with('-')).collect()
}

/// Says what to take back. Nothing runs just before a `source`, so only its text tells what `command` has set by then.
fn sparing(command: &str) -> Assignments {
    let settings = || SETTING.find_iter(command).map(|found| &command[found.range()]);
    let is_typed = |name: &str| settings().any(|setting| setting.split(' ').any(|word| word == name));
    let flags: String = (settings().filter(|setting| setting.starts_with("set")))
        .flat_map(|setting| setting.split(' ').filter(|word| word.starts_with(['-', '+'])))
        .collect();
    let variables: Vec<&str> =
        ([BASH_SETTINGS, DEFAULT_OPTIONS, MAKE_OPTIONS].iter().flat_map(|names| names.split(' ')))
            .chain(UNATTENDED.map(|(name, _)| name))
            .filter(|name| !name.ends_with("OPTS") && !is_typed(name) && !command.contains(&format!("{name}=")))
            .collect();
    let set: Vec<&str> = (SET_OPTIONS.iter())
        .filter(|(name, letter)| !is_typed(name) && !letter.chars().any(|letter| flags.contains(letter)))
        .map(|(name, _)| *name)
        .collect();
    let shopt: Vec<&str> = SHOPT_OPTIONS.split(' ').filter(|name| !is_typed(name)).collect();
    let [variables, set, shopt] = [variables, set, shopt].map(|names| names.join(" "));
    let print = format!(r"\builtin declare -p {variables}; \builtin shopt -po {set}; \builtin shopt -p {shopt}");
    Assignments::default()
        .set("settings", variables)
        .set("print_settings", print)
        .set("declared", settings().map(|setting| format!("{setting}\n")).collect::<String>())
        .set("typed", command)
        .set("defined", functions_in(command).join(" "))
}
