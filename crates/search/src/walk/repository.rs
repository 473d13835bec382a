//! What git's configuration says about the files of a repository.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use gix_config::{
    Boolean, File, Source,
    file::{Metadata, SectionRef, includes, init},
    path::interpolate,
};
use gix_glob::wildmatch::Mode;
use natives_fs::fenced::leads_to_secret;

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
        let mut configs: Vec<File> = files.filter_map(|file| parse(file, options)).collect();
        configs.extend(File::from_env(options).ok().flatten());
        let remotes = configs.iter().filter_map(|config| config.sections_by_name("remote")).flatten();
        let remote_urls: Vec<_> = remotes.flat_map(|remote| remote.values("url")).map(Vec::from).collect();
        let mut settings = Settings::default();
        for config in &configs {
            settings.read(config, &remote_urls, options, 0);
        }

        let Settings { excludes, ignore_case, is_sha256 } = settings;
        let excludes = excludes.map_or_else(
            || user_dir.join("ignore"),
            |path| Path::new(root).join(path.interpolate(paths).unwrap_or_default()),
        );
        Self {
            exclude_files: [excludes, common_dir.join("info/exclude")],
            ignore_case,
            tracked: Tracked::of(root, &git_dir, is_sha256, ignore_case),
        }
    }
}

#[derive(Default)]
struct Settings {
    excludes: Option<gix_config::Path>,
    ignore_case: bool,
    is_sha256: bool,
}

impl Settings {
    /// A later value wins. `None` if the includes go round in a circle.
    fn read(&mut self, config: &File, remote_urls: &[Vec<u8>], options: init::Options, depth: u8) -> Option<()> {
        if depth > options.includes.max_depth {
            return None;
        }
        for section in config.sections() {
            let header = section.header();
            let is = |name: &str| header.name().eq_ignore_ascii_case(name.as_bytes());
            match header.subsection_name() {
                None if is("core") => self.read_core(&section),
                None if is("extensions") => {
                    self.is_sha256 = section.value("objectFormat").map_or(self.is_sha256, |format| format == "sha256");
                }
                // gix looks for the remote only in the file that has the condition, and git in all of them.
                Some(condition) if is("includeIf") && names_remote(condition, remote_urls) => {
                    for included in included_by(&section, options) {
                        self.read(&included, remote_urls, options, depth + 1)?;
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    fn read_core(&mut self, core: &SectionRef) {
        if let Some(path) = core.value("excludesFile") {
            self.excludes = Some(path.into());
        }
        if let Some(value) = core.value_implicit("ignoreCase") {
            self.ignore_case = value.is_none_or(|value| Boolean::try_from(value).map_or(self.ignore_case, bool::from));
        }
    }
}

fn names_remote(condition: &[u8], remote_urls: &[Vec<u8>]) -> bool {
    let Some(glob) = condition.strip_prefix(b"hasconfig:remote.*.url:") else { return false };
    remote_urls.iter().any(|url| gix_glob::wildmatch(glob.into(), url[..].into(), Mode::NO_MATCH_SLASH_LITERAL))
}

fn included_by(section: &SectionRef, options: init::Options) -> Vec<File> {
    let folder = section.meta().path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    let paths = section.values("path").into_iter().map(gix_config::Path::from);
    let paths = paths.filter_map(|path| Some(folder.join(path.interpolate(options.includes.interpolate).ok()?)));
    paths.filter_map(|path| parse(path, options)).collect()
}

fn parse(file: PathBuf, options: init::Options) -> Option<File> {
    let metadata = may_read(&file).then(|| Metadata::from(Source::Local).at(file))?;
    File::from_paths_metadata([metadata], options).ok().flatten()
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn may_read(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| meta.is_file() && meta.len() <= 16 << 20) && !leads_to_secret(path)
}

/// Empty unless `path` is a readable regular file.
fn read(path: &Path) -> String {
    may_read(path).then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}
