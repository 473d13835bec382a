//! Once glibc has freed a large block, it serves blocks of that size from each thread's arena, and keeps twice as much in
//! each. `mallopt` would stop that, but for the whole host, so our large blocks bypass it. mimalloc keeps more.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr::null_mut,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use super::arenas;

const MIN_MAPPED_BYTES: usize = 1 << 20;
const MIN_HUGE_PAGE_BYTES: usize = 4 << 20;
const MIN_PAGE_BYTES: usize = 4096;
/// Less work than this cannot have left much behind.
const MIN_WORK: Duration = Duration::from_millis(20);
const IDLE: Duration = Duration::from_millis(250);

pub struct MapLargeBlocks;

fn is_mapped(size: usize, layout: Layout) -> bool {
    size >= MIN_MAPPED_BYTES && layout.align() <= MIN_PAGE_BYTES
}

fn map(size: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing.
    let block = unsafe { libc::mmap(null_mut(), size, access, kind, -1, 0) };
    if block == libc::MAP_FAILED {
        return null_mut();
    }
    if size >= MIN_HUGE_PAGE_BYTES {
        // SAFETY: this is advice about our own mapping. It spares most of the page faults that fresh memory costs.
        unsafe { libc::madvise(block, size, libc::MADV_HUGEPAGE) };
    }
    block.cast()
}

// SAFETY: a block's layout alone decides whether it is a mapping or `System`'s, and callers pass the same layout for the
// whole of its life. Mappings are zeroed, and aligned to a page.
unsafe impl GlobalAlloc for MapLargeBlocks {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's guarantees are those that `System` asks for.
        if is_mapped(layout.size(), layout) { map(layout.size()) } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        if is_mapped(layout.size(), layout) { map(layout.size()) } else { unsafe { System.alloc_zeroed(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block goes back to where its layout says that it came from.
        unsafe {
            if is_mapped(layout.size(), layout) {
                libc::munmap(block.cast(), layout.size());
            } else {
                System.dealloc(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `dealloc`. Our caller guarantees that `size` makes a valid layout with this alignment.
        unsafe {
            match (is_mapped(layout.size(), layout), is_mapped(size, layout)) {
                (false, false) => System.realloc(block, layout, size),
                (true, true) => match libc::mremap(block.cast(), layout.size(), size, libc::MREMAP_MAYMOVE) {
                    libc::MAP_FAILED => null_mut(),
                    moved => moved.cast(),
                },
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

/// Records that a task has ended after `work`. Once no more end, the pages between and after small blocks are released.
pub fn release_when_idle(work: Duration) {
    static WORK_MICROS: AtomicU64 = AtomicU64::new(0);
    static IS_WAITING: AtomicBool = AtomicBool::new(false);
    arenas::note_arena();
    let micros = work.as_micros() as u64 + 1;
    if WORK_MICROS.fetch_add(micros, Relaxed) + micros < MIN_WORK.as_micros() as u64 || IS_WAITING.swap(true, Relaxed) {
        return;
    }
    let release = || {
        // A trickle of small calls, as from a poll, must not put it off for ever.
        let mut seen = 0;
        while WORK_MICROS.load(Relaxed).saturating_sub(seen) >= MIN_WORK.as_micros() as u64 {
            seen = WORK_MICROS.load(Relaxed);
            thread::sleep(IDLE);
        }
        WORK_MICROS.store(0, Relaxed);
        IS_WAITING.store(false, Relaxed);
        arenas::release();
    };
    if thread::Builder::new().name("agent-trim".into()).spawn(release).is_err() {
        IS_WAITING.store(false, Relaxed);
    }
}
