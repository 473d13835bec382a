//! Changes several files, all or none.
//!
//! New contents first go to temporary files, which is where a full disk or a stop is met. What follows is mostly
//! renames, each of which is taken back if a later one fails.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use natives_base::{CancelToken, Error, Result};

use super::{
    ABSENT, Snapshot, Staged, Version, failed, is_missing, overwrite,
    snapshot::{being_changed, check_still_real, stale},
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

enum Done<'a> {
    MovedAside { path: &'a Path, aside: Staged },
    MadeFolder(PathBuf),
    RemovedFolder(PathBuf),
    Created(&'a Path),
    Overwrote(&'a Write<'a>, &'a Snapshot),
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

pub fn commit(writes: &[Write], removals: &[Removal], token: &CancelToken) -> Result<()> {
    token.begin_changes()?;
    let staged = writes.iter().map(|write| stage(write, token)).collect::<Result<Vec<_>>>()?;
    let read =
        writes.iter().map(|write| (write.path, write.old)).chain(removals.iter().map(|gone| (gone.path, gone.old)));
    for (path, old) in read {
        match old {
            Some(old) => old.check_current(path, token)?,
            // A link that is to be removed is no real path itself.
            None => check_still_real(path.parent().unwrap_or(path))?,
        }
    }
    token.commit()?;

    let mut done = Vec::new();
    let Err(mut error) = apply(writes, staged, removals, &mut done) else { return Ok(()) };
    for step in done.into_iter().rev() {
        if let Err(failure) = rollback(step) {
            // Not a failure after which the call may simply start again.
            error = Error::new(
                failure.code,
                format!("{error}. Taking back the other changes failed too. {}", failure.message),
            );
        }
    }
    Err(error)
}

/// Whether a failure means only that the file cannot be replaced: a closed folder, another's file, a mount point.
fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        PermissionDenied | ReadOnlyFilesystem | ResourceBusy | CrossesDevices | Unsupported | InvalidInput
    )
}

/// The new file under a temporary name, or `None` if it has to be written in place.
fn stage(write: &Write, token: &CancelToken) -> Result<Option<Staged>> {
    let failed = failed("write", write.path);
    if let Some(old) = write.old {
        sys::check_writable(write.path).map_err(&failed)?;
        if old.stamp.links > 1 {
            return Ok(None);
        }
    }
    let folder = write.path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(write.path);
    let prepare = || {
        let (staged, file) = Staged::file(folder, write.bytes, write.like.is_some(), token)?;
        if let Some(like) = write.like {
            match sys::copy_metadata(&like.file, &file) {
                // A copy of another user's file is the copier's.
                Err(_) if write.old.is_none() => file.set_permissions(like.file.metadata()?.permissions())?,
                outcome => outcome?,
            }
        }
        write.executable.map_or(Ok(()), |executable| sys::set_executable(&file, executable))?;
        token.heartbeat().map_err(io::Error::other)?;
        file.sync_data()?;
        Ok(staged)
    };
    let outcome: io::Result<_> = prepare();
    token.heartbeat()?;
    match outcome {
        Err(cause) if write.old.is_some() && forbids_replacing(&cause) => Ok(None),
        outcome => outcome.map(Some).map_err(failed),
    }
}

fn apply<'a>(
    writes: &'a [Write],
    staged: Vec<Option<Staged>>,
    removals: &'a [Removal],
    done: &mut Vec<Done<'a>>,
) -> Result<()> {
    let written: BTreeSet<_> = writes.iter().map(|write| write.path).collect();
    let folder_of = |path: &'a Path| path.ancestors().find(|folder| written.contains(folder));
    let becomes_folder = |path: &'a Path| written.range(path..).next().is_some_and(|below| below.starts_with(path));
    // A file that is renamed keeps its old name until it has the new one, in case the host is killed in between.
    let (in_the_way, others): (Vec<_>, Vec<_>) =
        removals.iter().map(|removal| removal.path).partition(|path| folder_of(path).is_some() || becomes_folder(path));
    for path in in_the_way {
        // A folder that gives way to a file has to be left empty.
        move_aside(path, folder_of(path).unwrap_or(path), done)?;
    }
    let mut steps: Vec<_> = writes.iter().zip(staged).zip(renames_before(writes)).collect();
    // What is likeliest to fail goes first, and what is hardest to take back goes last.
    steps.sort_by_key(|((write, staged), renames)| (*renames, staged.is_some(), write.old.is_some()));
    for ((write, staged), _) in steps {
        match (write.old, staged) {
            (Some(old), staged) => {
                replace(write, old, staged).map_err(failed_to_place("write", write.path))?;
                done.push(Done::Overwrote(write, old));
            }
            (None, Some(staged)) => create(write.path, staged, done)?,
            (None, None) => return Err(Error::internal("A new file was not staged")),
        }
    }
    others.into_iter().try_for_each(|path| move_aside(path, path, done))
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

/// Gives the file at `path` a temporary name next to `beside`.
fn move_aside<'a>(path: &'a Path, beside: &Path, done: &mut Vec<Done<'a>>) -> Result<()> {
    let moved = Staged::moved_from(path, beside.parent().unwrap_or(beside));
    done.push(Done::MovedAside { path, aside: moved.map_err(failed("remove", path))? });
    Ok(())
}

/// A restore or a `git clean` may remove a staged file, or its folder.
fn failed_to_place<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| if cause.kind() == ErrorKind::NotFound { being_changed(path) } else { failed(verb, path)(cause) }
}

fn replace(write: &Write, old: &Snapshot, staged: Option<Staged>) -> io::Result<()> {
    match staged.map(|staged| staged.replace(write.path)) {
        Some(Err(cause)) if forbids_replacing(&cause) => {}
        Some(outcome) => return outcome,
        None => {}
    }
    overwrite(write.path, &old.bytes, write.bytes, write.executable)
}

fn create<'a>(path: &'a Path, staged: Staged, done: &mut Vec<Done<'a>>) -> Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        match fs::create_dir(folder) {
            Ok(()) => done.push(Done::MadeFolder(folder.into())),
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
        done.extend(removed.into_iter().map(Done::RemovedFolder));
        outcome.map_err(|_| Error::new("EISDIR", format!("{} is a folder, not a file", path.display())))?;
    }
    match staged.create(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Err(stale(path, "has just been created")),
        outcome => outcome.map_err(failed_to_place("create", path))?,
    }
    done.push(Done::Created(path));
    Ok(())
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
    fs::remove_dir(folder)?;
    removed.push(folder.into());
    Ok(())
}

fn rollback(step: Done) -> Result<()> {
    match step {
        Done::MovedAside { path, aside } => aside.replace_or_keep(path).map_err(|(kept, cause)| {
            Error::io(format_args!("move {} back to {}", kept.display(), path.display()), cause)
        }),
        // Another call may have put a file in it by now.
        Done::MadeFolder(folder) => fs::remove_dir(folder).or(Ok(())),
        Done::RemovedFolder(folder) => fs::create_dir(&folder).map_err(failed("restore", &folder)),
        Done::Created(path) => match fs::remove_file(path) {
            Err(cause) if !is_missing(&cause) => Err(failed("remove", path)(cause)),
            _ => Ok(()),
        },
        Done::Overwrote(write, old) => {
            let executable = write.executable.map(|_| old.stamp.is_executable());
            overwrite(write.path, write.bytes, &old.bytes, executable).map_err(failed("restore", write.path))
        }
    }
}
