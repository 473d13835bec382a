//! Opens and reads a file of which nothing is known.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Read},
    path::Path,
};

use natives_base::{Error, Result};

use super::{fenced, names::check_reachable, sys};

/// How much is read or written between two heartbeats.
pub const CHUNK_BYTES: usize = 4 << 20;

/// `verb` completes "Failed to … the path".
pub fn failed<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| Error::io(format_args!("{verb} {}", path.display()), cause)
}

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Opening a device can act on it, so the kind is checked first, and again in case the path has changed.
pub fn open_regular(path: &Path) -> Result<File> {
    check_reachable(path)?;
    check_regular(path, fs::metadata(path))?;
    let file = sys::open_without_blocking(path).and_then(fenced::unless_secret).map_err(failed("read", path))?;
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

/// The file's bytes, or `None` if it has more than `max_bytes`.
pub fn read_unless_larger(path: &Path, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    open_regular(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(failed("read", path))?;
    Ok(Some(bytes).filter(|bytes| bytes.len() <= max_bytes))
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
