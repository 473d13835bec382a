//! A program on a terminal, which `portable-pty` opens. On Unix the program starts as a process tree like any other.
//!
//! One task waits for the exit or a stop, for output and for room to write, all on readiness, so none of them holds up
//! another. The host keeps the program's end open: the run is over when the tree is empty and the rest has been read, not
//! when a descriptor closes.

mod bounded;
mod cursor_keys;
mod line_mode;
mod program;
mod run;
mod screen;
#[cfg_attr(unix, path = "pty/unix.rs")]
#[cfg_attr(windows, path = "pty/windows.rs")]
mod sys;

pub use portable_pty::PtySize;

pub use self::{
    bounded::{BoundedParser, resize},
    program::PtyProgram,
    run::{PtyPlan, PtyRun},
    screen::Screen,
};
