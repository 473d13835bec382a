//! The spelling of paths.

use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf},
};

/// Takes `..` from the spelling of the path.
pub fn joined(base: &Path, path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
    }
    whole
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A real path as Node spells it. On Windows, a long one and one on a share start with `\\?\` until then.
pub fn without_verbatim_prefix(path: &Path) -> Cow<'_, Path> {
    match path.to_str().and_then(|path| path.strip_prefix(r"\\?\")).filter(|_| cfg!(windows)) {
        None => path.into(),
        Some(rest) => {
            rest.strip_prefix("UNC").map_or(Path::new(rest).into(), |share| PathBuf::from(format!(r"\{share}")).into())
        }
    }
}
