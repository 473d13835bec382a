//! Cautious guesses about a command from its text. They choose cheaper paths, and never change what it does.

use super::{
    driver::{Traps, Unwind},
    state::Saved,
};

/// The builtins and keywords that can change the shell, or hide a command that does.
const STATEFUL: &str = ". alias bind break builtin case cd command continue coproc declare disown do done elif else enable \
    eval exec exit export fc fi for function getopts hash if let local logout mapfile popd printf pushd read readarray \
    readonly return select set shift shopt source then time trap typeset ulimit umask unalias unset until wait while";

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| c.is_whitespace() || ";&|()<>`'\"\\".contains(c)).filter(|word| !word.is_empty())
}

/// Whether the command only runs programs with literal arguments, so that the saved state stays current.
pub fn leaves_state_alone(command: &str, saved: Option<&Saved>) -> bool {
    !command.contains(['$', '`', '(', '{', '\\', '[', '!'])
        // A separator inside quotes makes this check more words than it needs to, never fewer.
        && command.split([';', '&', '|', '\n']).filter_map(|part| part.split_whitespace().next()).all(|name| {
            name.chars().all(|c| c.is_alphanumeric() || "_-+./".contains(c))
                && !STATEFUL.split(' ').any(|stateful| stateful == name)
                && !saved.is_some_and(|saved| saved.defines(name))
        })
}

/// Whether a command that leaves the state alone also fits on the bell, which is written atomically and read by line.
pub fn is_short(command: &str, saved: Option<&Saved>) -> bool {
    cfg!(unix)
        && command.len() < 256
        && !command.trim().is_empty()
        && !command.contains('\n')
        && !saved.is_some_and(Saved::observes_commands)
}

/// Whether the command surely ends in the directory where it starts.
pub fn stays_put(command: &str) -> bool {
    !command.contains(['$', '`', '\\'])
        && !words(command).any(|word| ["cd", "pushd", "popd", "source", ".", "eval"].contains(&word))
}

pub fn traps_for(command: &str, saved: Option<&Saved>) -> Traps {
    let has = |wanted: &[&str]| words(command).any(|word| wanted.contains(&word));
    let any_part = |test: &dyn Fn(&[&str]) -> bool| {
        let mut parts = command.split([';', '&', '|', '\n', '{', '(', ')', '>']);
        parts.any(|part| {
            test(
                &part
                    .split_whitespace()
                    .skip_while(|word| ["then", "do", "else"].contains(word))
                    .take(3)
                    .collect::<Vec<_>>(),
            )
        })
    };
    // Our traps would be listed, or echoed when they fire.
    let shows_traps = any_part(&|part| match part {
        ["trap"] | ["trap", "-p", ..] | ["set", "-o", "verbose"] => true,
        ["set", flags @ ..] => flags.iter().any(|flag| flag.starts_with('-') && flag.contains('v')),
        _ => false,
    });
    if shows_traps || saved.is_some_and(Saved::is_verbose) {
        return Traps::default();
    }
    let sources = has(&["source"]) || any_part(&|part| part.first() == Some(&"."));
    // A trap cannot unwind through a function. After a subshell it runs one command late. Nor does it run between a
    // substitution and the command that uses it, which would then get the output of a killed program as its argument.
    let has_compound = has(&["{", "if", "for", "while", "until", "case", "select"]);
    let is_flat = !(command.contains(['(', '`'])
        || (has_compound && command.contains('|'))
        || sources
        || has(&["function", "eval", "trap", "alias"])
        || saved.is_some_and(|saved| words(command).take(10_000).any(|word| saved.defines(word))));
    let may_catch_term = (has(&["trap"]) && has(&["TERM", "SIGTERM", "15"])) || saved.is_some_and(Saved::traps_term);
    Traps {
        save_on_exit: true,
        watch: (sources || has(&["trap", "exec"])) && !has(&["DEBUG"]),
        unwind: if may_catch_term { Some(Unwind::Exit) } else { (is_flat && cfg!(unix)).then_some(Unwind::ToDriver) },
    }
}
