//! What git's configuration says about the files of a repository.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use gix_config::{
    File, Source,
    file::{Metadata, includes, init},
    path::interpolate,
};

use super::tracked::Tracked;

pub struct Repository {
    /// From the lowest precedence to the highest. They need not exist.
    pub exclude_files: [PathBuf; 2],
    pub ignore_case: bool,
    pub tracked: Option<Arc<Tracked>>,
}

/// Git's folder for the worktree at `root`, and the one that all worktrees share. Its `.git` is that folder, or the file
/// that points to it in a linked worktree or a submodule.
pub fn git_folders(root: &Path) -> (PathBuf, PathBuf) {
    let mut git_dir = root.join(".git");
    if let Some(target) = read(&git_dir).trim().strip_prefix("gitdir:") {
        git_dir = root.join(target.trim());
        git_dir = dunce::canonicalize(&git_dir).unwrap_or(git_dir);
    }
    let common_dir = git_dir.join(read(&git_dir.join("commondir")).trim());
    (git_dir, common_dir)
}

impl Repository {
    /// `root` ends in `/`, and holds a `.git`.
    pub fn at(root: &str) -> Self {
        let (git_dir, common_dir) = git_folders(Path::new(root));
        let home = variable("HOME").or_else(std::env::home_dir).unwrap_or_default();
        let user_dir = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");

        let system = variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
        let global = variable("GIT_CONFIG_GLOBAL")
            .map_or_else(|| vec![user_dir.join("config"), home.join(".gitconfig")], |file| vec![file]);
        let files =
            (variable("GIT_CONFIG_NOSYSTEM").is_none_or(|value| value == Path::new("0")).then_some(system).into_iter())
                .chain(global)
                .chain([common_dir.join("config"), git_dir.join("config.worktree")]);
        let head = read(&git_dir.join("HEAD"));
        let branch_name = head.trim().strip_prefix("ref: ").and_then(|name| name.try_into().ok());
        let paths = interpolate::Context { home_dir: Some(&home), ..Default::default() };
        let conditions = includes::conditional::Context { git_dir: Some(&git_dir), branch_name };
        let options =
            init::Options { includes: includes::Options::follow(paths, conditions), lossy: true, ..Default::default() };
        // One by one, so that a broken file does not take the others with it.
        let parse =
            |file: PathBuf| File::from_paths_metadata([Metadata::from(Source::Local).at(file)], options).ok().flatten();
        let mut configs: Vec<File> = files.filter(|file| is_small_file(file)).filter_map(parse).collect();
        configs.extend(File::from_env(options).ok().flatten());
        configs.reverse();

        let excludes = configs.iter().find_map(|config| config.path("core.excludesFile"));
        let excludes = excludes.map_or_else(
            || user_dir.join("ignore"),
            |path| Path::new(root).join(path.interpolate(paths).unwrap_or_default()),
        );
        let ignore_case =
            configs.iter().find_map(|config| config.boolean("core.ignoreCase").ok().flatten()).unwrap_or(false);
        let is_sha256 = configs
            .iter()
            .find_map(|config| config.string("extensions.objectFormat"))
            .is_some_and(|format| format == "sha256");
        Self {
            exclude_files: [excludes, common_dir.join("info/exclude")],
            ignore_case,
            tracked: Tracked::of(root, &git_dir, is_sha256, ignore_case),
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| meta.is_file() && meta.len() <= 16 << 20)
}

/// Empty unless `path` is a readable regular file.
fn read(path: &Path) -> String {
    is_small_file(path).then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}
