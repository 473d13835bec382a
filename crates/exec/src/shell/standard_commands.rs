//! Keeps what a session inherits, from the host or from the user's shell, from changing what a standard command does.

use super::{command::Config, driver, quoting::Assignments, state::Saved};

/// These change how bash itself reads or runs a command.
pub const BASH_SETTINGS: &str = "BASHOPTS BASH_COMPAT CDPATH EXECIGNORE FUNCNEST GLOBIGNORE GLOBSORT IFS POSIXLY_CORRECT \
    SHELLOPTS TMOUT";
/// So do these options of `shopt`.
pub const SHOPT_OPTIONS: &str = "cdable_vars dotglob execfail expand_aliases failglob globstar inherit_errexit lastpipe \
    nocaseglob nocasematch nullglob xpg_echo";
/// These give a standard program options that the command does not show.
pub const DEFAULT_OPTIONS: &str = "BLOCKSIZE BLOCK_SIZE BZIP BZIP2 CLICOLOR_FORCE DF_BLOCK_SIZE DU_BLOCK_SIZE GREP_OPTIONS \
    GIT_SEQUENCE_EDITOR GZIP LS_BLOCK_SIZE QUOTING_STYLE RIPGREP_CONFIG_PATH TAR_OPTIONS TIME_STYLE UNZIP UNZIPOPT \
    XZ_DEFAULTS XZ_OPT ZIPINFO ZIPINFOOPT ZIPOPT";
/// So do these, but the options for how many jobs to run only help.
pub const MAKE_OPTIONS: &str = "GNUMAKEFLAGS MAKEFLAGS";
/// These belong to an interactive shell, or to where its start-up files happened to stop.
const INTERACTIVE: &str =
    "COLUMNS HISTFILE HISTFILESIZE LINES OLDPWD OPTARG OPTERR OPTIND PS0 PS1 PS2 PS3 PS4 TIMEFORMAT";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

pub fn is_bash_setting(name: &str) -> bool {
    is_among(BASH_SETTINGS, name)
}

/// What the user's shell printed, with the variables that a session can take.
pub fn users_variables(printed: Saved) -> Saved {
    let make_options = MAKE_OPTIONS.split(' ').map(|name| (name.to_owned(), printed.value(name).and_then(job_options)));
    let changes = make_options.collect();
    printed.without_references().with_exports(&changes).with_attributes(|name, attributes| {
        let is_left = [BASH_SETTINGS, DEFAULT_OPTIONS, INTERACTIVE].iter().any(|names| is_among(names, name));
        // A command must be free to assign any value to any name, and no script is to read the user's overrides.
        let wanted = if name == "BASH_ENV" { "aA" } else { "aAx" };
        (!is_left).then(|| attributes.replace(|attribute| !wanted.contains(attribute), ""))
    })
}

fn job_options(make_options: String) -> Option<String> {
    let is_about_jobs = |word: &&str| {
        let option = word.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.' || last == '=');
        option.is_empty() || is_among("j -j -l --jobs --load-average --max-load", option)
    };
    let kept: Vec<&str> = make_options.split_whitespace().filter(is_about_jobs).collect();
    (!kept.is_empty()).then(|| kept.join(" "))
}

/// What a new session runs first, if it inherits anything. `load_user` gives it the user's state.
pub fn first_script(config: &Config, load_user: Option<String>) -> Option<String> {
    let Config { host_env, session_env, .. } = config;
    // A file that `sessionEnv` names is the program's own choice, as `snapshotPath` is.
    let has_own_file = matches!(session_env.get("BASH_ENV"), Some(Some(_)));
    let has_hosts_file = host_env.contains_key("BASH_ENV") && !session_env.contains_key("BASH_ENV");
    let has_functions = host_env.keys().any(|name| name.contains("BASH_FUNC"));
    if load_user.is_none() && (has_own_file || !(has_hosts_file || has_functions)) {
        return None;
    }
    let mut parts = vec![load_user.unwrap_or_default(), driver::GUARD_CD.clone(), driver::DROP_SHADOWS.clone()];
    if has_hosts_file {
        let is_settable = |name: &&str| !name.ends_with("OPTS") && !session_env.contains_key(*name);
        let names: Vec<&str> = BASH_SETTINGS.split(' ').filter(is_settable).collect();
        let assignments = Assignments::default().set("settings", names.join(" ")).set("shopt_options", SHOPT_OPTIONS);
        parts.push(assignments.followed_by(&driver::UNDO_BASH_ENV));
    }
    // One command, so that bash has read all of it before it has any of the user's aliases.
    Some(format!("{{ {}\n}} || ((1))", parts.join("\n")))
}
