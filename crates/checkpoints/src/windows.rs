//! The clock of files on Windows. It has no modes: a new file takes its folder's access list.

use std::{
    fs::{File, Metadata},
    io,
    os::windows::fs::MetadataExt,
    path::Path,
    time::{Duration, SystemTime},
};

pub fn mode_of(_: &Metadata) -> u16 {
    0o644
}

pub fn folder_mode_of(_: &Metadata) -> Option<u16> {
    None
}

pub fn set_folder_mode(_: &Path, _: u16) -> io::Result<()> {
    Ok(())
}

/// Never 0. The time of creation stands in, as it goes with a file that is moved.
pub fn inode_of(metadata: &Metadata) -> u64 {
    metadata.creation_time().max(1)
}

pub fn set_mode(_: &File, _: u16) -> io::Result<()> {
    Ok(())
}

/// A moment that is later than the times of all files so far, and no later than those of any to come. A file's times
/// come from a clock that ticks every 16 ms, so this waits for the tick.
pub fn next_tick() -> SystemTime {
    let now = SystemTime::now();
    std::thread::sleep(Duration::from_millis(17));
    now
}
