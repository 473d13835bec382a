//! Keeps all of a user's hosts together to half of the user's inotify watches, and of the fanotify marks.
//!
//! That half is cut into shares, and a host holds a lock on one byte of a file for each share that it uses. The file is
//! the user namespace, which has the same scope as the limit. So nothing is written, and the locks end with the host.

use std::{
    fs::{self, File},
    os::fd::AsRawFd,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const MAX_SHARES: usize = 256;
const RETRY_AFTER: Duration = Duration::from_secs(1);

struct Quota {
    ledger: File,
    first_byte: i64,
    share_size: usize,
    /// How many shares there are for files, and for folders.
    share_counts: [usize; 2],
    /// When a file, and when a folder, was last refused.
    refused: [Option<Instant>; 2],
    shares: Vec<usize>,
    used: usize,
}

/// One of the kernel's limits.
pub struct Limit {
    /// The system's setting, and the namespace's.
    settings: [&'static str; 2],
    /// Files leave this many to folders, or a quarter if that is fewer: a folder's watch saves much more.
    reserved_for_folders: usize,
    /// Where its part of the file begins, beyond the bytes of all users for the limits before it.
    first_byte: i64,
    quota: Mutex<Option<Quota>>,
}

pub static WATCHES: Limit = Limit {
    settings: ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"],
    reserved_for_folders: 8192,
    first_byte: 0,
    quota: Mutex::new(None),
};

pub static MARKS: Limit = Limit {
    settings: ["/proc/sys/fs/fanotify/max_user_marks", "/proc/sys/user/max_fanotify_marks"],
    reserved_for_folders: 0,
    first_byte: (MAX_SHARES as i64) << u32::BITS,
    quota: Mutex::new(None),
};

impl Limit {
    /// Counts one more watch, if there is room.
    pub fn take(&self, is_folder: bool) -> bool {
        let mut quota = self.quota.lock();
        if quota.is_none() {
            *quota = Quota::open(self);
        }
        quota.as_mut().is_some_and(|quota| quota.take(usize::from(is_folder)))
    }

    pub fn give_back(&self, watches: usize) {
        let mut guard = self.quota.lock();
        let Some(quota) = &mut *guard else { return };
        quota.used -= watches;
        while quota.shares.len() > quota.used.div_ceil(quota.share_size) {
            let share = quota.shares.pop().unwrap_or_default();
            quota.lock(libc::F_OFD_SETLK, libc::F_UNLCK, share);
            quota.refused = [None; 2];
        }
        if quota.used == 0 {
            *guard = None;
        }
    }

    /// Whether a file's watch is worth asking for.
    pub fn has_room_for_files(&self) -> bool {
        let has_room = self.take(false);
        self.give_back(has_room.into());
        has_room
    }
}

impl Quota {
    fn open(limit: &Limit) -> Option<Self> {
        let read = |path| fs::read_to_string(path).ok()?.trim().parse::<usize>().ok();
        let budget = limit.settings.into_iter().filter_map(read).min()? / 2;
        let share_size = budget.div_ceil(MAX_SHARES).max(1);
        let for_files = budget - limit.reserved_for_folders.min(budget / 4);
        Some(Self {
            ledger: File::open("/proc/self/ns/user").ok()?,
            first_byte: limit.first_byte + i64::from(rustix::process::geteuid().as_raw()) * MAX_SHARES as i64,
            share_size,
            share_counts: [for_files / share_size, budget / share_size],
            refused: [None; 2],
            shares: Vec::new(),
            used: 0,
        })
    }

    fn take(&mut self, kind: usize) -> bool {
        if self.used == self.shares.len() * self.share_size {
            if self.refused[kind].is_some_and(|then| then.elapsed() < RETRY_AFTER) {
                return false;
            }
            let mut others = (0..self.share_counts[kind]).filter(|share| !self.shares.contains(share));
            let Some(share) = others.find(|share| self.claim(*share)) else {
                self.refused[kind] = Some(Instant::now());
                return false;
            };
            self.shares.push(share);
        } else if self.shares.last().is_some_and(|share| *share >= self.share_counts[kind]) {
            // The rest of a share that a folder has taken from the reserve is for folders too.
            return false;
        }
        self.used += 1;
        true
    }

    /// A file that is open for reading takes only shared locks, so the share is ours if nobody else has one too.
    fn claim(&self, share: usize) -> bool {
        let is_ours = self.lock(libc::F_OFD_SETLK, libc::F_RDLCK, share).is_some()
            && self.lock(libc::F_OFD_GETLK, libc::F_WRLCK, share) == Some(libc::F_UNLCK);
        if !is_ours {
            self.lock(libc::F_OFD_SETLK, libc::F_UNLCK, share);
        }
        is_ours
    }

    /// Returns the type of lock that the kernel reports.
    fn lock(&self, command: i32, lock_type: i32, share: usize) -> Option<i32> {
        let mut range = libc::flock {
            l_type: lock_type as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: self.first_byte + share as i64,
            l_len: 1,
            l_pid: 0,
        };
        // SAFETY: the file is open, and both commands take a pointer to a `flock`.
        (unsafe { libc::fcntl(self.ledger.as_raw_fd(), command, &raw mut range) } == 0).then_some(range.l_type.into())
    }
}
