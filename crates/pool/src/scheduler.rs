//! Decides which process runs what. It takes events and the time, and gives actions: no I/O and no clock.
//!
//! After each event, take `next_action` until there is none, and call `expire` at `next_deadline`.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::queue::{Kind, Millis, Queue, TaskId};

pub type WorkerId = u32;

const NEVER: Millis = f64::INFINITY;
/// How long a kind without a process waits before it takes one from a busy kind: `degrade`, kept inside these bounds.
const MIN_TIME_SLICE: Millis = 1_000.0;
pub const MAX_TIME_SLICE: Millis = 5_000.0;
/// The same for a kind that has processes, all held by long tasks.
const STUCK_TURN: Millis = 30_000.0;
/// A process inside `after()` is worth waiting for as long as a new one would take to start.
const FORK_COST: Millis = 50.0;
const REFORK_DELAY: Millis = 1_000.0;
/// Tasks quicker than this cost less than their round trip, so several are handed out together.
const QUICK_TASK: Millis = 0.5;
const MAX_BATCH: usize = 128;
/// Tasks are taken back from behind one that has run for this long.
const RECALL_DELAY: Millis = 10.0;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub size: usize,
    pub degrade: Millis,
    pub idle_life: Millis,
    pub kill_grace: Millis,
    pub after_timeout: Millis,
}

#[derive(Debug, Clone, Copy)]
pub struct Task {
    pub kind: Kind,
    /// Overrides the pool's count.
    pub retries: Option<u32>,
    pub run_timeout: Millis,
    /// Too large to send on the chance that the process gets to it.
    pub is_large: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// Start a process, and answer with `ready` or `exited`.
    Spawn(WorkerId),
    /// Have these run in order, and answer with `finished` for each.
    Run(WorkerId, Vec<TaskId>),
    /// Take back the tasks that have not begun, and answer with `returned` at once.
    Recall(WorkerId),
    /// Fire the task's signal.
    Interrupt {
        worker: WorkerId,
        task: TaskId,
        overran: bool,
    },
    /// Have `after()` run, and answer with `unbound`.
    Unbind(WorkerId),
    /// Have `after()` run and the process exit.
    End(WorkerId),
    Kill(WorkerId),
    /// The task has failed for good: of the last event, or because it `overran`.
    GiveUp {
        task: TaskId,
        attempts: u32,
        overran: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Failed,
    /// Loading the file or `before()` failed, so the process has no kind.
    NotBound,
    /// Another attempt would fail in the same way.
    NonRetryable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Starting,
    Idle,
    Busy,
    Unbinding,
    Leaving,
}

#[derive(Debug)]
pub struct Worker {
    pub state: State,
    pub kind: Option<Kind>,
    /// The first is running.
    pub tasks: VecDeque<TaskId>,
    /// When it entered its state, or began its running task.
    since: Millis,
    idle_since: Millis,
    /// When it finished its first task of this kind. A slow `before()` is no part of the turn.
    turn_since: Millis,
    kill_at: Millis,
    killed: bool,
    interrupted: bool,
    overran: bool,
    recalled: bool,
    dispatched_at: Millis,
    finished_of_batch: usize,
    next_batch_size: usize,
}

impl Worker {
    fn new(now: Millis) -> Self {
        Self {
            state: State::Starting,
            kind: None,
            tasks: VecDeque::new(),
            since: now,
            idle_since: now,
            turn_since: NEVER,
            kill_at: NEVER,
            killed: false,
            interrupted: false,
            overran: false,
            recalled: false,
            dispatched_at: now,
            finished_of_batch: 0,
            next_batch_size: 1,
        }
    }

    fn enter(&mut self, state: State, now: Millis, patience: Millis) {
        self.state = if self.killed && state != State::Busy { State::Leaving } else { state };
        (self.since, self.kill_at) = (now, if self.killed { NEVER } else { now + patience });
        (self.interrupted, self.overran) = (false, false);
    }

    fn forget_kind(&mut self) {
        (self.kind, self.turn_since, self.next_batch_size) = (None, NEVER, 1);
    }

    fn has_spare_tasks(&self) -> bool {
        self.tasks.len() > 1 && !self.recalled
    }
}

#[derive(Clone, Copy)]
enum Timer {
    Kill,
    Overrun,
    Recall,
    Retire,
    Degrade,
}

pub struct Scheduler {
    limits: Limits,
    pub retries: u32,
    /// False where tasks cannot be taken back from a process.
    pub is_batching: bool,
    /// Unfinished tasks with their failed attempts. One that a process holds and that is not here has been stopped.
    tasks: HashMap<TaskId, (Task, u32)>,
    queue: Queue,
    workers: BTreeMap<WorkerId, Worker>,
    last_worker: WorkerId,
    no_spawn_until: Millis,
    paused: bool,
    closing: bool,
    actions: VecDeque<Action>,
}

impl Scheduler {
    pub fn new(limits: Limits, retries: u32) -> Self {
        Self {
            limits,
            retries,
            is_batching: true,
            tasks: HashMap::new(),
            queue: Queue::default(),
            workers: BTreeMap::new(),
            last_worker: 0,
            no_spawn_until: 0.0,
            paused: false,
            closing: false,
            actions: VecDeque::new(),
        }
    }

    pub fn workers(&self) -> impl Iterator<Item = (WorkerId, &Worker)> {
        self.workers.iter().map(|(id, worker)| (*id, worker))
    }

    /// Ids must ascend.
    pub fn add(&mut self, id: TaskId, task: Task, now: Millis) {
        self.tasks.insert(id, (task, 0));
        self.queue.insert(task.kind, id, now);
    }

    pub fn cancel(&mut self, id: TaskId, now: Millis) {
        let Some((task, _)) = self.tasks.remove(&id) else { return };
        if self.queue.remove(task.kind, id) {
            return;
        }
        match self.find(|worker| worker.tasks.contains(&id)) {
            Some(holder) if self.workers[&holder].tasks[0] == id => self.interrupt(holder, false, now),
            Some(holder) => self.recall(holder),
            None => {}
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
        while let Some(id) = self.find(|worker| paused && worker.has_spare_tasks()) {
            self.recall(id);
        }
    }

    /// Ends each process once no task is left for it. With `force`, forgets every task and kills them all.
    pub fn close(&mut self, force: bool, now: Millis) {
        (self.closing, self.paused) = (true, false);
        if force {
            (self.tasks, self.queue) = Default::default();
            while let Some(id) = self.find(|worker| !worker.killed) {
                self.kill(id, now);
            }
        }
    }

    pub fn ready(&mut self, id: WorkerId, now: Millis) {
        if let Some(worker) = self.workers.get_mut(&id).filter(|worker| worker.state == State::Starting) {
            worker.enter(State::Idle, now, NEVER);
            worker.idle_since = now;
        }
    }

    pub fn unbound(&mut self, id: WorkerId, now: Millis) {
        if let Some(worker) = self.workers.get_mut(&id).filter(|worker| worker.state == State::Unbinding) {
            worker.enter(State::Idle, now, NEVER);
            worker.forget_kind();
        }
    }

    /// The running task of this process has ended. Returns whether that completes the task.
    pub fn finished(&mut self, id: WorkerId, outcome: Outcome, now: Millis) -> bool {
        let Some(worker) = self.workers.get_mut(&id) else { return false };
        let Some(task) = worker.tasks.pop_front() else { return false };
        let overran = worker.overran;
        worker.finished_of_batch += 1;
        worker.turn_since = worker.turn_since.min(now);
        if let Some(next) = worker.tasks.front() {
            let stopped = !self.tasks.contains_key(next);
            worker.enter(State::Busy, now, NEVER);
            if stopped {
                self.interrupt(id, false, now);
            }
        } else {
            let was_quick = now - worker.dispatched_at < QUICK_TASK * worker.finished_of_batch as f64;
            worker.next_batch_size = if was_quick { (worker.finished_of_batch * 4).min(MAX_BATCH) } else { 1 };
            worker.idle_since = now;
            worker.enter(State::Idle, now, NEVER);
            if outcome == Outcome::NotBound {
                worker.forget_kind();
            }
        }
        if outcome == Outcome::Done && !overran {
            return self.tasks.remove(&task).is_some();
        }
        self.fail(task, overran, outcome == Outcome::NonRetryable && !overran, now);
        false
    }

    /// The last `count` tasks of this process will not begin there.
    pub fn returned(&mut self, id: WorkerId, count: usize, now: Millis) {
        let Some(worker) = self.workers.get_mut(&id).filter(|worker| !worker.tasks.is_empty()) else { return };
        let kept = worker.tasks.len().saturating_sub(count).max(1);
        let spare = worker.tasks.split_off(kept);
        self.requeue(spare, now);
    }

    /// The process is gone. `signalled` tells one that was killed from one that could not start.
    pub fn exited(&mut self, id: WorkerId, signalled: bool, now: Millis) {
        let Some(mut worker) = self.workers.remove(&id) else { return };
        if let Some(task) = worker.tasks.pop_front() {
            self.fail(task, worker.overran, false, now);
            self.requeue(worker.tasks, now);
        } else if worker.state == State::Starting && !self.paused {
            self.failed_to_start(signalled, now);
        }
    }

    /// Every fork that fails costs an attempt or a delay, so there is no loop of them.
    fn failed_to_start(&mut self, signalled: bool, now: Millis) {
        if !signalled && self.find(|worker| worker.state != State::Starting).is_some() {
            self.no_spawn_until = now + REFORK_DELAY;
            return;
        }
        while let Some((kind, task)) = self.longest_waiting() {
            self.queue.remove(kind, task);
            self.fail(task, false, !signalled, now);
            if signalled {
                break;
            }
        }
    }

    /// Acts on the deadlines that have passed. Call it after reading pending events, which may have met them.
    pub fn expire(&mut self, now: Millis) {
        for id in self.workers.keys().copied().collect::<Vec<_>>() {
            while let Some((_, timer)) = self.timers(&self.workers[&id]).find(|(due, _)| *due <= now) {
                match timer {
                    Timer::Kill => self.kill(id, now),
                    Timer::Overrun => self.overrun(id, now),
                    Timer::Recall => self.recall(id),
                    Timer::Retire => self.end(id, now),
                    Timer::Degrade => self.unbind(id, now),
                }
            }
        }
    }

    /// When to call `expire`; infinite if nothing is pending.
    pub fn next_deadline(&self, now: Millis) -> Millis {
        let timers = self.workers.values().flat_map(|worker| self.timers(worker)).map(|(due, _)| due);
        let unbinding = self.workers.values().filter(|worker| worker.state == State::Unbinding);
        let spawns = unbinding.map(|worker| worker.since + FORK_COST).chain([self.no_spawn_until]);
        timers.chain(spawns.filter(|due| *due > now && self.has_work())).fold(NEVER, f64::min)
    }

    fn timers(&self, worker: &Worker) -> impl Iterator<Item = (Millis, Timer)> + use<> {
        let Limits { degrade, idle_life, .. } = self.limits;
        let degrade = if self.has_work() { degrade.min(MAX_TIME_SLICE) } else { degrade };
        let idle = worker.state == State::Idle;
        let running = worker.tasks.front().filter(|_| !worker.interrupted).and_then(|task| self.tasks.get(task));
        [
            Some((worker.kill_at, Timer::Kill)),
            running.map(|(task, _)| (worker.since + task.run_timeout, Timer::Overrun)),
            worker.has_spare_tasks().then_some((worker.since + RECALL_DELAY, Timer::Recall)),
            idle.then_some((worker.idle_since + idle_life, Timer::Retire)),
            (idle && worker.kind.is_some()).then_some((worker.idle_since + degrade, Timer::Degrade)),
        ]
        .into_iter()
        .flatten()
    }

    pub fn next_action(&mut self, now: Millis) -> Option<Action> {
        if self.actions.is_empty() {
            self.plan(now);
        }
        self.actions.pop_front()
    }

    /// Takes at most one step, the first that applies.
    fn plan(&mut self, now: Millis) {
        let idle = |worker: &Worker| worker.state == State::Idle;
        if !self.has_work() {
            let unneeded = |worker: &Worker| {
                self.closing && self.tasks.is_empty() && !worker.killed && {
                    matches!(worker.state, State::Idle | State::Starting)
                }
            };
            if let Some(id) = self.find(unneeded) {
                self.end(id, now);
            }
            return;
        }
        let own_kind = |worker: &Worker| worker.kind.filter(|kind| idle(worker) && self.queue.count(*kind) > 0);
        let wanted = self.workers().find_map(|(id, worker)| Some((id, own_kind(worker)?)));
        if let Some((id, kind)) = wanted {
            if self.must_yield(&self.workers[&id], kind, now) {
                self.queue.end_turn(kind, now);
                self.unbind(id, now);
            } else {
                self.dispatch(id, kind, now);
            }
        } else if let Some(id) = self.find(|worker| idle(worker) && worker.kind.is_none()) {
            if let Some((kind, _)) = self.longest_waiting() {
                self.dispatch(id, kind, now);
            }
        } else if let Some(id) = self.find(|worker| idle(worker) && (self.limits.degrade == 0.0 || self.closing)) {
            self.unbind(id, now);
        } else if self.workers.len() < self.limits.size
            && now >= self.no_spawn_until
            && self.queue.len() > self.soon_free(now)
        {
            self.last_worker = self.last_worker.wrapping_add(1);
            self.workers.insert(self.last_worker, Worker::new(now));
            self.actions.push_back(Action::Spawn(self.last_worker));
        }
    }

    fn has_work(&self) -> bool {
        !self.paused && !self.queue.is_empty()
    }

    fn find(&self, wanted: impl Fn(&Worker) -> bool) -> Option<WorkerId> {
        self.workers().find_map(|(id, worker)| wanted(worker).then_some(id))
    }

    fn longest_waiting(&self) -> Option<(Kind, TaskId)> {
        let (kind, _) = self.queue.kinds().next()?;
        Some((kind, self.queue.first(kind)?))
    }

    fn soon_free(&self, now: Millis) -> usize {
        let is_near = |worker: &&Worker| match worker.state {
            State::Starting => true,
            State::Unbinding => now < worker.since + FORK_COST,
            _ => false,
        };
        self.workers.values().filter(is_near).count()
    }

    /// Whether this process has had its turn while another kind waited, with no other process on the way.
    fn must_yield(&self, worker: &Worker, own: Kind, now: Millis) -> bool {
        let turn = self.limits.degrade.clamp(MIN_TIME_SLICE, MAX_TIME_SLICE);
        let mut overdue = self.queue.kinds().take_while(|(_, since)| now - since >= turn);
        let is_starved = |(kind, since): (Kind, Millis)| {
            kind != own && (now - since >= STUCK_TURN || self.find(|other| other.kind == Some(kind)).is_none())
        };
        let is_coming = |other: &Worker| match other.state {
            State::Starting | State::Unbinding => true,
            state => state == State::Idle && other.kind.is_none(),
        };
        now - worker.turn_since >= turn && overdue.any(is_starved) && self.find(is_coming).is_none()
    }

    fn dispatch(&mut self, id: WorkerId, kind: Kind, now: Millis) {
        let share = self.queue.count(kind) / self.workers.len();
        let Some(worker) = self.workers.get_mut(&id) else { return };
        let most = if self.is_batching { worker.next_batch_size.min(share).max(1) } else { 1 };
        while let Some(task) = self.queue.first(kind).filter(|_| worker.tasks.len() < most) {
            if !worker.tasks.is_empty() && self.tasks[&task].0.is_large {
                break;
            }
            self.queue.remove(kind, task);
            worker.tasks.push_back(task);
        }
        self.queue.end_turn(kind, now);
        worker.enter(State::Busy, now, NEVER);
        (worker.kind, worker.dispatched_at, worker.finished_of_batch, worker.recalled) = (Some(kind), now, 0, false);
        self.actions.push_back(Action::Run(id, worker.tasks.iter().copied().collect()));
    }

    fn requeue(&mut self, tasks: impl IntoIterator<Item = TaskId>, now: Millis) {
        for id in tasks {
            if let Some((task, _)) = self.tasks.get(&id) {
                self.queue.insert(task.kind, id, now);
            }
        }
    }

    fn is_on_last_attempt(&self, id: TaskId) -> bool {
        self.tasks.get(&id).is_some_and(|(task, failures)| *failures >= task.retries.unwrap_or(self.retries))
    }

    fn fail(&mut self, id: TaskId, overran: bool, non_retryable: bool, now: Millis) {
        let is_final = non_retryable || self.is_on_last_attempt(id);
        let Some((task, failures)) = self.tasks.get_mut(&id) else { return };
        *failures = failures.saturating_add(1);
        if is_final {
            self.actions.push_back(Action::GiveUp { task: id, attempts: *failures, overran });
            self.tasks.remove(&id);
        } else {
            self.queue.insert(task.kind, id, now);
        }
    }

    /// A retry waits for the attempt to end, so that a task never runs twice at once. The last failure need not wait.
    fn overrun(&mut self, id: WorkerId, now: Millis) {
        self.interrupt(id, true, now);
        let task = self.workers[&id].tasks[0];
        if self.is_on_last_attempt(task) {
            self.fail(task, true, true, now);
        }
    }

    fn interrupt(&mut self, id: WorkerId, overran: bool, now: Millis) {
        self.recall(id);
        let Some(worker) = self.workers.get_mut(&id).filter(|worker| !worker.interrupted) else { return };
        (worker.interrupted, worker.overran) = (true, overran);
        if !worker.killed {
            worker.kill_at = now + self.limits.kill_grace;
            self.actions.push_back(Action::Interrupt { worker: id, task: worker.tasks[0], overran });
        }
    }

    fn recall(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id).filter(|worker| worker.has_spare_tasks()) {
            worker.recalled = true;
            self.actions.push_back(Action::Recall(id));
        }
    }

    fn unbind(&mut self, id: WorkerId, now: Millis) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        worker.enter(State::Unbinding, now, self.limits.after_timeout);
        self.actions.push_back(Action::Unbind(id));
    }

    fn end(&mut self, id: WorkerId, now: Millis) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        if worker.state == State::Starting {
            return self.kill(id, now);
        }
        worker.enter(State::Leaving, now, self.limits.after_timeout);
        self.actions.push_back(Action::End(id));
    }

    fn kill(&mut self, id: WorkerId, now: Millis) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        (worker.killed, worker.kill_at) = (true, NEVER);
        if worker.state != State::Busy {
            worker.enter(State::Leaving, now, NEVER);
        }
        self.actions.push_back(Action::Kill(id));
    }
}
