//! Cooperative cancellation: one stop reason, set once.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst, fence},
    },
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use crate::{Error, Fence, Result, check};

/// Longer timeouts count as none, so that no clock arithmetic can overflow.
const MAX_TIMEOUT: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AbortReason {
    Signal,
    Timeout,
    User,
}

impl From<AbortReason> for Error {
    #[cold]
    fn from(reason: AbortReason) -> Self {
        let code = if reason == AbortReason::Timeout { "ETIMEDOUT" } else { "ABORT_ERR" };
        Error::new(code, format!("Aborted: {reason:?}"))
    }
}

#[derive(Default)]
struct State {
    /// `None` once the work has committed.
    reason: OnceLock<Option<AbortReason>>,
    has_begun_changes: AtomicBool,
    deadline: OnceLock<Instant>,
    fence: OnceLock<Arc<Fence>>,
    parent: Option<Arc<State>>,
    /// Wakes `wait`. The reason is always set first.
    wake: CancellationToken,
}

impl State {
    #[inline]
    fn reason(&self) -> Option<AbortReason> {
        if let Some(reason) = self.reason.get() {
            return *reason;
        }
        if let Some(reason) = self.parent.as_deref().and_then(State::reason) {
            return self.stop(reason);
        }
        self.deadline
            .get()
            .filter(|deadline| Instant::now() >= **deadline)
            .and_then(|_| self.stop(AbortReason::Timeout))
    }

    fn stop(&self, reason: AbortReason) -> Option<AbortReason> {
        let first = (*self.reason.get_or_init(|| Some(reason)))?;
        self.wake.cancel();
        Some(first)
    }

    fn deadline(&self) -> Option<Instant> {
        self.deadline.get().copied().or_else(|| self.parent.as_deref()?.deadline())
    }
}

/// The side that stops the work.
#[derive(Clone, Default)]
pub struct AbortToken(Arc<State>);

impl AbortToken {
    /// Returns the reason that won. A deadline that passed unnoticed still came first.
    pub fn abort(&self, reason: AbortReason) -> AbortReason {
        self.0.reason().or_else(|| self.0.stop(reason)).unwrap_or(reason)
    }
}

/// The side that the work polls or awaits.
#[derive(Clone, Default)]
pub struct CancelToken(Arc<State>);

/// A passive token, for work that nothing stops.
impl From<()> for CancelToken {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl CancelToken {
    /// Starts the clock. The token also stops when `signal` is aborted.
    pub fn new(timeout_ms: Option<f64>, signal: Option<AbortToken>) -> Result<Self> {
        let state = signal.unwrap_or_default().0;
        let timeout = timeout_ms.map(|ms| check::duration("timeoutMs", ms)).transpose()?;
        if let Some(timeout) = timeout.filter(|timeout| *timeout < MAX_TIMEOUT) {
            state.deadline.get_or_init(|| Instant::now() + timeout);
        }
        Ok(Self(state))
    }

    /// A token that stops with this one, and can also be stopped alone.
    pub fn child(&self) -> Self {
        Self(Arc::new(State { parent: Some(self.0.clone()), wake: self.0.wake.child_token(), ..State::default() }))
    }

    /// A token of its own that has the same deadline.
    pub fn with_deadline_alone(&self) -> Self {
        Self(Arc::new(State {
            deadline: self.0.deadline().map(OnceLock::from).unwrap_or_default(),
            ..State::default()
        }))
    }

    /// The tasks that are started with this very token then run inside `fence`.
    pub fn set_fence(&self, fence: Arc<Fence>) {
        self.0.fence.get_or_init(|| fence);
    }

    pub(crate) fn fence(&self) -> Option<Arc<Fence>> {
        self.0.fence.get().cloned()
    }

    pub fn abort_token(&self) -> AbortToken {
        AbortToken(self.0.clone())
    }

    #[inline]
    pub fn reason(&self) -> Option<AbortReason> {
        self.0.reason()
    }

    /// Call this in every loop over input of outside size. It costs an atomic load, and a clock read with a timeout.
    #[inline]
    pub fn heartbeat(&self) -> Result<()> {
        self.reason().map_or(Ok(()), |reason| Err(reason.into()))
    }

    /// From here on a stopped call waits for its work, which has files to clean up or a change to report.
    pub fn begin_changes(&self) -> Result<()> {
        self.0.has_begun_changes.store(true, SeqCst);
        // With the fence below: either the work sees the stop, or the stopper sees this.
        fence(SeqCst);
        self.heartbeat()
    }

    pub fn has_begun_changes(&self) -> bool {
        fence(SeqCst);
        self.0.has_begun_changes.load(SeqCst)
    }

    /// The point of no return: unless the token has stopped by now, it never will. Do not `wait` on it afterwards.
    pub fn commit(&self) -> Result<()> {
        self.heartbeat()?;
        self.0.reason.get_or_init(|| None);
        self.heartbeat()
    }

    /// Passes on a failure, unless it is this token's stop. For work that has a partial result to return.
    pub fn unless_stopped(&self, outcome: Result<()>) -> Result<()> {
        if outcome == self.heartbeat() { Ok(()) } else { outcome }
    }

    /// Resolves when the token stops. Safe to drop in `select!`.
    pub async fn wait(&self) -> AbortReason {
        loop {
            if let Some(reason) = self.reason() {
                return reason;
            }
            let woken = self.0.wake.cancelled();
            match self.0.deadline() {
                Some(deadline) => drop(tokio::time::timeout_at(deadline.into(), woken).await),
                None => woken.await,
            }
        }
    }

    /// Runs `work` until it ends or the token stops.
    pub async fn race<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            reason = self.wait() => Err(reason.into()),
            value = work => Ok(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{AbortReason::*, *};

    #[test]
    fn racing_aborts_agree_on_one_reason() {
        for _ in 0..300 {
            let token = CancelToken::from(());
            let winners = std::thread::scope(|scope| {
                let token = &token;
                [Signal, Timeout, User]
                    .map(|reason| scope.spawn(move || token.abort_token().abort(reason)))
                    .map(|thread| thread.join().ok())
            });
            assert_eq!(winners, [token.reason(); 3]);
        }
    }

    #[test]
    fn an_unnoticed_deadline_beats_a_later_signal() {
        let signal = AbortToken::default();
        let token = CancelToken::new(Some(0.0), Some(signal.clone())).unwrap();
        assert_eq!(signal.abort(Signal), Timeout);
        assert_eq!(token.heartbeat().unwrap_err().code, "ETIMEDOUT");
    }

    #[test]
    fn a_child_stops_with_its_parent_and_not_the_reverse() {
        let parent = CancelToken::from(());
        let (first, second) = (parent.child(), parent.child());
        first.abort_token().abort(User);
        assert_eq!(parent.reason(), None);
        parent.abort_token().abort(Signal);
        assert_eq!((first.reason(), second.reason()), (Some(User), Some(Signal)));
    }

    #[tokio::test]
    async fn wait_wakes_on_a_deadline_and_on_an_abort() {
        assert_eq!(CancelToken::new(Some(2.0), None).unwrap().child().wait().await, Timeout);
        let token = CancelToken::from(());
        let child = token.child();
        let (reason, _) = tokio::join!(child.wait(), async { token.abort_token().abort(User) });
        assert_eq!(reason, User);
    }
}
