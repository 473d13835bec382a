//! The step of a file tool, which knows its paths: only those are held, and the tree is not scanned.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use natives_base::Result;
use natives_fs::{ABSENT, PathLock, Version, folded};
use natives_search::walk::IgnoreCheck;

use super::{
    generated::is_env_file,
    summary::{Summary, add_step, add_transitions},
    undo_plan::Disk,
};
use crate::{
    manifest::{Item, is_folder, is_same, parents, path_order},
    objects::MAX_OBJECT_BYTES,
    record::Kind,
    session::Session,
    store::Store,
    transitions::{Traits, Transition},
};

/// Tells apart the names of one call that differ only in letter case, which may both find one file.
struct Twins<'a> {
    counts: HashMap<String, usize>,
    disk: Disk<'a>,
}

impl<'a> Twins<'a> {
    fn among<'p>(paths: impl Iterator<Item = &'p str>, session: &'a Session) -> Self {
        let mut counts = HashMap::new();
        paths.for_each(|path| *counts.entry(folded(path)).or_default() += 1);
        Self { counts, disk: Disk::new(session) }
    }

    fn is_only_alias(&mut self, path: &str) -> bool {
        self.counts[&folded(path)] > 1 && !self.disk.is_spelled_so(path)
    }
}

/// Saves what is at `paths`, which are real, and notes the folders above them. Returns the id of the hold.
pub fn hold(session: &Session, store: &mut Store, paths: &[PathBuf], label: &str) -> Result<String> {
    let files: Vec<_> = paths.iter().map(|path| session.step_path(path)).collect();
    // Outside the tree, only the folders that the call may make.
    let is_outside = |path: &str| Path::new(path).is_absolute();
    let folders = files.iter().flat_map(|path| {
        parents(path).filter(|folder| !is_outside(path) || !(folder.is_empty() || Path::new(folder).exists()))
    });
    let mut names: Vec<&str> =
        folders.collect::<HashSet<_>>().into_iter().chain(files.iter().map(|path| &**path)).collect();
    names.sort_by(|one, other| path_order(one, other));
    names.dedup();
    let (mut ignored, mut twins) = (IgnoreCheck::new(&session.scope), Twins::among(names.iter().copied(), session));
    let waits = PathLock::take(&[], session.token)?;
    store.transaction(|store| {
        let mut held = Vec::with_capacity(names.len());
        for &path in &names {
            let (mut item, _) = session.hold(store, path, MAX_OBJECT_BYTES)?;
            // If it stays closed to us, the call itself fails.
            if item == Some(Item::LeftOut) && session.tree.wait_until_readable(path, &waits, session.token).is_ok() {
                (item, _) = session.hold(store, path, MAX_OBJECT_BYTES)?;
            }
            let item = item.filter(|_| !twins.is_only_alias(path));
            let is_secret = !is_folder(item.as_ref())
                && (is_env_file(path) || ignored.is_ignored(&session.tree.root.join(path))?);
            held.push(Transition {
                path: path.into(),
                old: item,
                new: item,
                traits: Traits { is_secret, ..Traits::default() },
            });
        }
        add_transitions(session, store, Kind::Hold, label, &held, &[])
    })
}

/// Turns a hold into a step. `written` has the version that the call left at each path that it wrote or removed.
pub fn record(
    session: &Session,
    store: &mut Store,
    hold: &str,
    written: &HashMap<PathBuf, String>,
    label: &str,
) -> Result<Option<Summary>> {
    let written: HashMap<_, _> = written.iter().map(|(path, version)| (session.step_path(path), version)).collect();
    let above: HashSet<_> = written.keys().flat_map(|path| parents(path)).collect();
    store.transaction(|store| {
        let held = session.transitions(store, hold)?;
        // A move takes the secret along, also where the patch changes the text.
        let moves_secret = held
            .iter()
            .any(|held| held.traits.is_secret && written.get(&*held.path).is_some_and(|version| *version == ABSENT));
        // Only a link that changed during the call leads it elsewhere.
        let known: HashSet<_> = held.iter().map(|held| held.path.clone()).collect();
        let strays = written.keys().filter(|path| !known.contains(&***path));
        let mut found: Vec<_> = strays
            .map(|path| Transition::new(path.as_str().into(), Some(Item::LeftOut), Some(Item::LeftOut)))
            .collect();
        let mut twins = Twins::among(held.iter().map(|held| &*held.path), session);
        for mut transition in held {
            let version = written.get(&*transition.path);
            if version.is_none() && !above.contains(&*transition.path) {
                continue;
            }
            let (new, bytes) = session.hold(store, &transition.path, MAX_OBJECT_BYTES)?;
            let new = new.filter(|_| !twins.is_only_alias(&transition.path));
            let is_file = matches!(new, Some(Item::Held(content)) if !content.is_link);
            let actual = if is_file { Version::of(&bytes) } else { ABSENT.into() };
            transition.traits.is_shared = version.is_some_and(|version| **version != actual);
            transition.traits.is_secret |= moves_secret && transition.old.is_none();
            transition.new = new;
            let stays_a_folder = is_folder(transition.old.as_ref()) && is_folder(new.as_ref());
            if !stays_a_folder && (!is_same(transition.old.as_ref(), new.as_ref()) || !transition.is_held()) {
                found.push(transition);
            }
        }
        found.sort_by(|one, other| path_order(&one.path, &other.path));
        let step = add_step(session, store, Kind::FileStep, label, &found, &[hold])?;
        // A record stays either way, so that what was held expires.
        if step.is_some() { store.remove(hold) } else { store.set_kind(hold, Kind::UnusedHold) }.map(|()| step)
    })
}
