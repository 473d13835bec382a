//! The sandbox itself: its policy, and what its trees share.

mod addresses;
mod basis;
mod confinement;
mod denials;
mod environment;
mod files;
mod filter;
mod folders;
mod git;
mod handover;
mod hosts;
mod listeners;
mod mounts;
mod network;
mod proxy;
mod refusal_log;
mod rules;
mod secrets;
mod supervisor;
mod support;

use std::{
    collections::HashMap,
    fs::File,
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::{Error, Result};
use parking_lot::{Mutex, RwLock};

pub use self::{
    confinement::Confinement,
    denials::{Denials, paths_in},
    folders::shells_folder,
    handover::Handover,
    listeners::sockets_listening_for,
    proxy::{ProxyRequest, parse_request},
    support::check_support,
};
use self::{
    files::{Files, Writable, path_of},
    folders::{ProjectCache, TemporaryFolder},
    git::GitGuard,
    hosts::Hosts,
    network::Network,
    proxy::Proxy,
    secrets::SecretSources,
};
use crate::{Grant, Settings, unsupported};

/// What holds descriptors. A closed sandbox may be kept for long, as with a job for its result.
#[derive(Clone)]
struct Resources {
    _proxy: Arc<Proxy>,
    guards: Vec<Arc<GitGuard>>,
}

pub struct Sandbox {
    /// Each tree keeps the one that it started with.
    files: RwLock<Arc<Files>>,
    /// Held while `files` is being replaced.
    changing: Mutex<()>,
    network: Arc<Network>,
    /// `None` once closed. Trees that are still running have their own hold on them.
    resources: Mutex<Option<Resources>>,
    temporary: TemporaryFolder,
    variables: HashMap<String, Option<String>>,
}

impl Sandbox {
    pub fn new(settings: Settings) -> Result<Arc<Self>> {
        check_support().map_err(unsupported)?;
        let hosts = Hosts::default().with(&settings.grant)?;
        let temporary = TemporaryFolder::choose()?;
        let sources = SecretSources::new(&settings, temporary.parent())?;
        let (mut files, git_folders) = Files::new(&settings.project, sources)?;
        let writable = files.check_grant(&settings.grant.writable)?;
        let cache = ProjectCache::open(files.project(), files.sources(), temporary.path());
        files.add_own(temporary.path(), &cache);
        let files = files.with_writable(&writable)?;
        let (proxy, network) = Proxy::start(hosts).map_err(|cause| Error::io("start the sandbox's proxy", cause))?;
        let guards =
            [GitGuard::of(files.project(), &git_folders)].into_iter().chain(guards_of(files.named())).collect();
        Ok(Arc::new(Self {
            variables: environment::variables(temporary.path(), &cache, network.proxy_address),
            files: RwLock::new(files.into()),
            changing: Mutex::default(),
            network,
            resources: Some(Resources { _proxy: proxy.into(), guards }).into(),
            temporary,
        }))
    }

    fn files(&self) -> Arc<Files> {
        self.files.read().clone()
    }

    /// All or nothing. Hosts and ports hold at once, and paths for the trees that start later.
    pub fn allow(&self, grant: &Grant) -> Result<()> {
        self.allow_if(grant, |_| true).map(drop)
    }

    /// For what `preview` gave. It allows nothing, and is false, if a link has since got into a path.
    pub fn allow_as_previewed(&self, grant: &Grant) -> Result<bool> {
        self.allow_if(grant, |found| found.iter().map(Writable::path).eq(grant.writable.iter().map(Path::new)))
    }

    fn allow_if(&self, grant: &Grant, is_meant: impl FnOnce(&[Writable]) -> bool) -> Result<bool> {
        let _alone = self.changing.lock();
        let (files, hosts) = (self.files(), self.network.hosts.read().with(grant)?);
        let writable = files.check_grant(&grant.writable)?;
        if !is_meant(&writable) {
            return Ok(false);
        }
        let widened = files.with_writable(&writable)?;
        if let Some(resources) = &mut *self.resources.lock() {
            resources.guards.extend(guards_of(&widened.named()[files.named().len()..]));
        }
        *self.files.write() = widened.into();
        *self.network.hosts.write() = hosts;
        Ok(true)
    }

    /// What `allow` would add, with real paths and each host in one spelling.
    pub fn preview(&self, grant: &Grant) -> Result<Grant> {
        let writable = self.files().check_grant(&grant.writable)?.iter().map(ToString::to_string).collect();
        Ok(Grant { writable, ..Hosts::default().with(grant)?.as_grant() })
    }

    pub fn granted(&self) -> Grant {
        let writable = self.files().named().iter().map(|path| path.to_string_lossy().into()).collect();
        Grant { writable, ..self.network.hosts.read().as_grant() }
    }

    /// This and `may_write` take a real path.
    pub fn may_read(&self, path: &Path) -> bool {
        self.files().may_read(path)
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.files().may_write(path)
    }

    /// Whether a command could change what an absolute path leads to, or a link on the way.
    pub fn may_tamper_with(&self, path: &Path) -> bool {
        let files = self.files();
        path.ancestors().any(|step| natives_fs::follow_links(step).is_ok_and(|real| files.may_write(&real)))
    }

    /// Opens what a command may read too. The open file is judged, so a link that changes meanwhile gains nothing.
    pub fn open_readable(&self, path: &Path) -> io::Result<File> {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
        if self.may_read(&path_of(&file)?) { Ok(file) } else { Err(io::Error::from_raw_os_error(libc::EACCES)) }
    }

    pub fn secrets(&self) -> Vec<PathBuf> {
        self.files().secrets().to_vec()
    }

    pub fn temporary_folder(&self) -> &Path {
        self.temporary.path()
    }

    /// Whether the proxy would go on to resolve `host`, or to connect to it if it is an address.
    pub fn allows_host(&self, host: &str, port: u16) -> bool {
        hosts::parse_host(host).is_some_and(|host| self.network.allows_host(&host, port))
    }

    /// The same for an address that an allowed name has resolved to.
    pub fn allows_address(&self, address: &str, port: u16) -> bool {
        address.parse().is_ok_and(|address| self.network.allows_resolved(addresses::canonical(address, port)))
    }

    /// A connection to a port of this machine on which nothing listens fails anyway, and needs no grant.
    pub fn is_port_unused(&self, port: u16) -> bool {
        !addresses::loopback(port).into_iter().any(listeners::is_anyone_listening)
    }

    /// What commands need in order to work inside. `None` removes a variable.
    pub fn variables(&self) -> &HashMap<String, Option<String>> {
        &self.variables
    }

    pub fn hides_variable(&self, name: &str, value: &str) -> bool {
        environment::looks_secret(name, value)
    }

    /// Where the scratch folder of a confined shell goes.
    pub fn shells_folder(&self) -> PathBuf {
        shells_folder().unwrap_or_else(|| self.temporary.parent().into())
    }

    /// For one tree, which may also use the files in `scratch` and the device `terminal`.
    pub fn hand_over(self: &Arc<Self>, scratch: Option<&Path>, terminal: Option<&Path>) -> Result<Handover> {
        let closed = || Error::new("ERR_CLOSED", "Failed to start the program: its sandbox is closed");
        let (files, resources) = {
            let _alone = self.changing.lock();
            let files = Arc::new(self.files().with_current_secrets()?);
            *self.files.write() = files.clone();
            (files, self.resources.lock().clone().ok_or_else(closed)?)
        };
        self.temporary.make()?;
        if files.lacks_own() {
            ProjectCache::open(files.project(), files.sources(), self.temporary.path());
        }
        Handover::new(self.clone(), files, resources, scratch, terminal)
    }

    /// No more trees start. The temporary folder and the proxy go with the last one that runs. It may block.
    pub fn close(&self) {
        self.resources.lock().take();
        self.temporary.release();
    }
}

fn guards_of(writable: &[PathBuf]) -> impl Iterator<Item = Arc<GitGuard>> {
    writable.iter().filter(|folder| folder.is_dir()).map(|folder| GitGuard::of(folder, &[]))
}
