//! The option `sandbox`, and what the tools ask of a shell's.

use std::{path::Path, sync::Arc};

use napi_derive::napi;
use natives_base::{Result, check};
use natives_exec::process::{Environment, EnvironmentChanges};
use natives_sandbox::{Grant, RefusalKind, Sandbox, Settings};

use crate::js;

/// What confined commands may do beyond the defaults.
#[napi(object)]
pub struct SandboxGrant {
    /// Folders and files that they may change. One that does not exist has to end in `/`, and is made as a folder.
    pub writable: Option<Vec<String>>,
    /// Hosts that they may reach: `example.com`, `*.example.com` for those below it, or an address with its port.
    pub hosts: Option<Vec<String>>,
    /// Ports on this machine's loopback that they may connect to.
    pub ports: Option<Vec<f64>>,
}

/// Something that the sandbox did not let a command do.
#[napi(object, object_from_js = false)]
pub struct Refusal {
    /// `protected` is a change to what git runs, which has been put back.
    #[napi(ts_type = r#""write" | "read" | "connect" | "protected""#)]
    pub kind: String,
    /// A real path, or a host and its port.
    pub target: String,
    /// What to pass to `allow` in order to permit it. Absent if none is known, as for a secret.
    pub grant: Option<SandboxGrant>,
    /// For `protected`, where the command's version is kept.
    pub kept_at: Option<String>,
}

/// Whether commands can be confined here.
#[napi(object, object_from_js = false)]
pub struct SandboxSupport {
    /// If it is false, a call with `sandbox` rejects with `ERR_UNSUPPORTED`.
    pub supported: bool,
    /// Why not.
    pub reason: Option<String>,
}

#[napi(catch_unwind)]
pub fn sandbox_support() -> SandboxSupport {
    let reason = natives_sandbox::check_support().err();
    SandboxSupport { supported: reason.is_none(), reason }
}

#[napi(object, object_to_js = false)]
pub struct SandboxRequest {
    pub grant: SandboxGrant,
    pub secrets: Vec<String>,
    /// The writable folder, if it is not the one that the command starts in.
    pub project: Option<String>,
}

impl SandboxRequest {
    pub fn open(
        self,
        cwd: Option<&str>,
        host_env: &Environment,
        changes: Option<&EnvironmentChanges>,
    ) -> Result<Arc<Sandbox>> {
        Sandbox::new(Settings {
            project: check::path("cwd", self.project.as_deref().or(cwd).unwrap_or(""))?,
            grant: self.grant.check()?,
            secrets: self.secrets,
            host_env,
            session_home: changes.and_then(|changes| changes.get("HOME")?.as_deref()),
        })
    }
}

impl SandboxGrant {
    pub fn check(self) -> Result<Grant> {
        Ok(Grant {
            writable: self.writable.unwrap_or_default(),
            hosts: self.hosts.unwrap_or_default(),
            ports: self.ports.into_iter().flatten().map(check_port).collect::<Result<_>>()?,
        })
    }

    fn with_every_list(Grant { writable, hosts, ports }: Grant) -> Self {
        Self { writable: Some(writable), hosts: Some(hosts), ports: Some(ports.into_iter().map(f64::from).collect()) }
    }

    fn without_empty_lists(grant: Grant) -> Self {
        fn filled<T>(list: Option<Vec<T>>) -> Option<Vec<T>> {
            list.filter(|list| !list.is_empty())
        }
        let Self { writable, hosts, ports } = Self::with_every_list(grant);
        Self { writable: filled(writable), hosts: filled(hosts), ports: filled(ports) }
    }
}

fn check_port(port: f64) -> Result<u16> {
    check::integer("ports", port, 1..=u16::MAX.into()).map(|port| port as u16)
}

pub fn to_refusals(refusals: Vec<natives_sandbox::Refusal>) -> Vec<Refusal> {
    let convert = |natives_sandbox::Refusal { kind, target, grant, kept_at }| Refusal {
        kind: String::from(match kind {
            RefusalKind::Write => "write",
            RefusalKind::Read => "read",
            RefusalKind::Connect => "connect",
            RefusalKind::Protected => "protected",
        }),
        target,
        grant: grant.map(SandboxGrant::without_empty_lists),
        kept_at: kept_at.map(|path| path.to_string_lossy().into()),
    };
    refusals.into_iter().map(convert).collect()
}

/// A shell's policy. Paths given to it are real.
#[napi]
pub struct NativeSandbox {
    pub(crate) sandbox: Arc<Sandbox>,
}

#[napi]
impl NativeSandbox {
    #[napi(catch_unwind)]
    pub fn may_read(&self, path: String) -> bool {
        self.sandbox.may_read(Path::new(&path))
    }

    #[napi(catch_unwind)]
    pub fn may_write(&self, path: String) -> bool {
        self.sandbox.may_write(Path::new(&path))
    }

    /// Those that do not exist too.
    #[napi(catch_unwind)]
    pub fn secrets(&self) -> Vec<String> {
        self.sandbox.secrets().iter().map(|path| path.to_string_lossy().into()).collect()
    }

    /// What commands have as `$TMPDIR`.
    #[napi(catch_unwind)]
    pub fn temporary_folder(&self) -> String {
        self.sandbox.temporary_folder().to_string_lossy().into()
    }

    #[napi(catch_unwind)]
    pub fn is_port_unused(&self, port: f64) -> bool {
        check_port(port).is_ok_and(|port| self.sandbox.is_port_unused(port))
    }

    /// Checks a grant as `allow` would, and gives it with real paths.
    #[napi(catch_unwind, ts_return_type = "Required<SandboxGrant>")]
    pub fn preview(&self, grant: SandboxGrant) -> js::Result<SandboxGrant> {
        Ok(SandboxGrant::with_every_list(self.sandbox.preview(&grant.check()?)?))
    }

    #[napi(catch_unwind, ts_return_type = "Required<SandboxGrant>")]
    pub fn granted(&self) -> SandboxGrant {
        SandboxGrant::with_every_list(self.sandbox.granted())
    }

    #[napi(catch_unwind)]
    pub fn allows_host(&self, host: String, port: f64) -> bool {
        check_port(port).is_ok_and(|port| self.sandbox.allows_host(&host, port))
    }

    /// For an address that an allowed name has resolved to.
    #[napi(catch_unwind)]
    pub fn allows_address(&self, address: String, port: f64) -> bool {
        check_port(port).is_ok_and(|port| self.sandbox.allows_address(&address, port))
    }

    /// It is as quick as a few `stat` calls, and holds for each run that is queued from now on.
    #[napi(catch_unwind)]
    pub fn allow(&self, grant: SandboxGrant) -> js::Result<()> {
        Ok(self.sandbox.allow(&grant.check()?)?)
    }

    /// For what `preview` gave. It allows nothing, and is false, if a link has since got into a path.
    #[napi(catch_unwind)]
    pub fn allow_as_previewed(&self, grant: SandboxGrant) -> js::Result<bool> {
        Ok(self.sandbox.allow_as_previewed(&grant.check()?)?)
    }
}
