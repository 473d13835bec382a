//! Works out a patch's effect on the files in memory, and then commits it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    rc::Rc,
};

use encoding_rs::Encoding;
use natives_base::{CancelToken, Error, Result};
use natives_fs::{
    ABSENT, PathLock, Root, Snapshot, Version, failed,
    transaction::{self, Removal, Write, check_version},
};
use serde::Serialize;
use serde_json::json;

use super::{
    FilePatch, Operation,
    locations::{Located, Locations, locate_all, names},
    parse, patched,
};
use crate::{
    diff::{DEFAULT_CONTEXT, Mode, Patch, Side},
    encoding::Format,
    matcher::Lines,
    refusal,
};

/// The most that the files of one patch may hold together, since they are all kept in memory.
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// By real paths from the root.
pub type Versions = Vec<(String, String)>;

pub struct Settings {
    pub cwd: PathBuf,
    pub encoding: Option<&'static Encoding>,
    pub dry_run: bool,
    /// By the paths of files, from `cwd`.
    pub expect_versions: HashMap<String, String>,
}

#[derive(Serialize)]
pub struct Applied {
    path: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    patch: String,
    added: usize,
    removed: usize,
}

#[derive(Clone)]
struct Content {
    bytes: Rc<Vec<u8>>,
    executable: bool,
    /// The file on disk that it stems from.
    origin: Option<PathBuf>,
}

/// What it did to each file, and the versions that it leaves.
pub fn apply(patch: &str, settings: &Settings, token: &CancelToken) -> Result<(Vec<Applied>, Versions)> {
    let files = parse(patch, token)?;
    let root = Root::existing(&settings.cwd)?;
    transaction::run(|| {
        let locations = locate_all(&root, &files, settings.expect_versions.keys(), token)?;
        let paths: BTreeSet<_> = locations.values().flatten().map(|location| location.real.clone()).collect();
        let paths = Vec::from_iter(paths);
        let lock = PathLock::take(&paths, token)?;
        let mut overlay = Overlay::read(&paths, &lock, &locations, settings, token)?;
        for (name, expected) in &settings.expect_versions {
            let Located { name, real, .. } = overlay.location(name)?;
            if let Err(stale) = check_version(Path::new(name), expected, overlay.snapshot(real)) {
                // Inside the result, so that it is final.
                return Ok(Err(overlay.on_disk[&**real]
                    .as_ref()
                    .err()
                    .cloned()
                    .unwrap_or(stale)
                    .with(json!({ "path": name }))));
            }
        }
        for file in &files {
            if let Operation::Rename { from, .. } = &file.operation {
                overlay.to_be_renamed.extend(overlay.location(from).map(|from| &*from.real));
            }
        }
        let mut applied = Vec::with_capacity(files.len());
        for file in &files {
            token.heartbeat()?;
            let name = names(&file.operation)[0];
            applied.push(overlay.apply(file).map_err(|error| error.with(json!({ "path": name })))?);
        }
        overlay.check_hard_links()?;
        if !settings.dry_run {
            overlay.commit(&lock)?;
        }
        Ok(Ok((applied, overlay.versions(&root, settings.dry_run))))
    })?
}

pub fn check_total(bytes: usize) -> Result<()> {
    if bytes > MAX_TOTAL_BYTES {
        return Err(Error::limit("The files to change, old and new, hold more than the limit of 1 GiB"));
    }
    Ok(())
}

/// The files as the patch has left them so far, over those on disk.
struct Overlay<'a> {
    locations: &'a Locations<'a>,
    /// A failure counts only if the patch turns out to need the file.
    on_disk: BTreeMap<&'a Path, Result<Option<Snapshot>>>,
    /// `None` is a file that has been removed.
    changed: BTreeMap<&'a Path, Option<Content>>,
    removed_links: BTreeSet<&'a Path>,
    /// What later parts of the patch rename.
    to_be_renamed: BTreeSet<&'a Path>,
    /// The content of those whose name has already gone to another file.
    displaced: BTreeMap<&'a Path, Content>,
    total_bytes: usize,
    settings: &'a Settings,
    token: &'a CancelToken,
}

impl<'a> Overlay<'a> {
    /// `paths` are in order, so that two hosts do not each hold a file that the other waits for.
    fn read(
        paths: &'a [PathBuf],
        lock: &PathLock,
        locations: &'a Locations<'a>,
        settings: &'a Settings,
        token: &'a CancelToken,
    ) -> Result<Self> {
        let (on_disk, changed, removed_links, to_be_renamed, displaced) = Default::default();
        let mut overlay = Self {
            locations,
            on_disk,
            changed,
            removed_links,
            to_be_renamed,
            displaced,
            total_bytes: 0,
            settings,
            token,
        };
        let free: BTreeSet<_> =
            locations.values().flatten().filter(|new| new.is_respelled).map(|new| &new.real).collect();
        for path in paths {
            token.heartbeat()?;
            let snapshot = if free.contains(path) { Ok(None) } else { Snapshot::take(path, lock, token) };
            overlay.count(snapshot.iter().flatten().map(|snapshot| snapshot.bytes.len()).sum())?;
            overlay.on_disk.insert(path, snapshot);
        }
        Ok(overlay)
    }

    fn count(&mut self, bytes: usize) -> Result<()> {
        self.total_bytes += bytes;
        check_total(self.total_bytes)
    }

    fn location(&self, name: &str) -> Result<&'a Located> {
        self.locations[name].as_ref().map_err(Error::clone)
    }

    fn snapshot(&self, path: &Path) -> Option<&Snapshot> {
        self.on_disk.get(path)?.as_ref().ok()?.as_ref()
    }

    fn original(&self, location: &Located) -> Result<Option<Content>> {
        let snapshot = self.on_disk[&*location.real].as_ref().map_err(Error::clone)?;
        Ok(snapshot.as_ref().map(|snapshot| Content {
            bytes: Rc::new(snapshot.bytes.clone()),
            executable: snapshot.stamp.is_executable(),
            origin: Some(location.real.clone()),
        }))
    }

    fn current(&self, location: &Located) -> Result<Option<Content>> {
        if location.link.as_deref().is_some_and(|link| self.removed_links.contains(link)) {
            let message = format!("The patch removes the link {}, and cannot also use its name", location.name);
            return Err(Error::new("ERR_INVALID_PATCH", message));
        }
        self.changed.get(&*location.real).map_or_else(|| self.original(location), |content| Ok(content.clone()))
    }

    fn existing(&self, location: &Located) -> Result<Content> {
        self.current(location)?.ok_or_else(|| failed("patch", Path::new(&location.name))(ErrorKind::NotFound.into()))
    }

    fn check_free(&self, location: &Located) -> Result<()> {
        let exists = match self.current(location) {
            // The patch may empty the folder.
            Err(error)
                if error.code == "EISDIR"
                    && self.on_disk.keys().any(|path| path.starts_with(&location.real) && *path != location.real) =>
            {
                false
            }
            content => content?.is_some() || location.link.is_some(),
        };
        if exists {
            return Err(Error::new("EEXIST", format!("The patch creates {}, which exists already", location.name)));
        }
        Ok(())
    }

    fn apply(&mut self, file: &FilePatch) -> Result<Applied> {
        let mut displaced = None;
        let (kind, source, target) = match &file.operation {
            Operation::Add(path) => ("added", None, self.location(path)?),
            Operation::Modify(candidates) | Operation::Fill(candidates) => {
                let exists = |name: &&String| self.location(name).and_then(|location| self.existing(location)).is_ok();
                let location = self.location(candidates.iter().find(exists).unwrap_or(&candidates[0]))?;
                match (&file.operation, self.current(location)?) {
                    (Operation::Fill(_), None) => ("added", None, location),
                    (Operation::Fill(_), Some(content)) if !content.bytes.is_empty() => {
                        let advice = "To add lines above line 1, give that line as context";
                        let message = format!(
                            "The patch's hunk is for a new or empty file, but {} has content. {advice}",
                            location.name
                        );
                        return Err(Error::new("EEXIST", message));
                    }
                    _ => ("modified", Some((location, self.existing(location)?)), location),
                }
            }
            Operation::Delete { path, verify } => return self.delete(self.location(path)?, file, *verify),
            Operation::Rename { from, to } => {
                let (from, to) = (self.location(from)?, self.location(to)?);
                if from.link.is_some() {
                    return Err(Error::new(
                        "ERR_INVALID_PATCH",
                        format!("The symbolic link {} cannot be renamed", from.name),
                    ));
                }
                self.to_be_renamed.remove(&*from.real);
                displaced = self.displaced.remove(&*from.real);
                let content = displaced.clone().map_or_else(|| self.existing(from), Ok)?;
                // A file that has given up its name to another cannot stay.
                let stays = from.name == to.name && displaced.is_none();
                (if stays { "modified" } else { "renamed" }, Some((from, content)), to)
            }
            // Git's copies are of the file as it was before the patch.
            Operation::Copy { from, to } => {
                let from = self.location(from)?;
                (
                    "added",
                    Some((from, self.original(from)?.map_or_else(|| self.existing(from), Ok)?)),
                    self.location(to)?,
                )
            }
        };
        if kind != "modified" {
            // Git's renames happen at once, so two files may swap their names.
            match self.current(target) {
                Ok(Some(content)) if self.to_be_renamed.remove(&*target.real) => {
                    drop(self.displaced.insert(&target.real, content))
                }
                _ => self.check_free(target)?,
            }
        }
        let mut new = match &source {
            Some((_, content)) => content.clone(),
            None => Content { bytes: Rc::default(), executable: false, origin: None },
        };
        if kind == "modified"
            && self.changed.contains_key(&*target.real)
            && file.hunks.iter().any(|hunk| hunk.start.is_some() && hunk.old_lines().next().is_none())
        {
            let problem = format!("The patch names {} twice, so a line number may count from either text", target.name);
            return Err(Error::new("ERR_INVALID_PATCH", format!("{problem}. Give each hunk lines of context")));
        }
        if !file.hunks.is_empty() {
            let name = Path::new(&source.as_ref().map_or(target, |(location, _)| location).name);
            new.bytes = Rc::new(patched(name, &new.bytes, &file.hunks, self.settings.encoding, self.token)?);
        }
        new.executable = file.executable.unwrap_or(new.executable);
        self.count(new.bytes.len())?;
        let old = source.as_ref().filter(|_| kind != "added").map(|(location, content)| (*location, content));
        let applied = self.describe(kind, old, Some((target, &new)))?;
        if let Some((from, _)) = old.filter(|_| displaced.is_none()) {
            self.changed.insert(&from.real, None);
        }
        self.changed.insert(&target.real, Some(new));
        Ok(applied)
    }

    fn delete(&mut self, location: &'a Located, file: &FilePatch, verify: bool) -> Result<Applied> {
        let name = Path::new(&location.name);
        if let Some(link) = &location.link {
            let target = fs::read_link(link).map_err(failed("read", link))?;
            let target = target.to_string_lossy();
            let mut patch = Patch::default();
            patch.push_file(
                Some(Side { mode: Mode::Link, ..Side::text(&location.name, &target) }),
                None,
                0,
                self.token,
            )?;
            self.removed_links.insert(link);
            return Ok(Applied::new("deleted", &location.name, None, patch));
        }
        let old = self.existing(location)?;
        if verify {
            let left = patched(name, &old.bytes, &file.hunks, self.settings.encoding, self.token)?;
            let left = self.text(name, &left)?.unwrap_or_default();
            if !left.trim_start_matches('\u{feff}').is_empty() {
                let whole = self.text(name, &old.bytes)?.unwrap_or_default();
                let lines = Lines::new(&whole, self.token)?;
                let first = left.lines().next().unwrap_or("");
                let line = whole.lines().position(|line| line == first).unwrap_or(0);
                let problem = format!("The patch deletes {}, but does not list all of its lines", location.name);
                return Err(refusal::no_match_at(&problem, &lines, line, &[first]));
            }
        }
        self.changed.insert(&location.real, None);
        self.describe("deleted", Some((location, &old)), None)
    }

    /// `None` for a binary file.
    fn text(&self, path: &Path, bytes: &[u8]) -> Result<Option<String>> {
        match Format::detect(bytes, self.settings.encoding, path) {
            Ok(format) => Ok(format.decode_text(bytes, self.token)?.map(|(text, _)| text)),
            Err(_) => Ok(None),
        }
    }

    fn describe(
        &self,
        kind: &'static str,
        old: Option<(&Located, &Content)>,
        new: Option<(&Located, &Content)>,
    ) -> Result<Applied> {
        let is_same = old.zip(new).is_some_and(|((_, old), (_, new))| old.bytes == new.bytes);
        let text = |side: Option<(&Located, &Content)>| match side {
            Some((location, content)) if !is_same => self.text(&location.real, &content.bytes),
            _ => Ok(Some(String::new())),
        };
        let (old_text, new_text) = (text(old)?, text(new)?);
        let [old, new] = [(old, &old_text), (new, &new_text)].map(|(side, text)| {
            let mode = |content: &Content| if content.executable { Mode::Executable } else { Mode::File };
            side.map(|(location, content)| Side { path: &location.name, mode: mode(content), text: text.as_deref() })
        });
        let mut patch = Patch::default();
        if !(is_same && old.zip(new).is_some_and(|(old, new)| (old.path, old.mode) == (new.path, new.mode))) {
            patch.push_file(old, new, DEFAULT_CONTEXT, self.token)?;
        }
        let from = old.filter(|_| kind == "renamed").map(|old| old.path);
        Ok(Applied::new(kind, new.or(old).map_or("", |side| side.path), from, patch))
    }

    /// Of two writes to one file, the second would undo the first.
    fn check_hard_links(&self) -> Result<()> {
        let mut linked: Vec<(&Path, &Snapshot)> = Vec::new();
        for (path, _) in self.changed.iter().filter(|(_, content)| content.is_some()) {
            let Some(old) = self.snapshot(path).filter(|old| old.stamp.links > 1) else {
                continue;
            };
            self.token.heartbeat()?;
            if let Some((twin, _)) = linked.iter().find(|(_, other)| other.stamp.id == old.stamp.id) {
                let (twin, path) = (twin.display(), path.display());
                let message = format!("{twin} and {path} are hard links to one file. Make all changes under one name");
                return Err(Error::new("ERR_INVALID_PATCH", message));
            }
            linked.push((path, old));
        }
        Ok(())
    }

    fn versions(&self, root: &Root, dry_run: bool) -> Versions {
        let changed = self.changed.iter().map(|(path, content)| (*path, content.as_ref()));
        let version = |(path, content): (&Path, Option<&Content>)| {
            let bytes =
                if dry_run { self.snapshot(path).map(|old| &old.bytes[..]) } else { content.map(|new| &new.bytes[..]) };
            let version = bytes.map_or(ABSENT.into(), Version::of);
            (root.name_or_path(path), version)
        };
        let links = self.removed_links.iter().filter(|_| !dry_run);
        changed.chain(links.map(|link| (*link, None))).map(version).collect()
    }

    fn commit(&self, lock: &PathLock) -> Result<()> {
        let mut writes = Vec::new();
        let mut removals: Vec<_> = self.removed_links.iter().map(|path| Removal { path, old: None }).collect();
        for (&path, content) in &self.changed {
            let old = self.snapshot(path);
            let Some(Content { bytes, executable, origin }) = content else {
                if old.is_some() {
                    removals.push(Removal { path, old });
                }
                continue;
            };
            if old.is_some_and(|old| old.bytes == **bytes && old.stamp.is_executable() == *executable) {
                continue;
            }
            let like = origin.as_deref().and_then(|origin| self.snapshot(origin)).or(old);
            writes.push(Write { path, bytes, old, like, executable: Some(*executable) });
        }
        transaction::commit(&writes, &removals, lock, self.token)
    }
}

impl Applied {
    pub(super) fn new(
        kind: &'static str,
        path: &str,
        from: Option<&str>,
        Patch { text, added, removed }: Patch,
    ) -> Self {
        Self { path: path.into(), kind, from: from.map(String::from), patch: text, added, removed }
    }
}
