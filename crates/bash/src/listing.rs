//! Gathers the commands of a script, and of all that is inside it.

mod builtins;
mod declarations;
mod find;
mod tree;
mod variables;
mod wrappers;

use std::mem;

use self::variables::Variables;
use crate::{
    Assignment, Command, Parsed, Redirect,
    context::{Context, Result, Stop},
    lexer,
    script::{Content, Effect, Value},
};

pub fn list(text: &str) -> natives_base::Result<Parsed> {
    let mut listing = Listing::default();
    // Bash drops or refuses a NUL, and uses the other two as its own marks of quoting.
    listing.context.is_incomplete = text.bytes().any(|byte| matches!(byte, 0 | 1 | 0x7f));
    let complete = match listing.text(text) {
        Ok(()) => !listing.context.is_incomplete && !listing.variables.may_run_code(),
        Err(Stop::Syntax) => false,
        Err(Stop::Limit(error)) => return Err(error),
    };
    Ok(Parsed { commands: listing.commands, complete })
}

#[derive(Default)]
struct Listing {
    commands: Vec<Command>,
    context: Context,
    variables: Variables,
}

impl Listing {
    /// Lists a text that runs at another time, or in another shell.
    fn text(&mut self, text: &str) -> Result {
        let script = lexer::read(text.as_bytes(), &mut self.context)?;
        let numbers = mem::take(&mut self.variables.numbers);
        self.script(script)?;
        self.variables.numbers = numbers;
        Ok(())
    }

    fn incomplete_if(&mut self, condition: bool) {
        self.context.is_incomplete |= condition;
    }

    fn push(&mut self, argv: &[Value], assignments: Vec<Assignment>, redirects: Vec<Redirect>) {
        self.commands.push(Command { argv: argv.iter().map(text_of).collect(), assignments, redirects });
    }

    /// Looks at what the command that was listed last does besides being run.
    fn look_into(&mut self, argv: &[Value]) -> Result {
        let [name, args @ ..] = argv else { return Ok(()) };
        let Some(name) = name.known() else {
            self.incomplete_if(true);
            return Ok(());
        };
        // In a substitution, bash before 5.2 can take `$ "a"` for `$"a"`.
        self.incomplete_if(name == "$");
        self.builtin(name, args)?;
        self.wrapper(name, args)
    }

    fn effects(&mut self, effects: Vec<Effect>) -> Result {
        for effect in effects {
            match effect {
                Effect::Runs(script) => self.script(script)?,
                Effect::Evaluates(name) => self.variables.evaluate(&name),
                Effect::Assigns(name, content) => self.assign_outside_command(&name, content),
                Effect::StartsCounter(name) => self.variables.numbers.push(name),
            }
        }
        Ok(())
    }

    /// A loop, an expansion or `printf -v` can set `PATH` too. A name in lower case is left out, or every loop would be listed.
    fn assign_outside_command(&mut self, name: &str, content: Content) {
        self.variables.assign(name, content);
        if !name.bytes().any(|byte| byte.is_ascii_lowercase()) && name != "_" {
            self.push(&[], vec![Assignment { name: name.into(), value: None }], Vec::new());
        }
    }
}

fn text_of(value: &Value) -> Option<String> {
    value.known().map(String::from)
}
