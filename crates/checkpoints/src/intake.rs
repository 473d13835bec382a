//! Takes a save's new contents from all its threads, in any order.
//!
//! They do not travel with the walk's items. Those are held until their turn, and contents would soon fill the room for
//! that, which leaves one thread to do all the work.

use natives_base::Result;
use parking_lot::Mutex;

use super::{eviction::too_large, manifest::Hash, store::Store};

/// New objects are written in runs of this size.
const BATCH_BYTES: usize = 256 << 10;

#[derive(Default)]
struct Batch {
    objects: Vec<(Hash, Vec<u8>)>,
    bytes: usize,
}

pub struct Intake<'a> {
    /// It has a lock of its own, so that other threads go on while one writes.
    batch: Mutex<Batch>,
    /// A failure takes its place. SQLite may have rolled back by then, and would commit a later write by itself.
    target: Mutex<Result<Target<'a>>>,
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a mut Store, max_bytes: usize) -> Self {
        Self { batch: Mutex::default(), target: Mutex::new(Ok(Target { store, max_bytes, bytes_before: None })) }
    }

    pub fn add(&self, hash: Hash, packed: Vec<u8>) -> Result<()> {
        let mut batch = self.batch.lock();
        batch.bytes += packed.capacity();
        batch.objects.push((hash, packed));
        let full = (batch.bytes >= BATCH_BYTES).then(|| std::mem::take(&mut *batch));
        drop(batch);
        full.map_or(Ok(()), |full| self.write(full))
    }

    /// Writes what is left.
    pub fn finish(&self) -> Result<()> {
        self.write(std::mem::take(&mut self.batch.lock()))
    }

    fn write(&self, batch: Batch) -> Result<()> {
        let mut target = self.target.lock();
        let written = target.as_mut().map_err(|error| error.clone())?.write(&batch);
        written.inspect_err(|error| *target = Err(error.clone()))
    }
}

struct Target<'a> {
    store: &'a mut Store,
    max_bytes: usize,
    /// The store's size before the first write.
    bytes_before: Option<usize>,
}

impl Target<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let Self { store, max_bytes, bytes_before } = self;
        let before = bytes_before.map_or_else(|| store.bytes(), Ok)?;
        *bytes_before = Some(before);
        let mut writer = store.writer()?;
        batch.objects.iter().try_for_each(|(hash, packed)| writer.put(hash, packed))?;
        // No eviction could make room for this much.
        if store.bytes()?.saturating_sub(before) > *max_bytes { Err(too_large(*max_bytes)) } else { Ok(()) }
    }
}
