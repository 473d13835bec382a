//! Bounded, batched delivery of text to JavaScript, which pulls one batch per turn of its event loop.
//!
//! Structured results travel as JSON: `JSON.parse` builds objects several times faster than napi calls do.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};

use crate::{CancelToken, Error, Result, task::runtime};

/// Pieces are joined up to this size, which JavaScript parses in about a millisecond. From 128 KiB on, V8 maps
/// fresh pages for each string.
const BATCH_BYTES: usize = 120 << 10;
/// A producer pauses once this much is waiting.
const CAPACITY_BYTES: usize = 4 * BATCH_BYTES;

/// So many producers may wait for their consumers on their own threads, which is quicker than pausing and resuming.
static WAITING_IN_PLACE: Semaphore = Semaphore::const_new(4);

#[derive(Default)]
struct Queue {
    batches: VecDeque<String>,
    bytes: usize,
    closed: bool,
    failure: Option<Error>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Notify,
    drained: Notify,
}

pub fn channel() -> (Sender, Receiver) {
    let shared = Arc::<Shared>::default();
    (Sender(shared.clone()), Receiver(shared))
}

/// Dropping it ends the stream.
pub struct Sender(Arc<Shared>);

impl Sender {
    /// Queues `text` whether or not there is room. A piece is never split across batches.
    pub fn push(&self, text: &str) {
        if text.is_empty() {
            return;
        }
        let mut queue = self.0.queue.lock();
        queue.bytes += text.len();
        match queue.batches.back_mut() {
            Some(last) if last.len() + text.len() <= BATCH_BYTES => last.push_str(text),
            _ => queue.batches.push_back(text.to_owned()),
        }
        drop(queue);
        self.0.filled.notify_one();
    }

    /// Queues a text that may be split between any two characters.
    pub fn push_text(&self, mut text: &str) {
        while !text.is_empty() {
            let (batch, rest) = text.split_at(text.floor_char_boundary(BATCH_BYTES));
            self.push(batch);
            text = rest;
        }
    }

    /// Queues a long text, in batches of whole lines.
    pub fn push_lines(&self, mut text: &str) {
        while !text.is_empty() {
            let rest = text.as_bytes().get(BATCH_BYTES..).unwrap_or_default();
            let (batch, rest) =
                text.split_at(memchr::memchr(b'\n', rest).map_or(text.len(), |at| BATCH_BYTES + at + 1));
            self.push(batch);
            text = rest;
        }
    }

    /// Queues each item as JSON, followed by a comma.
    pub fn push_json(&self, items: &[impl serde::Serialize]) -> Result<()> {
        for item in items {
            self.push(&(serde_json::to_string(item).map_err(|cause| Error::internal(cause.to_string()))? + ","));
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.0.queue.lock().bytes >= CAPACITY_BYTES
    }

    /// Resolves once there is room.
    pub async fn ready(&self) {
        while self.is_full() {
            self.0.drained.notified().await;
        }
    }

    /// Queues `text`, then blocks the thread until there is room again.
    pub fn send(&self, text: &str, token: &CancelToken) -> Result<()> {
        self.push(text);
        if self.is_full() { runtime()?.block_on(token.race(self.ready())) } else { Ok(()) }
    }

    /// The same for a consumer that may pause for long. Returns false if the producer has to await `ready` instead.
    pub fn offer(&self, text: &str, token: &CancelToken) -> Result<bool> {
        self.push(text);
        if !self.is_full() {
            return Ok(true);
        }
        let Ok(_waiting) = WAITING_IN_PLACE.try_acquire() else { return Ok(false) };
        self.send("", token).map(|()| true)
    }

    /// Makes the stream end in `error`, after what is queued.
    pub fn fail(&self, error: Error) {
        self.0.queue.lock().failure = Some(error);
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.0.queue.lock().closed = true;
        self.0.filled.notify_one();
    }
}

#[derive(Clone)]
pub struct Receiver(Arc<Shared>);

impl Receiver {
    /// Whether `next` would give `None`.
    pub fn is_finished(&self) -> bool {
        let queue = self.0.queue.lock();
        queue.closed && queue.batches.is_empty() && queue.failure.is_none()
    }

    /// The next batch, if one is waiting.
    pub fn take(&self) -> Option<String> {
        let mut queue = self.0.queue.lock();
        let batch = queue.batches.pop_front()?;
        queue.bytes -= batch.len();
        if queue.bytes < CAPACITY_BYTES {
            self.0.drained.notify_one();
        }
        Some(batch)
    }

    /// The next batch, or `None` at the end.
    pub async fn next(&self) -> Result<Option<String>> {
        loop {
            // Read first, so that no batch can arrive between an empty queue and the end.
            let was_closed = self.0.queue.lock().closed;
            match self.take() {
                None if was_closed => return self.0.queue.lock().failure.take().map_or(Ok(None), Err),
                None => self.0.filled.notified().await,
                batch => return Ok(batch),
            }
        }
    }
}
