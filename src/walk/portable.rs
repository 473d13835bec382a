//! Directory access by path, for macOS and Windows. `linux.rs` has the same interface.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use super::listing::{Kind, Listing, Meta};
use crate::task::CancelToken;

pub type DirId = PathBuf;

pub struct Dir(PathBuf);

pub struct File(fs::File);

impl File {
    pub fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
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

    /// Unknown here, which keeps the directory out of the cache.
    pub fn is_local(&self) -> bool {
        false
    }

    pub fn size_if_same(&self, _name: &str, _file: &File) -> Option<u64> {
        None
    }

    pub fn id(&self) -> io::Result<DirId> {
        self.0.canonicalize()
    }

    pub fn stat(&self, name: &str, follow: bool) -> io::Result<Meta> {
        let path = self.0.join(name);
        let meta = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }?;
        let mtime_ms = match meta.modified()?.duration_since(UNIX_EPOCH) {
            Ok(since) => since.as_secs_f64() * 1e3,
            Err(before) => before.duration().as_secs_f64() * -1e3,
        };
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
