//! Modes and the clock of files on Unix.

use std::{
    fs::{self, File, Metadata, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
    time::SystemTime,
};

pub fn mode_of(metadata: &Metadata) -> u16 {
    (metadata.mode() & 0o777) as u16
}

pub fn folder_mode_of(metadata: &Metadata) -> Option<u16> {
    Some((metadata.mode() & 0o7777) as u16)
}

pub fn set_folder_mode(folder: &Path, mode: u16) -> io::Result<()> {
    fs::set_permissions(natives_fs::fenced::target(folder)?, Permissions::from_mode(mode.into()))
}

/// Never 0.
pub fn inode_of(metadata: &Metadata) -> u64 {
    metadata.ino().max(1)
}

pub fn set_mode(file: &File, mode: u16) -> io::Result<()> {
    // A file system without modes refuses a change, but shows the same one for every file.
    if mode_of(&file.metadata()?) == mode { Ok(()) } else { file.set_permissions(Permissions::from_mode(mode.into())) }
}

/// A moment that is later than the times of all files so far, and no later than those of any to come. Linux takes a
/// file's times from a clock that ticks every 1 to 10 ms, so this waits for the tick.
pub fn next_tick() -> SystemTime {
    let now = SystemTime::now();
    #[cfg(target_os = "linux")]
    for _ in 0..50 {
        use std::time::Duration;
        let tick = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        if SystemTime::UNIX_EPOCH + Duration::new(tick.tv_sec as u64, tick.tv_nsec as u32) > now {
            break;
        }
        std::thread::sleep(Duration::from_micros(250));
    }
    now
}
