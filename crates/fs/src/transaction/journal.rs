//! The part of a transaction that is past stopping: the renames, and their way back.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use natives_base::{CancelToken, Error, Result};

use super::{Removal, Write};
use crate::{
    PathLock, Snapshot, Staged, failed, fenced, folded, is_missing, overwrite,
    snapshot::{being_changed, stale},
    sys,
};

enum Done<'a> {
    MovedAside { path: &'a Path, aside: Staged },
    MadeFolder(PathBuf),
    RemovedFolder(PathBuf),
    Created(&'a Path),
    Overwrote(&'a Write<'a>, &'a Snapshot),
}

pub struct Journal<'a> {
    done: Vec<Done<'a>>,
    lock: &'a PathLock<'a>,
    token: &'a CancelToken,
}

impl<'a> Journal<'a> {
    pub fn apply_or_roll_back(
        writes: &'a [Write],
        staged: Vec<Option<Staged>>,
        removals: &'a [Removal],
        lock: &'a PathLock,
        token: &'a CancelToken,
    ) -> Result<()> {
        let mut journal = Self { done: Vec::new(), lock, token };
        let Err(mut error) = journal.apply(writes, staged, removals) else { return Ok(()) };
        while let Some(step) = journal.done.pop() {
            if let Err(failure) = journal.roll_back(step) {
                // Not a failure after which the call may simply start again.
                error = Error::new(
                    failure.code,
                    format!("{error}. Taking back the other changes failed too. {}", failure.message),
                );
            }
        }
        Err(error)
    }

    fn apply(&mut self, writes: &'a [Write], staged: Vec<Option<Staged>>, removals: &'a [Removal]) -> Result<()> {
        let written: BTreeSet<_> = writes.iter().map(|write| write.path).collect();
        let folder_of = |path: &'a Path| path.ancestors().find(|folder| written.contains(folder));
        let becomes_folder = |path: &'a Path| written.range(path..).next().is_some_and(|below| below.starts_with(path));
        // Where letter case is ignored, the new name `A` is taken until `a` is gone.
        let is_taken = |write: &&Write| !removals.is_empty() && write.old.is_none() && write.path.is_file();
        let taken: HashSet<_> = writes.iter().filter(is_taken).map(|write| folded(write.path)).collect();
        // A file that is renamed keeps its old name until it has the new one, in case the host is killed in between.
        let (in_the_way, others): (Vec<_>, Vec<_>) = (removals.iter().map(|removal| removal.path))
            .partition(|path| folder_of(path).is_some() || becomes_folder(path) || taken.contains(&folded(path)));
        for path in in_the_way {
            // A folder that gives way to a file has to be left empty.
            self.move_aside(path, folder_of(path).unwrap_or(path))?;
        }
        let mut steps: Vec<_> = writes.iter().zip(staged).zip(renames_before(writes)).collect();
        // What is likeliest to fail goes first, and what is hardest to take back goes last.
        steps.sort_by_key(|((write, staged), renames)| (*renames, staged.is_some(), write.old.is_some()));
        for ((write, staged), _) in steps {
            match (write.old, staged) {
                (Some(old), staged) => {
                    self.replace(write, old, staged).map_err(failed_to_place("write", write.path))?;
                    self.done.push(Done::Overwrote(write, old));
                }
                (None, Some(staged)) => self.create(write.path, staged, &written)?,
                (None, None) => return Err(Error::internal("A new file was not staged")),
            }
        }
        others.into_iter().try_for_each(|path| self.move_aside(path, path))
    }

    fn when_free<T>(&self, change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        self.lock.when_free(self.token, change)
    }

    /// Gives the file at `path` a temporary name next to `beside`.
    fn move_aside(&mut self, path: &'a Path, beside: &Path) -> Result<()> {
        let moved = self.when_free(|| Staged::moved_from(path, beside.parent().unwrap_or(beside)));
        self.done.push(Done::MovedAside { path, aside: moved.map_err(failed("remove", path))? });
        Ok(())
    }

    fn replace(&self, write: &Write, old: &Snapshot, staged: Option<Staged>) -> io::Result<()> {
        if let Some(mut staged) = staged {
            // Whoever makes us wait may be writing the file.
            let rename =
                || if old.has_been_written() { Err(ErrorKind::NotFound.into()) } else { staged.replace(write.path) };
            match self.when_free(rename) {
                Err(cause) if forbids_replacing(&cause) => {}
                outcome => return outcome,
            }
        }
        overwrite(write.path, &old.bytes, write.bytes, write.executable)
    }

    fn create(&mut self, path: &'a Path, mut staged: Staged, written: &BTreeSet<&Path>) -> Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            match fenced::create_dir(folder) {
                Ok(()) => self.done.push(Done::MadeFolder(folder.into())),
                Err(_) if folder.is_dir() => {}
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    return Err(Error::new("ENOTDIR", format!("{} is a file, not a folder", folder.display())));
                }
                Err(cause) => return Err(failed("create", folder)(cause)),
            }
        }
        if path.is_dir() {
            let mut removed = Vec::new();
            let outcome = remove_empty_folders(path, &mut removed);
            self.done.extend(removed.into_iter().map(Done::RemovedFolder));
            outcome.map_err(|_| Error::new("EISDIR", format!("{} is a folder, not a file", path.display())))?;
        }
        match self.when_free(|| staged.create(path)) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Err(name_is_taken(path, written)),
            Err(cause) if is_missing(&cause) && staged.exists() && path.parent().is_some_and(Path::is_dir) => {
                return Err(Error::new(
                    "EINVAL",
                    format!("This disk allows no file by the name of {}", path.display()),
                ));
            }
            outcome => outcome.map_err(failed_to_place("create", path))?,
        }
        self.done.push(Done::Created(path));
        Ok(())
    }

    fn roll_back(&self, step: Done) -> Result<()> {
        match step {
            Done::MovedAside { path, mut aside } => self.when_free(|| aside.replace(path)).map_err(|cause| {
                Error::io(format_args!("move {} back to {}", aside.keep().display(), path.display()), cause)
            }),
            // Another call may have put a file in it by now.
            Done::MadeFolder(folder) => fenced::remove_dir(&folder).or(Ok(())),
            Done::RemovedFolder(folder) => fenced::create_dir(&folder).map_err(failed("restore", &folder)),
            Done::Created(path) => match self.when_free(|| sys::remove_file(path)) {
                Err(cause) if !is_missing(&cause) => Err(failed("remove", path)(cause)),
                _ => Ok(()),
            },
            Done::Overwrote(write, old) => {
                let executable = write.executable.map(|_| old.stamp.is_executable());
                let put_back = || overwrite(write.path, write.bytes, &old.bytes, executable);
                self.when_free(put_back).map_err(failed("restore", write.path))
            }
        }
    }
}

/// Whether a failure means only that the file cannot be replaced: a closed folder, another's file, a mount point, or
/// on Windows a file that stays open.
pub fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy | CrossesDevices | Unsupported)
        || sys::is_unsupported(error)
        || sys::is_held_open(error)
}

/// A restore or a `git clean` may remove the file, a staged one, or its folder.
pub fn failed_to_place<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| if cause.kind() == ErrorKind::NotFound { being_changed(path) } else { failed(verb, path)(cause) }
}

fn name_is_taken(path: &Path, written: &BTreeSet<&Path>) -> Error {
    match written.iter().find(|other| **other != path && folded(other) == folded(path)) {
        Some(twin) => Error::new(
            "EEXIST",
            format!("{} and {} are one name on this disk, which ignores letter case", twin.display(), path.display()),
        ),
        None => stale(path, "has just been created"),
    }
}

/// For each write, how many others have to come first, as they take its file's old content to another name. In a circle
/// of renames there is no such order.
fn renames_before(writes: &[Write]) -> Vec<usize> {
    let mut overwriting: HashMap<_, _> =
        writes.iter().enumerate().filter_map(|(index, write)| Some((std::ptr::from_ref(write.old?), index))).collect();
    let mut counts = vec![0; writes.len()];
    for mut write in writes.iter().filter(|write| write.old.is_none()) {
        for count in 1.. {
            let Some(next) = write.like.and_then(|source| overwriting.remove(&std::ptr::from_ref(source))) else {
                break;
            };
            (counts[next], write) = (count, &writes[next]);
        }
    }
    counts
}

/// Removes a folder that holds nothing but folders.
fn remove_empty_folders(folder: &Path, removed: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        remove_empty_folders(&entry.path(), removed)?;
    }
    fenced::remove_dir(folder)?;
    removed.push(folder.into());
    Ok(())
}
