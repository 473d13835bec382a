//! Tells sites that something has changed.
//!
//! The process has one inotify instance, since a user has only 128 and closing one takes over 10 ms. An event only sets
//! a flag, so a flood of them takes no memory.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use rustix::{
    event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

use super::folder::path_of;

/// The kernel's default for the length of the queue.
const MAX_EVENTS_AT_ONCE: usize = 16384;
pub const POLL_PERIOD: Duration = Duration::from_millis(200);

static HUB: LazyLock<Option<Hub>> = LazyLock::new(|| {
    let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).ok()?;
    Some(Hub { inotify, bell, routes: Mutex::default() })
});

struct Hub {
    inotify: OwnedFd,
    /// Wakes the thread that waits.
    bell: OwnedFd,
    /// By watch descriptor. It is locked during a read, so that an empty queue means that all flags are set.
    routes: Mutex<HashMap<i32, Vec<Route>>>,
}

struct Route {
    changed: Arc<AtomicBool>,
    interest: Interest,
}

#[derive(PartialEq)]
pub enum Interest {
    /// A file has a watch of its own, which also sees writes through its other hard links.
    Content,
    Entry(OsString),
    Entries(&'static [&'static str]),
    EntriesExcept(&'static [&'static str]),
}

impl Interest {
    fn flags(&self) -> WatchFlags {
        use WatchFlags as Flags;
        match self {
            Self::Content => Flags::MODIFY | Flags::CLOSE_WRITE | Flags::ATTRIB,
            _ => Flags::CREATE | Flags::DELETE | Flags::MOVE | Flags::MOVE_SELF,
        }
    }

    fn covers(&self, name: &[u8]) -> bool {
        let is_in = |names: &[&str]| names.iter().any(|known| known.as_bytes() == name);
        match self {
            Self::Content => true,
            Self::Entry(entry) => entry.as_bytes() == name,
            Self::Entries(names) => is_in(names),
            Self::EntriesExcept(names) => !is_in(names),
        }
    }
}

/// The watches of one site, which end when it is dropped.
pub struct Subscription {
    changed: Arc<AtomicBool>,
    watches: HashSet<i32>,
    /// Those of the scan before, until this one has asked for them again.
    former: HashSet<i32>,
    /// Whether a change may come with no event.
    pub is_blind: bool,
}

impl Subscription {
    pub fn new() -> Self {
        Self { changed: Arc::new(true.into()), watches: HashSet::new(), former: HashSet::new(), is_blind: false }
    }

    pub fn has_changed(&self) -> bool {
        self.changed.load(Ordering::SeqCst)
    }

    /// Keeps the watches that `scan` adds, and no others.
    pub fn renew(&mut self, scan: impl FnOnce(&mut Self)) {
        self.changed.store(false, Ordering::SeqCst);
        (self.former, self.is_blind) = (std::mem::take(&mut self.watches), false);
        scan(self);
        let Some(hub) = &*HUB else { return };
        let mut routes = hub.routes.lock();
        for watch in self.former.drain() {
            let Some(list) = routes.get_mut(&watch) else { continue };
            list.retain(|route| !Arc::ptr_eq(&route.changed, &self.changed));
            if list.is_empty() {
                routes.remove(&watch);
                let _ = inotify::remove_watch(&hub.inotify, watch);
            }
        }
    }

    pub fn add(&mut self, fd: impl AsFd, interest: Interest) {
        let added = HUB.as_ref().and_then(|hub| {
            let mut routes = hub.routes.lock();
            // To replace a mask, the kernel clears it for a moment, and would lose an event.
            let watch = inotify::add_watch(&hub.inotify, path_of(fd), interest.flags() | WatchFlags::MASK_ADD).ok()?;
            let list = routes.entry(watch).or_default();
            if !list.iter().any(|route| Arc::ptr_eq(&route.changed, &self.changed) && route.interest == interest) {
                list.push(Route { changed: self.changed.clone(), interest });
            }
            self.former.remove(&watch);
            Some(self.watches.insert(watch))
        });
        self.is_blind |= added.is_none();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if !self.watches.is_empty() {
            self.renew(|_| {});
        }
    }
}

impl Hub {
    /// Sets the flags for the events so far, and says whether there were any to set.
    fn read(&self) -> bool {
        let (routes, mut buffer, mut has_set) = (self.routes.lock(), [MaybeUninit::uninit(); 4096], false);
        let mut set = |route: &Route| has_set |= !route.changed.swap(true, Ordering::SeqCst);
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        for _ in 0..MAX_EVENTS_AT_ONCE {
            let Ok(event) = reader.next() else { return has_set };
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                break;
            }
            let matters = |route: &&Route| event.file_name().is_none_or(|name| route.interest.covers(name.to_bytes()));
            routes.get(&event.wd()).into_iter().flatten().filter(matters).for_each(&mut set);
        }
        // Events are lost or unread, and may be anyone's.
        routes.values().flatten().for_each(set);
        has_set
    }
}

/// Once it returns, every change so far shows in `has_changed`. With no event, that is one system call.
pub fn take_pending() {
    // They may be for other sites than the caller's.
    if HUB.as_ref().is_some_and(Hub::read) {
        wake();
    }
}

pub fn wake() {
    if let Some(hub) = &*HUB {
        let _ = rustix::io::write(&hub.bell, &1u64.to_ne_bytes());
    }
}

/// Waits for events or for `wake`, and for at most `POLL_PERIOD` if `is_polling`.
pub fn wait(is_polling: bool) {
    let Some(hub) = &*HUB else { return std::thread::sleep(POLL_PERIOD) };
    let timeout = Timespec::try_from(POLL_PERIOD).ok().filter(|_| is_polling);
    let _ = poll(&mut [&hub.inotify, &hub.bell].map(|fd| PollFd::new(fd, PollFlags::IN)), timeout.as_ref());
    let _ = rustix::io::read(&hub.bell, &mut [0; 8]);
    hub.read();
}
