//! Names that a system reads as something else: Windows' reserved ones, and twins in letter case.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use natives_base::{Error, Result};

use super::{verbatim, without_verbatim_prefix};

const DEVICE: &str = "is the name of a device on Windows";
const DROPPED_END: &str = "ends in a dot or a space, which Windows drops";

/// Refuses a path that Windows would lead to another entry than the one it names.
pub(crate) fn check_reachable<'a>(path: &'a Path) -> Result<()> {
    if cfg!(unix) || without_verbatim_prefix(path).as_os_str() != path {
        return Ok(());
    }
    let misread = |entry: &'a Path| match entry.file_name()? {
        name if has_dropped_end(name) => Some((name, DROPPED_END)),
        // A folder that has such a name anyway can be passed through.
        name if is_device(name) && (entry == path || !verbatim(entry).is_dir()) => Some((name, DEVICE)),
        _ => None,
    };
    refuse(path, path.ancestors().find_map(misread))
}

/// Also refuses to write to a stream, or under a name that no file can have.
pub fn check_spelling(path: &Path) -> Result<()> {
    if cfg!(unix) {
        return Ok(());
    }
    check_reachable(path)?;
    let mut names = path.ancestors().filter_map(Path::file_name);
    refuse(path, names.find_map(|name| Some((name, forbidden_character(name)?))))
}

fn refuse(path: &Path, misread: Option<(&OsStr, &str)>) -> Result<()> {
    let Some((name, problem)) = misread else { return Ok(()) };
    Err(Error::new("EINVAL", format!("{} cannot be used: {name:?} {problem}", path.display())))
}

fn forbidden_character(name: &OsStr) -> Option<&'static str> {
    name.as_encoded_bytes().iter().find_map(|byte| match byte {
        b':' => Some("has a colon, which on Windows names a hidden stream of another file"),
        ..b' ' | b'<' | b'>' | b'"' | b'|' | b'?' | b'*' => Some("has a character that Windows allows in no name"),
        _ => None,
    })
}

fn has_dropped_end(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().last(), Some(b'.' | b' '))
}

/// The system is asked, as its versions differ: `aux.c` is a file on Windows 11, and a device before it.
fn is_device(name: &OsStr) -> bool {
    !name.as_encoded_bytes().contains(&b':')
        && std::path::absolute(name).is_ok_and(|read| read.file_name() != Some(name))
}

/// Equal for paths that differ only in letter case.
pub fn folded(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().to_lowercase()
}

/// A real path with the letter case that the folders below `root` list.
///
/// The real paths of macOS and Windows have it already. Linux keeps the caller's, also on a mount that ignores it, such
/// as WSL's `/mnt/c` or a Mac's folder in Docker.
pub(crate) fn as_listed(root: &Path, real: PathBuf) -> PathBuf {
    let (true, Ok(below)) = (cfg!(target_os = "linux"), real.strip_prefix(root)) else { return real };
    below.iter().fold(root.into(), |folder, name| folder.join(listed_twin(&folder, name).as_deref().unwrap_or(name)))
}

fn listed_twin(folder: &Path, name: &OsStr) -> Option<OsString> {
    let (text, key) = (name.to_str()?, folded(name));
    let other_case =
        [key.clone(), text.to_ascii_uppercase(), text.to_uppercase()].into_iter().find(|other| other != text)?;
    // Nearly everywhere this fails, and spares the listing.
    folder.join(other_case).symlink_metadata().and_then(|_| folder.join(name).symlink_metadata()).ok()?;
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|listed| folded(listed) == key).min_by_key(|listed| listed != name)
}
