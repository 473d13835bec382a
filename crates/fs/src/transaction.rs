//! Changes several files, all or none.
//!
//! New contents first go to temporary files, which is where a full disk or a stop is met. What follows is mostly
//! renames, each of which is taken back if a later one fails.

mod journal;

use std::{fs::File, io, path::Path};

use natives_base::{CancelToken, Result};

use self::journal::{Journal, failed_to_place, forbids_replacing};
use super::{
    ABSENT, PathLock, Snapshot, Staged, Version, copy_metadata, fenced, open_unless_link,
    snapshot::{check_still_real, stale},
    sys,
};

/// How often a call starts again because another program wrote the file while it worked.
const MAX_ATTEMPTS: usize = 5;

/// Runs `attempt` again while it is `ERR_STALE`. Each finds and confines its paths, locks them, takes its snapshots and commits.
pub fn run<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..MAX_ATTEMPTS {
        match attempt() {
            Err(error) if error.code == "ERR_STALE" => {}
            outcome => return outcome,
        }
    }
    attempt()
}

pub struct Write<'a> {
    /// Real.
    pub path: &'a Path,
    pub bytes: &'a [u8],
    /// What is at `path` now.
    pub old: Option<&'a Snapshot>,
    /// The file whose owner and mode the new one gets: `old`, or the source of a rename.
    pub like: Option<&'a Snapshot>,
    pub executable: Option<bool>,
}

pub struct Removal<'a> {
    pub path: &'a Path,
    /// Absent for a symbolic link.
    pub old: Option<&'a Snapshot>,
}

/// `found` is what is at `path`.
pub fn check_version(path: &Path, expected: &str, found: Option<&Snapshot>) -> Result<()> {
    match (expected, found) {
        (ABSENT, None) => Ok(()),
        (ABSENT, Some(_)) => Err(stale(path, "exists, but was expected to be absent")),
        (_, None) => Err(stale(path, "has been removed since it was read")),
        (_, Some(found)) if Version::of(&found.bytes) == expected => Ok(()),
        _ => Err(stale(path, "has changed since it was read")),
    }
}

pub fn commit(writes: &[Write], removals: &[Removal], lock: &PathLock, token: &CancelToken) -> Result<()> {
    fenced::check_targets(writes.iter().map(|write| write.path).chain(removals.iter().map(|gone| gone.path)))?;
    token.begin_changes()?;
    let staged = writes.iter().map(|write| stage(write, token)).collect::<Result<Vec<_>>>()?;
    let read =
        writes.iter().map(|write| (write.path, write.old)).chain(removals.iter().map(|gone| (gone.path, gone.old)));
    for (path, old) in read {
        match old {
            Some(old) => old.check_current(token)?,
            // A link that is to be removed is no real path itself.
            None => check_still_real(path.parent().unwrap_or(path))?,
        }
    }
    token.commit()?;

    Journal::apply_or_roll_back(writes, staged, removals, lock, token)
}

/// The new file under a temporary name, or `None` if it has to be written in place.
fn stage(write: &Write, token: &CancelToken) -> Result<Option<Staged>> {
    if let Some(old) = write.old {
        let is_read_only = || write.path.metadata().is_ok_and(|found| found.permissions().readonly());
        sys::check_writable(write.path).map_err(|cause| {
            failed_to_place(if is_read_only() { "write the read-only file" } else { "write" }, write.path)(cause)
        })?;
        if old.stamp.links > 1 {
            return Ok(None);
        }
    }
    let folder = write.path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(write.path);
    let set_permissions = write.like.map(|like| {
        |file: &File| {
            let like = open_unless_link(&like.path)?;
            match copy_metadata(&like, file) {
                // A copy of another user's file is the copier's.
                Err(_) if write.old.is_none() => {
                    file.set_permissions(like.metadata()?.permissions()).or_else(sys::unless_unsupported)
                }
                outcome => outcome,
            }
        }
    });
    let prepare = || {
        let (staged, file) = Staged::file(folder, write.bytes, set_permissions, token)?;
        // A disk without modes shows every file as a program, and refuses a change.
        let executable = write.executable.filter(|executable| *executable || write.like.is_some());
        executable.map_or(Ok(()), |executable| sys::set_executable(&file, executable))?;
        token.heartbeat().map_err(io::Error::other)?;
        sys::flush(&file)?;
        Ok(staged)
    };
    let outcome: io::Result<_> = prepare();
    token.heartbeat()?;
    // The failure may come of a link that has taken the file's place.
    if let (Err(_), Some(like)) = (&outcome, write.like) {
        like.check_current(token)?;
    }
    match outcome {
        Err(cause) if write.old.is_some() && forbids_replacing(&cause) => Ok(None),
        outcome => outcome.map(Some).map_err(failed_to_place("write", write.path)),
    }
}
