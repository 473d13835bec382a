//! Decides what a restore may change.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use natives_base::{CancelToken, Result};

use super::{
    apply::Plan,
    compare::{Selection, differences},
    manifest::{Content, Entry, Item, Manifest, is_folder, parents, path_order},
    objects::Packer,
    store::Store,
    worktree::Worktree,
};

pub struct Target {
    pub manifest: Manifest,
    /// If it is an `undo`, the files and folders that its restore wrote.
    pub written: Manifest,
    pub root_mode: Option<u16>,
}

/// Adds to `present` what the scan has not read and the restore may have to change.
pub fn complete(
    present: &mut Manifest,
    target: &Target,
    selection: &Selection,
    tree: &Worktree,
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

pub fn plan<'a>(
    present: &'a Manifest,
    target: &'a Target,
    selection: &Selection,
    tree: &Worktree,
    token: &CancelToken,
) -> Result<Plan<'a>> {
    let (mut plan, wanted) = (Plan { may_leave_out: true, ..Plan::default() }, &target.manifest);
    // The scan does not see the folders that a restore made, if the rules have left them out since.
    let made = target.written.entries.iter().filter(|entry| is_folder(Some(&entry.item)));
    let made: Vec<_> = made.map(|entry| &*entry.path).filter(|path| selection.includes(path)).collect();
    let mut old_folders: HashSet<_> = made.iter().copied().collect();
    let mut new_folders = HashMap::new();
    for difference in differences(present, wanted, selection, token)? {
        token.heartbeat()?;
        let path: &str = difference.path;
        if is_folder(difference.old) {
            old_folders.insert(path);
        }
        if let Some(Item::Folder(mode)) = difference.new.filter(|_| !present.leaves_out(path)) {
            new_folders.insert(path, *mode);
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
    // A folder comes back with a file in it, even if it is not selected or is left out now.
    for folder in plan.writes.iter().flat_map(|write| parents(write.path)).collect::<HashSet<_>>() {
        if let (Some(Item::Folder(mode)), Ok(None)) = (wanted.get(folder), tree.metadata(folder)) {
            new_folders.insert(folder, *mode);
        }
    }
    let is_unwanted = |path: &&str| !is_folder(wanted.get(path)) && !wanted.leaves_out(path);
    plan.old_folders = old_folders.into_iter().filter(is_unwanted).collect();
    plan.old_folders.sort_unstable_by(|one, other| path_order(one, other));
    plan.new_folders = new_folders.into_iter().collect();
    plan.new_folders.extend(selection.includes("").then_some(("", target.root_mode)));
    plan.new_folders.sort_unstable_by(|(one, _), (other, _)| path_order(one, other));
    // A folder that someone else has closed stays closed, unless it has to go.
    plan.to_open = [made, plan.old_folders.clone()].concat();
    plan.to_open.sort_unstable_by(|one, other| path_order(one, other));
    Ok(plan)
}

/// The files and folders that `plan` will make or change.
pub fn written_by(plan: &Plan) -> Vec<Entry> {
    let files = plan.writes.iter().filter_map(|write| Some(Entry { path: write.path.clone(), item: *write.new? }));
    let folders = plan.new_folders.iter().filter(|(path, _)| !path.is_empty());
    let folders = folders.map(|&(path, mode)| Entry { path: path.into(), item: Item::Folder(mode) });
    let mut written: Vec<_> = files.chain(folders).collect();
    written.sort_by(|one, other| path_order(&one.path, &other.path));
    written
}
