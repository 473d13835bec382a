//! Finds the ignore sources that belong to a repository as a whole.

use std::path::{Path, PathBuf};

pub struct Repository {
    /// From the lowest precedence to the highest. They need not exist.
    pub exclude_files: [PathBuf; 2],
    pub ignore_case: bool,
}

impl Repository {
    /// `root` holds a `.git`: a directory, or the file that points to one in a worktree or submodule.
    pub fn at(root: &Path) -> Self {
        let mut git_dir = root.join(".git");
        if let Some(target) = read(&git_dir).trim().strip_prefix("gitdir:") {
            git_dir = root.join(target.trim());
        }
        let git_dir = git_dir.join(read(&git_dir.join("commondir")).trim());
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = variable("HOME").or_else(std::env::home_dir).unwrap_or_default();
        let user_dir = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let mut files = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
        files.extend(
            variable("GIT_CONFIG_GLOBAL")
                .map_or_else(|| vec![user_dir.join("config"), home.join(".gitconfig")], |file| vec![file]),
        );
        files.push(git_dir.join("config"));
        let configs: Vec<String> = files.iter().map(|file| read(file)).collect();
        let setting = |name| configs.iter().rev().find_map(|config| core_setting(config, name));

        let user_excludes = setting("excludesfile").map_or_else(
            || user_dir.join("ignore"),
            |path| path.strip_prefix("~/").map_or_else(|| root.join(&path), |below_home| home.join(below_home)),
        );
        let is_true = |value: String| matches!(value.to_ascii_lowercase().as_str(), "true" | "yes" | "on" | "1");
        Self {
            exclude_files: [user_excludes, git_dir.join("info/exclude")],
            ignore_case: setting("ignorecase").is_some_and(is_true),
        }
    }
}

/// Empty unless `path` is a readable regular file.
fn read(path: &Path) -> String {
    path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}

/// The last value of `core.<name>`. A name alone means true.
fn core_setting(config: &str, name: &str) -> Option<String> {
    let (mut in_core, mut found) = (false, None);
    for line in config.trim_start_matches('\u{feff}').lines().map(unquoted) {
        let mut entry = line.trim();
        if let Some((section, rest)) = entry.strip_prefix('[').and_then(|header| header.split_once(']')) {
            (in_core, entry) = (section.eq_ignore_ascii_case("core"), rest);
        }
        let (key, value) = entry.split_once('=').unwrap_or((entry, "true"));
        if in_core && key.trim().eq_ignore_ascii_case(name) {
            found = Some(value.trim().to_owned());
        }
    }
    found
}

/// A line without its comment, quotes and escapes.
fn unquoted(line: &str) -> String {
    let (mut text, mut in_quotes, mut characters) = (String::new(), false, line.chars());
    while let Some(character) = characters.next() {
        match character {
            '#' | ';' if !in_quotes => break,
            '"' => in_quotes = !in_quotes,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    text
}
