//! Counts the memory of each parse, and ends one before the system refuses it more.

use std::{
    alloc::{self, Layout},
    cell::Cell,
    ffi::c_void,
    sync::Once,
    time::{Duration, Instant},
};

use natives_base::{CancelToken, Error, Result};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

const MAX_BYTES: usize = 512 << 20;
/// Only one parse at a time takes more, so that a search on many threads needs little more than one does.
const MAX_PARALLEL_BYTES: usize = 48 << 20;
/// The system is asked for room each time that a parse has grown by this much.
const STEP_BYTES: usize = 4 << 20;
/// Enough for the other threads' next steps too.
const HEADROOM_BYTES: usize = 64 << 20;
/// Holds a block's size, and keeps the alignment of `malloc`.
const HEADER_BYTES: usize = 16;

static LARGE_PARSE: ReentrantMutex<()> = ReentrantMutex::new(());

thread_local! {
    /// It wraps round, since only differences count.
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

pub struct Budget {
    allocated_before: usize,
    next_step: usize,
    waited: Duration,
    turn: Option<ReentrantMutexGuard<'static, ()>>,
}

impl Budget {
    pub fn new(token: &CancelToken) -> Result<Self> {
        static INSTALL: Once = Once::new();
        // SAFETY: every use of tree-sitter begins with a budget, so nothing has been allocated yet. The four are one
        // family, and none returns null.
        INSTALL.call_once(|| unsafe { tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free })) });
        token.heartbeat()?;
        Ok(Self { allocated_before: ALLOCATED.get(), next_step: STEP_BYTES, waited: Duration::ZERO, turn: None })
    }

    /// Returns how long the parse has waited for its turn in all.
    pub fn check(&mut self, token: &CancelToken) -> Result<Duration> {
        let used = (ALLOCATED.get().wrapping_sub(self.allocated_before) as isize).max(0) as usize;
        if used < self.next_step {
            return Ok(self.waited);
        }
        self.next_step = used + STEP_BYTES;
        if used > MAX_BYTES {
            return Err(Error::limit(format!("The code takes more than {} MiB of memory to parse", MAX_BYTES >> 20)));
        }
        let began = Instant::now();
        while used > MAX_PARALLEL_BYTES && self.turn.is_none() {
            token.heartbeat()?;
            self.turn = LARGE_PARSE.try_lock_for(Duration::from_millis(5));
        }
        self.waited += began.elapsed();
        // The parser's lists double as they grow. The pages are never touched.
        match std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(HEADROOM_BYTES + used / 2) {
            Ok(()) => Ok(self.waited),
            Err(_) => Err(Error::limit("The code takes more memory to parse than the system has left")),
        }
    }
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size + HEADER_BYTES, HEADER_BYTES).expect("tree-sitter's sizes fit 32 bits")
}

/// # Safety
/// `block` is null or has the layout of `size`.
unsafe fn begin(block: *mut u8, size: usize) -> *mut c_void {
    if block.is_null() {
        alloc::handle_alloc_error(layout(size));
    }
    ALLOCATED.set(ALLOCATED.get().wrapping_add(size + 2 * HEADER_BYTES));
    // SAFETY: the block starts with its header.
    unsafe {
        block.cast::<usize>().write(size);
        block.add(HEADER_BYTES).cast()
    }
}

/// The block and its size.
///
/// # Safety
/// `begin` has given `memory`.
unsafe fn end(memory: *mut c_void) -> (*mut u8, usize) {
    // SAFETY: its header comes before it.
    let (block, size) = unsafe { (memory.cast::<u8>().sub(HEADER_BYTES), memory.byte_sub(HEADER_BYTES).cast::<usize>().read()) };
    ALLOCATED.set(ALLOCATED.get().wrapping_sub(size + 2 * HEADER_BYTES));
    (block, size)
}

unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    // SAFETY: the layout is not empty.
    unsafe { begin(alloc::alloc(layout(size)), size) }
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: the layout is not empty.
    unsafe { begin(alloc::alloc_zeroed(layout(count * size)), count * size) }
}

unsafe extern "C" fn realloc(memory: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: tree-sitter passes null, or what one of these has given it.
    unsafe {
        if memory.is_null() {
            return malloc(size);
        }
        let (block, old_size) = end(memory);
        begin(alloc::realloc(block, layout(old_size), layout(size).size()), size)
    }
}

unsafe extern "C" fn free(memory: *mut c_void) {
    if !memory.is_null() {
        // SAFETY: as in `realloc`.
        unsafe {
            let (block, size) = end(memory);
            alloc::dealloc(block, layout(size));
        }
    }
}
