//! Directory access by path, for macOS and Windows. `linux.rs` has the same interface.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use natives_base::CancelToken;
use natives_fs::{Kind, Stamp, verbatim};

use super::{FileSystem, Listing, Meta};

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
        // A listed name, such as `nul` on Windows, has to open that very file.
        let path = verbatim(path).into_owned();
        if fs::metadata(&path)?.is_dir() { Ok(Self(path)) } else { Err(io::ErrorKind::NotADirectory.into()) }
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
    pub fn stamp(&self, name: &str) -> io::Result<Stamp> {
        Stamp::at(&self.0.join(name))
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
        Ok(Meta { kind: meta.file_type().into(), size: meta.len(), mtime_ms })
    }

    /// Returns early, with part of the entries, if `token` stops.
    pub fn list(&self, listing: &mut Listing, token: &CancelToken) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)?.take_while(|_| token.reason().is_none()) {
            let entry = entry?;
            listing.push(entry.file_name().as_encoded_bytes(), entry.file_type().map_or(Kind::File, Kind::from));
        }
        Ok(())
    }
}
