//! The parent of one process tree on Linux. As a subreaper it inherits every orphan, so nothing leaves the tree, and
//! as a process of its own it outlives a host that is killed.
//!
//! Usage: `keeper <scratch folder> <"terminal" or ""> <stdin> <stdout> <stderr> <program> <argument>…`
//!
//! Standard input is a socket to the host. The keeper writes two 32-bit numbers when the program has started (its pid,
//! and an errno or 0), and two when it has ended (its wait status, and whether it left anything running). When the
//! host's end closes, it kills the tree. It exits once the tree is empty.

#[cfg(target_os = "linux")]
mod keep;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../src/process/procfs.rs"]
mod procfs;

fn main() {
    #[cfg(target_os = "linux")]
    keep::run();
}
