//! What a caller asks of a sandbox, and what it is told.

use std::path::PathBuf;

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
