//! A thread of the host's for each tree, which performs the calls that the filter sends it.
//!
//! It never lets the kernel go on with a call that it has judged, as another thread could change the arguments in between. A
//! command can keep only its own supervisor busy.

mod attributes;
mod caller;
mod connect;
mod listen;
mod notification;
mod sockets;

use std::{
    os::fd::OwnedFd,
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
    io::Errno,
};

pub use self::sockets::Sockets;
use self::{
    caller::Caller,
    notification::{Answer, Call, Notifications},
};
use super::{files::Files, network::Network, refusal_log::RefusalLog};

const MAX_WAITING_CALLS: usize = 256;
/// How often a connection that is waited for is tried, and the copies of sockets are swept.
const TICK: Duration = Duration::from_millis(10);

pub struct Supervisor {
    notifications: Notifications,
    files: Arc<Files>,
    network: Arc<Network>,
    log: Arc<RefusalLog>,
}

impl Supervisor {
    pub fn new(listener: OwnedFd, files: Arc<Files>, network: Arc<Network>, log: Arc<RefusalLog>) -> Self {
        Self { notifications: Notifications::new(listener), files, network, log }
    }

    /// Returns when no process is left.
    pub fn run(self) {
        let (mut waiting, mut last_tick) = (Vec::new(), Instant::now());
        loop {
            let has_chores = !waiting.is_empty() || self.network.sockets.count() > 0;
            let pause = has_chores.then_some(Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() });
            let mut watched = [PollFd::new(&self.notifications, PollFlags::IN)];
            let _ = poll(&mut watched, pause.as_ref());
            let events = watched[0].revents();
            if events.contains(PollFlags::IN) {
                self.notifications.receive().into_iter().for_each(|call| self.answer(call, false, &mut waiting));
            } else if events.intersects(PollFlags::HUP | PollFlags::NVAL) {
                self.network.sockets.sweep();
                return;
            }
            if has_chores && last_tick.elapsed() >= TICK {
                std::mem::take(&mut waiting).into_iter().for_each(|call| self.answer(call, true, &mut waiting));
                self.network.sockets.sweep();
                last_tick = Instant::now();
            }
        }
    }

    fn answer(&self, call: Call, again: bool, waiting: &mut Vec<Call>) {
        let sockets = &self.network.sockets;
        let answer = match call.number {
            libc::SYS_connect => self.connect(&call, again),
            libc::SYS_listen => self.listen(&call),
            libc::SYS_socket => sockets.make(&call, &self.notifications),
            libc::SYS_bind => {
                sockets.sweep();
                Ok(Answer::Continue)
            }
            libc::SYS_ioctl => self.open_terminal_peer(&call),
            _ => self.change_attributes(&call),
        };
        match answer {
            Ok(Answer::Later) if waiting.len() < MAX_WAITING_CALLS => waiting.push(call),
            Ok(Answer::Later) => self.notifications.answer(&call, Err(Errno::AGAIN)),
            answer => self.notifications.answer(&call, answer),
        }
    }

    /// The other end of a terminal that the caller has made. `/dev/pts` is closed, as it has the user's terminals too.
    fn open_terminal_peer(&self, call: &Call) -> Result<Answer, Errno> {
        let index =
            || Caller(call.thread).number_in(&format!("fdinfo/{}", call.int(0)), "tty-index:").ok_or(Errno::NOTTY);
        let (first_seen, asked) = (index()?, OFlags::from_bits_truncate(call.int(2) as u32));
        let flags = asked & (OFlags::RWMODE | OFlags::NONBLOCK) | OFlags::NOCTTY | OFlags::CLOEXEC;
        let peer = rustix::fs::open(format!("/dev/pts/{first_seen}"), flags, Mode::empty())?;
        // The number may have passed to a stranger's terminal before we opened it, but cannot while we hold it.
        if index()? != first_seen {
            return Err(Errno::IO);
        }
        self.notifications.answer_with(call, &peer, asked.contains(OFlags::CLOEXEC)).map(|_| Answer::Sent)
    }
}
