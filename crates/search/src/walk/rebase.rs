//! Makes result paths relative to another folder than the searched one.

use std::path::{Component, Path, PathBuf};

use natives_base::{Error, Result};
use natives_fs::{joined, with_slashes};

pub struct Rebase {
    base: PathBuf,
    to: PathBuf,
    /// What to put in front of a path, if the base is inside `to`.
    prefix: Option<String>,
}

impl Rebase {
    /// `spelled` is the searched folder as the caller gave it, and `real` the same without links.
    pub fn new(spelled: &Path, real: &Path, to: &Path) -> Result<Self> {
        let is_below =
            spelled.strip_prefix(to).is_ok_and(|rest| rest.components().all(|part| part != Component::ParentDir));
        let (base, to) = match dunce::canonicalize(to) {
            _ if is_below => (spelled.to_owned(), to.to_owned()),
            Ok(to) => (real.to_owned(), to),
            Err(cause) => return Err(Error::io(format_args!("resolve relativeTo {}", to.display()), cause)),
        };
        let prefix =
            base.strip_prefix(&to).ok().map(|rest| rest.iter().map(|name| format!("{}/", name.display())).collect());
        Ok(Self { base, to, prefix })
    }

    /// `path` is relative to the base.
    pub fn apply(&self, path: &str) -> String {
        match &self.prefix {
            Some(prefix) if !path.starts_with("..") => [prefix, path].concat(),
            _ => Some(relative(&joined(&self.base, Path::new(path)), &self.to))
                .filter(|path| !path.is_empty())
                .unwrap_or(".".into()),
        }
    }
}

pub fn relative(path: &Path, to: &Path) -> String {
    with_slashes(&pathdiff::diff_paths(path, to).unwrap_or_else(|| path.to_owned()))
}
