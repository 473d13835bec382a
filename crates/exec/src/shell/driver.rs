//! The bash text in `driver/`, and how it reaches bash.

use std::{borrow::Cow, sync::LazyLock};

use regex_automata::meta::Regex;

/// Starts the name of each of the driver's variables.
pub const PREFIX: &str = "__natives_";
/// The text after `bash -c`. The rest comes in the environment, as MSYS2 cuts and alters long arguments.
pub const BOOTSTRAP: &str = r#"eval "$__natives_main""#;
/// The same on a terminal, whose descriptors are set aside for `use_terminal.bash`.
pub const TERMINAL_BOOTSTRAP: &str = r#"exec 97<&0 98>&1 99>&2 </dev/null >/dev/null 2>&1; eval "$__natives_main""#;

/// A file as one line without comments, so that the first line of a user's command is line 1.
macro_rules! script {
    ($file:literal) => {
        LazyLock::new(|| {
            let lines = include_str!(concat!("driver/", $file, ".bash")).lines().map(str::trim_start);
            lines.filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ")
        })
    };
}

static MAIN: LazyLock<String> = script!("main");
static SAVE: LazyLock<String> = script!("save");
static PRINT_STATE: LazyLock<String> = script!("print_state");
pub static RESTORE: LazyLock<String> = script!("restore");
pub static APPLY_OVERRIDES: LazyLock<String> = script!("apply_overrides");
pub static REVERT_OVERRIDES: LazyLock<String> = script!("revert_overrides");
pub static SOURCE_SNAPSHOT: LazyLock<String> = script!("source_snapshot");
pub static ENTER_DIRECTORY: LazyLock<String> = script!("enter_directory");
pub static RUN_PROMPT_COMMAND: LazyLock<String> = script!("run_prompt_command");
pub static USE_TERMINAL: LazyLock<String> = script!("use_terminal");
pub static START_USER_SHELL: LazyLock<String> = script!("start_user_shell");
pub static GUARD_CD: LazyLock<String> = script!("guard_cd");
pub static DROP_SHADOWS: LazyLock<String> = script!("drop_shadows");
pub static UNDO_BASH_ENV: LazyLock<String> = script!("undo_bash_env");
pub static ALIAS_WITHOUT_ASKING: LazyLock<String> = script!("alias_without_asking");
pub static NOTE_DEFINITIONS: LazyLock<String> = script!("note_definitions");
pub static UNDO_OVERRIDES: LazyLock<String> = script!("undo_overrides");
pub static WATCH_SOURCING: LazyLock<String> = script!("watch_sourcing");
pub static AFTER_SOURCE: LazyLock<String> = script!("after_source");
pub static UNWATCH_SOURCING: LazyLock<String> = script!("unwatch_sourcing");
pub static SET_ALIASES_ASIDE: LazyLock<String> = script!("set_aliases_aside");
pub static FORGET_JOBS: LazyLock<String> = script!("forget_jobs");

/// The scripts that bash holds from its start, each in the variable of its name.
static RESIDENT: [(&str, LazyLock<String>); 12] = [
    ("print_globals", script!("print_globals")),
    ("classify", script!("classify")),
    ("unwatched", script!("unwatched")),
    ("rearm", script!("rearm")),
    ("before_command", script!("before_command")),
    ("on_exit", script!("on_exit")),
    ("abandon", script!("abandon")),
    ("debug_trap", script!("debug_trap")),
    ("long_run_trap", script!("long_run_trap")),
    ("exit_trap", script!("exit_trap")),
    ("abandon_trap", script!("abandon_trap")),
    ("return_trap", script!("return_trap")),
];

pub fn variable((name, value): (&str, &str)) -> (String, String) {
    (format!("{PREFIX}{name}"), value.to_owned())
}

/// The variables that hold the scripts of a new bash. With `keeps_state` false, it only saves its directory and options.
pub fn environment(keeps_state: bool) -> impl Iterator<Item = (String, String)> {
    // A save follows every command, so it is parsed once, as a part of the loop.
    static SAVING_MAIN: LazyLock<String> = LazyLock::new(|| {
        let with_save = MAIN.replace(r#"builtin eval "$__natives_save""#, &SAVE);
        with_save.replace(r#"\builtin eval "$__natives_print_state""#, &PRINT_STATE)
    });
    let (main, print_state) = if keeps_state { (&SAVING_MAIN, PRINT_STATE.as_str()) } else { (&MAIN, "") };
    let resident = RESIDENT.iter().map(|(name, text)| (*name, text.as_str()));
    resident.chain([("main", main.as_str()), ("save", &SAVE), ("print_state", print_state)]).map(variable)
}

/// Removes our traps from `output`, where `trap -p` lists them and `set -v` echoes them. Bash cannot hide a trap.
pub fn without_own_traps(output: &[u8]) -> Cow<'_, [u8]> {
    static MENTION: LazyLock<memchr::memmem::Finder> = LazyLock::new(|| memchr::memmem::Finder::new(PREFIX));
    static OWN_TRAP: LazyLock<Regex> = LazyLock::new(|| {
        let traps = RESIDENT.iter().filter(|(name, _)| name.ends_with("_trap"));
        let any = traps.map(|(_, text)| regex_syntax::escape(text)).collect::<Vec<_>>().join("|");
        Regex::new(&format!("trap -- '(?:{any})' [A-Z]+\n|(?:{any})\n")).expect("the parts are escaped")
    });
    if MENTION.find(output).is_none() {
        return output.into();
    }
    OWN_TRAP.split(output).flat_map(|span| &output[span]).copied().collect()
}
