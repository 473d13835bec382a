//! Changes files by a rule, where a patch would list the changes.

use std::{
    collections::HashSet,
    ops::Range,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use natives_base::{CancelToken, Error, Result, check::check_size, task::on_threads};
use natives_fs::{
    PathLock, Root, Snapshot, Version, failed,
    transaction::{self, Write, check_version},
};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::{
    Applied, MAX_FILES, Settings,
    apply::{Versions, check_total},
    locations::{Located, locate},
};
use crate::{
    diff::{DEFAULT_CONTEXT, Mode, Patch, Side},
    document::{Document, Literally, Splice},
};

const MAX_THREADS: usize = 8;

/// Says what is to change in one file.
pub type Rule<'a> = dyn Fn(&mut Changes, &CancelToken) -> Result<()> + Sync + 'a;

pub struct Changes<'a> {
    pub document: &'a Document<'a>,
    splices: Vec<Splice>,
    new_bytes: usize,
    /// How many matches have been replaced.
    pub replacements: usize,
    /// The line of each match that stays, and why.
    pub untouched: Vec<(usize, String)>,
}

impl Changes<'_> {
    /// `range` is in the plain text, after those before it. What the two texts share at their ends keeps its bytes.
    pub fn replace(&mut self, range: Range<usize>, text: &str) -> Result<()> {
        let old = &self.document.plain()[range.clone()];
        let head = same_bytes(old.chars(), text.chars());
        let tail = same_bytes(old[head..].chars().rev(), text[head..].chars().rev());
        let (range, text) = (range.start + head..range.end - tail, &text[head..text.len() - tail]);
        self.document.check_new_text(text)?;
        self.new_bytes += text.len() + size_of::<Splice>();
        check_size(format_args!("The change to {}", self.document.path.display()), self.new_bytes)?;
        self.splices.push(Splice { text: self.document.with_endings(text, range.start).into(), range });
        Ok(())
    }
}

fn same_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(same, _)| same.len_utf8()).sum()
}

#[derive(Serialize)]
pub struct Untouched {
    path: String,
    line: usize,
    reason: String,
}

#[derive(Default)]
pub struct Rewritten {
    pub files: Vec<Applied>,
    pub versions: Versions,
    pub replacements: usize,
    pub untouched: Vec<Untouched>,
}

/// What the rule makes of one file.
struct Outcome {
    /// `None` if it stays as it is.
    change: Option<(Vec<u8>, Patch)>,
    replacements: usize,
    untouched: Vec<(usize, String)>,
}

/// Either every file changes or none does. `names` are from `settings.cwd`.
pub fn rewrite(names: &[String], rule: &Rule, settings: &Settings, token: &CancelToken) -> Result<Rewritten> {
    if names.len() > MAX_FILES {
        return Err(Error::limit(format!("{} files match, more than the limit of {MAX_FILES}", names.len())));
    }
    let root = Root::existing(&settings.cwd)?;
    let locate = |name: &String| token.heartbeat().and_then(|()| locate(&root, name));
    transaction::run(|| {
        let expected = settings.expect_versions.iter().map(|(name, version)| Ok((locate(name)?, version)));
        let expected: Vec<_> = expected.collect::<Result<_>>()?;
        let mut files: Vec<Located> = names.iter().map(locate).collect::<Result<_>>()?;
        let mut paths =
            Vec::from_iter(files.iter().chain(expected.iter().map(|(file, _)| file)).map(|file| file.real.clone()));
        // In order, so that two hosts do not each hold a file that the other waits for.
        paths.sort();
        paths.dedup();
        let lock = PathLock::take(&paths, token)?;
        let (mut snapshots, mut total) = (Vec::new(), 0);
        for path in &paths {
            let snapshot = Snapshot::take(path, &lock, token)?;
            total += snapshot.as_ref().map_or(0, |snapshot| snapshot.bytes.len());
            check_total(2 * total)?;
            snapshots.push(snapshot);
        }
        let snapshot = |file: &Located| snapshots[paths.binary_search(&file.real).ok()?].as_ref();
        for (file, version) in &expected {
            if let Err(stale) = check_version(Path::new(&file.name), version, snapshot(file)) {
                // Inside the result, so that it is final.
                return Ok(Err(stale.with(json!({ "path": file.name }))));
            }
        }
        // A file that has several names is changed once.
        let mut seen = HashSet::new();
        files.retain(|file| {
            snapshot(file)
                .is_none_or(|old| seen.insert((old.stamp.id, (old.stamp.links < 2).then(|| file.real.clone()))))
        });
        let missing = |file: &Located| failed("rewrite", Path::new(&file.name))(std::io::ErrorKind::NotFound.into());
        let files = files.iter().map(|file| Ok((file, snapshot(file).ok_or_else(|| missing(file))?)));
        let files: Vec<_> = files.collect::<Result<_>>()?;

        let (mut result, mut changed) = (Rewritten::default(), Vec::new());
        for (&(file, old), outcome) in files.iter().zip(apply_to_all(&files, rule, settings, token)?) {
            let path = || file.name.clone();
            result.replacements += outcome.replacements;
            result.untouched.extend(outcome.untouched.into_iter().map(|(line, reason)| Untouched {
                path: path(),
                line,
                reason,
            }));
            if let Some((bytes, patch)) = outcome.change {
                token.heartbeat()?;
                result.files.push(Applied::new("modified", &file.name, None, patch));
                let version = Version::of(if settings.dry_run { &old.bytes } else { &bytes });
                result.versions.push((root.name_or_path(&file.real), version));
                changed.push((file, old, bytes));
            }
        }
        if !settings.dry_run {
            let writes = changed.iter().map(|&(file, old, ref bytes)| Write {
                path: &file.real,
                bytes,
                old: Some(old),
                like: Some(old),
                executable: None,
            });
            transaction::commit(&Vec::from_iter(writes), &[], &lock, token)?;
        }
        Ok(Ok(result))
    })?
}

/// In parallel. The failure is that of the first file that fails.
fn apply_to_all(
    files: &[(&Located, &Snapshot)],
    rule: &Rule,
    settings: &Settings,
    token: &CancelToken,
) -> Result<Vec<Outcome>> {
    let (next, total, outcomes) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(Vec::new()));
    on_threads("agent-rewrite", files.len().min(MAX_THREADS), || {
        while let index = next.fetch_add(1, Relaxed)
            && let Some((file, old)) = files.get(index)
        {
            let outcome = apply(&file.name, old, rule, settings, token).and_then(|outcome| {
                let bytes = old.bytes.len() + outcome.change.as_ref().map_or(0, |(bytes, _)| bytes.len());
                check_total(total.fetch_add(bytes, Relaxed) + bytes).map(|()| outcome)
            });
            if outcome.is_err() {
                next.store(files.len(), Relaxed);
            }
            outcomes.lock().push((index, outcome.map_err(|error| error.with(json!({ "path": file.name })))));
        }
    });
    token.heartbeat()?;
    let mut outcomes = outcomes.into_inner();
    outcomes.sort_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

fn apply(name: &str, old: &Snapshot, rule: &Rule, settings: &Settings, token: &CancelToken) -> Result<Outcome> {
    let document = Document::new(Path::new(name), &old.bytes, settings.encoding, Literally::default(), token)?;
    let mut changes =
        Changes { document: &document, splices: Vec::new(), new_bytes: 0, replacements: 0, untouched: Vec::new() };
    rule(&mut changes, token)?;
    let Changes { splices, replacements, untouched, .. } = changes;
    let (bytes, text) = document.apply(&splices, token)?;
    if bytes == old.bytes {
        return Ok(Outcome { change: None, replacements, untouched });
    }
    let mode = if old.stamp.is_executable() { Mode::Executable } else { Mode::File };
    let [before, after] = [&document.stored, &text].map(|text| Some(Side { mode, ..Side::text(name, text) }));
    let mut patch = Patch::default();
    patch.push_file(before, after, DEFAULT_CONTEXT, token)?;
    Ok(Outcome { change: Some((bytes, patch)), replacements, untouched })
}
