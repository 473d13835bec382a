//! The private folders: for shells' scratch files, for a sandbox's temporary files, and for a project's caches.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, symlink},
    path::{Path, PathBuf},
    sync::Once,
    time::Duration,
};

use natives_base::{Error, Result};
use parking_lot::Mutex;
use rustix::{
    fs::{Access, FlockOperation, access, flock},
    process::geteuid,
};

use super::{
    environment::without_credentials,
    secrets::{SecretSources, read_settings},
};

/// How long the cache of a project that is gone is kept, in case it was only unmounted.
const ORPHAN_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

/// One in memory, and one on disk. They depend on no variable, so the sandboxes of every host know to keep them closed.
pub fn private_places() -> [PathBuf; 2] {
    let user = geteuid().as_raw();
    [format!("/run/user/{user}/agent-natives"), format!("/var/tmp/agent-natives-{user}")].map(Into::into)
}

/// Where the scratch folder of every shell goes, confined or not: bash runs what it finds there.
pub fn shells_folder() -> Option<PathBuf> {
    // Each write to a FIFO updates its time, which on a disk goes through the journal.
    private_places().into_iter().find_map(|place| claim(&place).ok())
}

/// Makes the folder unless it is there, and returns its real path. Another user may have made one of that name.
fn claim(folder: &Path) -> io::Result<PathBuf> {
    let made = DirBuilder::new().mode(0o700).create(folder);
    let meta = folder.symlink_metadata().map_err(|cause| made.err().unwrap_or(cause))?;
    if !meta.is_dir() || meta.uid() != geteuid().as_raw() || meta.mode() & 0o077 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    access(folder, Access::WRITE_OK)?;
    folder.canonicalize()
}

/// A sandbox's `TMPDIR`. The host and each keeper hold a shared lock on it, and the last to let go removes it.
pub struct TemporaryFolder {
    path: PathBuf,
    lock: Mutex<Option<File>>,
}

impl TemporaryFolder {
    /// It is made with the first tree, whose keeper will see to it if the host dies.
    pub fn choose() -> Result<Self> {
        let [_, on_disk] = private_places();
        let parent =
            claim(&on_disk).or_else(|_| claim(&std::env::temp_dir().join(on_disk.file_name().unwrap_or_default())));
        let parent =
            parent.map_err(|cause| Error::io("make the sandbox's folder; set TMPDIR to a writable one", cause))?;
        let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
        Ok(Self { path: parent.join(name), lock: Mutex::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn parent(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn make(&self) -> Result<()> {
        let mut lock = self.lock.lock();
        if lock.is_none() || !self.path.exists() {
            let made = claim(self.parent()).and_then(|_| claim(&self.path)).and_then(File::open);
            let locked =
                made.and_then(|folder| Ok(flock(&folder, FlockOperation::NonBlockingLockShared).map(|()| folder)?));
            *lock = Some(locked.map_err(|cause| Error::io("make the sandbox's temporary folder", cause))?);
        }
        Ok(())
    }

    pub fn release(&self) {
        if self.is_last_holder() {
            remove(&self.path);
        }
    }

    /// It gives up the host's lock either way.
    fn is_last_holder(&self) -> bool {
        self.lock.lock().take().is_some_and(|folder| flock(folder, FlockOperation::NonBlockingLockExclusive).is_ok())
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        // The collector may be dropping it, on the JavaScript thread.
        if self.is_last_holder() {
            let path = self.path.clone();
            let _ = std::thread::Builder::new().spawn(move || remove(&path));
        }
    }
}

/// Go leaves folders that cannot be written to. No command is left that could put a link in the way.
fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        pending.extend(
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
        );
    }
    let _ = fs::remove_dir_all(folder);
}

/// What package managers download. They run it later, so it is kept from the user's own caches and from other projects'.
pub struct ProjectCache {
    pub tools: PathBuf,
    /// A grant of its own, so that no command can swap it for a link before the host writes in it.
    pub cargo: PathBuf,
    /// The user's `.npmrc` without its credentials, if it has any.
    pub npm_settings: Option<PathBuf>,
}

impl ProjectCache {
    /// With no home to write to, it is in `temporary`, and lasts as long.
    pub fn open(project: &Path, sources: &SecretSources, temporary: &Path) -> Self {
        let fleeting = |_| Self { tools: temporary.join("cache"), cargo: temporary.join("cargo"), npm_settings: None };
        Self::lasting(project, sources).unwrap_or_else(fleeting)
    }

    fn lasting(project: &Path, sources: &SecretSources) -> io::Result<Self> {
        let all = sources.in_host_home(".cache/agent-natives/sandbox");
        let folder = all.join(&blake3::hash(project.as_os_str().as_encoded_bytes()).to_hex()[..16]);
        let make = |name| {
            DirBuilder::new().recursive(true).mode(0o700).create(folder.join(name))?;
            access(folder.join(name), Access::WRITE_OK)?;
            folder.join(name).canonicalize()
        };
        let (tools, cargo) = (make("tools")?, make("cargo")?);
        let _ = symlink(project, folder.join("project"));
        for name in ["config.toml", "config"] {
            let users = sources.in_home(&format!(".cargo/{name}"));
            let _ = if users.exists() { symlink(users, cargo.join(name)) } else { Ok(()) };
        }
        let rest = sources.npm_settings().next().and_then(|path| without_credentials(&read_settings(&path)));
        let npm_settings = rest.is_some().then(|| tools.with_file_name("npmrc"));
        if let (Some(copy), Some(rest)) = (&npm_settings, rest) {
            // In place and only if need be, as the rules of running trees are on this very file.
            if fs::read_to_string(copy).ok().as_ref() != Some(&rest) {
                fs::write(copy, rest)?;
            }
        }
        static PRUNED: Once = Once::new();
        PRUNED.call_once(|| drop(std::thread::Builder::new().spawn(move || remove_orphans(&all))));
        Ok(Self { tools, cargo, npm_settings })
    }
}

fn remove_orphans(all: &Path) {
    for cache in fs::read_dir(all).into_iter().flatten().flatten() {
        let link = cache.path().join("project");
        let age = link.symlink_metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(ORPHAN_LIFE) && matches!(link.try_exists(), Ok(false)) {
            remove(&cache.path());
        }
    }
}
