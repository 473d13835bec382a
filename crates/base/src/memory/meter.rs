//! A limit on all that Rust code allocates, for a process that may end when it is passed. A host never sets one.

use std::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicI32, AtomicIsize, Ordering::Relaxed},
};

/// Zero while there is no limit.
static EXIT_CODE: AtomicI32 = AtomicI32::new(0);
static BYTES_LEFT: AtomicIsize = AtomicIsize::new(0);

/// From now on, the process exits with `code` if it needs over `bytes` more than it has, or the system has none left.
pub fn exit_past_memory(bytes: usize, code: i32) {
    BYTES_LEFT.store(bytes as isize, Relaxed);
    EXIT_CODE.store(code, Relaxed);
}

/// Runs no exit handlers, which could allocate or wait for other threads.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: it takes any code, on any thread, and touches no memory.
    unsafe { libc::_exit(code) }
}

pub struct Metered<A>(pub A);

#[inline]
fn metered(more_bytes: isize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let code = EXIT_CODE.load(Relaxed);
    if code != 0 && BYTES_LEFT.fetch_sub(more_bytes, Relaxed) < more_bytes {
        exit_at_once(code);
    }
    let block = allocate();
    if code != 0 && block.is_null() {
        exit_at_once(code);
    }
    block
}

// SAFETY: every call goes to `A` unchanged, with our caller's guarantees, and its result is returned unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        metered(layout.size() as isize, || unsafe { self.0.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        metered(layout.size() as isize, || unsafe { self.0.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if EXIT_CODE.load(Relaxed) != 0 {
            BYTES_LEFT.fetch_add(layout.size() as isize, Relaxed);
        }
        // SAFETY: see above.
        unsafe { self.0.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: see above.
        metered(size as isize - layout.size() as isize, || unsafe { self.0.realloc(block, layout, size) })
    }
}
