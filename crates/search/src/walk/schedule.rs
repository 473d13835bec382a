//! Runs units of work on several threads and hands their items over in order, in bounded memory.
//!
//! Each unit has a position in the final order and a slot for its items. Threads take the earliest waiting unit. The
//! first slot is emptied as it fills; the others hold their items, and their threads wait when too much is held.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use natives_base::{AbortReason, CancelToken, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{
    SkipCounts,
    folder::{Position, Span, WorkUnit},
};

const MAX_HELD_BYTES: usize = 8 << 20;
const BATCH_BYTES: usize = 64 << 10;

/// What the walk does after an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Its threads end, and it goes on when the consumer has room.
    Pause,
    Stop,
}

impl Flow {
    pub fn pause_unless(has_room: bool) -> Self {
        if has_room { Self::Continue } else { Self::Pause }
    }
}

pub type PausingCollector<'a, T> = dyn FnMut(T) -> Result<Flow> + Send + 'a;

pub trait Runner<T> {
    fn run(&mut self, span: Span, out: &mut Sink<T>) -> Result<()>;
}

/// Items, each with what was left out on the way to it.
struct Batch<T> {
    events: Vec<(SkipCounts, Option<T>)>,
    bytes: usize,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { events: Vec::new(), bytes: 0 }
    }
}

struct Slot<T> {
    batches: VecDeque<Batch<T>>,
    done: bool,
}

struct State<'a, T> {
    waiting: BTreeMap<Position, Span>,
    slots: BTreeMap<Position, Slot<T>>,
    held_bytes: usize,
    counts: &'a mut SkipCounts,
    collect: &'a mut PausingCollector<'a, T>,
    outcome: Option<Result<()>>,
}

impl<T> State<'_, T> {
    fn add(&mut self, units: impl IntoIterator<Item = WorkUnit>) {
        for WorkUnit { position, work } in units {
            self.slots.insert(position.clone(), Slot { batches: VecDeque::new(), done: false });
            self.waiting.insert(position, work);
        }
    }

    /// The first unit never waits, so the walk always moves on.
    fn must_wait(&self, position: &Position) -> bool {
        self.held_bytes > MAX_HELD_BYTES && self.slots.keys().next() != Some(position)
    }

    /// Collects all that is ready, until the collector pauses.
    fn release(&mut self) -> Result<Flow> {
        while let Some(mut first) = self.slots.first_entry() {
            while let Some(batch) = first.get_mut().batches.pop_front() {
                self.held_bytes -= batch.bytes;
                let mut flow = Flow::Continue;
                for (counts, item) in batch.events {
                    self.counts.add(counts);
                    flow = item.map_or(Ok(flow), &mut self.collect)?;
                    if flow == Flow::Stop {
                        break;
                    }
                }
                if flow != Flow::Continue {
                    return Ok(flow);
                }
            }
            if !first.get().done {
                return Ok(Flow::Continue);
            }
            first.remove();
        }
        Ok(Flow::Stop)
    }
}

pub struct Schedule<'a, T> {
    state: Mutex<State<'a, T>>,
    changed: Condvar,
    has_idle_thread: AtomicBool,
    /// Changes only under the lock.
    is_paused: AtomicBool,
    /// Stops with the caller's token, and when the walk is over.
    token: CancelToken,
}

impl<'a, T> Schedule<'a, T> {
    pub fn new(
        token: &CancelToken,
        counts: &'a mut SkipCounts,
        collect: &'a mut (dyn FnMut(T) -> Result<Flow> + Send + '_),
        (units, before): (Vec<WorkUnit>, SkipCounts),
    ) -> Self {
        counts.add(before);
        let outcome = units.is_empty().then_some(Ok(()));
        let mut state =
            State { waiting: BTreeMap::new(), slots: BTreeMap::new(), held_bytes: 0, counts, collect, outcome };
        state.add(units);
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            has_idle_thread: AtomicBool::new(false),
            is_paused: AtomicBool::new(false),
            token: token.child(),
        }
    }

    /// Runs units on this thread until the walk is over or paused.
    pub fn work(&self, runner: &mut impl Runner<T>) {
        // A panic would otherwise leave the other threads waiting.
        let _wake_others = Finally(|| {
            if std::thread::panicking() {
                self.end(&mut self.state.lock(), Ok(()));
            }
        });
        while let Some(WorkUnit { position, work }) = self.take() {
            let mut out = Sink {
                counts: SkipCounts::default(),
                cost: 0,
                progress: work.progress,
                batch: Batch::default(),
                position,
                schedule: self,
            };
            let outcome = runner.run(work, &mut out);
            // After a stop too, so that a partial result has what was found.
            out.deliver(outcome.is_ok());
            if outcome.is_err() {
                self.end(&mut self.state.lock(), outcome);
            }
        }
    }

    /// `None` while it is paused.
    pub fn outcome(&self) -> Option<Result<()>> {
        self.state.lock().outcome.clone()
    }

    /// Collects what was held. Returns whether there is work for threads.
    pub fn resume(&self) -> bool {
        let mut state = self.state.lock();
        self.is_paused.store(false, Relaxed);
        self.release(&mut state);
        state.outcome.is_none() && !self.is_paused()
    }

    fn release(&self, state: &mut MutexGuard<State<T>>) {
        match state.release() {
            Ok(flow @ (Flow::Continue | Flow::Pause)) => {
                self.is_paused.store(flow == Flow::Pause, Relaxed);
                self.changed.notify_all();
            }
            over => self.end(state, over.map(drop)),
        }
    }

    fn take(&self) -> Option<WorkUnit> {
        let mut state = self.state.lock();
        while state.outcome.is_none() && !self.is_paused() {
            match state.waiting.keys().next() {
                Some(first) if !state.must_wait(first) => {
                    return state.waiting.pop_first().map(|(position, work)| WorkUnit { position, work });
                }
                Some(_) => {}
                None => self.has_idle_thread.store(true, Relaxed),
            }
            self.changed.wait(&mut state);
        }
        None
    }

    fn end(&self, state: &mut MutexGuard<State<T>>, outcome: Result<()>) {
        state.outcome.get_or_insert(outcome);
        self.token.abort_token().abort(AbortReason::User);
        self.changed.notify_all();
    }
}

struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// The part of `Schedule` that a unit uses, without the collector's lifetime.
trait UnitSink<T> {
    fn deliver(&self, position: &Position, batch: Batch<T>, done: bool);
    fn share(&self, units: Vec<WorkUnit>);
    fn has_idle_thread(&self) -> bool;
    fn is_paused(&self) -> bool;
    fn token(&self) -> &CancelToken;
}

impl<T> UnitSink<T> for Schedule<'_, T> {
    fn deliver(&self, position: &Position, batch: Batch<T>, done: bool) {
        let mut state = self.state.lock();
        if state.outcome.is_some() {
            return;
        }
        state.held_bytes += batch.bytes;
        let slot = state.slots.get_mut(position).expect("a running unit has a slot");
        slot.batches.push_back(batch);
        slot.done = done;
        if !self.is_paused() {
            self.release(&mut state);
        }
        while !done && !self.is_paused() && self.token.reason().is_none() && state.must_wait(position) {
            self.changed.wait(&mut state);
        }
    }

    fn share(&self, units: Vec<WorkUnit>) {
        let mut state = self.state.lock();
        state.add(units);
        self.has_idle_thread.store(false, Relaxed);
        self.changed.notify_all();
    }

    fn has_idle_thread(&self) -> bool {
        self.has_idle_thread.load(Relaxed)
    }

    fn is_paused(&self) -> bool {
        self.is_paused.load(Relaxed)
    }

    fn token(&self) -> &CancelToken {
        &self.token
    }
}

/// Where a unit puts its items and counts what it leaves out.
pub struct Sink<'a, T> {
    pub counts: SkipCounts,
    /// The work since the unit last shared, in listed entries. A visit that reads its entry adds `Visitor::COST`.
    pub cost: usize,
    /// How many items the current entry gave before a pause.
    pub(super) progress: usize,
    batch: Batch<T>,
    position: Position,
    schedule: &'a dyn UnitSink<T>,
}

impl<'a, T> Sink<'a, T> {
    /// `bytes` is the heap memory that `item` holds.
    pub fn push(&mut self, item: T, bytes: usize) {
        self.batch.bytes += bytes + size_of::<(SkipCounts, T)>();
        self.batch.events.push((std::mem::take(&mut self.counts), Some(item)));
        if self.batch.bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    /// Hands over the items so far. It may block until the consumer catches up.
    pub fn flush(&mut self) {
        if !self.batch.events.is_empty() {
            self.schedule.deliver(&self.position, std::mem::take(&mut self.batch), false);
        }
    }

    fn deliver(mut self, done: bool) {
        self.batch.bytes += size_of::<(SkipCounts, T)>();
        self.batch.events.push((self.counts, None));
        self.schedule.deliver(&self.position, self.batch, done);
    }

    /// Whether a visit that has many more items to give should `leave_unfinished`.
    pub fn is_paused(&self) -> bool {
        self.schedule.is_paused()
    }

    /// Has the entry visited again after the pause, when `take_progress` gives `progress`. That has to grow each time.
    pub fn leave_unfinished(&mut self, progress: usize) {
        self.progress = progress;
    }

    pub fn take_progress(&mut self) -> usize {
        std::mem::take(&mut self.progress)
    }

    /// Gives away work that comes after all that this unit keeps.
    pub(super) fn share(&self, units: Vec<WorkUnit>) {
        self.schedule.share(units);
    }

    pub(super) fn others_are_idle(&self) -> bool {
        self.schedule.has_idle_thread()
    }

    pub(super) fn token(&self) -> &'a CancelToken {
        self.schedule.token()
    }
}
