//! The parent of one process tree on Linux. As a subreaper it inherits every orphan, so nothing leaves the tree, and
//! as a process of its own it outlives a host that is killed.
//!
//! Usage: `keeper <scratch folder> <"terminal" or ""> <stdin> <stdout> <stderr> <program> <argument>…`
//!
//! Standard input is a socket to the host. The keeper writes two 32-bit numbers when the program has started (its pid,
//! and an errno or 0), and two when it has ended (its wait status, and whether it left anything running). When the
//! host's end closes, it kills the tree. It exits once the tree is empty.

// Rust's own start-up reads /proc/self/maps, which would be a fifth of this program's cost.
#![no_main]

use std::ffi::{c_char, c_int};

#[cfg(target_os = "linux")]
mod keep;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../src/process/procfs.rs"]
mod procfs;

// SAFETY: this is the only `main`, and it has C's signature.
#[unsafe(no_mangle)]
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    #[cfg(target_os = "linux")]
    keep::run((1..count as usize).map(|index| {
        // SAFETY: the system passes `count` C strings, which last as long as the process.
        unsafe { std::ffi::CStr::from_ptr(*arguments.add(index)) }
    }));
    0
}
