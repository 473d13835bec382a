//! Directory access through descriptors, so that the kernel resolves one name per file, not a whole path.

use std::{fs::File, io, mem::MaybeUninit, os::fd::OwnedFd, path::Path};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, RawDir};

use super::listing::{Kind, Listing, Meta};
use crate::task::CancelToken;

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

pub type DirId = (u64, u64);

pub struct Dir(OwnedFd);

/// A directory that is only passed through needs no read permission.
fn flags(to_list: bool) -> OFlags {
    if to_list { DIRECTORY } else { DIRECTORY | OFlags::PATH }
}

impl Dir {
    pub fn open(path: &Path, to_list: bool) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, flags(to_list), Mode::empty())?))
    }

    pub fn open_dir(&self, name: &str, to_list: bool) -> io::Result<Self> {
        Ok(Self(rustix::fs::openat(&self.0, name, flags(to_list), Mode::empty())?))
    }

    pub fn open_file(&self, name: &str) -> io::Result<File> {
        // The file may have become a FIFO since it was listed, and opening one would block.
        let flags = OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        Ok(rustix::fs::openat(&self.0, name, flags, Mode::empty())?.into())
    }

    pub fn id(&self) -> io::Result<DirId> {
        let stat = rustix::fs::fstat(&self.0)?;
        Ok((stat.st_dev, stat.st_ino))
    }

    pub fn stat(&self, name: impl rustix::path::Arg, follow: bool) -> io::Result<Meta> {
        let stat =
            rustix::fs::statat(&self.0, name, if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW })?;
        Ok(Meta {
            kind: kind(FileType::from_raw_mode(stat.st_mode)),
            size: stat.st_size as u64,
            mtime_ms: stat.st_mtime as f64 * 1e3 + stat.st_mtime_nsec as f64 / 1e6,
        })
    }

    /// Returns early, with part of the entries, if `token` stops.
    pub fn list(&self, listing: &mut Listing, token: &CancelToken) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut entries = RawDir::new(&self.0, &mut buffer);
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let name = entry.file_name();
            if !matches!(name.to_bytes(), b"." | b"..") {
                let kind = match entry.file_type() {
                    FileType::Unknown => self.stat(name, false).map_or(Kind::File, |meta| meta.kind),
                    known => kind(known),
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

fn kind(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Dir,
        FileType::Symlink => Kind::Symlink,
        _ => Kind::Special,
    }
}
