//! What a watch reports.

#![allow(dead_code, reason = "some systems have no watcher")]

pub enum Event<'a> {
    /// From a file's own watch, with that watch's number.
    File(i64),
    /// The folder's own mode or owner changed.
    Attributes,
    /// The folder was moved or deleted.
    Gone,
    /// To the folder's entry of this name.
    Entry(&'a str, Change),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// With whether the writer still has it open. A change of its attributes does not tell.
    Written {
        is_open: Option<bool>,
    },
    /// With the number of links that it has now, or 0 if it has gone again.
    Created {
        links: u64,
    },
    Deleted,
    /// The two halves of one move have the same number.
    MovedFrom(u32),
    MovedTo {
        number: u32,
        links: u64,
    },
    FolderArrived,
}
