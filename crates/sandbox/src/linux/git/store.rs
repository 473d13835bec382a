//! Takes a refused item out of git's way, and keeps it.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{self, AtFlags, Mode, RenameFlags},
    io::Errno,
};

use super::{
    folder::Folder,
    item::{Item, MAX_FILE_BYTES},
};

const PREFIX: &str = "refused-";
pub const MAX_KEPT: usize = 100;

#[derive(Default)]
pub struct Kept {
    pub path: Option<PathBuf>,
    /// What was taken away, if it was exchanged for another item.
    pub item: Option<Item>,
}

/// Items are renamed into it, so that what a writer adds later is kept too.
pub struct Store<'a> {
    git_folder: Option<&'a Path>,
    /// How many more it takes, once they have been counted.
    room: Option<usize>,
}

impl<'a> Store<'a> {
    /// With no git folder, an item is kept beside its name.
    pub fn new(git_folder: Option<&'a Path>) -> Self {
        Self { git_folder, room: None }
    }

    pub fn replace(&mut self, folder: &Folder, name: &OsStr, new: Option<&Item>) -> Option<Kept> {
        self.replace_if(folder, name, new, || true)
    }

    /// Puts `new`, or nothing, in the place of what is at `name`. `is_free` is asked at the last moment. The result is
    /// `None` if it says no, or if the name is gone.
    pub fn replace_if(
        &mut self,
        folder: &Folder,
        name: &OsStr,
        new: Option<&Item>,
        is_free: impl Fn() -> bool,
    ) -> Option<Kept> {
        let git_folder = self.git_folder.and_then(|path| Folder::open(path).ok());
        let store = git_folder.as_ref().unwrap_or(folder);
        [folder, store].iter().for_each(|folder| folder.unlock(Mode::RWXU));
        let room = self.room.get_or_insert_with(|| room_in(store));
        let kept_name = name_for(name);
        let remove = |folder: &Folder, name: &OsStr| fs::unlinkat(folder, name, AtFlags::empty());

        // An exchange leaves no moment at which git finds the name missing.
        let is_staged = new.is_some_and(|new| new.create(store, &kept_name).is_ok());
        let may_go_on = is_free();
        let mut kept = Kept::default();
        if may_go_on && is_staged && fs::renameat_with(store, &kept_name, folder, name, RenameFlags::EXCHANGE).is_ok() {
            kept.item = Item::read(store, &kept_name, MAX_FILE_BYTES, |_| {});
        } else {
            let _ = remove(store, &kept_name);
            if !may_go_on {
                return None;
            }
            let moved = fs::renameat(folder, name, store, &kept_name);
            if moved == Err(Errno::NOENT) && folder.stat(name).is_err() {
                return None;
            }
            if moved.is_err() {
                let _ = remove(folder, name);
            }
            let _ = new.map(|new| new.create(folder, name));
            if moved.is_err() {
                return Some(kept);
            }
        }
        if *room > 0 || remove(store, &kept_name).is_err() {
            *room = room.saturating_sub(1);
            kept.path = Some(store.path.join(kept_name));
        }
        Some(kept)
    }
}

fn room_in(store: &Folder) -> usize {
    let Ok(Some(entries)) = store.entries() else { return 0 };
    let kept = entries.iter().filter(|(name, _)| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    MAX_KEPT.saturating_sub(kept.count())
}

fn name_for(name: &OsStr) -> OsString {
    let short: String = name.to_string_lossy().chars().take(40).collect();
    format!("{PREFIX}{short}-{:012x}", fastrand::u64(..1 << 48)).into()
}
