//! The memory of one parse. It is quicker than `malloc`, and a tree is freed without a visit to each node.
//!
//! tree-sitter has loops that report no progress, and that can ask for gigabytes on a few kilobytes of ambiguous code. An
//! allocation may not fail, so there the arena unwinds out of the parser. All that the parser holds is in the arena.

use std::{
    cell::Cell,
    ffi::c_void,
    mem::transmute,
    panic::{self, AssertUnwindSafe},
    ptr::null_mut,
    sync::Once,
};

use natives_base::{Error, Result, has_room_for};

use super::{
    chunks::{CHUNK_BYTES, Chunks, GRAIN},
    grammar,
    limits::{Limits, no_room},
};

/// Past this, a parse takes large chunks, and only while the host has room beside them.
const LARGE_PARSE_BYTES: usize = 16 << 20;
/// These are mappings. Small chunks that are freed still count against a cap on memory, once for each thread of glibc's.
const LARGE_CHUNK_BYTES: usize = 1 << 20;
/// Before each block, with its class.
const HEADER_BYTES: usize = size_of::<u64>();
/// The classes below it rise by `GRAIN`, and those from it on double.
const SMALL_CLASSES: usize = 32;
const CLASSES: usize = SMALL_CLASSES + usize::BITS as usize;

pub struct Arena {
    chunks: Chunks,
    bytes: usize,
    /// The rest of the newest chunk that blocks share.
    next: *mut u8,
    room: usize,
    /// For each class, the last block that was freed. It holds the address of the one before.
    freed: [*mut u8; CLASSES],
    limits: Limits,
    failure: Option<Error>,
    /// It has asked for a chunk since it failed.
    was_warned: bool,
}

thread_local! {
    /// Outside a parse it is null, and cursors use the system's allocator. No block passes from one to the other.
    static CURRENT: Cell<*mut Arena> = const { Cell::new(null_mut()) };
}

fn class_of(size: usize) -> usize {
    match (size + HEADER_BYTES - 1) / GRAIN {
        small @ ..SMALL_CLASSES => small,
        _ => SMALL_CLASSES + size.next_power_of_two().ilog2() as usize,
    }
}

/// With the header.
fn block_bytes(class: usize) -> usize {
    class.checked_sub(SMALL_CLASSES).map_or(class * GRAIN, |power| 1 << power) + GRAIN
}

impl Arena {
    /// All that tree-sitter allocates during `work` is in the chunks.
    pub fn around<T>(limits: Limits, work: impl FnOnce() -> T) -> Result<(T, Chunks)> {
        install();
        grammar::has_overflowed();
        let (chunks, freed) = (Chunks::default(), [null_mut(); CLASSES]);
        let mut arena =
            Self { chunks, bytes: 0, next: null_mut(), room: 0, freed, limits, failure: None, was_warned: false };
        CURRENT.set(&raw mut arena);
        let value = panic::catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(null_mut());
        arena.check();
        arena.failure.map_or_else(|| Ok((value.unwrap_or_else(|panic| panic::resume_unwind(panic)), arena.chunks)), Err)
    }

    /// For the parser's callbacks.
    pub fn may_go_on() -> bool {
        // SAFETY: an arena is current only while it lives, and is borrowed only within one callback.
        unsafe { CURRENT.get().as_mut() }.is_some_and(Self::check)
    }

    fn check(&mut self) -> bool {
        if self.failure.is_none() {
            self.failure = self.limits.check(self.bytes).err();
        }
        self.failure.is_none()
    }

    #[inline]
    fn allocate(&mut self, size: usize) -> *mut u8 {
        let class = class_of(size);
        let (freed, bytes) = (self.freed[class], block_bytes(class));
        // SAFETY: a freed block holds an address. A new one lies in a chunk, and its header is aligned for a `u64`.
        unsafe {
            if !freed.is_null() {
                self.freed[class] = freed.cast::<*mut u8>().read();
                return freed;
            }
            let chunk_bytes = if self.bytes > LARGE_PARSE_BYTES { LARGE_CHUNK_BYTES } else { CHUNK_BYTES };
            let header = if bytes > chunk_bytes / 4 {
                self.add_chunk(bytes)
            } else {
                if bytes > self.room {
                    (self.next, self.room) = (self.add_chunk(chunk_bytes), chunk_bytes);
                }
                self.room -= bytes;
                let after = self.next.add(bytes);
                std::mem::replace(&mut self.next, after)
            };
            header.cast::<u64>().write(class as u64);
            header.add(HEADER_BYTES)
        }
    }

    /// Returns where its first header goes.
    #[cold]
    fn add_chunk(&mut self, bytes: usize) -> *mut u8 {
        self.bytes += bytes;
        // The parser first gets the chance to end at a callback, where it also frees its scanner.
        let must_leave = !self.check() && (bytes > LARGE_CHUNK_BYTES || std::mem::replace(&mut self.was_warned, true));
        let may_grow = !must_leave && (self.bytes <= LARGE_PARSE_BYTES || has_room_for(bytes));
        let Some(start) = may_grow.then(|| self.chunks.add(bytes)).flatten() else {
            self.failure.get_or_insert_with(no_room);
            panic::resume_unwind(Box::new(()));
        };
        start.wrapping_add(GRAIN - HEADER_BYTES)
    }
}

/// # Safety
/// An arena has given `block`.
unsafe fn class_at(block: *mut c_void) -> usize {
    // SAFETY: its header comes before it.
    unsafe { block.byte_sub(HEADER_BYTES).cast::<u64>().read() as usize }
}

fn or_abort(block: *mut c_void) -> *mut c_void {
    if block.is_null() { std::alloc::handle_alloc_error(std::alloc::Layout::new::<u128>()) } else { block }
}

unsafe extern "C-unwind" fn malloc(size: usize) -> *mut c_void {
    // SAFETY: as in `may_go_on`. The system's takes any size.
    unsafe {
        CURRENT.get().as_mut().map_or_else(|| or_abort(libc::malloc(size.max(1))), |arena| arena.allocate(size).cast())
    }
}

unsafe extern "C-unwind" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: the new block has that many bytes.
    unsafe {
        let block = malloc(count * size);
        block.write_bytes(0, count * size);
        block
    }
}

unsafe extern "C-unwind" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: `block` is null, or from the allocator that is current. An arena's has the room of its class.
    unsafe {
        if block.is_null() {
            return malloc(size);
        }
        if CURRENT.get().is_null() {
            return or_abort(libc::realloc(block, size.max(1)));
        }
        let room = block_bytes(class_at(block)) - HEADER_BYTES;
        if size <= room {
            return block;
        }
        let moved = malloc(size);
        moved.copy_from_nonoverlapping(block, room);
        free(block);
        moved
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: as in `realloc`. The smallest block has room for an address.
    unsafe {
        match CURRENT.get().as_mut().filter(|_| !block.is_null()) {
            Some(arena) => {
                block.cast::<*mut u8>().write(std::mem::replace(&mut arena.freed[class_at(block)], block.cast()))
            }
            None => libc::free(block),
        }
    }
}

fn install() {
    static INSTALL: Once = Once::new();
    type Block = *mut c_void;
    // SAFETY: every use of tree-sitter begins with a parse, so it holds no block yet. The functions differ from the
    // types that it takes only in that they may unwind, which C does not see.
    INSTALL.call_once(|| unsafe {
        tree_sitter::set_allocator(Some(tree_sitter::Allocator {
            malloc: transmute::<unsafe extern "C-unwind" fn(usize) -> Block, unsafe extern "C" fn(usize) -> Block>(
                malloc,
            ),
            calloc: transmute::<
                unsafe extern "C-unwind" fn(usize, usize) -> Block,
                unsafe extern "C" fn(usize, usize) -> Block,
            >(calloc),
            realloc: transmute::<
                unsafe extern "C-unwind" fn(Block, usize) -> Block,
                unsafe extern "C" fn(Block, usize) -> Block,
            >(realloc),
            free,
        }));
    });
}
