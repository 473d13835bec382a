//! What a content search needs of a folder's watched files, packed so that it takes no lock and no cache miss for each.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{
    Freshness,
    file::Content,
    folder::{Child, IndexedListing},
    lookup::Lookup,
};

pub struct Summary {
    /// It holds for this mode, epoch and `IndexedListing::changes`.
    key: (Freshness, u32, u32),
    /// The greatest `IndexedText::added`.
    pub added: u64,
    pub max_file_size: u64,
    /// For each entry, what it is and where its columns end.
    entries: Box<[(Kind, u32)]>,
    columns: Box<[u32]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its own entry has to be asked.
    Unknown,
    Binary,
    Text,
}

impl Summary {
    /// `None` for a folder without a watch, whose files each take a `stat` anyway.
    pub fn of(snapshot: &IndexedListing, lookup: &Lookup) -> Option<Arc<Self>> {
        let mut known = lookup.is_watched(snapshot).then(|| snapshot.summary.lock())?;
        let key = (lookup.freshness, lookup.epoch(), snapshot.changes.load(Relaxed));
        let kept = known.clone().and_then(|known| known.downcast::<Self>().ok()).filter(|known| known.key == key);
        Some(kept.unwrap_or_else(|| {
            let summary = Arc::new(Self::new(key, snapshot, lookup));
            *known = Some(summary.clone());
            summary
        }))
    }

    fn new(key: (Freshness, u32, u32), snapshot: &IndexedListing, lookup: &Lookup) -> Self {
        let (mut columns, mut added, mut max_file_size) = (Vec::new(), 0, 0);
        let mut describe = |child: &Child| {
            let file = child.file().map(|file| file.lock()).filter(|file| lookup.is_trusted(file));
            max_file_size = max_file_size.max(file.as_ref().map_or(0, |file| file.version.size));
            let kind = match file.as_ref().map(|file| &file.content) {
                Some(Content::Binary) => Kind::Binary,
                Some(Content::Text(text)) => {
                    added = added.max(text.added);
                    columns.extend(text.chunks.iter().map(|chunk| chunk.column));
                    Kind::Text
                }
                _ => Kind::Unknown,
            };
            (kind, columns.len() as u32)
        };
        let entries = snapshot.children.iter().map(&mut describe).collect();
        Self { key, added, max_file_size, entries, columns: columns.into() }
    }

    /// With the columns of its chunks.
    #[inline]
    pub fn entry(&self, index: usize) -> (Kind, &[u32]) {
        let (kind, end) = self.entries[index];
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].1);
        (kind, &self.columns[start as usize..end as usize])
    }
}
