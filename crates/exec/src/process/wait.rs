//! What a caller can wait for in a running program, apart from its text.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use natives_base::{Error, Result, check, task::off_worker};
use tokio::{
    net::TcpStream,
    time::{sleep, timeout},
};

use super::input_wait;
use crate::output::Activity;

const MIN_POLL_PAUSE: Duration = Duration::from_millis(10);
/// Times the number of waits that poll.
const MAX_POLL_PAUSE: Duration = Duration::from_millis(25);
/// All waits together pause for this many times as long as they work.
const PAUSE_PER_COST: u32 = 200;
/// Output that has paused for this long has been passed on, and may have announced what is awaited.
const OUTPUT_LULL: Duration = Duration::from_millis(2);
const MAX_LULL_WAIT: Duration = Duration::from_millis(20);
/// Loopback answers at once, except that Windows tries a closed port again for two seconds.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(10);
/// A program that may not be inspected, such as `sudo`, gets this long to show a password prompt or to end.
const MAX_HIDDEN_TIME: Duration = Duration::from_secs(1);
/// A spinner is drawn again sooner than this, and a prompt is not.
const MIN_PROMPT_AGE: Duration = Duration::from_millis(250);

pub enum Condition {
    Idle(Duration),
    Port(u16),
    Input,
}

/// A program as a wait sees it.
pub struct Watched<'a> {
    pub pid: u32,
    pub activity: &'a Activity,
    /// The pipe or terminal that it reads, at a moment when we have nothing queued for it.
    pub input: &'a (dyn Fn() -> Option<Arc<PathBuf>> + Sync),
}

impl Condition {
    /// With neither number, it is `Input`.
    pub fn new(idle_ms: Option<f64>, port: Option<f64>) -> Result<Self> {
        Ok(match (idle_ms, port) {
            (Some(ms), _) => Self::Idle(check::duration("idleMs", ms)?),
            (_, Some(port)) => Self::Port(check::integer("port", port, 1..=u16::MAX.into())? as u16),
            _ => Self::Input,
        })
    }

    pub async fn wait(&self, program: Watched<'_>) -> Result<()> {
        match *self {
            Self::Idle(span) => program.activity.quiet_for(span).await,
            Self::Port(port) => {
                let mut pace = PollInterval::new();
                while !accepts(Ipv4Addr::LOCALHOST.into(), port).await
                    && !accepts(Ipv6Addr::LOCALHOST.into(), port).await
                {
                    pace.pause(program.activity).await;
                }
            }
            Self::Input => wait_for_input(program).await?,
        }
        Ok(())
    }
}

async fn accepts(host: IpAddr, port: u16) -> bool {
    let Ok(Ok(stream)) = timeout(CONNECT_TIMEOUT, TcpStream::connect((host, port))).await else { return false };
    // A socket that happens to be given the same port connects to itself. A reset leaves the port free for the server.
    let is_own = stream.local_addr().is_ok_and(|local| local.port() == port);
    if is_own {
        let _ = stream.set_zero_linger();
    }
    !is_own
}

async fn wait_for_input(Watched { pid, activity, input }: Watched<'_>) -> Result<()> {
    let unsupported = |cause| Error::new("ERR_UNSUPPORTED", format!("Failed to wait for input: {cause}"));
    if !input_wait::is_supported() {
        return Err(unsupported("this system does not tell what a process is waiting for"));
    }
    let (mut pace, mut was_blocked, mut last_seen) = (PollInterval::new(), false, Instant::now());
    loop {
        let is_blocked = match input() {
            Some(input) => {
                let open_line = activity.open_line(MIN_PROMPT_AGE);
                off_worker(move || input_wait::is_blocked_on(pid, &input, &open_line)).await?
            }
            None => Some(false),
        };
        match is_blocked {
            Some(true) if was_blocked => return Ok(()),
            Some(_) => last_seen = Instant::now(),
            None if last_seen.elapsed() < MAX_HIDDEN_TIME => {}
            None => return Err(unsupported("one of the processes may not be inspected")),
        }
        was_blocked = is_blocked == Some(true);
        if was_blocked {
            // Its prompt is taken in first. The second look rules out a wait for the terminal's answer to a query.
            let _ = timeout(MAX_LULL_WAIT, activity.quiet_for(OUTPUT_LULL)).await;
        } else {
            pace.pause(activity).await;
        }
    }
}

static POLLING_WAITS: AtomicU32 = AtomicU32::new(0);

/// Spaces the looks at what has no event, so that many waits cost no more than a few.
struct PollInterval {
    look_began: Instant,
    cost: Duration,
}

impl PollInterval {
    fn new() -> Self {
        POLLING_WAITS.fetch_add(1, Relaxed);
        Self { look_began: Instant::now(), cost: Duration::from_micros(100) }
    }

    async fn pause(&mut self, activity: &Activity) {
        // A look that was preempted says little about the next.
        self.cost = self.look_began.elapsed().min(self.cost * 5 / 4);
        let pause = (self.cost * PAUSE_PER_COST).min(MAX_POLL_PAUSE) * POLLING_WAITS.load(Relaxed);
        let announcement = async {
            activity.next_output().await;
            activity.quiet_for(MIN_POLL_PAUSE).await;
        };
        tokio::select! { () = sleep(pause.max(MIN_POLL_PAUSE)) => {}, () = announcement => {} }
        self.look_began = Instant::now();
    }
}

impl Drop for PollInterval {
    fn drop(&mut self) {
        POLLING_WAITS.fetch_sub(1, Relaxed);
    }
}
