//! Keeps confined commands from changing what git runs.
//!
//! Landlock cannot protect a path inside a writable folder. So while confined processes run, a change that would make
//! the user's own git run a program is put back, kept aside and reported. That is no boundary against hostile code: the
//! change is there for a moment, and nested repositories are not looked at.
//!
//! A *site* is a git folder, or the `.git` entry of a work tree. Its *items* are the files and links that matter, and
//! its *baseline* is what they were when confined processes last began to run.

mod baseline;
mod config;
mod events;
mod folder;
mod harmless;
mod item;
mod outside;
mod put_back;
mod scan;
mod site;
mod store;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use self::outside::{folders_outside, work_tree_of};
use self::site::{Place, Site, Watcher};
use super::refusal_log::RefusalLog;

/// The guard of one work tree. All guards of a repository share its sites, so that they do not undo each other's work.
pub struct GitGuard {
    folder: Arc<Path>,
    sites: Vec<Arc<Site>>,
}

impl GitGuard {
    /// `folder` is a real path that has, or may get, a `.git`. `outside` is from [`folders_outside`].
    pub fn of(folder: &Path, outside: &[PathBuf]) -> Arc<Self> {
        let dot_git = folder.join(".git");
        let pointer = Site::shared(dot_git.clone(), Place::Pointer { git_folder: outside.first().cloned() });
        let git_folders = [dot_git].into_iter().chain(outside::folder_inside(folder)).chain(outside.iter().cloned());
        let sites = git_folders.map(|path| Site::shared(path, Place::GitFolder)).chain([pointer]).collect();
        Arc::new(Self { folder: folder.into(), sites })
    }

    /// Whether a watch could begin, check or end without a scan, which a crowded folder makes long.
    pub fn is_quiet(&self) -> bool {
        events::take_pending();
        self.sites.iter().all(|site| site.is_quiet())
    }

    /// Guards until the result is dropped. Items at or below a path of `exempt` that lies inside a git folder may
    /// change. As nothing tells who wrote a file, that holds for all who watch the repository meanwhile.
    pub fn watch(self: &Arc<Self>, exempt: Arc<[PathBuf]>, log: Arc<RefusalLog>) -> Watch {
        let watcher = Arc::new(Watcher { work_tree: self.folder.clone(), exempt, log });
        events::take_pending();
        self.sites.iter().for_each(|site| site.join(&watcher));
        Watch { guard: self.clone(), watcher }
    }
}

/// It lives for as long as confined processes run.
pub struct Watch {
    guard: Arc<GitGuard>,
    watcher: Arc<Watcher>,
}

impl Watch {
    /// Puts back whatever has changed up to now.
    pub fn check(&self) {
        events::take_pending();
        self.guard.sites.iter().for_each(|site| site.check());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        events::take_pending();
        self.guard.sites.iter().for_each(|site| site.leave(&self.watcher));
    }
}
