//! Decides whether an item may stay, and puts the user's version back if not.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::fs::{self, Mode};

use super::{
    baseline::Baseline,
    config::{self, Verdict},
    folder::Folder,
    item::{Item, MAX_FILE_BYTES},
    outside::{main_folder, resolve},
    scan::{Found, Kind},
    site::{Site, Watcher},
    store::Store,
};
use crate::{Grant, Refusal, RefusalKind};

/// How long one scan waits for git to finish writing configs. A command can leave a lock there for ever.
const PATIENCE: Duration = Duration::from_millis(50);

/// One scan of a site that is being watched.
pub struct Round<'a> {
    site: &'a Path,
    watchers: &'a [Arc<Watcher>],
    store: Store<'a>,
    deadline: Instant,
}

impl<'a> Round<'a> {
    pub fn new(site: &'a Path, store: Option<&'a Path>, watchers: &'a [Arc<Watcher>]) -> Self {
        Self { site, watchers, store: Store::new(store), deadline: Instant::now() + PATIENCE }
    }

    pub fn judge(&mut self, baseline: &mut Baseline, found: Found) {
        let path = found.folder.path.join(found.name);
        let old = baseline.get(&path);
        if old.is_some_and(|old| old.is_same(&found.item)) || baseline.is_unknown(&path) {
            return;
        }
        if self.is_exempt(&path) {
            // It must outlast the watch that has the grant.
            return baseline.set(path, found.item);
        }
        match (found.kind, &found.item) {
            (_, Item::Skipped) => self.report(&path, None, None),
            (Kind::Config, _) => self.judge_config(baseline, path, found),
            (Kind::CommonDir, Item::File(_, bytes)) if matches!(&bytes[..], b"" | b"../.." | b"../..\n") => {}
            // It is as good as deleted, and an installer may be about to write the same bytes again.
            (_, Item::File(_, bytes)) if bytes.is_empty() && matches!(old, Some(Item::File(..))) => {}
            // `git init` makes it for a moment, to see whether links work.
            (Kind::Pointer, Item::Link(target)) if target == c"testing" && is_probe(found.name) => {}
            // `git worktree add` in a granted folder, which leads to what is guarded.
            (Kind::Pointer, Item::File(_, text))
                if path == self.site && old.is_none() && is_worktree(found.folder, text) => {}
            (kind, _) => {
                let Some(kept) = self.store.replace(found.folder, found.name, old) else { return };
                let hooks = if let Kind::Hook(hooks) = kind { Some(hooks) } else { None };
                if hooks.is_some() && old.is_none() && (hooks == Some(&path) || baseline.has_below(&path)) {
                    make_folder(found.folder, found.name, baseline);
                }
                // A grant follows links, so it cannot name `hooks` if the user has made that one.
                self.report(&path, hooks.filter(|hooks| baseline.get(hooks).is_none()), kept.path);
            }
        }
    }

    fn judge_config(&mut self, baseline: &mut Baseline, path: PathBuf, Found { folder, name, mut item, .. }: Found) {
        let lock = OsString::from_iter([name, ".lock".as_ref()]);
        // Whether `item` was swapped out unseen, and is no longer what is at the name.
        let mut is_aside = false;
        loop {
            let is_patient = Instant::now() < self.deadline;
            let old = baseline.get(&path);
            let is_inside = |value: &[u8]| self.is_submodule_tree(&folder.path, value);
            let new = match (config::judge(old.and_then(Item::bytes), item.bytes(), &is_inside), &item) {
                (Verdict::Accept { is_complete }, _) if !is_aside => {
                    if is_complete {
                        baseline.set(path, item);
                    }
                    return;
                }
                (Verdict::Accept { .. }, _) => Some(item.clone()),
                (Verdict::Merge(bytes), Item::File(stat, _)) => match old {
                    Some(Item::File(stat, _)) => Some(Item::File(*stat, bytes)),
                    Some(Item::Link(_)) => old.cloned(),
                    _ => Some(Item::File(*stat, bytes)),
                },
                _ => old.cloned(),
            };
            // Git opens the file twice while it has the lock, and garbles it if they differ. Taking the lock would
            // make git fail, since it does not wait.
            let is_free = || !is_patient || folder.stat(&lock).is_err();
            match self.store.replace_if(folder, name, new.as_ref(), is_free) {
                Some(kept) => {
                    self.report(&path, matches!(new, Some(Item::File(..))).then_some(&path), kept.path);
                    // Git may have renamed a later version into place, whose harmless entries must not be lost.
                    match kept.item {
                        Some(later @ Item::File(..)) if is_patient && !is_aside && !later.is_same(&item) => {
                            (item, is_aside) = (later, true);
                        }
                        _ => return,
                    }
                }
                None if is_patient => {
                    std::thread::sleep(Duration::from_micros(200));
                    let Some(later) = Item::read(folder, name, MAX_FILE_BYTES, |_| {}) else { return };
                    (item, is_aside) = (later, false);
                }
                None => return,
            }
        }
    }

    fn is_exempt(&self, path: &Path) -> bool {
        let mut exempt = self.watchers.iter().flat_map(|watcher| watcher.exempt.iter());
        exempt.any(|exempt| path.starts_with(exempt) && exempt.starts_with(self.site) && exempt != self.site)
    }

    /// Whether `git_folder` is a submodule's, and `value` leads from it to a folder inside a work tree.
    fn is_submodule_tree(&self, git_folder: &Path, value: &[u8]) -> bool {
        let Some(tree) = resolve(git_folder, value) else { return false };
        let tree = tree.canonicalize().unwrap_or(tree);
        let main = self.site.ancestors().find(|path| path.ends_with(".git")).and_then(Path::parent);
        let mut roots = self.watchers.iter().map(|watcher| &*watcher.work_tree).chain(main);
        git_folder.strip_prefix(self.site).is_ok_and(|below| below.iter().any(|name| name == "modules"))
            && roots.any(|root| tree.strip_prefix(root).is_ok_and(|below| below.iter().all(|name| name != ".git")))
    }

    fn report(&self, path: &Path, writable: Option<&Path>, kept_at: Option<PathBuf>) {
        let grant =
            writable.and_then(Path::to_str).map(|path| Grant { writable: vec![path.into()], ..Grant::default() });
        let refusal = Refusal { kind: RefusalKind::Protected, target: path.to_string_lossy().into(), grant, kept_at };
        self.watchers.iter().for_each(|watcher| watcher.log.add(refusal.clone()));
    }
}

/// The file is empty for a moment.
fn is_worktree(folder: &Folder, text: &[u8]) -> bool {
    text.is_empty() || main_folder(&folder.path, text).is_some_and(|main| Site::is_git_folder(&main))
}

fn is_probe(name: &OsStr) -> bool {
    name.len() == "tXXXXXX".len() && name.as_encoded_bytes().starts_with(b"t")
}

/// Makes a folder of hooks again, with what the baseline has in it.
fn make_folder(parent: &Folder, name: &OsStr, baseline: &Baseline) {
    let make = |parent: &Folder, name: &OsStr| {
        let _ = fs::mkdirat(parent, name, Mode::from_raw_mode(0o777));
        parent.child(name)
    };
    let _ = make(parent, name);
    for (below, item) in baseline.below(&parent.path.join(name)) {
        let mut names = below.iter();
        if let Some(last) = names.next_back()
            && let Ok(folder) = parent.child(name).and_then(|top| names.try_fold(top, |above, name| make(&above, name)))
        {
            let _ = item.create(&folder, last);
        }
    }
}
