//! Makes the changes that a restore or an undo has decided on.

use std::sync::OnceLock;

use natives_base::{CancelToken, Error, Fence, Result};
use natives_fs::{PathLock, is_held_open, is_unsupported};
use parking_lot::Mutex;

use super::{
    compare::{Change, Difference},
    objects::{Reader, is_damage},
    store::Store,
    worktree::Worktree,
};

/// Freeing a file's blocks waits for the disk, so more threads than cores still gain.
const MAX_THREADS: usize = 8;
const FILES_PER_THREAD: usize = 8;
/// What a folder's owner needs to change its entries.
const OPEN: u16 = 0o700;

/// Each list is in path order. The root is `""`.
#[derive(Default)]
pub struct Plan<'a> {
    /// Folders that may be made writable for the time being.
    pub to_open: Vec<&'a str>,
    pub removals: Vec<Difference<'a>>,
    pub old_folders: Vec<&'a str>,
    /// To make, or to give their permissions.
    pub new_folders: Vec<(&'a str, Option<u16>)>,
    pub writes: Vec<Difference<'a>>,
    /// Files to write in place, which changes them under their other names too.
    pub overwrites: Vec<Difference<'a>>,
    pub left_out: Vec<String>,
    /// To go on past a file that another program keeps open, and past a link that cannot be made here.
    pub may_leave_out: bool,
}

/// What has been done so far.
#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub left_out: Vec<String>,
    /// Why the first of the old folders that stay does so.
    pub folder_failure: Option<Error>,
}

impl Plan<'_> {
    /// Checks that the store has all that is to be written, and all that is to be overwritten or removed.
    pub fn verify(&self, reader: &mut Reader, token: &CancelToken) -> Result<()> {
        for difference in self.removals.iter().chain(&self.writes) {
            let (old, new) = difference.contents();
            for content in old.into_iter().chain(new) {
                token.heartbeat()?;
                reader.get(&content.hash).map_err(|error| match is_damage(&error) {
                    true => Error::new(error.code, format!("{}, for {}", error.message, difference.path)),
                    false => error,
                })?;
            }
        }
        Ok(())
    }

    /// Removals go first: they free the names that a file takes from a folder, or from its twin in another case.
    pub fn apply(self, tree: &Worktree, store: &mut Store, outcome: &mut Outcome, token: &CancelToken) -> Result<()> {
        let failed = |verb: &str, path: &str, cause| {
            token.heartbeat().err().unwrap_or_else(|| Error::io(format_args!("{verb} {path}"), cause))
        };
        let store = Mutex::new(store);
        let files = self.removals.iter().chain(&self.writes).chain(&self.overwrites);
        let paths: Vec<_> = files.map(|difference| tree.locate(difference.path)).collect();
        let paths_lock = PathLock::take(&paths, token)?;
        let lock = |path: &str| tree.lock(path, &paths_lock, token);
        let linked_files = Mutex::new(());
        let change = |difference: &Difference| {
            // Where files have no locks, the threads at several names of one file would be in each other's way.
            let _turn = tree.has_other_links(difference.path).then(|| linked_files.lock());
            let (path, _locked) = (difference.path, lock(difference.path)?);
            let (old, new) = difference.contents();
            let (verb, changed) = match (old, new) {
                (old, Some(new)) => {
                    let bytes = store.lock().reader()?.get(&new.hash)?;
                    ("write", tree.write(path, old, new, &bytes, &paths_lock, token))
                }
                (Some(old), None) => ("remove", paths_lock.when_free(token, || tree.remove(path, old, token))),
                (None, None) => return Ok(true),
            };
            let is_refusal =
                |cause| is_held_open(cause) || (new.is_some_and(|new| new.is_link) && is_unsupported(cause));
            if self.may_leave_out && changed.as_ref().is_err_and(is_refusal) {
                return Ok(false);
            }
            changed.map_err(|cause| failed(verb, path, cause))
        };
        outcome.left_out = self.left_out;
        // In turn and first, as several may be names of one file, and a rename would part them.
        for difference in &self.overwrites {
            let (path, (Some(old), Some(new))) = (difference.path, difference.contents()) else { continue };
            let (_locked, bytes) = (lock(path)?, store.lock().reader()?.get(&new.hash)?);
            if !tree.overwrite(path, old, new, &bytes, token).map_err(|cause| failed("write", path, cause))? {
                return Err(being_changed(path));
            }
        }
        let mut opened = Vec::new();
        let mut change_entries = || {
            std::fs::create_dir_all(&*tree.root)
                .map_err(|cause| failed("create", &tree.root.to_string_lossy(), cause))?;
            for &folder in &self.to_open {
                token.heartbeat()?;
                // If it is another user's, the change that needs it open will say so.
                let closed = tree.folder_mode(folder).filter(|mode| mode & OPEN != OPEN);
                if let Some(mode) = closed.filter(|mode| tree.change_folder_mode(folder, |_| mode | OPEN).is_ok()) {
                    opened.push((folder, mode));
                }
            }
            change_all(&self.removals, change, outcome, token)?;
            for folder in self.old_folders.iter().rev() {
                token.heartbeat()?;
                if let Err(cause) = paths_lock.when_free(token, || tree.remove_folder(folder)) {
                    outcome.folder_failure.get_or_insert_with(|| failed("remove the folder", folder, cause));
                }
            }
            for &(folder, mode) in &self.new_folders {
                token.heartbeat()?;
                tree.make_folder(folder).map_err(|cause| failed("create", folder, cause))?;
                // Others lose their access before a private file is back.
                let _ = tree.change_folder_mode(folder, |now| now & (mode.unwrap_or(now) | OPEN));
            }
            // On Windows a link is of another kind for a file than for a folder, so what it leads to comes first.
            let is_link = |write: &Difference| write.contents().1.is_some_and(|new| new.is_link);
            let (links, files): (Vec<_>, Vec<_>) = self.writes.iter().copied().partition(is_link);
            change_all(&files, change, outcome, token)?;
            change_all(&links, change, outcome, token)
        };
        let changed = change_entries();
        for &(folder, mode) in opened.iter().rev() {
            let _ = tree.change_folder_mode(folder, |_| mode);
        }
        changed?;
        for &(folder, mode) in self.new_folders.iter().rev() {
            token.heartbeat()?;
            tree.change_folder_mode(folder, |now| mode.unwrap_or(now))
                .map_err(|cause| failed("set the permissions of", folder, cause))?;
        }
        token.commit()
    }
}

pub fn being_changed(path: &str) -> Error {
    Error::new("EBUSY", format!("{path} is being changed by another program"))
}

/// `change` returns whether it could go ahead. After the first failure, no further one begins.
fn change_all(
    differences: &[Difference],
    change: impl Fn(&Difference) -> Result<bool> + Sync,
    outcome: &mut Outcome,
    token: &CancelToken,
) -> Result<()> {
    let (waiting, outcome, failure) = (Mutex::new(differences.iter()), Mutex::new(outcome), OnceLock::new());
    let next = || waiting.lock().next().filter(|_| failure.get().is_none());
    let work = || {
        while let Some(difference) = next() {
            match token.heartbeat().and_then(|()| change(difference)) {
                Ok(true) => outcome.lock().changes.push(difference.change()),
                Ok(false) => outcome.lock().left_out.push(difference.path.to_string()),
                Err(error) => drop(failure.set(error)),
            }
        }
    };
    let fence = Fence::current();
    let work = || Fence::within(fence.clone(), work);
    std::thread::scope(|threads| {
        for _ in 1..MAX_THREADS.min(differences.len() / FILES_PER_THREAD) {
            // With no thread to be had, the work is slower and still right.
            let _ = std::thread::Builder::new().name("agent-restore".into()).spawn_scoped(threads, work);
        }
        work();
    });
    failure.into_inner().map_or(Ok(()), Err)
}
