//! Whose port it is. Only Linux tells.

use std::net::SocketAddr;

use super::Process;

/// Whether something listens for the loopback `address`, and `processes` hold every socket that does. It blocks.
pub fn is_served_by(address: SocketAddr, processes: &[Process]) -> bool {
    let sockets = natives_sandbox::sockets_listening_for(address).unwrap_or_default();
    let is_held = |inode: &u64| processes.iter().any(|process| holds_socket(process, *inode));
    !sockets.is_empty() && sockets.iter().all(is_held)
}

#[cfg(target_os = "linux")]
fn holds_socket(process: &Process, inode: u64) -> bool {
    let name = std::path::PathBuf::from(format!("socket:[{inode}]"));
    let mut descriptors = std::fs::read_dir(format!("/proc/{}/fd", process.pid)).into_iter().flatten().flatten();
    super::procfs::is_usable()
        && descriptors.any(|entry| std::fs::read_link(entry.path()).is_ok_and(|link| link == name))
}

#[cfg(not(target_os = "linux"))]
fn holds_socket(_process: &Process, _inode: u64) -> bool {
    false
}
