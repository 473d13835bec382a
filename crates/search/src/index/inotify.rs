//! inotify. The kernel queues an event before the call that caused it returns, so reading the queue to its end is a
//! barrier, and needs no cookie file.

mod fanotify;
mod quota;

use std::{
    any::Any,
    collections::{HashMap, hash_map::Entry},
    fs::{self, File},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::fs::MetadataExt,
    },
    path::Path,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
};

use self::{fanotify::Marks, quota::WATCHES};
use super::event::{Change, Event};
use crate::walk::Dir;

/// No watch is one-shot, because gVisor freezes when such a watch's file is deleted.
const ITSELF: WatchFlags = WatchFlags::ATTRIB.union(WatchFlags::DELETE_SELF).union(WatchFlags::MOVE_SELF);
/// A write through a mapping shows only when it is closed.
const FILE: WatchFlags = ITSELF.union(WatchFlags::MODIFY).union(WatchFlags::CLOSE_WRITE);
const FOLDER: WatchFlags = FILE.union(WatchFlags::CREATE).union(WatchFlags::DELETE).union(WatchFlags::MOVE);
/// How long to ask for no watch once other programs have used them all.
const PAUSE_WHEN_FULL: Duration = Duration::from_secs(10);

/// What a watch's events are reported with.
pub type Subject = Weak<dyn Any + Send + Sync>;

/// Ends when it is dropped.
pub struct Watch {
    pub number: i64,
    pub generation: u32,
    watcher: Weak<Watcher>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some(watcher) = self.watcher.upgrade() else { return };
        let mut table = watcher.table.lock();
        table.subjects.remove(&self.number);
        if self.number >= 0 {
            let _ = inotify::remove_watch(&watcher.events, self.number as i32);
            WATCHES.give_back(1);
        }
    }
}

#[derive(Default)]
struct Table {
    /// A folder's comes with its path.
    subjects: HashMap<i64, (Subject, Option<Arc<str>>)>,
    was_full: Option<Instant>,
    marks: Marks,
}

/// Its field comes after the descriptor's, so the kernel has ended the watches by now.
impl Drop for Table {
    fn drop(&mut self) {
        WATCHES.give_back(self.subjects.keys().filter(|number| **number >= 0).count());
    }
}

pub struct Watcher {
    pub generation: u32,
    events: OwnedFd,
    table: Mutex<Table>,
    mount_table: File,
    root: String,
    mounts: Vec<String>,
}

impl Watcher {
    pub fn new(root: &Path, generation: u32) -> Option<Arc<Self>> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let mount_table = File::open("/proc/self/mounts").ok()?;
        let root = root.to_string_lossy().replace('\\', r"\134").replace(' ', r"\040");
        Some(Arc::new(Self {
            generation,
            events,
            table: Mutex::default(),
            mount_table,
            mounts: mounts_below(&root),
            root,
        }))
    }

    pub fn watches(&self) -> usize {
        self.table.lock().subjects.len()
    }

    pub fn has_room_for_files(&self) -> bool {
        let table = self.table.lock();
        table.marks.has_room() || (!table.is_paused() && WATCHES.has_room_for_files())
    }

    /// Watches the very folder that is open, whatever has become of `path`.
    pub fn watch_folder(self: &Arc<Self>, dir: &Dir, path: &str, subject: Subject) -> Option<Watch> {
        self.add(dir, "", FOLDER, subject, Some(path))
    }

    pub fn watch_file(self: &Arc<Self>, dir: &Dir, name: &str, subject: Subject) -> Option<Watch> {
        self.add(dir, name, FILE | WatchFlags::DONT_FOLLOW, subject, None)
    }

    fn add(
        self: &Arc<Self>,
        dir: &Dir,
        name: &str,
        flags: WatchFlags,
        subject: Subject,
        path: Option<&str>,
    ) -> Option<Watch> {
        // Under the lock, so that the watch's first event finds its subject.
        let mut table = self.table.lock();
        let number = if let Some(mark) = path.is_none().then(|| table.marks.add(dir, name)).flatten() {
            mark
        } else if !table.is_paused() && WATCHES.take(path.is_some()) {
            let target = format!("/proc/self/fd/{}/{name}", dir.as_fd().as_raw_fd());
            let added = inotify::add_watch(&self.events, target, flags | WatchFlags::MASK_ADD).map(i64::from);
            if added == Err(rustix::io::Errno::NOSPC) {
                table.was_full = Some(Instant::now());
            }
            if !added.is_ok_and(|number| !table.subjects.contains_key(&number)) {
                WATCHES.give_back(1);
            }
            added.ok()?
        } else {
            return None;
        };
        // An inode that is watched under another name keeps that subject.
        let Entry::Vacant(slot) = table.subjects.entry(number) else { return None };
        slot.insert((subject, path.map(Into::into)));
        Some(Watch { number, generation: self.generation, watcher: Arc::downgrade(self) })
    }

    /// Reports every event so far. Returns false if something may have changed unreported.
    pub fn drain(&self, report: &mut dyn FnMut(Subject, Event)) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(&self.events, &mut buffer);
        // A writer that never pauses must not hold the search here.
        let Ok(mut unread) = rustix::io::ioctl_fionread(&self.events) else { return false };
        while unread > 0 || !events.is_buffer_empty() {
            let event = match events.next() {
                Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => event,
                Err(rustix::io::Errno::AGAIN) => break,
                _ => return false,
            };
            let name = event.file_name().map(|name| name.to_string_lossy());
            unread = unread.saturating_sub(size_of::<libc::inotify_event>() as u64);
            let Some((subject, folder)) = self.table.lock().subjects.get(&event.wd().into()).cloned() else { continue };
            let event = match (folder, &name) {
                (None, _) => Event::File(event.wd().into()),
                (Some(_), None) if event.events().contains(ReadFlags::ATTRIB) => Event::Attributes,
                (Some(_), None) => Event::Gone,
                (Some(folder), Some(name)) => Event::Entry(name, change(&event, Path::new(&*folder), name)),
            };
            report(subject, event);
        }
        let Some(changed) = self.table.lock().marks.drain() else { return false };
        for number in changed {
            let Some((subject, _)) = self.table.lock().subjects.get(&number).cloned() else { continue };
            report(subject, Event::File(number));
        }
        // Mounting over a folder sends it no event.
        let changed = poll(&mut [PollFd::new(&self.mount_table, PollFlags::PRI)], Some(&Timespec::default()));
        changed == Ok(0) || mounts_below(&self.root) == self.mounts
    }
}

impl Table {
    fn is_paused(&self) -> bool {
        self.was_full.is_some_and(|then| then.elapsed() < PAUSE_WHEN_FULL)
    }
}

fn change(event: &inotify::Event, folder: &Path, name: &str) -> Change {
    let links = || folder.join(name).symlink_metadata().map_or(0, |meta| meta.nlink());
    match event.events() {
        flags if flags.contains(ReadFlags::ISDIR) && flags.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) => {
            Change::FolderArrived
        }
        flags if flags.contains(ReadFlags::CREATE) => Change::Created { links: links() },
        flags if flags.contains(ReadFlags::MOVED_TO) => Change::MovedTo { number: event.cookie(), links: links() },
        flags if flags.contains(ReadFlags::MOVED_FROM) => Change::MovedFrom(event.cookie()),
        flags if flags.contains(ReadFlags::DELETE) => Change::Deleted,
        flags if flags.contains(ReadFlags::MODIFY) => Change::Written { is_open: Some(true) },
        flags if flags.contains(ReadFlags::CLOSE_WRITE) => Change::Written { is_open: Some(false) },
        _ => Change::Written { is_open: None },
    }
}

fn mounts_below(root: &str) -> Vec<String> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    String::from_utf8_lossy(&table).lines().filter(|line| line.contains(root)).map(str::to_owned).collect()
}

/// Lets searches and the host go first. Threads that this one starts inherit it.
pub fn lower_thread_priority() {
    let _ = rustix::process::nice(10);
}
