//! Runs commands, and ends all that they started.
//!
//! Every program runs as a tree of [`process`]es that can be ended as a whole, and that ends with the host. A [`shell`] is a
//! bash that keeps its state between commands, and a [`pty`] is a program on a terminal. Both pass what they print through
//! [`output`].

pub mod output;
pub mod process;
pub mod pty;
pub mod shell;
