//! Keeps this thread's work inside its [`Fence`], whatever links appear between a check and a use.
//!
//! A read is judged by the descriptor that it got. A change goes through a descriptor that was opened with no link on
//! the way. A confined program can move that folder, but only to where it may write anyway. With no fence, all of these
//! are the plain calls.

#[cfg_attr(target_os = "linux", path = "fenced/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "fenced/portable.rs")]
mod sys;

use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use natives_base::{Fence, Result};

use super::snapshot::being_changed;

/// A path for one use, which no other program can redirect.
pub struct Pinned {
    path: PathBuf,
    _descriptor: Option<File>,
}

impl AsRef<Path> for Pinned {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// Passes on what has been opened, unless it is a secret.
pub fn unless_secret<T: sys::Opened>(opened: T) -> io::Result<T> {
    match Fence::current() {
        Some(fence) if fence.hides(&sys::path_of(&opened)?) => Err(sys::refused()),
        _ => Ok(opened),
    }
}

/// For what a library opens by itself. A link can still change after this look.
pub fn leads_to_secret(path: &Path) -> bool {
    Fence::current().is_some_and(|fence| fs::canonicalize(path).is_ok_and(|real| fence.hides(&real)))
}

fn pin(path: &Path, is_allowed: fn(&Fence, &Path) -> bool, folder: &Path, name: Option<&Path>) -> io::Result<Pinned> {
    let Some(fence) = Fence::current() else { return Ok(Pinned { path: path.into(), _descriptor: None }) };
    if !is_allowed(&fence, path) {
        return Err(sys::refused());
    }
    let (descriptor, mut path) = sys::open_without_links(folder)?;
    path.extend(name);
    Ok(Pinned { path, _descriptor: Some(descriptor) })
}

fn pin_name(real: &Path, is_allowed: fn(&Fence, &Path) -> bool) -> io::Result<Pinned> {
    pin(real, is_allowed, real.parent().unwrap_or(real), real.file_name().map(Path::new))
}

/// For a call that makes, renames or removes the name itself, and so follows no link at its end.
pub fn entry(real: &Path) -> io::Result<Pinned> {
    pin_name(real, Fence::lets_change)
}

/// For a call that reads, and follows no link at the end.
pub fn entry_to_read(real: &Path) -> io::Result<Pinned> {
    pin_name(real, |fence, real| !fence.hides(real))
}

/// For a call that changes what is at the path, and would follow a link there.
pub fn target(real: &Path) -> io::Result<Pinned> {
    pin(real, Fence::lets_change, real, None)
}

pub fn create_dir(real: &Path) -> io::Result<()> {
    fs::create_dir(entry(real)?)
}

pub fn remove_dir(real: &Path) -> io::Result<()> {
    fs::remove_dir(entry(real)?)
}

/// Fails if a link has led a transaction away from the paths that its caller has checked.
pub(crate) fn check_targets<'a>(mut paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    let Some(fence) = Fence::current() else { return Ok(()) };
    let targets: HashSet<_> = fence.targets.iter().map(PathBuf::as_path).collect();
    paths.find(|path| !targets.contains(path)).map_or(Ok(()), |stray| Err(being_changed(stray)))
}
