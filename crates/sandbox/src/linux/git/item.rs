//! What is at a guarded name: how it is read, compared and made again.

use std::{
    ffi::{CString, OsStr},
    fs::File,
    io::{self, Read, Write},
};

use rustix::{
    fs::{self, AtFlags, FileType, Gid, Mode, OFlags, Stat, Uid},
    io::Errno,
};

use super::folder::{Folder, is_gone};

pub const MAX_FILE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub enum Item {
    File(Stat, Vec<u8>),
    Link(CString),
    /// A file that is too large or unreadable, or something else, such as a FIFO.
    Opaque(Stat),
    /// A folder with too many entries, or one that lies too deep.
    Crowded,
    /// It was not looked at, for lack of descriptors or because the scan has seen too much.
    Skipped,
}

impl Item {
    /// `before_reading` gets a regular file first, so that no write falls between the read and a watch.
    pub fn read(folder: &Folder, name: &OsStr, limit: usize, before_reading: impl FnOnce(&File)) -> Option<Self> {
        let read = || {
            let stat = folder.stat(name)?;
            match FileType::from_raw_mode(stat.st_mode) {
                FileType::Symlink => return fs::readlinkat(folder, name, Vec::new()).map(Self::Link),
                FileType::RegularFile => {}
                _ => return Ok(Self::Opaque(stat)),
            }
            let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            let file = match fs::openat(folder, name, flags, Mode::empty()) {
                // The second is for a file on which a command holds a lease.
                Err(Errno::ACCESS | Errno::AGAIN) => return Ok(Self::Opaque(stat)),
                opened => File::from(opened?),
            };
            before_reading(&file);
            let (stat, mut bytes) = (fs::fstat(&file)?, Vec::new());
            let is_whole = FileType::from_raw_mode(stat.st_mode).is_file()
                && stat.st_size as u64 <= limit as u64
                && file.take(limit as u64 + 1).read_to_end(&mut bytes).is_ok_and(|length| length <= limit);
            Ok(if is_whole { Self::File(stat, bytes) } else { Self::Opaque(stat) })
        };
        read().map_or_else(|error| (!is_gone(error)).then_some(Self::Skipped), Some)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::File(_, bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let stamp = |stat: &Stat| (stat.st_ino, stat.st_mode, stat.st_size, stat.st_ctime, stat.st_ctime_nsec);
        match (self, other) {
            (Self::File(a, a_bytes), Self::File(b, b_bytes)) => rights(a) == rights(b) && a_bytes == b_bytes,
            (Self::File(a, _) | Self::Opaque(a), Self::File(b, _) | Self::Opaque(b)) => stamp(a) == stamp(b),
            (Self::Link(a), Self::Link(b)) => a == b,
            _ => false,
        }
    }

    /// Fails if the name is taken, or if the item's content is not known.
    pub fn create(&self, folder: &Folder, name: &OsStr) -> io::Result<()> {
        match self {
            Self::Link(target) => Ok(fs::symlinkat(target, folder, name)?),
            Self::File(stat, bytes) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::NOFOLLOW | OFlags::CLOEXEC;
                let mut file = File::from(fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR)?);
                // Root may guard a repository of another user.
                let _ = fs::fchown(&file, Some(Uid::from_raw(stat.st_uid)), Some(Gid::from_raw(stat.st_gid)));
                let written = file.write_all(bytes);
                let _ = fs::fchmod(&file, rights(stat));
                written.inspect_err(|_| _ = fs::unlinkat(folder, name, AtFlags::empty()))
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

/// The host never makes a set-id file.
fn rights(stat: &Stat) -> Mode {
    Mode::from_raw_mode(stat.st_mode & 0o777)
}
