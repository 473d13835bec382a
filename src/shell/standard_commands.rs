//! Keeps what a session inherits, from the host or from the user's shell, from changing what a standard command does.

use super::{command::Config, driver, quoting::Assignments, state::Saved};

/// These change how bash itself reads or runs a command.
const BASH_SETTINGS: &str = "BASHOPTS BASH_COMPAT CDPATH EXECIGNORE FUNCNEST GLOBIGNORE GLOBSORT IFS POSIXLY_CORRECT \
    SHELLOPTS TMOUT";
/// These give a standard program options that the command does not show.
const DEFAULT_OPTIONS: &str = "BLOCKSIZE BLOCK_SIZE BZIP BZIP2 CLICOLOR_FORCE DF_BLOCK_SIZE DU_BLOCK_SIZE GREP_OPTIONS GZIP \
    LS_BLOCK_SIZE QUOTING_STYLE TAR_OPTIONS TIME_STYLE UNZIP UNZIPOPT ZIPOPT";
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
    printed.with_attributes(|name, attributes| {
        let is_left = [BASH_SETTINGS, DEFAULT_OPTIONS, INTERACTIVE].iter().any(|names| is_among(names, name));
        // A command must be free to assign any name, and no script is to read a file that may hold the user's overrides.
        let unwanted: &[char] = if name == "BASH_ENV" { &['r', 'x'] } else { &['r'] };
        (!is_left).then(|| attributes.replace(unwanted, ""))
    })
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
        parts.push(Assignments::default().set("settings", names.join(" ")).followed_by(&driver::UNDO_BASH_ENV));
    }
    // One command, so that bash has read all of it before it has any of the user's aliases.
    Some(format!("{{ {}\n}} || ((1))", parts.join("\n")))
}
