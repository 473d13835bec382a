//! What `stat` says about whether an entry has changed.

use std::{
    fs::{File, FileType},
    io,
    num::NonZeroU64,
    path::Path,
    time::{Duration, SystemTime},
};

use super::sys;

const SECOND_NS: i64 = 1_000_000_000;
/// File times come from a clock that ticks every 1 to 16 ms.
const TICK_NS: i64 = 25_000_000;
/// For file systems that keep whole seconds, or FAT's even ones.
const COARSE_TICK_NS: i64 = 2 * SECOND_NS + TICK_NS;

/// A hash of an entry's size, inode and times. It is stored, so it must stay the same in every release.
pub type Fingerprint = NonZeroU64;

/// The numbers are those of the public `FileType`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File = 1,
    Dir = 2,
    Symlink = 3,
    Special,
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Self {
        match file_type {
            _ if file_type.is_symlink() => Self::Symlink,
            _ if file_type.is_dir() => Self::Dir,
            _ if file_type.is_file() => Self::File,
            _ => Self::Special,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    pub kind: Kind,
    pub size: u64,
    /// The device and the inode. On Windows, zero and the time of creation.
    pub id: (u64, u64),
    pub links: u64,
    /// The twelve permission bits. Windows has none.
    pub mode: Option<u16>,
    pub(crate) modified_ns: i64,
    pub(crate) changed_ns: i64,
    /// A moment just before the `stat`.
    pub(crate) taken_ns: i64,
}

impl Stamp {
    /// Of the entry itself, if it is a link.
    pub fn at(path: &Path) -> io::Result<Self> {
        sys::stamp_at(path, false)
    }

    pub(crate) fn behind_links(path: &Path) -> io::Result<Self> {
        sys::stamp_at(path, true)
    }

    pub fn of(file: &File) -> io::Result<Self> {
        sys::stamp_of(file)
    }

    /// Whether it is the same entry, untouched in between. The time of change counts, as no program can set that back.
    pub fn is_same(&self, other: &Self) -> bool {
        let state = |stamp: &Self| (stamp.kind, stamp.id, stamp.size, stamp.mode, stamp.modified_ns, stamp.changed_ns);
        state(self) == state(other)
    }

    pub fn is_executable(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }

    pub(super) fn now_ns() -> i64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64
    }

    pub(super) fn nanoseconds(seconds: i64, fraction_ns: i64) -> i64 {
        seconds.wrapping_mul(SECOND_NS).wrapping_add(fraction_ns)
    }

    /// How long a further write could still leave the times as they are.
    #[inline]
    pub fn racy_for(&self) -> Duration {
        let left = |time: i64| {
            let tick = if time % SECOND_NS == 0 { COARSE_TICK_NS } else { TICK_NS };
            Duration::from_nanos(time.saturating_add(tick).saturating_sub(self.taken_ns).max(0) as u64)
        };
        // Anybody can set a modification time far ahead, and a write would then change it.
        let is_near = self.modified_ns < self.taken_ns + COARSE_TICK_NS;
        left(self.changed_ns).max(if is_near { left(self.modified_ns) } else { Duration::ZERO })
    }

    /// Any later change gives another. `None` if the last change is too recent for that to be sure.
    #[inline]
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        let mix = |hash: u64, value: u64| {
            let product = u128::from(hash ^ value) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        };
        // The device is left out, as its number can differ after a restart.
        let values = [self.size, self.id.1, self.modified_ns as u64, self.changed_ns as u64];
        Fingerprint::new(values.into_iter().fold(0x243f_6a88_85a3_08d3, mix)).filter(|_| self.racy_for().is_zero())
    }
}
