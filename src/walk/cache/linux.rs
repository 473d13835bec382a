//! inotify. The kernel queues an event before the call that caused it returns, so reading the queue to its end is a
//! barrier, and needs no cookie file.

use std::{
    fs::{self, File},
    io,
    mem::MaybeUninit,
    os::fd::{AsFd, AsRawFd, OwnedFd},
    path::Path,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

/// One event is enough to drop what we know, and so a busy file cannot fill the queue.
const ITSELF: WatchFlags =
    WatchFlags::ONESHOT.union(WatchFlags::ATTRIB).union(WatchFlags::DELETE_SELF).union(WatchFlags::MOVE_SELF);
const ENTRIES: WatchFlags = WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE);
/// A write through a mapping shows only when it is closed.
const CONTENT: WatchFlags = WatchFlags::MODIFY.union(WatchFlags::CLOSE_WRITE);

pub struct Watcher {
    events: OwnedFd,
    mount_table: File,
    root: String,
    mounts: Vec<String>,
}

impl Watcher {
    pub fn new(root: &Path) -> Option<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let mount_table = File::open("/proc/self/mounts").ok()?;
        let root = root.to_string_lossy().replace('\\', r"\134").replace(' ', r"\040");
        Some(Self { events, mount_table, mounts: mounts_below(&root), root })
    }

    /// Half of what the user may have, which leaves the rest to editors and build tools.
    pub fn budget() -> usize {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
        limit.and_then(|limit| limit.trim().parse().ok()).unwrap_or(8192) / 2
    }

    /// Watches the very inode that is open, whatever has become of its path. A file has a watch of its own, because
    /// its folder's would miss a write through a hard link elsewhere.
    pub fn add(&self, open: impl AsFd, is_dir: bool) -> io::Result<i32> {
        let path = format!("/proc/self/fd/{}", open.as_fd().as_raw_fd());
        Ok(inotify::add_watch(&self.events, path, ITSELF | if is_dir { ENTRIES } else { CONTENT })?)
    }

    pub fn remove(&self, watch: i32) {
        let _ = inotify::remove_watch(&self.events, watch);
    }

    /// Reports each watch that has fired. Returns false if something may have changed unreported.
    pub fn drain(&mut self, fired: &mut dyn FnMut(i32)) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(&self.events, &mut buffer);
        loop {
            match events.next() {
                Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => return false,
                Ok(event) => fired(event.wd()),
                Err(rustix::io::Errno::AGAIN) => break,
                Err(_) => return false,
            }
        }
        // Mounting over a folder sends it no event.
        let changed = poll(&mut [PollFd::new(&self.mount_table, PollFlags::PRI)], Some(&Timespec::default()));
        changed == Ok(0) || mounts_below(&self.root) == self.mounts
    }
}

fn mounts_below(root: &str) -> Vec<String> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    String::from_utf8_lossy(&table).lines().filter(|line| line.contains(root)).map(str::to_owned).collect()
}

/// Lets searches and the host go first. Threads that this one starts inherit it.
pub fn lower_thread_priority() {
    let _ = rustix::process::nice(10);
}
