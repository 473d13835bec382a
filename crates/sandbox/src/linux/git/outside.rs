//! Finds the git folder of a work tree.
//!
//! An earlier command may have rewritten `.git`. So a folder elsewhere counts only if it points back.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

use rustix::fs::FileType;

use super::{
    config,
    folder::Folder,
    item::{Item, MAX_FILE_BYTES},
};

fn holds_no_home(folder: &Path, homes: &[PathBuf]) -> bool {
    folder.parent().is_some() && !homes.iter().any(|home| home.starts_with(folder))
}

pub fn work_tree_of<'a>(cwd: &'a Path, homes: &[PathBuf]) -> Option<&'a Path> {
    let mut candidates = cwd.ancestors().take_while(|folder| holds_no_home(folder, homes));
    candidates.find(|folder| folder.join(".git").symlink_metadata().is_ok())
}

/// The git folders that belong to `cwd` and lie outside it, as real paths.
pub fn folders_outside(cwd: &Path, homes: &[PathBuf]) -> Vec<PathBuf> {
    let git_folder = work_tree_of(cwd, homes).and_then(git_folder_of);
    let is_outside = |path: &PathBuf| !path.starts_with(cwd) && holds_no_home(path, homes) && is_repository(path);
    git_folder.filter(is_outside).into_iter().collect()
}

/// The repository of which a `.git` file in `work_tree` with this text makes it a worktree.
pub fn main_folder(work_tree: &Path, text: &[u8]) -> Option<PathBuf> {
    let own = resolve(work_tree, text.strip_prefix(b"gitdir: ")?.strip_suffix(b"\n")?)?;
    Some(own.parent().filter(|above| above.ends_with("worktrees"))?.parent()?.into())
}

/// The git folder to which a `.git` file or link leads, if it is inside the work tree, as `.bare` often is.
/// With no `.git`, it is the folder itself if that is a git folder.
pub fn folder_inside(work_tree: &Path) -> Option<PathBuf> {
    let dot_git = work_tree.join(".git");
    if dot_git.symlink_metadata().is_err() {
        return is_repository(work_tree).then(|| work_tree.to_owned());
    }
    let target = if dot_git.is_symlink() { dot_git.canonicalize().ok()? } else { target_of_file(work_tree)? };
    (target.starts_with(work_tree) && target != work_tree && is_repository(&target)).then_some(target)
}

fn git_folder_of(work_tree: &Path) -> Option<PathBuf> {
    let dot_git = work_tree.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let target = target_of_file(work_tree).filter(|target| !target.starts_with(work_tree))?;
    let above = target.parent()?;
    let back = read(&target, "gitdir").and_then(|text| resolve(&target, text.trim_ascii_end()));
    if above.ends_with("worktrees") && back == Some(dot_git) {
        return above.parent().map(Path::to_owned);
    }
    let configs = ["config", "config.worktree"].into_iter().filter_map(|name| config::parse(&read(&target, name)?));
    let mut core = configs.flatten().filter(|entry| entry.section == "core" && entry.subsection.is_none());
    let back = core.rfind(|entry| entry.key == "worktree")?.value?;
    (resolve(&target, &back)? == work_tree).then_some(target)
}

fn target_of_file(work_tree: &Path) -> Option<PathBuf> {
    let text = read(work_tree, ".git")?;
    work_tree.join(OsStr::from_bytes(text.strip_prefix(b"gitdir: ")?.trim_ascii_end())).canonicalize().ok()
}

fn is_repository(path: &Path) -> bool {
    Folder::open(path).is_ok_and(|folder| {
        folder.stat("HEAD").is_ok()
            && matches!(folder.type_of("objects"), Some(FileType::Directory | FileType::Symlink))
    })
}

fn read(folder: &Path, name: &str) -> Option<Vec<u8>> {
    Item::read(&Folder::open(folder).ok()?, name.as_ref(), MAX_FILE_BYTES, |_| {})?.bytes().map(<[u8]>::to_vec)
}

/// Where `path` leads from the real folder `base`, by its text alone: a command may have put a link on the way.
pub fn resolve(base: &Path, path: &[u8]) -> Option<PathBuf> {
    let (mut resolved, mut has_descended) = (base.to_owned(), false);
    for part in Path::new(OsStr::from_bytes(path)).components() {
        match part {
            Component::ParentDir if has_descended => return None,
            Component::ParentDir => _ = resolved.pop(),
            Component::CurDir => {}
            _ => {
                resolved.push(part);
                has_descended = true;
            }
        }
    }
    Some(resolved)
}
