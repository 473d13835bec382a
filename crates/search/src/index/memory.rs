//! Counts the memory of one root.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

#[derive(Default, Clone)]
pub struct MemoryUsage(Arc<AtomicUsize>);

impl MemoryUsage {
    pub fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn charge(&self, bytes: usize) -> Charge {
        self.0.fetch_add(bytes, Relaxed);
        Charge(self.clone(), bytes)
    }
}

/// Counts until it is dropped.
pub struct Charge(MemoryUsage, usize);

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.0.fetch_sub(self.1, Relaxed);
    }
}
