//! Runs jobs on several threads and hands their items over in order, in bounded memory.
//!
//! Each job has a position in the final order and a slot for its items. Threads take the earliest waiting job. The
//! first slot is emptied as it fills; the others hold their items, and their threads pause when too much is held.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Collector, Tally, folder::Span};
use crate::{
    error::Result,
    task::{AbortReason, CancelToken},
};

const MOST_HELD_BYTES: usize = 8 << 20;
const PARCEL_BYTES: usize = 64 << 10;

/// An entry's index at each level from the root. Positions sort as paths do.
pub type Position = Vec<u32>;

pub struct Job {
    pub position: Position,
    pub work: Span,
}

pub trait Runner<T> {
    fn run(&mut self, span: Span, out: &mut Outbox<T>) -> Result<()>;
}

/// Items, each with what was left out on the way to it.
struct Parcel<T> {
    events: Vec<(Tally, Option<T>)>,
    bytes: usize,
}

impl<T> Default for Parcel<T> {
    fn default() -> Self {
        Self { events: Vec::new(), bytes: 0 }
    }
}

struct Slot<T> {
    parcels: Vec<Parcel<T>>,
    done: bool,
}

struct State<'a, T> {
    waiting: BTreeMap<Position, Span>,
    slots: BTreeMap<Position, Slot<T>>,
    held_bytes: usize,
    tally: &'a mut Tally,
    collect: &'a mut Collector<'a, T>,
    outcome: Option<Result<()>>,
}

impl<T> State<'_, T> {
    fn add(&mut self, jobs: impl IntoIterator<Item = Job>) {
        for Job { position, work } in jobs {
            self.slots.insert(position.clone(), Slot { parcels: Vec::new(), done: false });
            self.waiting.insert(position, work);
        }
    }

    /// The first job never pauses, so the walk always moves on.
    fn must_pause(&self, position: &Position) -> bool {
        self.held_bytes > MOST_HELD_BYTES && self.slots.keys().next() != Some(position)
    }

    /// Collects all that is ready. Returns whether the walk is over.
    fn release(&mut self) -> Result<bool> {
        while let Some(mut first) = self.slots.first_entry() {
            for parcel in first.get_mut().parcels.drain(..) {
                self.held_bytes -= parcel.bytes;
                for (tally, item) in parcel.events {
                    self.tally.add(tally);
                    if let Some(item) = item
                        && (self.collect)(item)?.is_break()
                    {
                        return Ok(true);
                    }
                }
            }
            if !first.get().done {
                return Ok(false);
            }
            first.remove();
        }
        Ok(true)
    }
}

pub struct Schedule<'a, T> {
    state: Mutex<State<'a, T>>,
    changed: Condvar,
    /// A thread has nothing to do.
    hungry: AtomicBool,
    /// Stops with the caller's token, and when the walk is over.
    token: CancelToken,
}

impl<'a, T> Schedule<'a, T> {
    pub fn new(
        token: &CancelToken,
        tally: &'a mut Tally,
        collect: &'a mut Collector<'a, T>,
        (jobs, before): (Vec<Job>, Tally),
    ) -> Self {
        tally.add(before);
        let outcome = jobs.is_empty().then_some(Ok(()));
        let mut state =
            State { waiting: BTreeMap::new(), slots: BTreeMap::new(), held_bytes: 0, tally, collect, outcome };
        state.add(jobs);
        Self { state: Mutex::new(state), changed: Condvar::new(), hungry: AtomicBool::new(false), token: token.child() }
    }

    /// Runs jobs on this thread until the walk is over.
    pub fn work(&self, runner: &mut impl Runner<T>) {
        // Also runs on a panic, which would otherwise leave the other threads waiting.
        let _wake_others = Finally(|| self.end(&mut self.state.lock(), Ok(())));
        while let Some(Job { position, work }) = self.take() {
            let mut out = Outbox { tally: Tally::default(), parcel: Parcel::default(), position, schedule: self };
            let outcome = runner.run(work, &mut out);
            // After a stop too, so that a partial result has what was found.
            out.deliver(outcome.is_ok());
            if outcome.is_err() {
                self.end(&mut self.state.lock(), outcome);
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        self.state.into_inner().outcome.unwrap_or(Ok(()))
    }

    fn take(&self) -> Option<Job> {
        let mut state = self.state.lock();
        while state.outcome.is_none() {
            match state.waiting.keys().next() {
                Some(first) if !state.must_pause(first) => {
                    return state.waiting.pop_first().map(|(position, work)| Job { position, work });
                }
                Some(_) => {}
                None => self.hungry.store(true, Relaxed),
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

/// The part of `Schedule` that a job uses, without the collector's lifetime.
trait Desk<T> {
    fn deliver(&self, position: &Position, parcel: Parcel<T>, done: bool);
    fn share(&self, jobs: Vec<Job>);
    fn is_hungry(&self) -> bool;
    fn token(&self) -> &CancelToken;
}

impl<T> Desk<T> for Schedule<'_, T> {
    fn deliver(&self, position: &Position, parcel: Parcel<T>, done: bool) {
        let mut state = self.state.lock();
        if state.outcome.is_some() {
            return;
        }
        state.held_bytes += parcel.bytes;
        let slot = state.slots.get_mut(position).expect("a running job has a slot");
        slot.parcels.push(parcel);
        slot.done = done;
        match state.release() {
            Ok(false) => drop(self.changed.notify_all()),
            over => self.end(&mut state, over.map(drop)),
        }
        while !done && state.outcome.is_none() && self.token.reason().is_none() && state.must_pause(position) {
            self.changed.wait(&mut state);
        }
    }

    fn share(&self, jobs: Vec<Job>) {
        let mut state = self.state.lock();
        state.add(jobs);
        self.hungry.store(false, Relaxed);
        self.changed.notify_all();
    }

    fn is_hungry(&self) -> bool {
        self.hungry.load(Relaxed)
    }

    fn token(&self) -> &CancelToken {
        &self.token
    }
}

/// Where a job puts its items and counts what it leaves out.
pub struct Outbox<'a, T> {
    pub tally: Tally,
    parcel: Parcel<T>,
    position: Position,
    schedule: &'a dyn Desk<T>,
}

impl<'a, T> Outbox<'a, T> {
    /// `bytes` is the heap memory that `item` holds.
    pub fn push(&mut self, item: T, bytes: usize) {
        self.parcel.bytes += bytes + size_of::<(Tally, T)>();
        self.parcel.events.push((std::mem::take(&mut self.tally), Some(item)));
        if self.parcel.bytes >= PARCEL_BYTES {
            self.flush();
        }
    }

    /// Hands over the items so far. It may block until the consumer catches up.
    pub fn flush(&mut self) {
        if !self.parcel.events.is_empty() {
            self.schedule.deliver(&self.position, std::mem::take(&mut self.parcel), false);
        }
    }

    fn deliver(mut self, done: bool) {
        self.parcel.bytes += size_of::<(Tally, T)>();
        self.parcel.events.push((self.tally, None));
        self.schedule.deliver(&self.position, self.parcel, done);
    }

    /// Gives away work that comes after all that this job keeps.
    pub(super) fn share(&self, jobs: Vec<Job>) {
        self.schedule.share(jobs);
    }

    pub(super) fn others_are_idle(&self) -> bool {
        self.schedule.is_hungry()
    }

    pub(super) fn token(&self) -> &'a CancelToken {
        self.schedule.token()
    }
}
