mod apply;
mod compare;
mod eviction;
pub mod manifest;
pub mod nodes;
pub mod objects;
mod patch;
mod record;
mod restore;
pub mod scan;
pub mod session;
pub mod steps;
pub mod store;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
pub mod transitions;
mod worktree;
