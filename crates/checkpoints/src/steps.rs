//! What each call of a tool has changed, and taking that back.
//!
//! A step is stored as transitions: each path with its old and its new side. A file tool's come from its own paths, by
//! [`hold`] and [`record`], and a command's from a survey of the tree before and after it, by [`Commands`]. An [`undo`] compares
//! just those paths with the disk, so it needs no scan and no ignore rules. All work that grows with the number of files is
//! done here, so the host sees a few names or one [`page`].

mod command;
mod effects;
mod files;
mod generated;
mod git;
mod neighbours;
mod page;
mod prune;
mod secrets;
mod summary;
mod survey;
mod undo;
mod undo_plan;

pub use self::{
    command::{Commands, Ending, OnProgress},
    files::{hold, record},
    git::Repository,
    neighbours::Presence,
    page::{PageRequest, page},
    prune::prune,
    undo::{UndoMode, UndoRequest, undo},
};
