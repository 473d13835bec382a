//! The `cwd` and `env` of one run.

use std::path::{Path, PathBuf};

use super::{
    driver::quote,
    state::{Saved, enter_nearest},
};
use crate::process::Environment;

pub struct Overrides<'a> {
    /// Absolute.
    pub cwd: Option<PathBuf>,
    pub env: &'a Environment,
}

impl Overrides<'_> {
    pub fn is_empty(&self) -> bool {
        self.cwd.is_none() && self.env.is_empty()
    }

    pub fn apply(&self) -> String {
        let enter = self.cwd.iter().map(|dir| format!(r"\builtin cd -- {}", quote(&dir.to_string_lossy())));
        let export = self.env.iter().map(|(name, value)| {
            // A variable's attributes would evaluate the value as arithmetic, or change it. Bash 3.2 has no `-n`.
            format!(
                r"{{ \builtin unset -n {name} || ((1)); }} && \builtin unset -v {name} && \builtin export {name}={}",
                quote(value)
            )
        });
        // The list must not end in a failure that `set -e` would see, so its status is passed on by a negation.
        format!("! {{ ! {{ {}; }}; }}", enter.chain(export).collect::<Vec<_>>().join(" && "))
    }

    /// Commands that go back to `before`. What the command itself changed is kept, as it would be in any run.
    pub fn revert(&self, before: &Saved, ended_in: &Path) -> Vec<u8> {
        let mut script = Vec::new();
        if self.cwd.as_deref() == Some(ended_in) {
            script.extend(
                [
                    b"{ ",
                    enter_nearest(&before.cwd).as_bytes(),
                    b"; ",
                    &before.reset_variable("OLDPWD"),
                    b"; } || ((1))\n",
                ]
                .concat(),
            );
        }
        for (name, value) in self.env {
            let unchanged = format!("[[ ${{{name}-}} == {} ]] && {{ ", quote(value));
            script.extend([unchanged.as_bytes(), &before.reset_variable(name), b"; } || ((1))\n"].concat());
        }
        script
    }
}
