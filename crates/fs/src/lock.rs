//! Makes those who change one file take turns. An edit, a patch, a restore and an undo take both of these locks.

use std::{
    collections::HashSet,
    fs::{File, TryLockError},
    io,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use natives_base::{CancelToken, Result};
use parking_lot::{Condvar, Mutex};

use super::{Stamp, failed, is_missing, sys, without_verbatim_prefix};

const HEARTBEAT: Duration = Duration::from_millis(5);
const POLL: Duration = Duration::from_millis(1);
/// A lock on a user's file that is held for longer is taken to be another program's, which may keep it for good.
const MAX_WAIT_FOR_HOSTS: Duration = Duration::from_secs(2);
const MAX_WAIT_FOR_SCANNERS: Duration = Duration::from_millis(50);

static IN_USE: LazyLock<Mutex<HashSet<PathBuf>>> = LazyLock::new(Mutex::default);
static RELEASED: Condvar = Condvar::new();

/// Keeps the other calls of this process from some paths, whichever thread or link they come by.
pub struct PathLock<'a> {
    paths: &'a [PathBuf],
    /// So that many files that stay locked cost the call one long wait.
    has_given_up: AtomicBool,
}

impl<'a> PathLock<'a> {
    /// `paths` are real, and need not exist. They are taken all at once, so two calls never wait for each other.
    pub fn take(paths: &'a [PathBuf], token: &CancelToken) -> Result<Self> {
        let mut in_use = IN_USE.lock();
        while paths.iter().any(|path| in_use.contains(&*without_verbatim_prefix(path))) {
            token.heartbeat()?;
            RELEASED.wait_for(&mut in_use, HEARTBEAT);
        }
        in_use.extend(paths.iter().map(|path| without_verbatim_prefix(path).into_owned()));
        Ok(Self { paths, has_given_up: false.into() })
    }

    /// Makes other hosts wait for the file at one of its paths, which `open` gives. It goes ahead unlocked after two
    /// seconds, and where the file system has no locks to use.
    #[cfg(unix)]
    pub fn lock_file(
        &self,
        path: &Path,
        open: impl FnOnce() -> Result<File>,
        token: &CancelToken,
    ) -> Result<Option<LockedFile>> {
        let max_wait = if self.has_given_up.load(Relaxed) { Duration::ZERO } else { MAX_WAIT_FOR_HOSTS };
        let mut locked = LockedFile(open()?);
        let mut outcome = if sys::has_mandatory_locks(&locked) { Ok(()) } else { locked.wait(max_wait, token) };
        // NFS locks only for a descriptor that can write. Elsewhere, closing such a one would tell watchers of a change.
        if outcome.as_ref().is_err_and(|cause| matches!(cause.raw_os_error(), Some(libc::EBADF | libc::EIO))) {
            outcome = sys::reopen_to_write(path).map_or(Ok(()), |file| {
                locked = LockedFile(file);
                locked.wait(max_wait, token)
            });
        }
        token.heartbeat()?;
        match outcome {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => self.has_given_up.store(true, Relaxed),
            outcome => outcome.or_else(sys::unless_unsupported).map_err(failed("lock", path))?,
        }
        locked.if_still_at(path).map_err(failed("read", path))
    }

    /// A lock would also bar our own writes, and other programs' reads. It only waits for those who have the file open,
    /// and does so before the file is read, as they may be writing it.
    #[cfg(windows)]
    pub fn lock_file(
        &self,
        path: &Path,
        open: impl FnOnce() -> Result<File>,
        token: &CancelToken,
    ) -> Result<Option<LockedFile>> {
        let _ = self.when_free(token, || sys::open_to_delete(path));
        token.heartbeat()?;
        LockedFile(open()?).if_still_at(path).map_err(failed("read", path))
    }

    /// Tries `change` again while another program has the file open, as a virus scanner has each new one for a moment.
    pub fn when_free<T>(&self, token: &CancelToken, mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        let began = Instant::now();
        loop {
            let max_wait = if self.has_given_up.load(Relaxed) { MAX_WAIT_FOR_SCANNERS } else { MAX_WAIT_FOR_HOSTS };
            match change() {
                Err(cause) if sys::is_held_open(&cause) && began.elapsed() >= max_wait => {
                    self.has_given_up.store(true, Relaxed);
                    return Err(cause);
                }
                Err(cause) if sys::is_held_open(&cause) => token.heartbeat().map_err(io::Error::other)?,
                outcome => return outcome,
            }
            std::thread::sleep(HEARTBEAT);
        }
    }
}

impl Drop for PathLock<'_> {
    fn drop(&mut self) {
        let mut in_use = IN_USE.lock();
        for path in self.paths {
            in_use.remove(&*without_verbatim_prefix(path));
        }
        if in_use.is_empty() {
            in_use.shrink_to_fit();
        }
        RELEASED.notify_all();
    }
}

/// An open file that other hosts wait for.
///
/// What takes one gives `None` if `path` names another file by the time the lock is had, as its holder may have replaced
/// or removed it. The caller then opens the path again.
pub struct LockedFile(File);

impl LockedFile {
    /// For a lock file of ours. It fails with `WouldBlock` after `max_wait`.
    pub fn within(max_wait: Duration, file: File, path: &Path, token: &CancelToken) -> io::Result<Option<Self>> {
        let locked = Self(file);
        locked.wait(max_wait, token)?;
        locked.if_still_at(path)
    }

    /// A blocking `flock` could not be stopped.
    fn wait(&self, max_wait: Duration, token: &CancelToken) -> io::Result<()> {
        let began = Instant::now();
        loop {
            match self.try_lock() {
                Err(TryLockError::WouldBlock) if began.elapsed() < max_wait => {}
                outcome => return Ok(outcome?),
            }
            token.heartbeat().map_err(io::Error::other)?;
            std::thread::sleep(POLL);
        }
    }

    /// On Windows there is no lock to keep, and an open file would be in the way of its own replacement.
    pub fn keep_lock(self) -> Option<Self> {
        cfg!(unix).then_some(self)
    }

    fn if_still_at(self, path: &Path) -> io::Result<Option<Self>> {
        match Stamp::behind_links(path) {
            Err(cause) if is_missing(&cause) => Ok(None),
            named => Ok((named?.id == Stamp::of(&self)?.id).then_some(self)),
        }
    }
}

impl Deref for LockedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

/// Closing would not do while a child that is being started shares the descriptor.
impl Drop for LockedFile {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
