//! Where a path really leads.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
};

use natives_base::Result;

use super::{
    Root, failed, is_missing,
    names::{as_listed, check_reachable},
    paths::append,
};

const MAX_LINKS: usize = 40;
/// Each missing part of a path costs a look at the whole. No system opens a longer one.
const MAX_PATH_BYTES: usize = 3 * 32_767;

/// The places that a change of one path may touch.
pub struct Location {
    /// With every link followed.
    pub real: PathBuf,
    /// Where the symbolic link is, if the path ends in one.
    pub link: Option<PathBuf>,
}

impl Location {
    /// Below `root`, every spelling of a name gives the same places.
    pub fn of(path: &Path, root: &Root) -> Result<Self> {
        let real = as_listed(root, follow_links(path)?);
        let link = match (path.is_symlink(), path.parent(), path.file_name()) {
            (true, Some(folder), Some(name)) => Some(as_listed(root, follow_links(folder)?.join(name))),
            _ => None,
        };
        Ok(Self { real, link })
    }

    pub fn places(&self) -> impl Iterator<Item = &Path> {
        [&*self.real].into_iter().chain(self.link.as_deref())
    }
}

/// An absolute path with every link followed as the system would, also where its end does not exist yet.
pub fn follow_links(path: &Path) -> Result<PathBuf> {
    check_reachable(path)?;
    follow(path, MAX_LINKS).map_err(failed("resolve", path))
}

fn follow(path: &Path, links_left: usize) -> io::Result<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(ErrorKind::InvalidFilename.into());
    }
    let (mut real, existing) = longest_existing(path)?;
    let mut parts = path.components().skip(existing.components().count());
    while let Some(part) = parts.next() {
        if part == Component::ParentDir {
            let problem = format!("it leads to {}, but {} is no folder", path.display(), real.display());
            return Err(io::Error::new(ErrorKind::NotFound, problem));
        }
        append(&mut real, part);
        if let Ok(target) = fs::read_link(&real) {
            let mut next: PathBuf = real.with_file_name(target).components().collect();
            parts.for_each(|part| append(&mut next, part));
            return follow(&next, links_left.checked_sub(1).ok_or(ErrorKind::NotFound)?);
        }
    }
    Ok(real)
}

/// The longest part that exists: its real path, and as it is spelled.
fn longest_existing(path: &Path) -> io::Result<(PathBuf, &Path)> {
    for ancestor in path.ancestors() {
        match dunce::canonicalize(ancestor) {
            Ok(real) => return Ok((real, ancestor)),
            // A name that no file can have, as a glob may be, is not there either.
            Err(cause) if is_missing(&cause) || cause.kind() == ErrorKind::InvalidFilename => {}
            Err(cause) => return Err(cause),
        }
    }
    Err(ErrorKind::NotFound.into())
}
