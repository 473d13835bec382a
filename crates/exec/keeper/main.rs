//! The parent of one process tree on Linux. As a subreaper it inherits every orphan, so nothing leaves the tree, and
//! as a process of its own it outlives a host that is killed.
//!
//! Usage: `keeper <scratch folder> <sandbox's folder> <"terminal" or ""> <device for the standard streams> <program> <argument>…`
//!
//! The keeper writes two 32-bit numbers to standard output when the program has started (its pid, and an errno or 0),
//! and two when it has ended (its wait status, and whether it left anything running). When standard input ends, it
//! kills the tree. It exits once the tree is empty.
//!
//! With a sandbox's temporary folder, the program is confined by what waits on standard error, and the keeper stays outside.
//! If that fails, the errno has 4096 added. The last keeper of a sandbox removes its folder. One that had to kill its tree
//! first waits for the host to let go of the folder, unless a byte on standard input has said that the host lives on.
//!
//! It links no library, because loading libc would double the time that a small program takes to start. `build.rs`
//! builds it with `--cfg freestanding`; cargo builds it only to lint it.

#![cfg_attr(freestanding, no_std, no_main)]
#![cfg_attr(not(freestanding), allow(dead_code))]

#[cfg(target_os = "linux")]
mod confine;
#[cfg(freestanding)]
mod entry;
#[cfg(target_os = "linux")]
mod folders;
#[cfg(target_os = "linux")]
mod keep;
#[cfg(target_os = "linux")]
mod sys;

#[cfg(not(freestanding))]
fn main() {}
