//! Saves a tree's files, compares them, and puts them back.
//!
//! A [`History`] names a root and its store. [`History::run`] locks and opens the [`Store`] for one call, which works
//! through a [`Session`]. So hosts need no other protocol, and nothing can be evicted under a restore. [`steps`] is the
//! tools' undo, on the same store.
//!
//! A manifest lists every path, also those that the walk passed over, which is how a restore tells a new file from one that
//! was ignored. Its entries carry fingerprints, so the newest manifest is also the cache that spares a save from reading files.

mod apply;
mod compare;
mod eviction;
mod intake;
mod manifest;
mod nodes;
mod objects;
mod patch;
mod record;
mod restore;
mod scan;
mod session;
pub mod steps;
mod store;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod transitions;
mod worktree;

pub use self::{
    objects::MAX_OBJECT_BYTES,
    scan::Progress,
    session::{Comparison, History, Restored, Saved, Session, StoreFolder},
    store::Store,
};

/// The objects that a store has besides contents. Any bytes may be given to their decoders.
pub mod format {
    pub use crate::{
        manifest::Item,
        nodes::{Node, decode as decode_node, encode_entry},
        transitions::{decode as decode_transitions, encode as encode_transitions},
    };
}
