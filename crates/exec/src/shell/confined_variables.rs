//! Keeps the secrets that start-up files export from a confined bash, and keeps the sandbox's own variables in place.

use super::{command::Config, driver, quoting::quote, state::Saved};
use crate::process::EnvironmentChanges;

/// The removal of each variable that the sandbox hides. `sessionEnv` wins.
fn removals(config: &Config, saved: &Saved) -> EnvironmentChanges {
    let Some(sandbox) = &config.sandbox else { return EnvironmentChanges::new() };
    let is_hidden = |name: &str, value: &str| {
        !name.starts_with(driver::PREFIX)
            && !config.session_env.contains_key(name)
            && sandbox.hides_variable(name, value)
    };
    saved.names_where(is_hidden).into_iter().map(|name| (name.to_owned(), None)).collect()
}

/// For the state of the user's shell, before a confined bash is sent any of it.
pub fn without_secrets(config: &Config, saved: Saved) -> Saved {
    let removals = removals(config, &saved);
    saved.with_exports(&removals)
}

/// A script to follow the files that bash has sourced itself, if it has.
pub fn after_start_up(config: &Config, saved: &Saved) -> Option<String> {
    let has_sourced = config.snapshot.is_some()
        || [config.host_env.contains_key("BASH_ENV"), config.session_env.contains_key("BASH_ENV")].contains(&true);
    let own = config.sandbox.as_ref().filter(|_| has_sourced)?.variables().clone();
    let changes =
        removals(config, saved).into_iter().chain(own).filter(|(name, _)| !config.session_env.contains_key(name));
    let statement = |(name, value): (String, Option<String>)| match value {
        Some(value) => format!("\\builtin export {name}={}\n", quote(value.as_bytes())),
        // One that is read-only can still be kept from programs.
        None => format!("\\builtin unset -v {name} || \\builtin export -n {name}\n"),
    };
    Some(format!("{{ {}}} || ((1))", changes.map(statement).collect::<String>()))
}
