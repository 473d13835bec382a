//! The spelling of paths.

use std::{
    borrow::Cow,
    path::{Component, Path, PathBuf, Prefix},
};

/// Takes `..` from the spelling of the path.
pub fn joined(base: &Path, path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::ParentDir => drop(whole.pop()),
            other => append(&mut whole, other),
        }
    }
    whole
}

/// On Windows, `push` would take the name `c:x` for a path on a drive, and drop all before it.
pub(crate) fn append(path: &mut PathBuf, part: Component) {
    match part {
        Component::Normal(name) if !path.as_os_str().is_empty() => {
            path.push("");
            path.as_mut_os_string().push(name);
        }
        other => path.push(other),
    }
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// An absolute path in the form that Windows takes as it is: at any length, and with names such as `nul` and `a.`.
pub fn verbatim(path: &Path) -> Cow<'_, Path> {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.into() };
    let start = match prefix.kind() {
        Prefix::Disk(drive) => format!(r"\\?\{}:\", drive as char),
        Prefix::UNC(server, share) => format!(r"\\?\UNC\{}\{}\", server.display(), share.display()),
        _ => return path.into(),
    };
    Path::new(&start).join(parts.as_path()).into()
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
