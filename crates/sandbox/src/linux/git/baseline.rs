//! The items as the user left them.

use std::{
    collections::BTreeMap,
    ops::Bound,
    path::{Path, PathBuf},
};

use super::item::Item;

/// It is well above what one scan reads. A command that keeps making new names can reach it.
const MAX_BYTES: usize = 64 << 20;

/// It keeps an item that a command deletes, so that a later write to the name brings the user's version back.
#[derive(Default)]
pub struct Baseline {
    items: BTreeMap<PathBuf, Item>,
    bytes: usize,
}

impl Baseline {
    pub fn get(&self, path: &Path) -> Option<&Item> {
        self.items.get(path)
    }

    pub fn set(&mut self, path: PathBuf, item: Item) {
        let size = |item: &Item| size_of::<Item>() + path.as_os_str().len() + item.bytes().map_or(0, <[u8]>::len);
        let bytes = self.bytes - self.get(&path).map_or(0, size) + size(&item);
        if bytes <= MAX_BYTES {
            self.bytes = bytes;
            self.items.insert(path, item);
        }
    }

    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Item)> {
        let after = self.items.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.map_while(move |(path, item)| Some((path.strip_prefix(folder).ok()?, item)))
    }

    pub fn has_below(&self, folder: &Path) -> bool {
        self.below(folder).next().is_some()
    }

    /// Whether `path` was out of sight, so that what is there now may be the user's.
    pub fn is_unknown(&self, path: &Path) -> bool {
        path.ancestors().any(|path| matches!(self.get(path), Some(Item::Crowded | Item::Skipped)))
    }
}
