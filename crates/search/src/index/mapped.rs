//! The files that a process can write through a mapping, which neither a watch nor `stat` shows.
//!
//! A build leaves them out. A lease would be exact, but can make another program's `open` fail.

use std::{collections::HashSet, fs};

use natives_base::CancelToken;

/// Their inodes, for the processes that this one may inspect. The device is left out, as Btrfs and overlayfs give
/// another than `stat` does. A file that is taken for one of them is only slower to search.
pub fn writably_mapped(token: &CancelToken) -> HashSet<u64> {
    let mut inodes = HashSet::new();
    let processes = cfg!(target_os = "linux").then(|| fs::read_dir("/proc").ok()).flatten();
    for process in processes.into_iter().flatten().flatten().take_while(|_| token.reason().is_none()) {
        if process.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit) {
            let maps = fs::read(process.path().join("maps")).unwrap_or_default();
            inodes.extend(String::from_utf8_lossy(&maps).lines().filter_map(inode_if_writable));
        }
    }
    inodes
}

/// A line has the addresses, the permissions, the offset, the device, the inode and the path.
fn inode_if_writable(line: &str) -> Option<u64> {
    let mut fields = line.split_ascii_whitespace();
    let is_writable = matches!(fields.nth(1)?.as_bytes(), [_, b'w', _, b's']);
    // Shared memory counts as a deleted file.
    (is_writable && !line.ends_with(" (deleted)")).then(|| fields.nth(2)?.parse().ok())?
}
