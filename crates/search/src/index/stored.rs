//! The format of a stored index.
//!
//! A file has a header, the blocks of filters, and a `Manifest` in postcard's encoding. The header has the magic, the version
//! (32 bits), the manifest's CRC-32 and the manifest's offset (64 bits). Numbers are little-endian. Each fingerprint in the
//! manifest is compared with the disk before its entry is used.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use natives_base::CancelToken;
use natives_fs::{Fingerprint, Kind};
use serde::{Deserialize, Serialize};

use super::{
    bloom::FILTER_SIZES,
    file::{Content, FileEntry, FileVersion},
    filters::{Alphabets, Chunks, IndexedText},
    folder::{Child, FolderNode, IndexedListing},
    lookup::MAX_PATH_BYTES,
    root::{IndexRoot, memory_limit},
};
use crate::walk::{Listing, on_threads};

const MAGIC: &[u8; 8] = b"agnindex";
const VERSION: u32 = 2;
/// The magic, the version, the manifest's checksum and the manifest's offset.
const HEADER_BYTES: usize = 24;

#[derive(Serialize, Deserialize)]
struct Manifest<Name> {
    root: Vec<u8>,
    /// The version of Unicode, which decides the chunks' alphabets.
    unicode: (u8, u8, u8),
    blocks: Vec<StoredBlock>,
    /// Each comes after the folders in it, so the top is last.
    folders: Vec<StoredFolder<Name>>,
}

#[derive(Serialize, Deserialize, Default)]
struct StoredBlock {
    offset: u64,
    /// 0 for a block that is not in use.
    rows: u32,
    alphabets: Alphabets,
    checksum: u32,
}

#[derive(Serialize, Deserialize)]
struct StoredFolder<Name> {
    fingerprint: Option<Fingerprint>,
    entries: Vec<(Name, StoredEntry)>,
}

#[derive(Serialize, Deserialize)]
enum StoredEntry {
    Folder(Option<usize>),
    File(Option<StoredFile>),
    Symlink,
    Special,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    fingerprint: Fingerprint,
    size: u64,
    content: StoredContent,
}

#[derive(Serialize, Deserialize)]
enum StoredContent {
    Opaque,
    Binary,
    Text(#[serde(with = "as_sequence")] Chunks),
}

mod as_sequence {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Chunks;

    pub fn serialize<S: Serializer>(chunks: &Chunks, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(chunks)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Chunks, D::Error> {
        Vec::deserialize(deserializer).map(|chunks| Chunks::from_slice(&chunks))
    }
}

pub fn write(root: &IndexRoot, file: &mut File, token: &CancelToken) -> io::Result<()> {
    // The blocks are copied one by one, and hold every file that was indexed by now and still is afterwards.
    let as_of = root.filters.additions();
    let (mut blocks, mut offset) = (Vec::new(), HEADER_BYTES as u64);
    file.write_all(&[0; HEADER_BYTES])?;
    while let Some(block) =
        root.filters.with_block(blocks.len(), |block| block.map(|block| (block.rows.clone(), block.alphabets)))
    {
        token.heartbeat().map_err(io::Error::other)?;
        let (rows, alphabets) = block.unwrap_or_default();
        let bytes: &[u8] = bytemuck::cast_slice(&rows);
        file.write_all(bytes)?;
        blocks.push(StoredBlock { offset, rows: rows.len() as u32, alphabets, checksum: crc32fast::hash(bytes) });
        offset += bytes.len() as u64;
    }
    let mut folders = Vec::new();
    store_folder(&root.top, as_of, &mut folders, token);
    let manifest = Manifest {
        root: root.path.as_os_str().as_encoded_bytes().into(),
        unicode: char::UNICODE_VERSION,
        blocks,
        folders,
    };
    token.heartbeat().map_err(io::Error::other)?;
    let manifest = postcard::to_extend(&manifest, Vec::new()).map_err(io::Error::other)?;
    file.write_all(&manifest)?;
    file.rewind()?;
    let checksum = crc32fast::hash(&manifest).to_le_bytes();
    file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &checksum, &offset.to_le_bytes()].concat())
}

/// Returns its place in `folders`.
fn store_folder(
    node: &FolderNode,
    as_of: u64,
    folders: &mut Vec<StoredFolder<String>>,
    token: &CancelToken,
) -> Option<usize> {
    let snapshot = node.lock().snapshot.clone().filter(|_| token.reason().is_none())?;
    let listing = &snapshot.listing;
    let named = listing.children.iter().zip(&snapshot.children).filter(|(child, _)| !child.misnamed);
    let entries: Vec<_> = named
        .map(|(child, known)| {
            let entry = match known {
                Child::Folder(node) => StoredEntry::Folder(store_folder(node, as_of, folders, token)),
                Child::File(file) => StoredEntry::File(store_file(&file.lock(), as_of)),
                Child::Other if child.kind == Kind::Symlink => StoredEntry::Symlink,
                Child::Other => StoredEntry::Special,
            };
            (listing.name(child).to_owned(), entry)
        })
        .collect();
    let fingerprint = snapshot.fingerprint.filter(|_| entries.len() == listing.children.len());
    folders.push(StoredFolder { fingerprint, entries });
    Some(folders.len() - 1)
}

fn store_file(file: &FileEntry, as_of: u64) -> Option<StoredFile> {
    let content = match &file.content {
        Content::Opaque => StoredContent::Opaque,
        Content::Binary => StoredContent::Binary,
        Content::Text(text) if text.added <= as_of => StoredContent::Text(text.chunks.clone()),
        _ => return None,
    };
    Some(StoredFile { fingerprint: file.version.fingerprint?, size: file.version.size, content })
}

/// `None` unless `file` is a whole index of `path`, in this version, that fits in memory.
pub fn read(file: &File, path: &Path, token: &CancelToken) -> Option<IndexRoot> {
    #[cfg(unix)]
    let read_at = |buffer: &mut [u8], offset| std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    let read_at = |buffer: &mut [u8], offset| std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
    decode(
        file.metadata().ok()?.len(),
        &|buffer, offset| read_at(buffer, offset).ok().filter(|read| *read == buffer.len()),
        path,
        token,
    )
}

/// Whether `bytes` would be loaded as the index of `path`.
pub fn is_loadable(bytes: &[u8], path: &Path) -> bool {
    let read_at = |buffer: &mut [u8], offset: u64| {
        buffer.copy_from_slice(bytes.get(offset as usize..)?.get(..buffer.len())?);
        Some(buffer.len())
    };
    decode(bytes.len() as u64, &read_at, path, &CancelToken::default()).is_some()
}

type ReadAt<'a> = dyn Fn(&mut [u8], u64) -> Option<usize> + Sync + 'a;

fn decode(length: u64, read_at: &ReadAt, path: &Path, token: &CancelToken) -> Option<IndexRoot> {
    let mut header = [0; HEADER_BYTES];
    read_at(&mut header, 0).filter(|_| length <= memory_limit() as u64)?;
    let rest = header.strip_prefix(MAGIC)?.strip_prefix(&VERSION.to_le_bytes())?;
    let (checksum, offset) = rest.split_first_chunk()?;
    let offset = u64::from_le_bytes(offset.try_into().ok()?);
    let mut bytes = vec![0; length.checked_sub(offset)? as usize];
    read_at(&mut bytes, offset)?;
    let Manifest::<&str> { root: stored_path, unicode, blocks, folders } =
        postcard::from_bytes(Some(&bytes).filter(|bytes| crc32fast::hash(bytes) == u32::from_le_bytes(*checksum))?)
            .ok()?;
    let is_sized = |rows: u32| rows == 0 || (rows.is_power_of_two() && FILTER_SIZES.contains(&rows.ilog2()));
    let block_bytes: u64 = blocks.iter().map(|block| u64::from(block.rows) * 8).sum();
    if stored_path != path.as_os_str().as_encoded_bytes()
        || unicode != char::UNICODE_VERSION
        || block_bytes > offset
        || !blocks.iter().all(|block| is_sized(block.rows))
    {
        return None;
    }

    let (loaded, next) = (blocks.iter().map(|_| OnceLock::new()).collect::<Vec<_>>(), AtomicUsize::new(0));
    on_threads(blocks.len() / 64, || {
        while let number = next.fetch_add(1, Relaxed)
            && let Some(block) = blocks.get(number).filter(|_| token.reason().is_none())
        {
            let mut rows: Box<[u64]> = vec![0; block.rows as usize].into();
            let bytes = bytemuck::cast_slice_mut(&mut rows);
            #[cfg(target_os = "linux")]
            populate(bytes);
            if read_at(bytes, block.offset).is_some() && crc32fast::hash(bytes) == block.checksum {
                let _ = loaded[number].set((rows, block.alphabets));
            }
        }
    });
    let mut root = IndexRoot::new(path.into());
    let blocks = loaded.into_iter().map(OnceLock::into_inner).collect::<Option<_>>()?;
    root.top = root.filters.restore(blocks, |claim| restore_folders(folders, claim, &root, token))?;
    (root.usage.bytes() <= memory_limit()).then_some(root)
}

/// Gets all pages of fresh memory in one call. A fault for each takes a fifth of the time of a load.
#[cfg(target_os = "linux")]
fn populate(bytes: &mut [u8]) {
    let pages = bytes.as_mut_ptr().align_offset(rustix::param::page_size()).min(bytes.len());
    let pages = &mut bytes[pages..];
    // SAFETY: the pages are mapped, and the advice changes no content. Linux before 5.14 refuses it.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_POPULATE_WRITE) };
}

/// Returns the top.
fn restore_folders(
    folders: Vec<StoredFolder<&str>>,
    claim: &mut dyn FnMut(Chunks) -> Option<IndexedText>,
    root: &IndexRoot,
    token: &CancelToken,
) -> Option<Arc<FolderNode>> {
    // Each with its height, until its parent takes it.
    let mut restored: Vec<Option<(Arc<FolderNode>, usize)>> = Vec::with_capacity(folders.len());
    for StoredFolder { fingerprint, entries } in folders {
        token.heartbeat().ok()?;
        let (mut listing, mut children, mut height) = (Listing::default(), Vec::with_capacity(entries.len()), 0);
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..") && name.len() <= 1024 && !name.contains(std::path::is_separator)
        };
        if !entries.is_sorted_by(|(a, _), (b, _)| a < b) || !entries.iter().all(|(name, _)| is_name(name)) {
            return None;
        }
        for (name, entry) in entries {
            let (kind, child) = match entry {
                StoredEntry::Folder(None) => (Kind::Dir, Child::Folder(Arc::default())),
                StoredEntry::Folder(Some(number)) => {
                    let (node, below) =
                        restored.get_mut(number)?.take().filter(|(_, below)| *below < MAX_PATH_BYTES / 2)?;
                    height = height.max(below + 1);
                    (Kind::Dir, Child::Folder(node))
                }
                StoredEntry::File(None) => (Kind::File, Child::File(FileEntry::default().into())),
                StoredEntry::File(Some(StoredFile { fingerprint, size, content })) => {
                    let content = match content {
                        StoredContent::Opaque => Content::Opaque,
                        StoredContent::Binary => Content::Binary,
                        StoredContent::Text(chunks) => Content::Text(claim(chunks)?),
                    };
                    let version = FileVersion { fingerprint: Some(fingerprint), size };
                    (Kind::File, Child::File(FileEntry { version, content, ..FileEntry::default() }.into()))
                }
                StoredEntry::Symlink => (Kind::Symlink, Child::Other),
                StoredEntry::Special => (Kind::Special, Child::Other),
            };
            listing.push(name.as_bytes(), kind);
            children.push(child);
        }
        let node = Arc::<FolderNode>::default();
        node.lock().snapshot = Some(IndexedListing::new(&node, fingerprint, listing, children.into(), &root.usage));
        restored.push(Some((node, height)));
    }
    Some(restored.pop()??.0)
}
