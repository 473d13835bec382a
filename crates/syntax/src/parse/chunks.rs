//! The memory under an arena.

use std::mem::MaybeUninit;

use parking_lot::Mutex;

pub const CHUNK_BYTES: usize = 64 << 10;
/// The alignment of `malloc`. The size of a block is a multiple of it.
pub const GRAIN: usize = 16;
const MAX_SPARE_CHUNKS: usize = 512;

#[repr(align(16))]
struct Grain(#[expect(dead_code, reason = "it is only room")] MaybeUninit<[u8; GRAIN]>);

/// Only its capacity is used.
type Chunk = Vec<Grain>;

const fn grains(bytes: usize) -> usize {
    bytes / GRAIN + 1
}

struct Spare {
    chunks: Vec<Chunk>,
    reuses: usize,
}

static SPARE: Mutex<Spare> = Mutex::new(Spare { chunks: Vec::new(), reuses: 0 });

#[derive(Default)]
pub struct Chunks(Vec<Chunk>);

impl Chunks {
    /// Room for `bytes` and one grain more, unless the system has none.
    pub fn add(&mut self, bytes: usize) -> Option<*mut u8> {
        let mut chunk = (bytes == CHUNK_BYTES).then(|| SPARE.lock().chunks.pop()).flatten().unwrap_or_default();
        chunk.try_reserve_exact(grains(bytes)).and(self.0.try_reserve(1)).ok()?;
        let start = chunk.as_mut_ptr().cast();
        self.0.push(chunk);
        Some(start)
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        let room = if spare.reuses > 0 { MAX_SPARE_CHUNKS - spare.chunks.len() } else { 0 };
        spare.chunks.extend(self.0.extract_if(.., |chunk| chunk.capacity() == grains(CHUNK_BYTES)).take(room));
    }
}

/// While one lives, the chunks of a tree go to the next. Fresh pages would cost a search a tenth of its time.
pub struct Reuse(());

impl Reuse {
    pub fn begin() -> Self {
        SPARE.lock().reuses += 1;
        Self(())
    }
}

impl Drop for Reuse {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        spare.reuses -= 1;
        if spare.reuses == 0 {
            spare.chunks = Vec::new();
        }
    }
}
