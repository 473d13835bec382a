//! Finds and reads the file behind a path.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Read},
    path::{Component, Path, PathBuf},
};

use natives_base::{CancelToken, Error, Result, check::check_size};
use twox_hash::XxHash3_128;

use super::system;

const MAX_LINKS: usize = 40;
const READ_BYTES: u64 = 4 << 20;
/// The version of a path with no file.
pub const ABSENT: &str = "absent";

pub fn failed<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| Error::io(format_args!("{verb} {}", path.display()), cause)
}

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A hash of a file's bytes. It tells changes apart, and is no defence against a forger.
#[derive(Default)]
pub struct Version(XxHash3_128);

impl Version {
    pub fn of(bytes: &[u8]) -> String {
        let mut version = Self::default();
        version.add(bytes);
        version.finish()
    }

    /// Of a file of any size. What is no file, or cannot be read, counts as absent.
    pub fn at(path: &Path, token: &CancelToken) -> Result<String> {
        let Ok(file) = open_regular(path) else { return Ok(ABSENT.into()) };
        let (mut version, mut bytes) = (Self::default(), Vec::new());
        while (&file).take(READ_BYTES).read_to_end(&mut bytes).map_err(failed("read", path))? > 0 {
            token.heartbeat()?;
            version.add(&bytes);
            bytes.clear();
        }
        Ok(version.finish())
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn finish(self) -> String {
        format!("{:032x}", self.0.finish_128())
    }
}

/// The path with every link followed, also where its end does not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let mut found = None;
        for ancestor in path.ancestors() {
            match dunce::canonicalize(ancestor) {
                Ok(real) => found = path.strip_prefix(ancestor).ok().map(|rest| (real, rest)),
                Err(cause) if is_missing(&cause) => continue,
                Err(cause) => return Err(failed("resolve", &path)(cause)),
            }
            break;
        }
        let Some((real, rest)) = found else { break };
        let mut parts = rest.components();
        let Some(first) = parts.next() else { return Ok(real) };
        match fs::read_link(real.join(first)) {
            Ok(target) => path = real.join(target).components().chain(parts).collect(),
            Err(_) if rest.components().any(|part| part == Component::ParentDir) => break,
            Err(_) => return Ok(real.join(rest)),
        }
    }
    Err(failed("resolve", &path)(ErrorKind::NotFound.into()))
}

/// Opening a device can act on it, so the kind is checked first, and again in case the path has changed.
pub fn open_regular(path: &Path) -> Result<File> {
    check_regular(path, fs::metadata(path))?;
    let file = system::open_without_blocking(path).map_err(failed("read", path))?;
    check_regular(path, file.metadata())?;
    Ok(file)
}

fn check_regular(path: &Path, metadata: io::Result<Metadata>) -> Result<()> {
    match metadata.map_err(failed("read", path))?.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(Error::new("EISDIR", format!("{} is a folder, not a file", path.display()))),
        _ => Err(Error::new(
            "ERR_SPECIAL_FILE",
            format!("{} is a pipe, a socket or a device, not a file", path.display()),
        )),
    }
}

/// A file as it was when a call read it. Other hosts wait for their turn while this lives.
pub struct Snapshot {
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
    pub file: File,
}

impl Snapshot {
    /// `None` if there is no such file.
    pub fn take(path: &Path, token: &CancelToken) -> Result<Option<Self>> {
        let (mut file, metadata) = loop {
            let file = match open_regular(path) {
                Err(error) if matches!(&*error.code, "ENOENT" | "ENOTDIR") => return Ok(None),
                file => file?,
            };
            system::lock(&file, token)?;
            let metadata = file.metadata().map_err(failed("read", path))?;
            // Whoever held the lock may have replaced the file.
            if fs::metadata(path).is_ok_and(|now| system::is_same_file(&now, &metadata)) {
                break (file, metadata);
            }
            token.heartbeat()?;
        };
        check_size(path.display(), metadata.len().try_into().unwrap_or(usize::MAX))?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        while file.by_ref().take(READ_BYTES).read_to_end(&mut bytes).map_err(failed("read", path))? > 0 {
            token.heartbeat()?;
            check_size(path.display(), bytes.len())?;
        }
        Ok(Some(Self { bytes, metadata, file }))
    }

    /// Whether no other program has touched the file since.
    pub fn is_current(&self, path: &Path) -> bool {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok(), metadata.permissions());
        fs::metadata(path)
            .is_ok_and(|now| system::is_same_file(&now, &self.metadata) && stamp(&now) == stamp(&self.metadata))
    }
}

/// Fills `buffer`, or as much of it as the file has.
pub fn read_up_to(file: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match file.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(read) => length += read,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(length)
}
