//! The search index: listings, ignore verdicts and filters of the files' text, as a source for the walker.
//!
//! One rule keeps it fresh: an entry is covered by a watch that was set before it was read, or else it is checked by `stat`.

mod bloom;
mod build;
mod chunker;
mod class_query;
mod condition;
mod event;
mod file;
mod filters;
mod folder;
mod grams;
mod invalidation;
mod lookup;
mod mapped;
mod memory;
mod prefilter;
mod root;
mod store;
mod stored;
mod subtree;
mod summary;
mod text_query;
mod view;
#[cfg_attr(all(target_os = "linux", not(feature = "macos-design")), path = "index/inotify.rs")]
#[cfg_attr(any(not(target_os = "linux"), feature = "macos-design"), path = "index/unwatched.rs")]
mod watcher;
mod word_filter;

pub use self::{
    build::{Coverage, warm},
    condition::may_match,
    root::{DEFAULT_MEMORY_BYTES, invalidate, set_memory_limit},
    stored::is_loadable,
    view::View,
    word_filter::{WordFilter, WordVerdict},
};
pub(crate) use self::{
    file::FileVersion,
    prefilter::{IndexVerdict, Needle, Parts, Prefilter},
};

/// Which watch may vouch for a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Only its own.
    Exact,
    /// Also its folder's, which misses a write through a hard link elsewhere.
    Fast,
}
