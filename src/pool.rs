//! The native parts of `ProcessPool`. `lib/pool/` is the transport around them.

use napi_derive::napi;
use natives_base::{Error, Result, check};
use natives_pool::{Action, Limits, Outcome, Scheduler, State, Task, Tickets, Worker, follow_host};

use crate::js;

const MAX_SIZE: usize = 1024;

/// How many processes a pool has, and for how long.
#[napi(object)]
pub struct PoolLimits {
    /// The most worker processes, counting those that start or leave. Up to 1,024. Default: the available parallelism.
    pub size: Option<f64>,
    /// How long a worker with no task of its kind stays bound before `after()` runs. Default: 0.
    pub degrade_ms: Option<f64>,
    /// How long a worker stays without a task before it exits. 0 means for ever. Default: 10,000.
    pub idle_life_ms: Option<f64>,
    /// How long a stopped task has to end before its worker is killed. Default: 500.
    pub kill_grace_ms: Option<f64>,
    /// How long `after()` may take before its process is killed. Default: 10,000.
    pub after_timeout_ms: Option<f64>,
}

#[napi(discriminant = "type", object_from_js = false)]
pub enum PoolAction {
    Spawn { worker: u32 },
    Run { worker: u32, tasks: Vec<i64> },
    Recall { worker: u32 },
    Interrupt { worker: u32, task: i64, overran: bool },
    Unbind { worker: u32 },
    End { worker: u32 },
    Kill { worker: u32 },
    GiveUp { task: i64, attempts: u32, overran: bool },
}

#[napi(object, object_from_js = false)]
pub struct PoolWorker {
    pub worker: u32,
    #[napi(ts_type = "'starting' | 'idle' | 'busy' | 'unbinding' | 'leaving'")]
    pub state: String,
    pub kind: Option<u32>,
    pub task: Option<i64>,
}

fn milliseconds(name: &str, value: Option<f64>, default: f64) -> Result<f64> {
    let value = value.unwrap_or(default);
    check::duration(name, value).map(|_| value)
}

fn retries(count: f64) -> Result<u32> {
    Ok(check::bound("retryCount", Some(count))?.try_into().unwrap_or(u32::MAX))
}

/// See `Scheduler` for each event. `now` is in milliseconds, on any clock that does not go back.
#[napi]
pub struct PoolScheduler {
    scheduler: Scheduler,
    limits: Limits,
}

#[napi]
impl PoolScheduler {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: PoolLimits, retry_count: f64) -> js::Result<Self> {
        let parallelism = || std::thread::available_parallelism().map_or(1, usize::from).min(MAX_SIZE);
        let idle_life = milliseconds("idleLifeMs", options.idle_life_ms, 10_000.0)?;
        let limits = Limits {
            size: options.size.map_or_else(|| Ok(parallelism()), |size| check::integer("size", size, 1..=MAX_SIZE))?,
            degrade: milliseconds("degradeMs", options.degrade_ms, 0.0)?,
            idle_life: if idle_life == 0.0 { f64::INFINITY } else { idle_life },
            kill_grace: milliseconds("killGraceMs", options.kill_grace_ms, 500.0)?,
            after_timeout: milliseconds("afterTimeoutMs", options.after_timeout_ms, 10_000.0)?,
        };
        Ok(Self { scheduler: Scheduler::new(limits, retries(retry_count)?), limits })
    }

    #[napi(getter)]
    pub fn size(&self) -> u32 {
        self.limits.size as u32
    }

    #[napi(getter)]
    pub fn kill_grace_ms(&self) -> f64 {
        self.limits.kill_grace
    }

    #[napi(getter)]
    pub fn after_timeout_ms(&self) -> f64 {
        self.limits.after_timeout
    }

    #[napi]
    pub fn set_retry_count(&mut self, count: f64) -> js::Result<()> {
        self.scheduler.retries = retries(count)?;
        Ok(())
    }

    #[napi]
    pub fn disable_batching(&mut self) {
        self.scheduler.is_batching = false;
    }

    #[napi(catch_unwind)]
    pub fn add(
        &mut self,
        task: i64,
        kind: u32,
        is_large: bool,
        now: f64,
        retry_count: Option<f64>,
        run_timeout_ms: Option<f64>,
    ) -> js::Result<()> {
        let run_timeout = milliseconds("runTimeoutMs", run_timeout_ms, f64::INFINITY)?;
        self.scheduler.add(
            task,
            Task { kind, retries: retry_count.map(retries).transpose()?, run_timeout, is_large },
            now,
        );
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn cancel(&mut self, task: i64, now: f64) {
        self.scheduler.cancel(task, now);
    }

    #[napi(catch_unwind)]
    pub fn set_paused(&mut self, paused: bool) {
        self.scheduler.set_paused(paused);
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self, force: bool, now: f64) {
        self.scheduler.close(force, now);
    }

    #[napi(catch_unwind)]
    pub fn ready(&mut self, worker: u32, now: f64) {
        self.scheduler.ready(worker, now);
    }

    #[napi(catch_unwind)]
    pub fn unbound(&mut self, worker: u32, now: f64) {
        self.scheduler.unbound(worker, now);
    }

    #[napi(catch_unwind)]
    pub fn succeeded(&mut self, worker: u32, now: f64) -> bool {
        self.scheduler.finished(worker, Outcome::Done, now)
    }

    #[napi(catch_unwind)]
    pub fn failed(&mut self, worker: u32, bound: bool, non_retryable: bool, now: f64) {
        let outcome = match (bound, non_retryable) {
            (false, _) => Outcome::NotBound,
            (true, true) => Outcome::NonRetryable,
            (true, false) => Outcome::Failed,
        };
        self.scheduler.finished(worker, outcome, now);
    }

    #[napi(catch_unwind)]
    pub fn returned(&mut self, worker: u32, count: u32, now: f64) {
        self.scheduler.returned(worker, count as usize, now);
    }

    #[napi(catch_unwind)]
    pub fn exited(&mut self, worker: u32, signalled: bool, now: f64) {
        self.scheduler.exited(worker, signalled, now);
    }

    #[napi(catch_unwind)]
    pub fn expire(&mut self, now: f64) {
        self.scheduler.expire(now);
    }

    #[napi(catch_unwind)]
    pub fn next_deadline(&self, now: f64) -> f64 {
        self.scheduler.next_deadline(now)
    }

    #[napi(catch_unwind)]
    pub fn next_action(&mut self, now: f64) -> Option<PoolAction> {
        self.scheduler.next_action(now).map(|action| match action {
            Action::Spawn(worker) => PoolAction::Spawn { worker },
            Action::Run(worker, tasks) => PoolAction::Run { worker, tasks },
            Action::Recall(worker) => PoolAction::Recall { worker },
            Action::Interrupt { worker, task, overran } => PoolAction::Interrupt { worker, task, overran },
            Action::Unbind(worker) => PoolAction::Unbind { worker },
            Action::End(worker) => PoolAction::End { worker },
            Action::Kill(worker) => PoolAction::Kill { worker },
            Action::GiveUp { task, attempts, overran } => PoolAction::GiveUp { task, attempts, overran },
        })
    }

    #[napi(catch_unwind)]
    pub fn workers(&self) -> Vec<PoolWorker> {
        let describe = |(id, worker): (u32, &Worker)| {
            let state = match worker.state {
                State::Starting => "starting",
                State::Idle => "idle",
                State::Busy => "busy",
                State::Unbinding => "unbinding",
                State::Leaving => "leaving",
            };
            PoolWorker { worker: id, state: state.into(), kind: worker.kind, task: worker.tasks.front().copied() }
        };
        self.scheduler.workers().map(describe).collect()
    }
}

/// See `Tickets`.
#[napi]
pub struct PoolTickets(Option<Tickets>);

#[napi]
impl PoolTickets {
    /// The host creates the counter, and the worker opens it by its `path`.
    #[napi(constructor)]
    pub fn new(path: Option<String>) -> js::Result<Self> {
        let tickets = path.map_or_else(Tickets::create, |path| Tickets::open(path.as_ref()));
        Ok(tickets.map(Some).map(Self).map_err(|cause| Error::io("share a counter with a worker", cause))?)
    }

    #[napi(getter)]
    pub fn path(&self) -> Option<String> {
        Some(self.0.as_ref()?.path()?.to_string_lossy().into_owned())
    }

    /// Sets the count, and returns what it was.
    #[napi]
    pub fn replace(&self, count: u32) -> u32 {
        self.0.as_ref().map_or(0, |tickets| tickets.replace(count))
    }

    #[napi]
    pub fn take(&self) -> bool {
        self.0.as_ref().is_some_and(Tickets::take)
    }

    #[napi]
    pub fn close(&mut self) {
        self.0 = None;
    }
}

/// See `StartGuard`. On other systems it has no descriptor, and does nothing.
#[napi]
pub struct PoolStartGuard {
    #[cfg(target_os = "linux")]
    guard: Option<natives_pool::StartGuard>,
    /// For the process to inherit.
    #[napi(readonly)]
    pub descriptor: Option<i32>,
}

#[napi]
impl PoolStartGuard {
    #[napi(constructor)]
    pub fn new() -> js::Result<Self> {
        #[cfg(target_os = "linux")]
        return match natives_pool::StartGuard::new() {
            Ok(guard) => Ok(Self { descriptor: Some(guard.descriptor()), guard: Some(guard) }),
            Err(cause) => Err(Error::io("open a pipe", cause).into()),
        };
        #[cfg(not(target_os = "linux"))]
        Ok(Self { descriptor: None })
    }

    /// A sandbox that refuses this costs only the guard.
    #[napi]
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn arm(&self, pid: i32) {
        #[cfg(target_os = "linux")]
        if let Some(guard) = &self.guard {
            let _ = guard.arm(pid);
        }
    }

    #[napi]
    pub fn disarm(&mut self) {
        #[cfg(target_os = "linux")]
        if let Some(guard) = self.guard.take() {
            let _ = guard.disarm();
        }
    }
}

/// Kills this process and its group `graceMs` after the pipe `lifeline` closes.
#[napi(catch_unwind)]
pub fn follow_pool_host(lifeline: i32, grace_ms: f64) -> js::Result<()> {
    follow_host(lifeline, check::duration("graceMs", grace_ms)?)
        .map_err(|cause| Error::io("watch the pool's host", cause))?;
    Ok(())
}
