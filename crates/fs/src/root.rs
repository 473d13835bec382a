//! The folder that a change may not leave, and the `.git` that it may not enter.

use std::{
    ops::Deref,
    path::{Component, Path, PathBuf},
};

use natives_base::Result;

use super::{failed, follow_links, with_slashes, without_verbatim_prefix};

/// It stands for its real path. A name is a path from it, with `/`, and its own is `""`.
pub struct Root {
    spelled: PathBuf,
    real: PathBuf,
}

impl Deref for Root {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.real
    }
}

impl Root {
    /// `path` is absolute, and need not exist.
    pub fn new(path: &Path) -> Result<Self> {
        Ok(Self { spelled: path.into(), real: follow_links(path)? })
    }

    pub fn existing(path: &Path) -> Result<Self> {
        path.metadata().map_err(failed("resolve", path))?;
        Self::new(path)
    }

    /// A folder that was resolved earlier. If it has become a link since, nothing is inside it any more.
    pub fn from_real(path: PathBuf) -> Self {
        Self { spelled: path.clone(), real: path }
    }

    /// The name of a real path, if it is inside.
    pub fn name_of(&self, real: &Path) -> Option<String> {
        without_verbatim_prefix(real).strip_prefix(without_verbatim_prefix(self)).ok().map(with_slashes)
    }

    /// The name of a caller's path, relative or absolute, by its spelling alone. `None` if it leaves on the way.
    pub fn name_as_spelled(&self, path: &Path) -> Option<String> {
        let below = path.strip_prefix(&self.spelled).or_else(|_| path.strip_prefix(&self.real));
        let mut names = Vec::new();
        for part in below.unwrap_or(path).components() {
            match part {
                Component::Normal(name) => names.push(name.to_string_lossy()),
                Component::CurDir => {}
                Component::ParentDir => drop(names.pop()?),
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(names.join("/"))
    }

    /// The name of a real path or, if it is outside, all of it with `/`.
    pub fn name_or_path(&self, real: &Path) -> String {
        self.name_of(real).unwrap_or_else(|| with_slashes(real))
    }
}

/// Whether a name is or passes through `.git`. A change there cannot be undone, and can make git run programs.
///
/// As in git, the spellings that macOS and Windows take for it count on every system: the tree may be on a shared disk.
/// `gix-validate` has each system's rule alone, and so passes a name that mixes the two.
pub fn is_in_git(name: &str) -> bool {
    name.split('/').any(|part| {
        let before_stream = part.chars().take_while(|each| *each != ':');
        let visible: String = before_stream.filter(|each| !is_ignored_by_hfs(*each)).collect();
        [".git", "git~1"].iter().any(|git| visible.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(git))
    })
}

fn is_ignored_by_hfs(character: char) -> bool {
    matches!(character, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}')
}
