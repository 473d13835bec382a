//! Releases glibc's free pages, also those at the end of each arena that our work has used.
//!
//! `malloc_trim` leaves those ends alone, and `free` keeps them up to a threshold that the host's own large blocks raise.
//! So an end is taken up by blocks that stay unwritten, and all but the last are freed: now it is a gap, which is trimmed.
//! `malloc` serves a thread from that thread's arena, and we cannot call on libuv's threads when they are idle. But
//! `realloc` stays in the block's arena, so each thread leaves tiny blocks for another to grow.

use std::{collections::BTreeMap, ffi::c_void, hint::black_box};

use parking_lot::Mutex;

/// Below the size from which glibc may map a block by itself.
const GROWN_BYTES: usize = 120 << 10;
const MAX_TRIM_THRESHOLD_BYTES: usize = 64 << 20;
/// A heap that has grown counts against a cap on memory from then on, so it may take only a small part of the room.
const MIN_ROOM_BYTES: usize = 8 * MAX_TRIM_THRESHOLD_BYTES;
/// Too large for a thread's cache, which holds blocks of any arena.
const PROBE_BYTES: usize = 2 << 10;
/// An arena is made of heaps of this size and alignment.
const HEAP_BYTES: usize = 64 << 20;

/// By the number of a heap of their arena.
static SEEDS: Mutex<BTreeMap<usize, Vec<Block>>> = Mutex::new(BTreeMap::new());

/// From `malloc`, or null. It is never read or written.
struct Block(*mut c_void);

// SAFETY: any thread may grow or free a block.
unsafe impl Send for Block {}

impl Block {
    fn new(bytes: usize) -> Self {
        // SAFETY: `malloc` takes any size.
        Self(black_box(unsafe { libc::malloc(bytes) }))
    }

    fn grow(&mut self) {
        // SAFETY: the block is ours. It is replaced if `realloc` succeeds, and still valid if that fails.
        let grown = black_box(unsafe { libc::realloc(self.0, GROWN_BYTES) });
        if !grown.is_null() {
            self.0 = grown;
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is ours, and `free` takes null too.
        unsafe { libc::free(self.0) }
    }
}

/// Has the next `release` cover this thread's arena.
pub fn note_arena() {
    let heap = Block::new(PROBE_BYTES).0.addr() / HEAP_BYTES;
    let seeds = || (0..=MAX_TRIM_THRESHOLD_BYTES / GROWN_BYTES).map(|_| Block::new(1)).collect();
    SEEDS.lock().entry(heap).or_insert_with(seeds);
}

pub fn release() {
    let arenas = std::mem::take(&mut *SEEDS.lock());
    let last_of_grown = |mut blocks: Vec<Block>| {
        blocks.iter_mut().for_each(Block::grow);
        blocks.pop()
    };
    let growable = arenas.into_values().filter(|_| super::has_room_for(MIN_ROOM_BYTES));
    let _last_blocks: Vec<Block> = growable.filter_map(last_of_grown).collect();
    // SAFETY: it only releases pages that hold no block.
    unsafe { libc::malloc_trim(0) };
}
