//! Where the user's own shell starts, and with what.
//!
//! Start-up files have to write in the home folder, as those of pyenv and fnm do, so they run outside a session's sandbox. Then
//! nothing may lead them to a file that a confined command has written.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::Result;
use natives_sandbox::Sandbox;

use super::{
    bash::Program,
    command::{Config, trusted_search_path},
};
use crate::process::{Environment, change_environment, confine_environment};

/// Below the home folder.
const START_UP_FILES: &str = ".bashrc .bash_profile .bash_login .bash_aliases .bash_logout .profile \
    .zshenv .zprofile .zshrc .zlogin .config/fish/config.fish .config/fish/conf.d";
/// These choose the shell and its files.
const CHOOSERS: [&str; 4] = ["HOME", "SHELL", "ZDOTDIR", "XDG_CONFIG_HOME"];

pub struct UserShell {
    pub program: Program,
    pub cwd: PathBuf,
    pub env: Environment,
    pub sandbox: Option<Arc<Sandbox>>,
    /// The variables that it is not given, and that the session is to have all the same.
    pub withheld: Environment,
}

impl UserShell {
    /// It blocks.
    pub fn plan(config: &Config, cwd: PathBuf) -> Result<Self> {
        // Without our defaults, which start-up files would take for the user's choice.
        let mut env = config.host_env.clone();
        change_environment(&mut env, config.session_env.clone());
        let mut shell = Self { program: config.program()?, cwd, env, sandbox: None, withheld: Environment::new() };
        match &config.sandbox {
            Some(sandbox) if shell.has_writable_part(sandbox) => {
                confine_environment(&mut shell.env, sandbox);
                change_environment(&mut shell.env, config.session_env.clone());
                shell.sandbox = Some(sandbox.clone());
            }
            Some(sandbox) => shell.keep_away_from(sandbox),
            None => {}
        }
        Ok(shell)
    }

    fn home(&self) -> &Path {
        Path::new(self.env.get("HOME").map_or("/", String::as_str))
    }

    /// As in a repository of dotfiles, or where a start-up file sources one of the project's.
    fn has_writable_part(&self, sandbox: &Sandbox) -> bool {
        let files: Vec<PathBuf> = START_UP_FILES.split(' ').map(|name| self.home().join(name)).collect();
        let chosen = CHOOSERS.iter().filter_map(|name| self.env.get(*name)).map(|path| self.home().join(path));
        let home = self.home().to_string_lossy();
        let uses_writable = |line: &str| {
            let expanded =
                ["${HOME}", "$HOME", "~"].iter().fold(line.replace('"', ""), |line, name| line.replace(name, &home));
            !line.starts_with('#') && !line.starts_with("alias ") && names_writable(&expanded, sandbox)
        };
        let mut texts = files.iter().filter(|path| path.is_file()).filter_map(|path| std::fs::read(path).ok());
        (files.iter().cloned().chain(chosen).chain([self.program.path.clone()]))
            .any(|path| sandbox.may_tamper_with(&path))
            || texts.any(|text| String::from_utf8_lossy(&text).lines().map(str::trim_start).any(uses_writable))
    }

    fn keep_away_from(&mut self, sandbox: &Sandbox) {
        self.cwd =
            Some(self.home()).filter(|home| home.is_absolute() && home.is_dir()).unwrap_or(Path::new("/")).into();
        if let Some(path) = self.env.get_mut("PATH") {
            *path = trusted_search_path(path, sandbox);
        }
        self.withheld = self.env.extract_if(|_, value| names_writable(value, sandbox)).collect();
        self.withheld.retain(|name, _| !["PWD", "OLDPWD"].contains(&name.as_str()));
    }
}

fn names_writable(text: &str, sandbox: &Sandbox) -> bool {
    let words = text.split([':', ' ', '=', ',', ';', '(', ')', '"', '\'']).chain(text.split([':', '=']));
    words.filter(|word| word.starts_with('/')).any(|word| sandbox.may_tamper_with(Path::new(word)))
}
