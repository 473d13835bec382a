//! A second opinion on bash, whose grammar refuses much that bash takes.

const LAST_COMMAND: &str = "end-of-the-check";

/// Whether `parseCommand`, which follows bash closely, reads all of `text`. `None` if it is over that call's limits.
pub fn is_valid(text: &str) -> Option<bool> {
    // The list of commands ends at the first error.
    let commands = natives_bash::parse(&format!("{text}\n\n{LAST_COMMAND}")).ok()?.commands;
    Some(commands.last().is_some_and(|last| last.argv == [Some(LAST_COMMAND.into())]))
}
