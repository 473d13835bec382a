//! fanotify's marks, as the watches of files.
//!
//! They have a limit of their own, which desktops leave high and few programs use. So inotify's watches, which are often
//! scarce, are left to folders and to the user's editor. This queue is a barrier too. Users have marks from Linux 5.13 on.

use std::{
    collections::HashSet,
    ffi::CString,
    hash::{BuildHasher, RandomState},
    io,
    os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
};

use super::quota::MARKS;
use crate::walk::Dir;

const CHANGES: u64 =
    libc::FAN_ATTRIB | libc::FAN_MODIFY | libc::FAN_CLOSE_WRITE | libc::FAN_MOVE_SELF | libc::FAN_DELETE_SELF;
/// Where an event has its file's handle: after its own fields, and those of the record that holds the handle.
const HANDLE_OFFSET: usize = size_of::<libc::fanotify_event_metadata>() + size_of::<libc::fanotify_event_info_fid>();

/// A mark can be removed only through a name of its file. So it stays until the file is deleted, or this is dropped.
#[derive(Default)]
pub struct Marks {
    /// It is opened for the first mark.
    events: Option<OwnedFd>,
    /// The system or the file system has refused, and would again.
    is_refused: bool,
    hasher: RandomState,
    numbers: HashSet<i64>,
}

impl Drop for Marks {
    fn drop(&mut self) {
        self.events = None;
        MARKS.give_back(self.numbers.len());
    }
}

impl Marks {
    pub fn has_room(&self) -> bool {
        !self.is_refused && MARKS.has_room_for_files()
    }

    /// Returns the number that the file's events will have. It is negative, unlike those of inotify.
    pub fn add(&mut self, dir: &Dir, name: &str) -> Option<i64> {
        if self.is_refused || !MARKS.take(false) {
            return None;
        }
        let marked = self.mark(dir, name);
        if !marked.as_ref().is_ok_and(|number| self.numbers.insert(*number)) {
            MARKS.give_back(1);
        }
        let is_about_file = |cause: &io::Error| matches!(cause.raw_os_error(), Some(libc::ENOENT | libc::EACCES));
        marked.inspect_err(|cause| self.is_refused = !is_about_file(cause)).ok()
    }

    fn mark(&mut self, dir: &Dir, name: &str) -> io::Result<i64> {
        let events = match &self.events {
            Some(events) => events,
            None => self.events.insert(open()?),
        };
        let (dir, name) = (dir.as_fd().as_raw_fd(), CString::new(name)?);
        // The handle's length, its type, and its bytes.
        let mut handle = [0u32; 2 + libc::MAX_HANDLE_SZ as usize / 4];
        handle[0] = libc::MAX_HANDLE_SZ as u32;
        // SAFETY: `name` ends in NUL, and `handle` is a `file_handle` with as much room as it says.
        checked(unsafe { libc::name_to_handle_at(dir, name.as_ptr(), handle.as_mut_ptr().cast(), &mut 0, 0) })?;
        let flags = libc::FAN_MARK_ADD | libc::FAN_MARK_DONT_FOLLOW;
        // SAFETY: both descriptors are open, and `name` ends in NUL.
        checked(unsafe { libc::fanotify_mark(events.as_raw_fd(), flags, CHANGES, dir, name.as_ptr()) })?;
        self.number_of(bytemuck::cast_slice(&handle)).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// `bytes` begins with a `file_handle`.
    fn number_of(&self, bytes: &[u8]) -> Option<i64> {
        let length = size_of::<libc::file_handle>() + u32::from_ne_bytes(*bytes.first_chunk()?) as usize;
        Some(self.hasher.hash_one(bytes.get(..length)?) as i64 | i64::MIN)
    }

    /// The numbers of the files that have changed. `None` if one may be missing.
    pub fn drain(&mut self) -> Option<Vec<i64>> {
        let Some(events) = &self.events else { return Some(Vec::new()) };
        let (mut changed, mut deleted, mut buffer) = (Vec::new(), Vec::new(), [0; 16 << 10]);
        // A writer that never pauses must not hold the search here.
        let most = rustix::io::ioctl_fionread(events).ok()? as usize / size_of::<libc::fanotify_event_metadata>();
        while changed.len() < most {
            let mut rest = match rustix::io::read(events, &mut buffer) {
                Err(rustix::io::Errno::AGAIN) => break,
                read => &buffer[..read.ok()?],
            };
            while let Some(length) = rest.first_chunk() {
                let (event, after) = rest.split_at_checked(u32::from_ne_bytes(*length) as usize)?;
                // An overflow of the queue has no handle.
                let number =
                    self.number_of(event.get(HANDLE_OFFSET..)?).filter(|known| self.numbers.contains(known))?;
                let mask = &event[std::mem::offset_of!(libc::fanotify_event_metadata, mask)..];
                if u64::from_ne_bytes(*mask.first_chunk()?) & libc::FAN_DELETE_SELF != 0 {
                    deleted.push(number);
                }
                changed.push(number);
                rest = after;
            }
        }
        MARKS.give_back(deleted.iter().filter(|number| self.numbers.remove(number)).count());
        Some(changed)
    }
}

fn open() -> io::Result<OwnedFd> {
    // A filter of system calls is likely to forbid this one, and that of a systemd service does so by killing the host.
    // SAFETY: it takes no pointer.
    if unsafe { libc::prctl(libc::PR_GET_SECCOMP) } > 0 {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // SAFETY: it takes no pointer.
    let events = unsafe { libc::fanotify_init(libc::FAN_CLOEXEC | libc::FAN_NONBLOCK | libc::FAN_REPORT_FID, 0) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    checked(events).map(|events| unsafe { OwnedFd::from_raw_fd(events) })
}

fn checked(returned: i32) -> io::Result<i32> {
    if returned < 0 { Err(io::Error::last_os_error()) } else { Ok(returned) }
}
