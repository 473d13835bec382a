//! Joins the host's `PATH` to the user's, as a login shell resets or reorders the one that it is given.

use std::path::Path;

use crate::process::{Environment, EnvironmentChanges};

/// What comes before the first of these has been put in front.
const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin \
    /opt/homebrew/sbin /run/wrappers/bin /run/current-system/sw/bin";
/// The variable that names an active environment's folder, and the start of the names that go with it.
const ACTIVATIONS: [(&str, &str); 2] = [("VIRTUAL_ENV", "VIRTUAL_ENV"), ("CONDA_PREFIX", "CONDA_")];

/// What to change in the user's variables, so that the programs which the host has put in front are the ones that run.
pub fn keep_hosts_front(host_env: &Environment, users_path: &str) -> EnvironmentChanges {
    // The profile of Git for Windows keeps the host's folders, and has to put its own before them.
    let Some(hosts_path) = host_env.get("PATH").filter(|_| cfg!(unix)) else { return EnvironmentChanges::new() };
    let hosts: Vec<&str> = hosts_path.split(':').filter(|folder| folder.starts_with('/')).collect();
    let (front, rest) = hosts.split_at(hosts.iter().position(|folder| is_system(folder)).unwrap_or(hosts.len()));
    let mut changes = EnvironmentChanges::new();
    for (name, family) in ACTIVATIONS {
        if host_env.get(name).is_some_and(|root| front.iter().any(|folder| Path::new(folder).starts_with(root))) {
            let variables = host_env.iter().filter(|(name, _)| name.starts_with(family));
            changes.extend(variables.map(|(name, value)| (name.clone(), Some(value.clone()))));
        }
    }
    let users: Vec<&str> = users_path.split(':').filter(|folder| !front.contains(folder)).collect();
    // The user's folders keep their lead while they hide nothing. An active environment gains programs, so it goes first.
    let may_lead = |folder: &&&str| changes.is_empty() && !is_system(folder) && !hides_any(folder, front);
    let (leading, following) = users.split_at(users.iter().take_while(may_lead).count());
    let lost: Vec<&str> = rest.iter().copied().filter(|folder| !users.contains(folder)).collect();
    changes.insert("PATH".into(), Some([leading, front, following, &lost].concat().join(":")));
    changes
}

fn is_system(folder: &str) -> bool {
    SYSTEM_FOLDERS.split(' ').any(|system| Path::new(system) == Path::new(folder))
}

/// A relative folder can hold anything, as it moves with `cd`.
fn hides_any(folder: &str, others: &[&str]) -> bool {
    let mut programs = std::fs::read_dir(folder).into_iter().flatten().flatten();
    !folder.starts_with('/')
        || programs.any(|program| others.iter().any(|other| Path::new(other).join(program.file_name()).is_file()))
}
