//! Directory access through descriptors, so that the kernel resolves one name per file, not a whole path.

use std::{
    io,
    mem::MaybeUninit,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::Path,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use natives_base::CancelToken;
use natives_fs::{Kind, Stamp, fenced::unless_secret};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, RawDir};

use super::{FileSystem, Listing, Meta};

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

pub type DirId = (u64, u64);

/// ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS, ZFS and bcachefs, by their `statfs` numbers.
const LOCAL_FILE_SYSTEMS: [u32; 8] =
    [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0xf2f5_2010, 0x2fc1_2fc1, 0xca45_1a4e];
const FUSE: u32 = 0x6573_5546;

pub struct Dir {
    fd: OwnedFd,
    file_system: OnceLock<FileSystem>,
    /// `O_NOATIME` was refused here, as it is for other people's files.
    touches_atime: AtomicBool,
}

pub struct File {
    fd: OwnedFd,
    /// On a local disk a short read means the end, which saves one system call in four.
    ends_at_short_read: bool,
    ended: bool,
}

impl File {
    pub fn size(&self) -> io::Result<u64> {
        Ok(rustix::fs::fstat(&self.fd)?.st_size as u64)
    }

    pub fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        Ok(rustix::io::pread(&self.fd, buffer, offset)?)
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

impl io::Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = if self.ended { 0 } else { rustix::io::read(&self.fd, &mut *buffer)? };
        self.ended |= self.ends_at_short_read && read < buffer.len();
        Ok(read)
    }
}

/// A directory that is only passed through needs no read permission.
fn flags(to_list: bool) -> OFlags {
    if to_list { DIRECTORY } else { DIRECTORY | OFlags::PATH }
}

impl Dir {
    fn new(fd: OwnedFd) -> Self {
        Self { fd, file_system: OnceLock::new(), touches_atime: AtomicBool::new(false) }
    }

    pub fn file_system(&self) -> FileSystem {
        *self.file_system.get_or_init(|| match rustix::fs::fstatfs(&self.fd) {
            Ok(fs) if LOCAL_FILE_SYSTEMS.contains(&(fs.f_type as u32)) => FileSystem::Local,
            Ok(fs) if fs.f_blocks == 0 && fs.f_type as u32 != FUSE => FileSystem::Virtual,
            _ => FileSystem::Other,
        })
    }

    pub fn open(path: &Path, to_list: bool) -> io::Result<Self> {
        Ok(Self::new(unless_secret(rustix::fs::open(path, flags(to_list), Mode::empty())?)?))
    }

    pub fn open_dir(&self, name: &str, to_list: bool) -> io::Result<Self> {
        Ok(Self::new(unless_secret(rustix::fs::openat(&self.fd, name, flags(to_list), Mode::empty())?)?))
    }

    pub fn open_file(&self, name: &str) -> io::Result<File> {
        // The file may have become a FIFO since it was listed, and opening one would block.
        let flags = OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        let quietly = !self.touches_atime.load(Relaxed);
        match rustix::fs::openat(&self.fd, name, if quietly { flags | OFlags::NOATIME } else { flags }, Mode::empty()) {
            Err(rustix::io::Errno::PERM) if quietly => {
                self.touches_atime.store(true, Relaxed);
                self.open_file(name)
            }
            opened => {
                let fd = unless_secret(opened?)?;
                Ok(File { fd, ends_at_short_read: self.file_system() == FileSystem::Local, ended: false })
            }
        }
    }

    /// Of the entry itself, if it is a link.
    pub fn stamp(&self, name: &str) -> io::Result<Stamp> {
        Stamp::in_folder(&self.fd, name)
    }

    pub fn id(&self) -> io::Result<DirId> {
        let stat = rustix::fs::fstat(&self.fd)?;
        Ok((stat.st_dev, stat.st_ino))
    }

    pub fn stat(&self, name: impl rustix::path::Arg, follow: bool) -> io::Result<Meta> {
        let stat =
            rustix::fs::statat(&self.fd, name, if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW })?;
        Ok(Meta {
            kind: FileType::from_raw_mode(stat.st_mode).into(),
            size: stat.st_size as u64,
            mtime_ms: stat.st_mtime as f64 * 1e3 + stat.st_mtime_nsec as f64 / 1e6,
        })
    }

    /// Returns early, with part of the entries, if `token` stops.
    pub fn list(&self, listing: &mut Listing, token: &CancelToken) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut entries = RawDir::new(&self.fd, &mut buffer);
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let name = entry.file_name();
            if !matches!(name.to_bytes(), b"." | b"..") {
                let kind = match entry.file_type() {
                    FileType::Unknown => self.stat(name, false).map_or(Kind::File, |meta| meta.kind),
                    known => known.into(),
                };
                listing.push(name.to_bytes(), kind);
            }
            if entries.is_buffer_empty() && token.reason().is_some() {
                break;
            }
        }
        Ok(())
    }
}
