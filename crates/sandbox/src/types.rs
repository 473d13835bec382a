//! What a caller asks of a sandbox, and what it is told.

use std::{collections::HashMap, path::PathBuf};

use natives_base::Error;

pub struct Settings<'a> {
    /// Absolute. It is writable, and relative paths start from it.
    pub project: PathBuf,
    pub grant: Grant,
    pub secrets: Vec<String>,
    pub host_env: &'a HashMap<String, String>,
    /// The `HOME` that commands get, if it is not the host's.
    pub session_home: Option<&'a str>,
}

/// What commands may do beyond the defaults.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Grant {
    pub writable: Vec<String>,
    pub hosts: Vec<String>,
    pub ports: Vec<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    Write,
    Read,
    Connect,
    /// A change to what git runs, which has been put back.
    Protected,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// A real path, or a host and a port.
    pub target: String,
    /// What would allow it, if anything can.
    pub grant: Option<Grant>,
    /// Where the version that was taken back is now.
    pub kept_at: Option<PathBuf>,
}

pub fn unsupported(reason: impl std::fmt::Display) -> Error {
    Error::new("ERR_UNSUPPORTED", format!("Failed to set up the sandbox: {reason}"))
}
