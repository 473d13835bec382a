//! Confines commands on Linux: they change nothing outside their writable folders, read no secret, and connect only where
//! they may. It uses no namespace, and ordinary calls on files never leave the kernel.
//!
//! | part         | holds back                                                                                      |
//! | ------------ | ----------------------------------------------------------------------------------------------- |
//! | `rules`      | files, with Landlock. It can only allow, so a secret is denied by allowing all that is beside it |
//! | `filter`     | the system calls that would go round the rest, with seccomp                                     |
//! | `supervisor` | `connect`, `listen`, `chmod` and `chown`, which a thread of the host's performs on its own copy  |
//! | `proxy`      | hosts by name                                                                                   |
//! | `git`        | what would make the user's own git run a program, which Landlock cannot tell from the project   |
//!
//! A [`Sandbox`] is the policy, and is shared by a shell, its jobs and its terminals. For each tree of processes it makes a
//! `Handover`, which the keeper's child applies to itself before `exec`. The tree then has a [`Confinement`], which says what
//! was refused. Where any of this cannot be had, there is an error and no process.

#[cfg(all(target_os = "linux", not(feature = "macos-design")))]
mod linux;
mod types;
#[cfg(not(all(target_os = "linux", not(feature = "macos-design"))))]
mod unsupported;

#[cfg(all(target_os = "linux", not(feature = "macos-design")))]
pub use self::linux::{
    Confinement, Denials, Handover, ProxyRequest, Sandbox, check_support, parse_request, paths_in, shells_folder,
    sockets_listening_for,
};
pub use self::types::{Grant, Refusal, RefusalKind, Settings, unsupported};
#[cfg(not(all(target_os = "linux", not(feature = "macos-design"))))]
pub use self::unsupported::{Confinement, Sandbox, check_support, sockets_listening_for};
