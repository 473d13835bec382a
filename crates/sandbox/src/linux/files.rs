//! What commands may read and write. Every path in here is real, and is never resolved again: a command could have made it a link.

use std::{
    fmt, fs, io,
    os::{
        fd::{AsFd, AsRawFd},
        unix::fs::{FileTypeExt, MetadataExt},
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::{Error, Result};
use natives_fs::follow_links;

use super::{folders::ProjectCache, git, secrets::SecretSources};
use crate::{Grant, Refusal, RefusalKind};

/// The rest of `/dev` is closed, as root could read a secret from the disk itself.
pub const OPEN_DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"];
const SHARED_MEMORY: &str = "/dev/shm";
const MAX_WRITABLE: usize = 1000;

/// A path that may be granted.
pub struct Writable {
    path: PathBuf,
    is_to_be_made: bool,
}

impl Writable {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl fmt::Display for Writable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.path.display(), if self.is_to_be_made { "/" } else { "" })
    }
}

/// What a command has tried to do at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Content,
    /// Removing, renaming or locking, which needs the folder above.
    Name,
    NewFolder,
}

#[derive(Clone)]
pub struct Files {
    project: PathBuf,
    /// The top of the repository, if the project is only a part of it.
    work_tree: Option<PathBuf>,
    /// The project, its git folder and shared memory.
    defaults: Vec<PathBuf>,
    named: Arc<[PathBuf]>,
    /// The sandbox's own folders, which lie in stores that are closed otherwise.
    own_writable: Vec<PathBuf>,
    own_readable: Vec<PathBuf>,
    sources: Arc<SecretSources>,
    secrets: Vec<PathBuf>,
}

impl Files {
    /// It also returns the git folders outside the project.
    pub fn new(project: &Path, sources: SecretSources) -> Result<(Self, Vec<PathBuf>)> {
        let entering = |cause| Error::io(format_args!("enter cwd {}", project.display()), cause);
        let project = project.join(".").canonicalize().map_err(entering)?;
        let git_folders = git::folders_outside(&project, &sources.homes);
        let shared_memory = Path::new(SHARED_MEMORY).canonicalize().ok();
        let files = Self {
            defaults: [project.clone()].into_iter().chain(git_folders.clone()).chain(shared_memory).collect(),
            work_tree: git::work_tree_of(&project, &sources.homes).filter(|top| *top != project).map(Into::into),
            project,
            named: Arc::default(),
            own_writable: Vec::new(),
            own_readable: Vec::new(),
            secrets: sources.resolve()?,
            sources: sources.into(),
        };
        files.defaults.iter().try_for_each(|folder| files.check_writable(folder))?;
        Ok((files, git_folders))
    }

    pub fn add_own(&mut self, temporary: &Path, cache: &ProjectCache) {
        self.own_writable.extend([temporary, &cache.tools, &cache.cargo].map(Into::into));
        self.own_readable.extend(cache.npm_settings.clone());
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    pub fn named(&self) -> &Arc<[PathBuf]> {
        &self.named
    }

    pub fn sources(&self) -> &SecretSources {
        &self.sources
    }

    pub fn secrets(&self) -> &[PathBuf] {
        &self.secrets
    }

    pub fn own_readable(&self) -> &[PathBuf] {
        &self.own_readable
    }

    /// Whether the user has deleted the cache, or a part of it.
    pub fn lacks_own(&self) -> bool {
        !self.own_writable.iter().chain(&self.own_readable).all(|own| own.exists())
    }

    pub fn writable(&self) -> impl Iterator<Item = &PathBuf> {
        self.defaults.iter().chain(&*self.named).chain(&self.own_writable)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.writable().any(|folder| path.starts_with(folder))
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        let is_own = || self.own_writable.iter().chain(&self.own_readable).any(|own| path.starts_with(own));
        // Landlock closes the memory, variables and descriptors of every process outside.
        let is_of_process = (path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next()?.to_str()))
            .is_some_and(|name| name.parse::<u32>().is_ok());
        is_of_process || (self.secrets.iter().any(|secret| path.starts_with(secret)) && !is_own())
    }

    pub fn may_read(&self, path: &Path) -> bool {
        let is_open_device = || OPEN_DEVICES.iter().any(|device| path == Path::new(device)) || self.may_write(path);
        !self.is_secret(path) && (!path.starts_with("/dev") || is_open_device())
    }

    /// Root gives up the right to ignore owners, unless that would lock it out, as from a folder mounted into a container.
    pub fn has_foreign_folder(&self) -> bool {
        let is_foreign = |path: &PathBuf| path.symlink_metadata().is_ok_and(|meta| meta.uid() != 0);
        rustix::process::geteuid().is_root() && self.writable().any(is_foreign)
    }

    /// Fails if one has turned up in a writable folder.
    pub fn with_current_secrets(&self) -> Result<Self> {
        let files = Self { secrets: self.sources.resolve()?, ..self.clone() };
        files.defaults.iter().chain(&*files.named).try_for_each(|path| files.check_writable(path))?;
        Ok(files)
    }

    /// Changes nothing.
    pub fn check_grant(&self, paths: &[String]) -> Result<Vec<Writable>> {
        if paths.len() + self.named.len() > MAX_WRITABLE {
            return Err(Error::limit(format!("Invalid writable: a sandbox takes at most {MAX_WRITABLE} paths")));
        }
        let check = |given: &String| {
            let path = follow_links(&self.sources.absolute("writable", given, &self.project)?)?;
            self.check_writable(&path)?;
            let is_to_be_made = path.symlink_metadata().is_err();
            if is_to_be_made && !given.ends_with('/') {
                let advice = "for a new file name its folder, and for a new folder end it in /";
                return Err(Error::new(
                    "ENOENT",
                    format!("Invalid writable: {} does not exist; {advice}", path.display()),
                ));
            }
            Ok(Writable { path, is_to_be_made })
        };
        paths.iter().map(check).collect()
    }

    pub fn with_writable(&self, additions: &[Writable]) -> Result<Self> {
        let (mut files, mut named) = (self.clone(), self.named.to_vec());
        for Writable { path, is_to_be_made } in additions {
            // Commands can make it themselves there, and could have put a link on the way.
            if *is_to_be_made && !self.may_write(path) {
                fs::create_dir_all(path).map_err(|cause| Error::io(format_args!("make {}", path.display()), cause))?;
            }
            if !named.contains(path) {
                named.push(path.clone());
            }
        }
        if named.len() > self.named.len() {
            files.named = named.into();
        }
        Ok(files)
    }

    fn check_writable(&self, path: &Path) -> Result<()> {
        let refuse = |reason: fmt::Arguments| {
            Err(Error::invalid(format!("Invalid sandbox: {} cannot be writable, as {reason}", path.display())))
        };
        for secret in &self.secrets {
            if path.starts_with(secret) {
                return refuse(format_args!("{} is closed to commands", secret.display()));
            }
        }
        // One that does not exist counts too: a running program would keep its right to the folder.
        let mut inside = self.secrets.iter().filter(|secret| secret.starts_with(path));
        if let Some(secret) = inside.clone().find(|secret| secret.exists()).or_else(|| inside.next()) {
            let advice = "A secret has to lie outside every writable folder";
            return refuse(format_args!("commands could then read {}. {advice}", secret.display()));
        }
        if self.sources.npm_settings().any(|settings| settings == path) {
            return refuse(format_args!("npm keeps credentials in it"));
        }
        let is_disk = path.symlink_metadata().is_ok_and(|meta| meta.file_type().is_block_device());
        let is_system = ["/proc", "/sys", "/dev/pts"].iter().any(|system| path.starts_with(system));
        if is_disk || is_system || path == Path::new("/dev") {
            return refuse(format_args!("it leads round the sandbox"));
        }
        Ok(())
    }

    /// With the narrowest grant that would allow it.
    pub fn write_refusal(&self, path: &Path, change: Change) -> Refusal {
        let missing: Vec<&Path> = path.ancestors().take_while(|path| path.symlink_metadata().is_err()).collect();
        let first_changed = missing.last().copied().or((change != Change::Content).then_some(path));
        let existing = first_changed.and_then(Path::parent).unwrap_or(path);
        // Python does not say what it was making. In such places as `~/.cache`, a name with no extension is a folder's.
        let is_in_home = self.sources.homes.iter().any(|home| path.parent() == Some(home));
        let is_folder =
            change == Change::NewFolder || (change == Change::Content && !is_in_home && path.extension().is_none());
        // A program's own folder in the home can be granted, where the home itself cannot.
        let new_folders = missing.iter().rev().filter(|missing| **missing != path || is_folder);
        let choices = [(existing, false)].into_iter().chain(new_folders.map(|folder| (*folder, true)));
        let writable = (choices.map(|(path, is_to_be_made)| Writable { path: path.into(), is_to_be_made }))
            .find(|choice| self.check_writable(&choice.path).is_ok());
        let grant = writable.map(|writable| Grant { writable: vec![writable.to_string()], ..Grant::default() });
        Refusal { kind: RefusalKind::Write, target: path.to_string_lossy().into(), grant, kept_at: None }
    }
}

/// The name through which a descriptor of ours can be used as a path.
pub fn link_to(file: impl AsFd) -> String {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd())
}

/// Where an open file is now.
pub fn path_of(file: impl AsFd) -> io::Result<PathBuf> {
    fs::read_link(link_to(file))
}
