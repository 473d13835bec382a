//! What is remembered of one file.

use std::sync::Arc;

use natives_fs::{Fingerprint, Stamp};

use super::{filters::IndexedText, watcher::Watch};

#[derive(Default)]
pub enum Content {
    #[default]
    Unread,
    /// There was no room, it could not be read, or it may change unseen. Only warming tries again.
    Declined,
    /// It has to be searched whole, as UTF-16 has.
    Opaque,
    Binary,
    Text(IndexedText),
}

/// Tells whether a file has changed since an earlier look.
#[derive(Default, Clone, Copy)]
pub struct FileVersion {
    /// `None` if it had changed too recently for `stat` to show a further change.
    pub fingerprint: Option<Fingerprint>,
    pub size: u64,
}

impl From<Stamp> for FileVersion {
    fn from(stamp: Stamp) -> Self {
        Self { fingerprint: stamp.fingerprint(), size: stamp.size }
    }
}

#[derive(Default)]
pub struct FileEntry {
    /// As it was before the rest was read.
    pub version: FileVersion,
    pub content: Content,
    /// Its text, if it has served as an ignore file.
    pub rules: Option<Arc<Vec<u8>>>,
    /// The root's epoch when it was last checked under its folder's watch, or 0.
    pub checked_in: u32,
    pub watch: Option<Watch>,
    /// It has several links, and no watch sees a write through all of them: overlayfs gives each an inode of its own.
    pub is_linked: bool,
    /// Counts the changes, so that what was read without the lock can be told to be stale.
    pub changes: u32,
}

impl FileEntry {
    /// Returns what was known.
    pub fn forget(&mut self) -> Self {
        std::mem::replace(self, Self { changes: self.changes.wrapping_add(1), ..Self::default() })
    }

    /// Drops what `stamp` shows to be out of date. `epoch` is 0 unless the folder was watched before the `stat`.
    pub fn check(&mut self, stamp: Stamp, epoch: u32) {
        let version = FileVersion::from(stamp);
        if version.fingerprint.is_none() || version.fingerprint != self.version.fingerprint {
            self.watch = self.forget().watch;
        }
        (self.version, self.is_linked) = (version, stamp.links > 1);
        if self.is_linked {
            (self.watch, self.checked_in) = (None, 0);
        } else {
            self.checked_in = self.checked_in.max(epoch);
        }
    }
}
