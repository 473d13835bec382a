//! Finds the ignore sources that belong to a repository as a whole.

use std::path::{Path, PathBuf};

pub struct Repository {
    /// From the lowest precedence to the highest. They need not exist.
    pub exclude_files: Vec<PathBuf>,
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
        let config = read(&git_dir.join("config"));
        let user_excludes = match core_setting(&config, "excludesfile") {
            Some(path) => match path.strip_prefix("~/") {
                Some(below_home) => std::env::home_dir().map(|home| home.join(below_home)),
                None => Some(root.join(path)),
            },
            None => ignore::gitignore::gitconfig_excludes_path(),
        };
        let is_true = |value: &str| matches!(value.to_ascii_lowercase().as_str(), "true" | "yes" | "on" | "1");
        Self {
            exclude_files: user_excludes.into_iter().chain([git_dir.join("info/exclude")]).collect(),
            ignore_case: core_setting(&config, "ignorecase").is_some_and(is_true),
        }
    }
}

/// Empty unless `path` is a readable regular file.
fn read(path: &Path) -> String {
    path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}

fn core_setting<'a>(config: &'a str, name: &str) -> Option<&'a str> {
    let (mut in_core, mut found) = (false, None);
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            in_core = line.eq_ignore_ascii_case("[core]");
        } else if let Some((key, value)) = line.split_once('=')
            && in_core
            && key.trim().eq_ignore_ascii_case(name)
        {
            found = Some(value.trim().trim_matches('"'));
        }
    }
    found
}
