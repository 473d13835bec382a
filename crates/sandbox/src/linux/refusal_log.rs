//! What one tree of processes has been refused.

use parking_lot::Mutex;

use crate::Refusal;

const MAX_REFUSALS: usize = 100;

/// It keeps the first of each kind and target.
#[derive(Default)]
pub struct RefusalLog(Mutex<Vec<Refusal>>);

impl RefusalLog {
    pub fn add(&self, refusal: Refusal) {
        let mut refusals = self.0.lock();
        let is_known = refusals.iter().any(|known| (known.kind, &known.target) == (refusal.kind, &refusal.target));
        // Each kind has room of its own, so that a flood of one hides no other.
        if !is_known && refusals.iter().filter(|known| known.kind == refusal.kind).count() < MAX_REFUSALS {
            refusals.push(refusal);
        }
    }

    pub fn all(&self) -> Vec<Refusal> {
        self.0.lock().clone()
    }

    pub fn forget(&self, told: &[Refusal]) {
        self.0.lock().retain(|refusal| !told.contains(refusal));
    }
}
