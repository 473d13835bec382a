//! What one call of a tool did to each path. It is stored as one object, which format 1 does not have.
//!
//! A transition is a byte of flags, a path, a NUL, and then the old and the new side. A side is a kind byte with its data,
//! as in a node, or `-` for nothing. The flags are the fields of `Traits`, in order: 1, 2, 4 and 8.

use std::{path::Path, sync::Arc};

use natives_base::{Error, Result};

use super::{
    compare::Difference,
    manifest::{Entry, Hash, Item, Manifest, hash_of, path_order},
    nodes::{decode_item, encode_item, is_safe, kind_of, take, take_path},
    objects::{MAX_OBJECT_BYTES, Packer, Reader, damaged},
    store::Store,
};

const NOTHING: u8 = b'-';

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits {
    /// It is ignored, or has the content of a file that is.
    pub is_secret: bool,
    /// The new content may exist nowhere else, as after a move from outside the tree.
    pub is_only_copy: bool,
    /// Someone else wrote it during the call too.
    pub is_shared: bool,
    /// What is left out is a folder.
    pub is_unheld_folder: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transition {
    /// Relative to the root, which is `""`, or absolute outside it.
    pub path: Arc<str>,
    pub old: Option<Item>,
    pub new: Option<Item>,
    pub traits: Traits,
}

impl Transition {
    pub fn new(path: Arc<str>, old: Option<Item>, new: Option<Item>) -> Self {
        Self { path, old, new, traits: Traits::default() }
    }

    pub fn difference(&self) -> Difference<'_> {
        Difference { path: &self.path, old: self.old.as_ref(), new: self.new.as_ref() }
    }

    pub fn is_held(&self) -> bool {
        self.old != Some(Item::LeftOut) && self.new != Some(Item::LeftOut)
    }

    /// An undo may write where either side is held.
    fn is_valid(&self) -> bool {
        let is_only_named = [self.old, self.new].iter().flatten().all(|item| *item == Item::LeftOut);
        is_only_named || self.path.is_empty() || is_safe(&self.path) || Path::new(&*self.path).is_absolute()
    }
}

pub fn encode(transitions: &[Transition]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Transition { path, old, new, traits } in transitions {
        let Traits { is_secret, is_only_copy, is_shared, is_unheld_folder } = *traits;
        let bits = [is_unheld_folder, is_shared, is_only_copy, is_secret];
        bytes.push(bits.into_iter().fold(0, |byte, bit| byte << 1 | u8::from(bit)));
        bytes.extend_from_slice(path.as_bytes());
        bytes.push(0);
        for side in [old, new] {
            bytes.push(side.as_ref().map_or(NOTHING, kind_of));
            side.iter().for_each(|item| encode_item(item, &mut bytes));
        }
    }
    bytes
}

pub fn decode(mut bytes: &[u8]) -> Option<Vec<Transition>> {
    let side = |bytes: &mut &[u8]| match take(bytes)? {
        [NOTHING] => Some(None),
        [kind] => decode_item(kind, bytes).map(Some),
    };
    let mut transitions = Vec::new();
    while !bytes.is_empty() {
        let [bits] = take(&mut bytes).filter(|[bits]| *bits < 16)?;
        let [is_secret, is_only_copy, is_shared, is_unheld_folder] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        let traits = Traits { is_secret, is_only_copy, is_shared, is_unheld_folder };
        let path = take_path(&mut bytes)?.into();
        let transition = Transition { path, old: side(&mut bytes)?, new: side(&mut bytes)?, traits };
        transitions.push(Some(transition).filter(Transition::is_valid)?);
    }
    transitions.is_sorted_by(|one, next| path_order(&one.path, &next.path).is_lt()).then_some(transitions)
}

/// `transitions` are in path order.
pub fn write(store: &Store, transitions: &[Transition]) -> Result<Hash> {
    let bytes = encode(transitions);
    if bytes.len() > MAX_OBJECT_BYTES {
        return Err(Error::limit(format!("{} changed files are too many for one step", transitions.len())));
    }
    let hash = hash_of(&bytes);
    store.writer()?.put(&hash, &Packer::for_files()?.pack(&bytes)?).map(|()| hash)
}

pub fn read(reader: &mut Reader, hash: &Hash) -> Result<Vec<Transition>> {
    decode(&reader.get(hash)?).ok_or_else(|| damaged("a list of changes cannot be read"))
}

/// `manifest` with the paths of `transitions` as they were before.
pub fn rewind(manifest: &Manifest, transitions: &[Transition]) -> Manifest {
    let inside: Vec<_> = transitions.iter().filter(|transition| is_safe(&transition.path)).collect();
    let is_rewound = |entry: &Entry| inside.binary_search_by(|known| path_order(&known.path, &entry.path)).is_ok();
    let mut entries: Vec<_> = manifest.entries.iter().filter(|entry| !is_rewound(entry)).cloned().collect();
    entries.extend(inside.iter().filter_map(|known| Some(Entry { path: known.path.clone(), item: known.old? })));
    entries.sort_by(|one, other| path_order(&one.path, &other.path));
    Manifest { entries, ..Manifest::default() }
}
