//! Directory access by path, for macOS and Windows. `linux.rs` has the same interface.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use natives_base::CancelToken;

use super::{FileSystem, Kind, Listing, Meta, Stamp};

pub type DirId = PathBuf;

pub struct Dir(PathBuf);

pub struct File(fs::File);

impl File {
    pub fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    pub fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Seek::seek(&mut self.0, io::SeekFrom::Start(offset))?;
        io::Read::read(&mut self.0, buffer)
    }
}

impl io::Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Dir {
    pub fn open(path: &Path, _to_list: bool) -> io::Result<Self> {
        if fs::metadata(path)?.is_dir() { Ok(Self(path.to_owned())) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }

    pub fn open_dir(&self, name: &str, _to_list: bool) -> io::Result<Self> {
        Ok(Self(self.0.join(name)))
    }

    pub fn open_file(&self, name: &str) -> io::Result<File> {
        fs::File::open(self.0.join(name)).map(File)
    }

    pub fn file_system(&self) -> FileSystem {
        FileSystem::Other
    }

    /// Of the entry itself, if it is a link.
    #[cfg(unix)]
    pub fn stamp(&self, name: &str) -> io::Result<Stamp> {
        use std::os::unix::fs::MetadataExt;
        let taken_ns = Stamp::now_ns();
        let meta = fs::symlink_metadata(self.0.join(name))?;
        Ok(Stamp {
            kind: kind(meta.file_type()),
            size: meta.len(),
            id: (meta.dev(), meta.ino()),
            links: meta.nlink(),
            mode: Some((meta.mode() & 0o7777) as u16),
            modified_ns: Stamp::nanoseconds(meta.mtime(), meta.mtime_nsec()),
            changed_ns: Stamp::nanoseconds(meta.ctime(), meta.ctime_nsec()),
            taken_ns,
        })
    }

    /// Of the entry itself, if it is a link. The standard library does not give the time of change.
    #[cfg(windows)]
    pub fn stamp(&self, name: &str) -> io::Result<Stamp> {
        use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};

        use windows_sys::Win32::Storage::FileSystem::*;
        let taken_ns = Stamp::now_ns();
        let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
        let file = fs::File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(self.0.join(name))?;
        let (meta, mut times) = (file.metadata()?, FILE_BASIC_INFO::default());
        let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
        // SAFETY: the file is open, and `times` is passed with its size.
        if unsafe { GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size) } == 0 {
            return Err(io::Error::last_os_error());
        }
        let since_1970 = |ticks: i64| Stamp::nanoseconds(ticks / 10_000_000 - 11_644_473_600, ticks % 10_000_000 * 100);
        Ok(Stamp {
            kind: kind(meta.file_type()),
            size: meta.len(),
            id: (0, times.CreationTime as u64),
            links: 1,
            mode: None,
            modified_ns: since_1970(times.LastWriteTime),
            // FAT has no time of change.
            changed_ns: since_1970(if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime }),
            taken_ns,
        })
    }

    pub fn id(&self) -> io::Result<DirId> {
        self.0.canonicalize()
    }

    pub fn stat(&self, name: &str, follow: bool) -> io::Result<Meta> {
        let path = self.0.join(name);
        let meta = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }?;
        // The same arithmetic as Node's, so that the two are equal.
        let since_ns = match meta.modified()?.duration_since(UNIX_EPOCH) {
            Ok(since) => since.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        let mtime_ms =
            since_ns.div_euclid(1_000_000_000) as f64 * 1e3 + since_ns.rem_euclid(1_000_000_000) as f64 / 1e6;
        Ok(Meta { kind: kind(meta.file_type()), size: meta.len(), mtime_ms })
    }

    /// Returns early, with part of the entries, if `token` stops.
    pub fn list(&self, listing: &mut Listing, token: &CancelToken) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)?.take_while(|_| token.reason().is_none()) {
            let entry = entry?;
            listing.push(entry.file_name().as_encoded_bytes(), entry.file_type().map_or(Kind::File, kind));
        }
        Ok(())
    }
}

fn kind(file_type: fs::FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Symlink,
        _ if file_type.is_dir() => Kind::Dir,
        _ if file_type.is_file() => Kind::File,
        _ => Kind::Special,
    }
}
