//! Applies a watcher's events to the index.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    event::{Change, Event},
    folder::{Child, FolderEntry, FolderNode},
    watcher::Watcher,
};

#[derive(PartialEq, Eq)]
pub enum Drained {
    Complete,
    /// A file may have been written through a new hard link, which the watch on its own folder does not see.
    LinksInDoubt,
    EventsLost,
}

/// Forgets whatever has changed.
pub fn drain(watcher: &Watcher) -> Drained {
    let mut fired: HashMap<*const FolderNode, (Arc<FolderNode>, HashSet<i64>)> = HashMap::new();
    let (mut links, mut moving) = (NewLinks::default(), HashSet::new());
    let is_complete = watcher.drain(&mut |node, event| {
        let Some(node) = node.upgrade().and_then(|node| node.downcast::<FolderNode>().ok()) else { return };
        match event {
            Event::File(watch) => _ = fired.entry(Arc::as_ptr(&node)).or_insert((node, HashSet::new())).1.insert(watch),
            Event::Attributes => node.lock_to_change().is_trusted = false,
            Event::Gone => drop(std::mem::take(&mut *node.lock_to_change())),
            Event::Entry(name, change) => {
                links.note(Name::Entry(Arc::as_ptr(&node), name.into()), change);
                let mut folder = node.lock_to_change();
                follow_writers(&mut folder.unclosed, &mut moving, name, change);
                forget_entry(&mut folder, name, change);
            }
        }
    });
    for (node, watches) in fired.into_values() {
        let folder = node.lock();
        let Some(snapshot) = &folder.snapshot else { continue };
        for file in snapshot.files() {
            let mut file = file.lock();
            if file.watch.as_ref().is_some_and(|watch| watches.contains(&watch.number)) {
                snapshot.note_change(&file);
                file.forget();
            }
        }
    }
    match is_complete {
        false => Drained::EventsLost,
        true if links.are_in_doubt() => Drained::LinksInDoubt,
        true => Drained::Complete,
    }
}

/// `moving` has the numbers of the moves in which such a file has left its name, and not yet got the new one.
fn follow_writers(unclosed: &mut HashSet<String>, moving: &mut HashSet<u32>, name: &str, change: Change) {
    match change {
        Change::Written { is_open: None } => false,
        Change::Written { is_open: Some(true) } => unclosed.insert(name.into()),
        Change::MovedFrom(number) => unclosed.remove(name) && moving.insert(number),
        Change::MovedTo { number, .. } if moving.remove(&number) => unclosed.insert(name.into()),
        _ => unclosed.remove(name),
    };
}

fn forget_entry(folder: &mut FolderEntry, name: &str, change: Change) {
    folder.is_trusted &= matches!(change, Change::Written { .. });
    let Some(snapshot) = &folder.snapshot else { return };
    match snapshot.child(name) {
        Some(Child::File(file)) => drop(snapshot.lock_to_change(file).forget()),
        // A folder that ignores case reports a name as the writer spelled it.
        None if folder.is_trusted => snapshot.files().for_each(|file| snapshot.lock_to_change(file).checked_in = 0),
        _ => {}
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Name {
    Entry(*const FolderNode, String),
    Moving(u32),
}

/// Follows the names that are new since the last search. Making a link looks the same as making a file.
#[derive(Default)]
struct NewLinks {
    /// Each with whether it was written.
    names: HashMap<Name, bool>,
    is_in_doubt: bool,
}

impl NewLinks {
    fn note(&mut self, name: Name, change: Change) {
        match change {
            Change::Written { .. } => _ = self.names.entry(name).and_modify(|is_written| *is_written = true),
            Change::Created { links } => self.arrive(name, false, links),
            Change::MovedTo { number, links } => {
                let is_written = self.names.remove(&Name::Moving(number)) == Some(true);
                self.arrive(name, is_written, links);
            }
            Change::MovedFrom(number) => {
                if let Some(is_written) = self.names.remove(&name) {
                    self.names.insert(Name::Moving(number), is_written);
                }
            }
            Change::Deleted => self.is_in_doubt |= self.names.remove(&name) == Some(true),
            Change::FolderArrived => self.is_in_doubt = true,
        }
    }

    fn arrive(&mut self, name: Name, is_written: bool, links: u64) {
        self.is_in_doubt |= links > 1 || self.names.insert(name, is_written) == Some(true);
    }

    fn are_in_doubt(&self) -> bool {
        self.is_in_doubt || self.names.iter().any(|(name, is_written)| *is_written && matches!(name, Name::Moving(_)))
    }
}
