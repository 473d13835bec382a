//! The sorted entries of one directory.

use std::io;

use natives_base::CancelToken;
use natives_fs::Kind;

use super::sys::Dir;

#[derive(Debug, Clone, Copy)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    pub mtime_ms: f64,
}

#[derive(Clone, Copy)]
pub struct Child {
    /// The first bytes of the name, so that sorting seldom follows a pointer.
    sort_key: u64,
    start: u32,
    length: u16,
    pub kind: Kind,
    /// The name is not UTF-8, so no JavaScript string can refer to it.
    pub misnamed: bool,
    pub is_dotted: bool,
    /// See `letters`.
    pub letters: u32,
}

#[derive(Default)]
pub struct Listing {
    names: String,
    pub children: Vec<Child>,
    /// Whether any name starts with a dot, as those of ignore sources do.
    pub has_dotted: bool,
}

impl Listing {
    /// Returns early, with part of the entries, if `token` stops.
    pub fn of(dir: &Dir, token: &CancelToken) -> io::Result<Self> {
        let mut listing = Self::default();
        dir.list(&mut listing, token)?;
        listing.sort();
        Ok(listing)
    }

    pub fn push(&mut self, raw_name: &[u8], kind: Kind) {
        let start = self.names.len();
        let valid = std::str::from_utf8(raw_name);
        match valid {
            Ok(name) => self.names.push_str(name),
            Err(_) => self.names.push_str(&String::from_utf8_lossy(raw_name)),
        }
        let is_dotted = raw_name.starts_with(b".");
        self.has_dotted |= is_dotted;
        self.children.push(Child {
            sort_key: sort_key(raw_name),
            start: start as u32,
            length: (self.names.len() - start) as u16,
            kind,
            misnamed: valid.is_err(),
            is_dotted,
            letters: letters(raw_name),
        });
    }

    fn sort(&mut self) {
        let mut children = std::mem::take(&mut self.children);
        children.sort_unstable_by(|a, b| a.sort_key.cmp(&b.sort_key).then_with(|| self.name(a).cmp(self.name(b))));
        self.children = children;
    }

    pub fn name(&self, child: &Child) -> &str {
        &self.names[child.start as usize..][..child.length.into()]
    }

    pub fn heap_bytes(&self) -> usize {
        self.names.capacity() + self.children.capacity() * size_of::<Child>()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        let key = sort_key(name.as_bytes());
        self.children.binary_search_by(|child| child.sort_key.cmp(&key).then_with(|| self.name(child).cmp(name))).ok()
    }

    pub fn kind_of(&self, name: &str) -> Option<Kind> {
        let index = self.index_of(name)?;
        Some(self.children[index].kind)
    }
}

fn sort_key(name: &[u8]) -> u64 {
    let mut head = [0; 8];
    let shared = name.len().min(head.len());
    head[..shared].copy_from_slice(&name[..shared]);
    u64::from_be_bytes(head)
}

/// A set of the characters in `text`, whatever their case. Characters may share a bit, and one outside ASCII sets all.
pub fn letters(text: &[u8]) -> u32 {
    text.iter().fold(0, |set, byte| set | if byte.is_ascii() { 1 << (byte & 31) } else { u32::MAX })
}
