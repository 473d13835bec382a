//! The scheduler against simulated processes on a virtual clock.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::{
    queue::{Kind, Millis, TaskId},
    scheduler::{Action, Limits, MAX_TIME_SLICE, Outcome, Scheduler, Task, WorkerId},
};

const NEVER: Millis = f64::INFINITY;
const LIMITS: Limits =
    Limits { size: 1, degrade: 0.0, idle_life: 10_000.0, kill_grace: 500.0, after_timeout: 10_000.0 };

#[derive(Clone, Copy, PartialEq, Debug)]
enum Step {
    Ready,
    Finish,
    Unbound,
    Exit,
}

#[derive(Default)]
struct Process {
    kind: Option<Kind>,
    tasks: VecDeque<TaskId>,
    next: Option<(Millis, Step)>,
}

struct SimulatedTask {
    kind: Kind,
    takes: Millis,
    fails: bool,
    begun: u32,
}

struct World {
    scheduler: Scheduler,
    limits: Limits,
    rng: fastrand::Rng,
    now: Millis,
    processes: BTreeMap<WorkerId, Process>,
    jobs: Vec<SimulatedTask>,
    /// Whether each settled task succeeded, and when.
    settled: HashMap<TaskId, (bool, Millis)>,
    paused: bool,
    can_start: bool,
    forks: usize,
    befores: usize,
    largest_batch: usize,
}

impl World {
    fn new(seed: u64, limits: Limits) -> Self {
        Self {
            scheduler: Scheduler::new(limits, 3),
            limits,
            rng: fastrand::Rng::with_seed(seed),
            now: 0.0,
            processes: BTreeMap::new(),
            jobs: Vec::new(),
            settled: HashMap::new(),
            paused: false,
            can_start: true,
            forks: 0,
            befores: 0,
            largest_batch: 0,
        }
    }

    fn add(&mut self, kind: Kind, takes: Millis) -> TaskId {
        self.add_with(kind, takes, false, NEVER)
    }

    fn add_with(&mut self, kind: Kind, takes: Millis, fails: bool, run_timeout: Millis) -> TaskId {
        let id = self.jobs.len() as TaskId;
        self.jobs.push(SimulatedTask { kind, takes, fails, begun: 0 });
        self.scheduler.add(id, Task { kind, retries: None, run_timeout, is_large: id % 97 == 96 }, self.now);
        self.act();
        id
    }

    fn settle(&mut self, task: TaskId, succeeded: bool) {
        assert_eq!(self.settled.insert(task, (succeeded, self.now)), None, "task {task} settled twice");
    }

    fn process(&mut self, id: WorkerId) -> &mut Process {
        self.processes.get_mut(&id).expect("an action for a process that is gone")
    }

    fn schedule(&mut self, id: WorkerId, delay: Millis, step: Step) {
        self.process(id).next = Some((self.now + delay, step));
    }

    fn begin_next_task(&mut self, id: WorkerId) {
        let Some(&task) = self.process(id).tasks.front() else { return };
        let job = &mut self.jobs[task as usize];
        job.begun += 1;
        assert!(job.begun <= 4, "task {task} began more often than its retries allow");
        let takes = job.takes;
        self.schedule(id, takes, Step::Finish);
    }

    fn act(&mut self) {
        while let Some(action) = self.scheduler.next_action(self.now) {
            match action {
                Action::Spawn(id) => {
                    self.forks += 1;
                    self.processes.insert(id, Process::default());
                    assert!(self.processes.len() <= self.limits.size, "more processes than size");
                    self.schedule(id, 40.0, if self.can_start { Step::Ready } else { Step::Exit });
                }
                Action::Run(id, tasks) => self.run(id, tasks),
                Action::Recall(id) => {
                    let count = self.process(id).tasks.split_off(1).len();
                    self.scheduler.returned(id, count, self.now);
                }
                Action::Interrupt { worker, task, .. } => {
                    assert_eq!(self.process(worker).tasks, [task]);
                    if self.rng.bool() {
                        self.schedule(worker, 1.0, Step::Finish);
                    }
                }
                Action::Unbind(id) | Action::End(id) => {
                    assert_eq!(self.process(id).next, None, "after() on a process that is not idle");
                    let takes =
                        if self.rng.u8(..50) == 0 && self.jobs.iter().any(|job| job.fails) { NEVER } else { 2.0 };
                    self.schedule(id, takes, if action == Action::End(id) { Step::Exit } else { Step::Unbound });
                }
                Action::Kill(id) => self.schedule(id, 1.0, Step::Exit),
                Action::GiveUp { task, attempts, .. } => {
                    assert_eq!(attempts, if self.can_start { 4 } else { 1 });
                    self.settle(task, false);
                }
            }
        }
    }

    fn run(&mut self, id: WorkerId, tasks: Vec<TaskId>) {
        assert!(!self.paused, "a task was handed out while paused");
        assert_eq!(self.process(id).next, None, "a task for a process that is not idle");
        let held: HashSet<_> = self.processes.values().flat_map(|process| process.tasks.clone()).collect();
        for task in &tasks {
            assert!(!held.contains(task) && !self.settled.contains_key(task), "task {task} is not waiting");
            let kind = self.jobs[*task as usize].kind;
            let bound = self.process(id).kind.replace(kind);
            assert!(bound.is_none_or(|bound| bound == kind), "a task of another kind");
            self.befores += usize::from(bound.is_none());
        }
        self.largest_batch = self.largest_batch.max(tasks.len());
        self.process(id).tasks = tasks.into();
        self.begin_next_task(id);
    }

    fn take_step(&mut self, id: WorkerId, step: Step) {
        self.process(id).next = None;
        match step {
            Step::Ready => self.scheduler.ready(id, self.now),
            Step::Unbound => {
                self.process(id).kind = None;
                self.scheduler.unbound(id, self.now);
            }
            Step::Exit => {
                self.processes.remove(&id);
                self.scheduler.exited(id, self.can_start, self.now);
            }
            Step::Finish => {
                let task = self.process(id).tasks.pop_front().unwrap();
                let outcome = if self.jobs[task as usize].fails { Outcome::Failed } else { Outcome::Done };
                if self.scheduler.finished(id, outcome, self.now) {
                    self.settle(task, true);
                }
                self.begin_next_task(id);
            }
        }
    }

    fn advance(&mut self, span: Millis) {
        let end = self.now + span;
        for _ in 0..1_000_000 {
            let steps = self.processes.iter().filter_map(|(id, process)| Some((*id, process.next?)));
            let step = steps.min_by(|a, b| a.1.0.total_cmp(&b.1.0));
            let (step_at, deadline) = (step.map_or(NEVER, |step| step.1.0), self.scheduler.next_deadline(self.now));
            if step_at.min(deadline) > end {
                self.now = end;
                return;
            }
            self.now = self.now.max(step_at.min(deadline));
            match step {
                Some((id, (_, step))) if step_at <= deadline => self.take_step(id, step),
                _ => self.scheduler.expire(self.now),
            }
            self.act();
        }
        panic!("the scheduler spins");
    }

    fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
        self.scheduler.set_paused(paused);
        self.act();
    }

    fn disturb(&mut self) {
        match self.rng.u8(..10) {
            0..=3 => {
                let (kind, quick) = (self.rng.u32(..4), self.rng.bool());
                for _ in 0..self.rng.usize(1..60) {
                    let takes = if quick && self.rng.u8(..30) > 0 { 0.02 } else { self.rng.f64() * 300.0 };
                    let (fails, limited) = (self.rng.u8(..20) == 0, self.rng.u8(..10) == 0);
                    self.add_with(kind, takes, fails, if limited { 100.0 } else { NEVER });
                }
            }
            4 | 5 => {
                let held = self.processes.values().flat_map(|process| process.tasks.clone());
                let candidates: Vec<_> = held.chain((0..self.jobs.len() as TaskId).rev().take(3)).collect();
                if let Some(task) = self.rng.choice(candidates).filter(|task| !self.settled.contains_key(task)) {
                    self.settle(task, false);
                    self.scheduler.cancel(task, self.now);
                }
            }
            6 => {
                if let Some(id) = self.rng.choice(self.processes.keys().copied()) {
                    self.take_step(id, Step::Exit);
                }
            }
            7 => {
                let paused = self.rng.u8(..3) == 0;
                self.set_paused(paused);
            }
            _ => {}
        }
        self.act();
        let span = self.rng.f64() * self.rng.choice([0.3, 0.3, 50.0, 3000.0]).unwrap();
        self.advance(span);
    }
}

#[test]
fn whatever_happens_the_cap_holds_and_each_task_settles_once() {
    let mut largest_batch = 0;
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let limits = Limits {
            size: rng.usize(1..6),
            degrade: rng.choice([0.0, 20.0, 3000.0, NEVER]).unwrap(),
            idle_life: rng.choice([1.0, 200.0, NEVER]).unwrap(),
            kill_grace: rng.choice([0.0, 50.0]).unwrap(),
            ..LIMITS
        };
        let mut world = World::new(seed, limits);
        (0..40).for_each(|_| world.disturb());
        world.set_paused(false);
        if rng.bool() {
            world.advance(1e7);
            assert_eq!(world.settled.len(), world.jobs.len(), "seed {seed}: a task was lost");
            assert!(limits.idle_life == NEVER || world.processes.is_empty(), "seed {seed}: an idle process stayed");
        }
        world.scheduler.close(false, world.now);
        world.act();
        world.advance(1e7);
        assert_eq!((world.settled.len(), world.processes.len()), (world.jobs.len(), 0), "seed {seed}");
        largest_batch = largest_batch.max(world.largest_batch);
    }
    assert!(largest_batch > 8, "the runs never sent tasks ahead");
}

#[test]
fn a_kind_that_never_runs_out_starves_no_other() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (size, degrade) = (rng.usize(1..4), rng.choice([0.0, 2000.0, NEVER]).unwrap());
        let (others, per_tick) = (rng.u32(1..4), rng.choice([1, 12]).unwrap());
        let mut world = World::new(seed, Limits { size, degrade, idle_life: NEVER, ..LIMITS });
        let mut waiting = Vec::new();
        for tick in 0..300 {
            (0..per_tick).for_each(|_| _ = world.add(0, 30.0));
            if tick == 10 {
                waiting.extend((1..=others).map(|kind| world.add(kind, 30.0)));
            }
            world.advance(100.0);
        }
        let latest = 1000.0 + f64::from(others) * (MAX_TIME_SLICE + 500.0);
        assert!(waiting.iter().all(|task| world.settled[task].1 < latest), "seed {seed}");
    }
}

#[test]
fn a_kind_whose_only_process_is_stuck_gets_another() {
    let mut world = World::new(0, Limits { size: 2, ..LIMITS });
    world.add(1, NEVER);
    (0..1000).for_each(|_| _ = world.add(0, 100.0));
    world.advance(100.0);
    let task = world.add(1, 1.0);
    world.advance(31_000.0);
    assert!(world.settled[&task].0);
}

#[test]
fn before_runs_once_for_each_process() {
    let mut world = World::new(0, Limits { size: 8, ..LIMITS });
    (0..100).for_each(|_| _ = world.add(0, 500.0));
    world.advance(1e6);
    assert_eq!((world.forks, world.befores, world.settled.len()), (8, 8, 100));
}

#[test]
fn degrading_spares_interleaved_kinds_their_before() {
    for (degrade, befores) in [(0.0, 20), (500.0, 2)] {
        let mut world = World::new(0, Limits { size: 2, degrade, ..LIMITS });
        for index in 0..20 {
            world.add(index % 2, 5.0);
            world.advance(100.0);
        }
        assert_eq!((world.befores, world.settled.len()), (befores, 20));
    }
}

#[test]
fn tasks_sent_ahead_do_not_wait_behind_a_long_one() {
    let mut world = World::new(0, Limits { size: 2, ..LIMITS });
    (0..2000).for_each(|index| _ = world.add(0, if index == 500 { NEVER } else { 0.02 }));
    world.advance(200.0);
    assert!(world.largest_batch > 50);
    assert_eq!(world.settled.len(), 1999);
}

#[test]
fn processes_that_cannot_start_are_not_forked_again() {
    let mut world = World::new(0, Limits { size: 4, ..LIMITS });
    world.can_start = false;
    (0..1000).for_each(|_| _ = world.add(0, 1.0));
    world.advance(1e6);
    assert_eq!((world.forks, world.settled.len()), (4, 1000));
}
