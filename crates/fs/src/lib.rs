//! The floor for a user's files. Edits, patches, checkpoints, the index and the tools take these rules from it.
//!
//! - A [`Root`] says whether a path stays inside a folder and out of `.git`, once [`follow_links`] has made it real.
//! - A [`Stamp`] says whether an entry has changed, without reading it. A [`Version`] stands for its bytes.
//! - A [`PathLock`] keeps out the other calls of this process, and a [`LockedFile`] those of other hosts.
//! - A [`Staged`] file takes its name in one step, so that no reader and no crash meets half of it.
//! - A [`transaction`] joins these, to change several files or none.
//! - [`private`] has the folders and files that hold copies of a user's files.
//! - [`fenced`] keeps the tools of a set with a sandbox away from secrets, whatever links its commands make.

pub mod fenced;
mod links;
mod lock;
#[cfg_attr(unix, path = "metadata/unix.rs")]
#[cfg_attr(windows, path = "metadata/windows.rs")]
mod metadata;
mod names;
mod paths;
pub mod private;
mod read;
#[cfg_attr(unix, path = "rename/unix.rs")]
#[cfg_attr(windows, path = "rename/windows.rs")]
mod rename;
mod root;
mod snapshot;
mod staged;
mod stamp;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod sys;
#[cfg(all(test, unix))]
mod tests;
pub mod transaction;
mod version;

pub use self::{
    links::{Location, follow_links},
    lock::{LockedFile, PathLock},
    metadata::copy_metadata,
    names::{check_spelling, folded},
    paths::{joined, verbatim, with_slashes, without_verbatim_prefix},
    read::{CHUNK_BYTES, failed, is_missing, open_regular, read_unless_larger, read_up_to},
    root::{Root, is_in_git},
    snapshot::Snapshot,
    staged::{Staged, overwrite},
    stamp::{Fingerprint, Kind, Stamp},
    sys::{is_held_open, is_unsupported, open_unless_link, remove_file},
    version::{ABSENT, Version},
};
