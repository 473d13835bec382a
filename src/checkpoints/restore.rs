//! Decides what a restore may change, and changes it.

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use super::{
    compare::{Change, Difference, Selection, differences},
    manifest::{Content, Entry, Item, Manifest, parents, path_order},
    objects::{Packer, Reader, is_damage},
    store::Store,
    tree::Tree,
};
use crate::{
    error::{Error, Result},
    task::CancelToken,
};

/// Freeing a file's blocks waits for the disk, so more threads than cores still gain.
const MAX_THREADS: usize = 8;
const FILES_PER_THREAD: usize = 8;

pub struct Target {
    pub manifest: Manifest,
    /// If it is an `undo`, the files and folders that its restore wrote.
    pub written: Manifest,
}

/// Adds to `present` what the scan has not read and the restore may have to change.
pub fn complete(
    present: &mut Manifest,
    target: &Target,
    selection: &Selection,
    tree: &Tree,
    store: &Store,
    token: &CancelToken,
) -> Result<()> {
    let (mut held, mut writer, mut packer) = (Vec::new(), store.writer()?, Packer::for_files()?);
    let mut hold_if = |path: &Arc<str>, is_wanted: &dyn Fn(&Content) -> bool| {
        if let Ok(Some((content, bytes))) = tree.read(path, token)
            && is_wanted(&content)
        {
            writer.put(&content.hash, &packer.pack(&bytes)?)?;
            held.push(Entry { path: path.clone(), item: Item::Held(content) });
        }
        token.heartbeat()
    };
    // A fingerprint or a watch can miss a write, as one through a memory map.
    for difference in differences(present, &target.manifest, selection, token)? {
        if let (Some(scanned), _) = difference.contents() {
            hold_if(difference.path, &|found| !found.is_same(scanned))?;
        }
    }
    // Without the files that the rules have left out since a restore wrote them, that one could not be undone.
    for Entry { path, item } in &target.written.entries {
        if let Some(written) = item.content().filter(|_| present.leaves_out(path)) {
            hold_if(path, &|found| found.has_bytes_of(written))?;
        }
    }
    if !held.is_empty() {
        held.append(&mut present.entries);
        held.sort_by(|one, other| path_order(&one.path, &other.path));
        held.dedup_by(|later, first| later.path == first.path);
        present.entries = held;
    }
    Ok(())
}

/// Each list is in path order.
#[derive(Default)]
pub struct Plan<'a> {
    removals: Vec<Difference<'a>>,
    old_folders: Vec<&'a str>,
    new_folders: Vec<&'a str>,
    writes: Vec<Difference<'a>>,
    left_out: Vec<String>,
}

/// What a restore has done so far.
#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub left_out: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(
        present: &'a Manifest,
        target: &'a Target,
        selection: &Selection,
        tree: &Tree,
        token: &CancelToken,
    ) -> Result<Self> {
        let (mut plan, wanted) = (Self::default(), &target.manifest);
        // The scan does not see the folders that a restore made, if the rules have left them out since.
        let made = target.written.entries.iter().filter(|entry| entry.item == Item::Folder);
        let mut old_folders: HashSet<_> =
            made.map(|entry| &*entry.path).filter(|path| selection.includes(path)).collect();
        for difference in differences(present, wanted, selection, token)? {
            token.heartbeat()?;
            let path: &str = difference.path;
            if difference.old == Some(&Item::Folder) {
                old_folders.insert(path);
            }
            if difference.new == Some(&Item::Folder) && !present.leaves_out(path) {
                plan.new_folders.push(path);
            }
            match difference.contents() {
                (None, None) => {}
                (Some(old), None) => {
                    let was_written = || target.written.content(path).is_some_and(|written| written.has_bytes_of(old));
                    if wanted.leaves_out(path) && !was_written() {
                        plan.left_out.push(path.into());
                    } else {
                        old_folders.extend(parents(path));
                        plan.removals.push(difference);
                    }
                }
                (None, Some(new)) if present.leaves_out(path) => match tree.metadata(path) {
                    Ok(None) => plan.writes.push(difference),
                    // It may be empty by the time of the write.
                    Ok(Some(found)) if found.is_dir() => {
                        old_folders.insert(path);
                        plan.writes.push(difference);
                    }
                    _ if matches!(tree.read(path, token), Ok(Some((found, _))) if found.is_same(new)) => {}
                    _ => plan.left_out.push(path.into()),
                },
                (_, Some(_)) => plan.writes.push(difference),
            }
        }
        let is_unwanted = |path: &&str| wanted.get(path) != Some(&Item::Folder) && !wanted.leaves_out(path);
        plan.old_folders = old_folders.into_iter().filter(is_unwanted).collect();
        plan.old_folders.sort_unstable_by(|one, other| path_order(one, other));
        Ok(plan)
    }

    /// The files and folders that it will make.
    pub fn written(&self) -> Vec<Entry> {
        let files = self.writes.iter().filter_map(|write| Some(Entry { path: write.path.clone(), item: *write.new? }));
        let folders = self.new_folders.iter().map(|&path| Entry { path: path.into(), item: Item::Folder });
        let mut written: Vec<_> = files.chain(folders).collect();
        written.sort_by(|one, other| path_order(&one.path, &other.path));
        written
    }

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
    pub fn carry_out(self, tree: &Tree, store: &mut Store, outcome: &mut Outcome, token: &CancelToken) -> Result<()> {
        let failed = |verb: &str, path: &str, cause| {
            token.heartbeat().err().unwrap_or_else(|| Error::io(format_args!("{verb} {path}"), cause))
        };
        let store = Mutex::new(store);
        let change = |difference: &Difference| match (difference.path, difference.contents()) {
            (path, (old, Some(new))) => {
                let bytes = store.lock().reader()?.get(&new.hash)?;
                tree.write(path, old, new, &bytes, token).map_err(|cause| failed("write", path, cause))
            }
            (path, (old, None)) => {
                old.map_or(Ok(true), |old| tree.remove(path, old, token)).map_err(|cause| failed("remove", path, cause))
            }
        };
        outcome.left_out = self.left_out;
        std::fs::create_dir_all(&tree.root).map_err(|cause| failed("create", &tree.root.to_string_lossy(), cause))?;
        change_all(&self.removals, change, outcome, token)?;
        for folder in self.old_folders.iter().rev() {
            token.heartbeat()?;
            tree.remove_folder_if_empty(folder);
        }
        for folder in self.new_folders {
            token.heartbeat()?;
            tree.make_folder(folder).map_err(|cause| failed("create", folder, cause))?;
        }
        change_all(&self.writes, change, outcome, token)?;
        token.commit()
    }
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
    std::thread::scope(|threads| {
        for _ in 1..MAX_THREADS.min(differences.len() / FILES_PER_THREAD) {
            // With no thread to be had, the work is slower and still right.
            let _ = std::thread::Builder::new().name("agent-restore".into()).spawn_scoped(threads, work);
        }
        work();
    });
    failure.into_inner().map_or(Ok(()), Err)
}
