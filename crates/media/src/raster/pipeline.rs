//! Overlaps decoding with what is done to the rows.

use std::{
    panic::resume_unwind,
    sync::mpsc::{Receiver, sync_channel},
    thread,
};

use natives_base::{CancelToken, Error, Result, released_later, task::parallelism};

use super::{Rows, Size, Stored};

/// Below this a thread costs more than it saves.
const MIN_PIXELS: usize = 500_000;
const BATCH_BYTES: usize = 100_000;
/// Enough for the decoder to go on while a band is resized.
const QUEUED_BATCHES: usize = 32;

struct Received {
    batches: Receiver<Result<Vec<u8>>>,
    batch: Stored<Vec<u8>>,
}

impl Rows for Received {
    fn read(&mut self, row: &mut [u8]) -> Result<()> {
        if self.batch.offset == self.batch.data.len() {
            let data = self.batches.recv().map_err(|_| Error::internal("The decoder ended early"))??;
            self.batch = Stored { data, offset: 0 };
        }
        self.batch.read(row)
    }
}

/// Runs `consume` on a second thread, while this one reads `rows`: decoders cannot move between threads.
pub(super) fn overlap<T: Send>(
    rows: &mut dyn Rows,
    size: Size,
    token: &CancelToken,
    consume: impl FnOnce(&mut dyn Rows) -> Result<T> + Send,
) -> Result<T> {
    if size.pixels() < MIN_PIXELS || parallelism() == 1 {
        return consume(rows);
    }
    thread::scope(|scope| {
        let (sender, batches) = sync_channel(QUEUED_BATCHES);
        let mut received = Received { batches, batch: Stored { data: Vec::new(), offset: 0 } };
        let consumer = thread::Builder::new().spawn_scoped(scope, move || released_later(|| consume(&mut received)));
        let consumer = consumer.map_err(|cause| Error::io("start a thread", cause))?;
        let batch_rows = BATCH_BYTES.div_ceil(size.stride());
        for first in (0..size.height).step_by(batch_rows) {
            let mut batch = vec![0; batch_rows.min(size.height - first) * size.stride()];
            let read =
                token.heartbeat().and_then(|()| batch.chunks_mut(size.stride()).try_for_each(|row| rows.read(row)));
            let failed = read.is_err();
            if sender.send(read.map(|()| batch)).is_err() || failed {
                break;
            }
        }
        consumer.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
