//! Environment variables. Windows ignores the letter case of their names, and bash does not.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use natives_sandbox::Sandbox;

pub type Environment = HashMap<String, String>;
/// `None` removes a variable.
pub type EnvironmentChanges = HashMap<String, Option<String>>;

/// Windows spells these in mixed case, and MSYS2 gives them to bash in capitals.
const CAPITALIZED: [&str; 9] =
    ["COMMONPROGRAMFILES", "COMSPEC", "PATH", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "WINDIR"];

const PROGRAM_EXTENSIONS: [&str; 4] = [".COM", ".EXE", ".BAT", ".CMD"];

/// The host's variables, in which the search path is `PATH` on every system.
pub fn host_environment(env: Environment) -> Environment {
    let mut env: Environment =
        env.into_iter().map(|(name, value)| (respelled(name, &Environment::new()), value)).collect();
    // A service may be started without one, and `"$HOME/x"` would then be `/x`.
    if env.get("HOME").is_none_or(String::is_empty) {
        env.extend(home_of_account().map(|home| ("HOME".into(), home)));
    }
    // MCP clients leave it out. Programs that start others by name need it.
    if cfg!(windows) {
        env.entry(respelled("PATHEXT".into(), &env)).or_insert_with(|| PROGRAM_EXTENSIONS.join(";"));
    }
    env
}

/// What is left of the host's variables inside `sandbox`, with those that it sets.
pub fn confine_environment(env: &mut Environment, sandbox: &Sandbox) {
    env.retain(|name, value| !sandbox.hides_variable(name, value));
    change_environment(env, sandbox.variables().clone());
}

/// The program that a name or a path stands for.
pub fn find_program(name: &Path, search_path: Option<&String>, cwd: &Path) -> Option<PathBuf> {
    // `which` knows only the extensions in the host's own `PATHEXT`.
    let extensions = PROGRAM_EXTENSIONS.into_iter().filter(|_| cfg!(windows));
    [""].into_iter().chain(extensions).find_map(|extension| {
        let mut name = name.as_os_str().to_owned();
        name.push(extension);
        which::which_in(name, search_path, cwd).ok()
    })
}

#[cfg(unix)]
fn home_of_account() -> Option<String> {
    let user = nix::unistd::User::from_uid(nix::unistd::geteuid()).ok()??;
    user.dir.into_os_string().into_string().ok()
}

/// Only the programs of MSYS2 need one, and `msys::adapt` gives it to them.
#[cfg(windows)]
fn home_of_account() -> Option<String> {
    None
}

/// The name under which `env` has, or is to have, that variable.
fn respelled(name: String, env: &Environment) -> String {
    if cfg!(unix) {
        return name;
    }
    let mut known = CAPITALIZED.into_iter().chain(env.keys().map(String::as_str));
    known.find(|known| known.eq_ignore_ascii_case(&name)).map_or(name, str::to_owned)
}

/// `changes`, each under the name that `env` has for it.
///
/// `{ ...process.env, PATH }` holds two spellings of one name. Then the one that changes something counts.
pub fn respell(changes: EnvironmentChanges, env: &Environment) -> EnvironmentChanges {
    let mut changes: Vec<_> = changes.into_iter().map(|(name, value)| (respelled(name, env), value)).collect();
    changes.sort_by_key(|(name, value)| env.get(name) != value.as_ref());
    changes.into_iter().collect()
}

pub fn change_environment(env: &mut Environment, changes: EnvironmentChanges) {
    for (name, value) in respell(changes, env) {
        match value {
            Some(value) => env.insert(name, value),
            None => env.remove(&name),
        };
    }
}
