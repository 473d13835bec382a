//! Stores a manifest as a tree of small objects, so that checkpoints share all but the nodes above a change.
//!
//! A node ends where the hash of its last path says so, whatever comes before it. Cutting at folders would make a
//! change cost as much as its folder is large.
//!
//! A node starts with its level, in one byte. Above level 0, the hashes of its children follow. At level 0, entries follow,
//! which over all nodes are in path order. An entry is a kind byte, a path in UTF-8 with `/`, a NUL, and the kind's data.
//! Numbers are little-endian. Format 1 has no `F` or `D`.
//!
//! | kind     | is                 | data, with sizes in bytes                                            |
//! | -------- | ------------------ | -------------------------------------------------------------------- |
//! | `f`, `l` | a file, a link     | the content's hash (32), the permissions (2), a fingerprint or 0 (8) |
//! | `F`      | a file             | the same, and its inode (8)                                          |
//! | `D`, `d` | a folder           | for `D`, the permissions (2)                                         |
//! | `x`      | something left out | none                                                                 |

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroU64,
};

use natives_base::{CancelToken, Result};
use natives_fs::Fingerprint;
use twox_hash::XxHash3_128;

use super::{
    manifest::{Content, Entry, Hash, Item, Leaf, MAX_ENTRIES, Manifest, hash_of, path_order},
    objects::{Packer, Reader, damaged},
    store::Store,
};

/// A leaf has 2⁴ entries on average, and each node above 2³ children.
const LEAF_BITS: u32 = 4;
const BRANCH_BITS: u32 = 3;

const FILE: u8 = b'F';
const FILE_WITHOUT_INODE: u8 = b'f';
const LINK: u8 = b'l';
const FOLDER: u8 = b'D';
const FOLDER_WITHOUT_MODE: u8 = b'd';
const LEFT_OUT: u8 = b'x';

#[derive(Debug, PartialEq)]
pub enum Node {
    Leaf(Vec<Entry>),
    Branch { level: u8, children: Vec<Hash> },
}

pub fn kind_of(item: &Item) -> u8 {
    match item {
        Item::Held(Content { is_link: true, .. }) => LINK,
        Item::Held(Content { inode: 0, .. }) => FILE_WITHOUT_INODE,
        Item::Held(_) => FILE,
        Item::Folder(Some(_)) => FOLDER,
        Item::Folder(None) => FOLDER_WITHOUT_MODE,
        Item::LeftOut => LEFT_OUT,
    }
}

/// All of it but its kind.
pub fn encode_item(item: &Item, bytes: &mut Vec<u8>) {
    match item {
        Item::Held(content) => {
            bytes.extend_from_slice(&content.hash);
            bytes.extend_from_slice(&content.mode.to_le_bytes());
            bytes.extend_from_slice(&content.fingerprint.map_or(0, Fingerprint::get).to_le_bytes());
            if kind_of(item) == FILE {
                bytes.extend_from_slice(&content.inode.to_le_bytes());
            }
        }
        Item::Folder(Some(mode)) => bytes.extend_from_slice(&mode.to_le_bytes()),
        Item::Folder(None) | Item::LeftOut => {}
    }
}

pub fn encode_entry(entry: &Entry, bytes: &mut Vec<u8>) {
    bytes.push(kind_of(&entry.item));
    bytes.extend_from_slice(entry.path.as_bytes());
    bytes.push(0);
    encode_item(&entry.item, bytes);
}

/// Whether a store may list `path`. The other spellings of `.git` are listed, and `Worktree` refuses to write them.
pub fn is_safe(path: &str) -> bool {
    path.as_bytes().split(|byte| *byte == b'/').all(|name| !matches!(name, b"" | b"." | b".." | b".git"))
        && !(cfg!(windows) && path.contains(['\\', ':']))
}

pub fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

pub fn take_path<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let (path, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
    *bytes = &rest[1..];
    std::str::from_utf8(path).ok()
}

pub fn decode_item(kind: u8, bytes: &mut &[u8]) -> Option<Item> {
    let mode = |bytes: &mut &[u8], most| Some(u16::from_le_bytes(take(bytes)?)).filter(|mode| *mode <= most);
    Some(match kind {
        FILE | FILE_WITHOUT_INODE | LINK => Item::Held(Content {
            is_link: kind == LINK,
            hash: take(bytes)?,
            mode: mode(bytes, 0o777)?,
            fingerprint: Fingerprint::new(u64::from_le_bytes(take(bytes)?)),
            inode: if kind == FILE { NonZeroU64::new(u64::from_le_bytes(take(bytes)?))?.get() } else { 0 },
        }),
        FOLDER => Item::Folder(Some(mode(bytes, 0o7777)?)),
        FOLDER_WITHOUT_MODE => Item::Folder(None),
        LEFT_OUT => Item::LeftOut,
        _ => return None,
    })
}

fn decode_entry(bytes: &mut &[u8]) -> Option<Entry> {
    let [kind] = take(bytes)?;
    let path = take_path(bytes).filter(|path| is_safe(path))?;
    Some(Entry { path: path.into(), item: decode_item(kind, bytes)? })
}

fn comes_before(one: &Entry, other: &Entry) -> bool {
    path_order(&one.path, &other.path).is_lt()
}

pub fn decode(mut bytes: &[u8]) -> Option<Node> {
    let [level] = take(&mut bytes)?;
    if level > 0 {
        let (children, rest) = bytes.as_chunks();
        return (rest.is_empty() && !children.is_empty()).then(|| Node::Branch { level, children: children.into() });
    }
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        entries.push(decode_entry(&mut bytes)?);
    }
    entries.is_sorted_by(comes_before).then_some(Node::Leaf(entries))
}

pub fn read(reader: &mut Reader, hash: &Hash) -> Result<Node> {
    decode(&reader.get(hash)?).ok_or_else(|| damaged("a list of files cannot be read"))
}

/// The number of zero bits of a path, which says at how many levels a node ends after it.
fn zeros_of(entry: &Entry) -> u32 {
    XxHash3_128::oneshot(entry.path.as_bytes()).trailing_zeros()
}

/// Whether a stored leaf serves as the first one of `entries`.
fn can_stand_for(leaf: &[Entry], entries: &[Entry]) -> bool {
    // A file that was too new for a fingerprint has one by the next save, which is not worth more nodes.
    let is_same = |(old, new): (&Entry, &Entry)| match (old.item, new.item) {
        _ if !old.has_path_of(new) => false,
        (Item::Held(old @ Content { fingerprint: None, .. }), Item::Held(new)) => {
            old == Content { fingerprint: None, ..new }
        }
        (old, new) => old == new,
    };
    let ends_a_node = || leaf.last().is_some_and(|last| zeros_of(last) >= LEAF_BITS);
    (leaf.len() == entries.len() || (leaf.len() < entries.len() && ends_a_node()))
        && leaf.iter().zip(entries).all(is_same)
}

/// Writes the nodes that `base`, which is stored, does not have.
pub fn write(store: &Store, entries: Vec<Entry>, base: &Manifest, token: &CancelToken) -> Result<Manifest> {
    let (mut writer, mut packer) = (store.writer()?, Packer::for_nodes()?);
    let mut nodes = HashSet::with_capacity(base.nodes.len());
    let mut put = |bytes: &[u8]| {
        token.heartbeat()?;
        let hash = hash_of(bytes);
        if nodes.insert(hash) && !base.nodes.contains(&hash) {
            writer.put(&hash, &packer.pack(bytes)?)?;
        }
        Result::Ok(hash)
    };

    let (mut leaves, mut row, mut start) = (Vec::with_capacity(base.leaves.len()), Vec::new(), 0);
    let mut known = base.leaves.iter().map(|leaf| (leaf.hash, &base.entries[leaf.range.clone()])).peekable();
    while start < entries.len() || leaves.is_empty() {
        let rest = &entries[start..];
        let is_passed = |old: &[Entry]| old.first().zip(rest.first()).is_none_or(|(old, next)| comes_before(old, next));
        while known.next_if(|(_, old)| is_passed(old)).is_some() {}
        let (hash, length) = match known.next_if(|(_, old)| can_stand_for(old, rest)) {
            Some((hash, old)) => (hash, old.len()),
            None => {
                let length = rest.iter().position(|entry| zeros_of(entry) >= LEAF_BITS).map_or(rest.len(), |at| at + 1);
                let mut bytes = vec![0];
                rest[..length].iter().for_each(|entry| encode_entry(entry, &mut bytes));
                (put(&bytes)?, length)
            }
        };
        row.push((hash, rest[..length].last().map_or(0, zeros_of)));
        leaves.push(Leaf { hash, range: start..start + length });
        start += length;
    }

    let mut level = 0;
    while row.len() > 1 {
        level += 1;
        let groups = row.split_inclusive(|(_, zeros)| *zeros >= LEAF_BITS + BRANCH_BITS * u32::from(level));
        let branches = groups.map(|children| {
            let mut bytes = vec![level];
            children.iter().for_each(|(hash, _)| bytes.extend_from_slice(hash));
            Ok((put(&bytes)?, children[children.len() - 1].1))
        });
        row = branches.collect::<Result<_>>()?;
    }
    nodes.extend(leaves.iter().map(|leaf| leaf.hash));
    Ok(Manifest { entries, top: row[0].0, nodes, leaves })
}

/// Reads and verifies every node, apart from the leaves that `known` has.
pub fn load(store: &Store, top: Hash, known: &Manifest, token: &CancelToken) -> Result<Manifest> {
    let (mut reader, mut manifest) = (store.reader()?, Manifest { top, ..Manifest::default() });
    let known_leaves: HashMap<_, _> = known.leaves.iter().map(|leaf| (leaf.hash, leaf.range.clone())).collect();
    manifest.entries.reserve(known.entries.len());
    let mut waiting = vec![top];
    while let Some(hash) = waiting.pop() {
        token.heartbeat()?;
        if !manifest.nodes.insert(hash) || manifest.entries.len() > MAX_ENTRIES {
            return Err(damaged("a list of files has no end"));
        }
        let start = manifest.entries.len();
        match known_leaves.get(&hash) {
            Some(range) => manifest.entries.extend_from_slice(&known.entries[range.clone()]),
            None => match read(&mut reader, &hash)? {
                Node::Leaf(entries) => manifest.entries.extend(entries),
                Node::Branch { children, .. } => {
                    waiting.extend(children.iter().rev());
                    continue;
                }
            },
        }
        if !manifest.entries[start.saturating_sub(1)..].iter().take(2).is_sorted_by(|one, next| comes_before(one, next))
        {
            return Err(damaged("a list of files is out of order"));
        }
        manifest.leaves.push(Leaf { hash, range: start..manifest.entries.len() });
    }
    Ok(manifest)
}
