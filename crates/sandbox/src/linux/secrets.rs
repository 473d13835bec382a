//! Which files commands may not read.

use std::{
    collections::HashMap,
    fs,
    io::Read,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use natives_base::{Error, Result};
use natives_fs::follow_links;

use super::{environment::without_credentials, folders, mounts::Mounts};
use crate::Settings;

/// Below a home folder.
const WELL_KNOWN: &str = ".ssh .gnupg .netrc .git-credentials .password-store .pki .Xauthority \
    .aws .azure .boto .kube .oci .s3cfg .vault-token .docker/config.json .terraform.d/credentials.tfrc.json \
    .pypirc .pgpass .my.cnf .gem/credentials .cargo/credentials .cargo/credentials.toml \
    .claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
    .config/gh .config/hub .config/glab-cli .config/git/credentials .config/github-copilot .config/gcloud .config/doctl \
    .config/op .config/rclone .config/sops .config/containers/auth.json \
    .mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge \
    .local/share/keyrings .local/share/kwalletd .local/share/gem/credentials .local/share/uv/credentials \
    .cache/huggingface/token .cache/huggingface/stored_tokens \
    .bash_history .zsh_history .local/share/fish/fish_history .python_history .node_repl_history .psql_history .mysql_history";
/// Checkpoints, and the index and the caches of sandboxes.
const STORES: [&str; 2] = [".local/state/agent-natives", ".cache/agent-natives"];
/// The folders of a home that a variable can move.
const MOVABLE: [(&str, &str); 6] = [
    (".config", "XDG_CONFIG_HOME"),
    (".cache", "XDG_CACHE_HOME"),
    (".local/share", "XDG_DATA_HOME"),
    (".local/state", "XDG_STATE_HOME"),
    (".cargo", "CARGO_HOME"),
    (".gnupg", "GNUPGHOME"),
];
/// More than a folder of keys has. A browser's profile has more, and no links to keys.
const MAX_ENTRIES_WITH_LINKS: usize = 200;
const MAX_NPMRC_BYTES: u64 = 1 << 20;

/// The secrets as they are spelled, those that do not exist yet too. Where they lead is looked up for each tree.
pub struct SecretSources {
    /// The one that commands have comes first.
    pub homes: Vec<PathBuf>,
    host_home: PathBuf,
    moved: Vec<(&'static str, PathBuf)>,
    spelled: Vec<PathBuf>,
}

impl SecretSources {
    /// `private` holds the sandbox's temporary folder.
    pub fn new(settings: &Settings, private: &Path) -> Result<Self> {
        let absolute = |path: &str| Some(PathBuf::from(path)).filter(|path| path.is_absolute()).map(|path| real(&path));
        let variable = |name: &str| absolute(settings.host_env.get(name)?);
        let account = nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten().map(|user| real(&user.dir));
        let host_homes: Vec<PathBuf> = variable("HOME").into_iter().chain(account).collect();
        let mut homes: Vec<_> =
            settings.session_home.and_then(absolute).into_iter().chain(host_homes.clone()).collect();
        homes.dedup();
        let moved = MOVABLE.into_iter().filter_map(|(folder, name)| Some((folder, variable(name)?))).collect();
        let host_home = host_homes.first().cloned().unwrap_or_else(|| "/".into());
        let mut sources = Self { homes, host_home, moved, spelled: Vec::new() };

        let absolute = |option, paths: &[String]| -> Result<Vec<PathBuf>> {
            paths.iter().map(|path| sources.absolute(option, path, &settings.project)).collect()
        };
        let project = real(&settings.project);
        let writable: Vec<PathBuf> =
            absolute("writable", &settings.grant.writable)?.iter().map(|path| real(path)).collect();
        let is_given_away = |home: &PathBuf| {
            !host_homes.contains(home) && writable.iter().chain([&project]).any(|folder| home.starts_with(folder))
        };
        let mut spelled = Vec::new();
        for name in WELL_KNOWN.split(' ').chain(STORES) {
            // What commands will put in a home of their own, or in a `CARGO_HOME` in the project, is theirs.
            let in_homes = sources.homes.iter().map(|home| (home.join(name), is_given_away(home)));
            let moved = sources.where_moved(name).map(|path| {
                let is_theirs = path.starts_with(&project) && !STORES.contains(&name);
                (path, is_theirs)
            });
            let places =
                in_homes.chain(moved).filter(|(path, is_theirs)| !is_theirs || path.symlink_metadata().is_ok());
            spelled.extend(places.map(|(path, _)| path));
        }
        spelled.extend(absolute("secrets", &settings.secrets)?);
        spelled.extend(folders::private_places().into_iter().chain([private.into()]));
        sources.spelled = spelled;
        Ok(sources)
    }

    fn where_moved(&self, name: &str) -> Option<PathBuf> {
        let moved =
            self.moved.iter().find_map(|(folder, place)| Some(place.join(Path::new(name).strip_prefix(folder).ok()?)));
        Some(moved?.components().collect())
    }

    /// Where the host has `name`, which is spelled from a home folder.
    pub fn in_host_home(&self, name: &str) -> PathBuf {
        self.where_moved(name).unwrap_or_else(|| self.host_home.join(name))
    }

    /// The same for commands.
    pub fn in_home(&self, name: &str) -> PathBuf {
        self.where_moved(name).unwrap_or_else(|| self.home().join(name))
    }

    fn home(&self) -> &Path {
        self.homes.first().unwrap_or(&self.host_home)
    }

    /// A path from the option of that name.
    pub fn absolute(&self, option: &str, given: &str, project: &Path) -> Result<PathBuf> {
        if given.is_empty() || given.contains('\0') || given.len() >= libc::PATH_MAX as usize {
            return Err(Error::invalid(format!("Invalid {option}: a path is empty, too long, or has a NUL character")));
        }
        let path = Path::new(given);
        let path = path.strip_prefix("~").map_or_else(|_| project.join(path), |rest| self.home().join(rest));
        if given.contains('*') && !path.exists() {
            return Err(Error::invalid(format!("Invalid {option}: {given:?} is a pattern; name a file or a folder")));
        }
        Ok(path.components().collect())
    }

    /// These are secret only while they hold a credential, as Yarn fails where it may not read one.
    pub fn npm_settings(&self) -> impl Iterator<Item = PathBuf> {
        self.homes.iter().map(|home| home.join(".npmrc"))
    }

    /// Real paths, with those that links and mounts give to the same content.
    pub fn resolve(&self) -> Result<Vec<PathBuf>> {
        let npm = self.npm_settings().filter(|path| without_credentials(&read_settings(path)).is_some());
        let (mut secrets, mut real_folders) = (Vec::new(), HashMap::new());
        for path in self.spelled.iter().cloned().chain(npm) {
            // Most share their folder, and are no links.
            let path = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) if !path.is_symlink() => {
                    real_folders.entry(folder.to_owned()).or_insert_with(|| real(folder)).join(name)
                }
                _ => real(&path),
            };
            if !path.ends_with("agent-natives") {
                secrets.extend(self.linked_from(&path));
            }
            secrets.push(path);
        }
        let mounts = Mounts::read().map_err(|cause| Error::io("read the table of mounts", cause))?;
        let aliases: Vec<PathBuf> = secrets.iter().flat_map(|secret| mounts.aliases(secret)).collect();
        secrets.extend(aliases);
        Ok(secrets)
    }

    /// Files in a home that `folder` links to, as a manager of dotfiles leaves them. Those elsewhere are the system's.
    fn linked_from(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES_WITH_LINKS);
        (entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())))
            .filter_map(|link| link.path().canonicalize().ok())
            .filter(|target| target.is_file() && self.homes.iter().any(|home| target.starts_with(home)))
            .collect()
    }
}

/// A path that the host cannot follow is out of a command's reach too.
fn real(path: &Path) -> PathBuf {
    follow_links(path).unwrap_or_else(|_| path.into())
}

/// Empty if it cannot be read.
pub fn read_settings(path: &Path) -> String {
    let mut bytes = Vec::new();
    let file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
    let _ = file.and_then(|file| file.take(MAX_NPMRC_BYTES).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into()
}
