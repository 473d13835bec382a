//! The items as the user left them.

use std::{
    collections::BTreeMap,
    ops::Bound,
    path::{Path, PathBuf},
};

use super::item::Item;

/// It keeps an item that a command deletes, so that a later write to the name brings the user's version back.
#[derive(Default)]
pub struct Baseline(BTreeMap<PathBuf, Item>);

impl Baseline {
    pub fn get(&self, path: &Path) -> Option<&Item> {
        self.0.get(path)
    }

    pub fn set(&mut self, path: PathBuf, item: Item) {
        self.0.insert(path, item);
    }

    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Item)> {
        let after = self.0.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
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
