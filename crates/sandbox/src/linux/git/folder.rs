//! A folder that is held by its descriptor, since a command can swap any path for a link at any time.

use std::{
    ffi::{OsStr, OsString},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{self, AtFlags, Dir, FileType, Mode, OFlags, Stat},
    io::{Errno, Result},
};

const MAX_ENTRIES: usize = 4096;
const HOLD: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub struct Folder {
    fd: OwnedFd,
    /// Where it was when it was opened. It is for reports and keys, and is never opened.
    pub path: PathBuf,
}

impl Folder {
    /// Fails if any part of the absolute `path` is a link.
    pub fn open(path: &Path) -> Result<Self> {
        let root = Self { fd: fs::open("/", HOLD, Mode::empty())?, path: "/".into() };
        path.iter().skip(1).try_fold(root, |folder, name| folder.child(name))
    }

    pub fn child(&self, name: &OsStr) -> Result<Self> {
        Ok(Self { fd: fs::openat(self, name, HOLD, Mode::empty())?, path: self.path.join(name) })
    }

    pub fn stat(&self, name: impl AsRef<OsStr>) -> Result<Stat> {
        fs::statat(self, name.as_ref(), AtFlags::SYMLINK_NOFOLLOW)
    }

    pub fn type_of(&self, name: impl AsRef<OsStr>) -> Option<FileType> {
        self.stat(name).ok().map(|stat| FileType::from_raw_mode(stat.st_mode))
    }

    /// Gives `None` if there are too many.
    pub fn entries(&self) -> Result<Option<Vec<(OsString, FileType)>>> {
        let listing = fs::openat(self, ".", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let mut entries = Vec::new();
        for entry in Dir::new(listing)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if entries.len() == MAX_ENTRIES {
                return Ok(None);
            }
            if name != "." && name != ".." {
                let known = Some(entry.file_type()).filter(|kind| *kind != FileType::Unknown);
                entries.extend(known.or_else(|| self.type_of(name)).map(|kind| (name.to_owned(), kind)));
            }
        }
        Ok(Some(entries))
    }

    /// Gives the owner `rights` again. A command can take them away, to hide a hook or to pin it in place.
    pub fn unlock(&self, rights: Mode) {
        if let Ok(mode) = fs::fstat(self).map(|stat| Mode::from_raw_mode(stat.st_mode))
            && !mode.contains(rights)
        {
            let _ = fs::chmod(path_of(self), mode | rights);
        }
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

/// A name for what `fd` holds, for the calls that take no descriptor.
pub fn path_of(fd: impl AsFd) -> String {
    format!("/proc/self/fd/{}", fd.as_fd().as_raw_fd())
}

/// Whether an open failed because the name is gone, or is now of another type.
pub fn is_gone(error: Errno) -> bool {
    matches!(error, Errno::NOENT | Errno::NOTDIR | Errno::LOOP)
}
