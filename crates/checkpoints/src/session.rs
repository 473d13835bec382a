//! One call on a root and its store.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use natives_base::{CancelToken, Error, Result};
use natives_edit::diff::Patch;
use natives_fs::{Root, follow_links, is_missing};
use natives_search::{
    index::Freshness,
    walk::{Scope, SkipCounts, escape_for_caller},
};
use parking_lot::Mutex;
use serde_json::json;

use super::{
    apply::Outcome,
    compare::{Change, Difference, Selection, changed_files},
    eviction,
    manifest::{Item, Manifest, hash_of, path_order},
    nodes,
    objects::{Packer, is_damage},
    patch,
    record::{Kind, Record},
    restore::{self, Target},
    scan::{Destination, Progress, Scan, Scanned},
    store::Store,
    transitions::{self, Transition},
    worktree::Worktree,
};

pub enum StoreFolder {
    Given(PathBuf),
    /// Each root has a store of its own inside this.
    Default(PathBuf),
}

pub struct History {
    pub root: PathBuf,
    pub store: StoreFolder,
    pub max_bytes: usize,
    pub max_file_size: usize,
    /// How long a call waits for another to leave the store.
    pub max_wait: Duration,
    pub exclude: Vec<String>,
    /// The tools hold a root that an outer repository ignores, and may be given a store inside a home.
    pub is_for_tools: bool,
    pub cache: Option<Freshness>,
    /// The newest manifest that a call has met, which spares the next one from loading it.
    pub newest: Mutex<Option<Arc<Manifest>>>,
}

pub struct Saved {
    pub id: String,
    pub too_large: Vec<String>,
    pub counts: SkipCounts,
    pub progress: Progress,
    pub evicted: Vec<String>,
}

pub struct Restored {
    pub undo: String,
    pub outcome: Outcome,
    pub evicted: Vec<String>,
}

pub struct Comparison {
    pub from: String,
    /// `None` for the tree.
    pub to: Option<String>,
    pub paths: Option<Vec<String>>,
}

pub struct Session<'a> {
    pub history: &'a History,
    pub tree: Worktree,
    /// The root, as the store names it.
    pub key: String,
    pub store_folder: PathBuf,
    pub scope: Scope,
    pub token: &'a CancelToken,
}

/// A file name that stands for a root.
pub fn short_name(key: &str) -> String {
    blake3::Hash::from(hash_of(key.as_bytes())).to_hex()[..16].into()
}

impl History {
    /// Runs `work` once no other call has the store.
    pub fn run<T>(&self, token: &CancelToken, work: impl FnOnce(&Session, &mut Store) -> Result<T>) -> Result<T> {
        let root = Root::new(&self.root)?;
        let key = root.to_string_lossy().into_owned();
        let folder = follow_links(&match &self.store {
            StoreFolder::Given(folder) => folder.clone(),
            StoreFolder::Default(stores) => stores.join(short_name(&key)),
        })?;
        let mut exclude = self.exclude.clone();
        match &self.store {
            StoreFolder::Given(_) if self.is_for_tools && folder.starts_with(&*root) && folder != *root => {
                exclude.push(escape_for_caller(&folder.to_string_lossy()));
            }
            StoreFolder::Given(_) if folder.starts_with(&*root) => {
                let message = format!("Invalid store: expected a folder outside {key}, got {}", folder.display());
                return Err(Error::invalid(message));
            }
            // The root may be the user's home.
            StoreFolder::Default(_) if folder.starts_with(&*root) => {
                let stores = folder.parent().filter(|stores| **stores != *root).unwrap_or(&folder);
                exclude.push(escape_for_caller(&stores.to_string_lossy()));
            }
            _ => {}
        }
        let scope = Scope {
            path: root.to_path_buf(),
            hidden: true,
            gitignore: true,
            skip_node_modules: true,
            max_depth: usize::MAX,
            exclude,
            covers_ignored_root: self.is_for_tools,
            ..Scope::default()
        };
        let session =
            Session { history: self, tree: Worktree { root }, key, store_folder: folder.clone(), scope, token };
        let outcome = Store::open(&folder, self.max_wait, token).and_then(|mut store| {
            // If this fails too, the damage is met again.
            work(&session, &mut store).inspect_err(|error| drop(is_damage(error).then(|| store.suspect_all())))
        });
        outcome.map_err(|error| match is_damage(&error) {
            true => Error { message: format!("{}. It is in {}", error.message, folder.display()), ..error },
            false => error,
        })
    }
}

impl Session<'_> {
    /// A checkpoint of another root counts only if that root is gone, as after a move.
    pub fn find(&self, store: &Store, id: &str) -> Result<Record> {
        let is_gone = |root: &str| Path::new(root).symlink_metadata().is_err_and(|cause| is_missing(&cause));
        store.record(id)?.filter(|record| record.root == self.key || is_gone(&record.root)).ok_or_else(|| {
            let id: String = id.chars().take(40).collect();
            let message = format!("{} has no checkpoint {id:?}. It may have been removed or evicted", self.key);
            Error::new("ERR_UNKNOWN_CHECKPOINT", message)
        })
    }

    /// What the step `id` did.
    pub fn transitions(&self, store: &Store, id: &str) -> Result<Vec<Transition>> {
        transitions::read(&mut store.reader()?, &self.find(store, id)?.manifest)
    }

    /// A step knows only its own paths. For the others it stands for whatever it is compared with, `other`.
    fn before_step(&self, store: &Store, step: &Record, other: &Manifest) -> Result<Manifest> {
        Ok(transitions::rewind(other, &transitions::read(&mut store.reader()?, &step.manifest)?))
    }

    fn load(&self, store: &Store, record: &Record) -> Result<Arc<Manifest>> {
        let known = self.history.newest.lock().clone().unwrap_or_default();
        if known.top == record.manifest && !known.leaves.is_empty() {
            return Ok(known);
        }
        nodes::load(store, record.manifest, &known, self.token).map(Arc::new)
    }

    /// The newest checkpoint, if a new one can build on it. Without one, every object is written again.
    pub fn base(&self, store: &Store) -> Result<Arc<Manifest>> {
        let Some(newest) = store.newest(&self.key)?.filter(|newest| !newest.is_suspect) else {
            return Ok(Arc::default());
        };
        match self.load(store, &newest) {
            Err(error) if is_damage(&error) => Ok(Arc::default()),
            loaded => loaded.inspect(|base| *self.history.newest.lock() = Some(base.clone())),
        }
    }

    fn scan(&self, base: &Manifest, destination: Option<Destination>) -> Result<Scanned> {
        let History { cache, max_file_size, .. } = *self.history;
        Scan { tree: &self.tree, scope: &self.scope, cache, max_file_size, base }.run(destination, self.token)
    }

    /// A root that has been removed has no files.
    pub fn scan_unless_gone(&self, base: &Manifest, destination: Option<Destination>) -> Result<Scanned> {
        if matches!(self.tree.root.try_exists(), Ok(false)) {
            Ok(Scanned::default())
        } else {
            self.scan(base, destination)
        }
    }

    fn present(&self, base: &Manifest, destination: Option<Destination>) -> Result<Manifest> {
        Ok(Manifest { entries: self.scan_unless_gone(base, destination)?.entries, ..Manifest::default() })
    }

    /// A real path as steps have it.
    pub fn step_path(&self, path: &Path) -> String {
        self.tree.root.name_or_path(path)
    }

    /// Real paths, as a selection among those of steps. `None` selects all.
    pub fn select_real(&self, paths: Option<&[String]>) -> Selection {
        Selection(paths.map(|paths| paths.iter().map(|path| self.step_path(path.as_ref())).collect()))
    }

    /// What is at one path now, whatever the rules say, and its bytes.
    pub fn look(&self, path: &str, max_bytes: usize) -> Result<(Option<Item>, Vec<u8>)> {
        let found = self.tree.look(path, max_bytes, self.token);
        self.token.heartbeat().map(|()| found)
    }

    /// The same, and stores the bytes.
    pub fn hold(&self, store: &Store, path: &str, max_bytes: usize) -> Result<(Option<Item>, Vec<u8>)> {
        let (item, bytes) = self.look(path, max_bytes)?;
        if let Some(Item::Held(content)) = item {
            store.writer()?.put(&content.hash, &Packer::for_files()?.pack(&bytes)?)?;
        }
        Ok((item, bytes))
    }

    fn select(&self, paths: Option<&[String]>) -> Result<Selection> {
        let relative = |given: &String| {
            if given.is_empty() {
                return Err(Error::invalid("Invalid paths: expected a path, or \".\" for the whole tree, got \"\""));
            }
            let outside = || Error::new("ERR_OUTSIDE_ROOT", format!("{given} is outside {}", self.key));
            self.tree.root.name_as_spelled(given.as_ref()).ok_or_else(outside)
        };
        paths.map(|paths| paths.iter().map(relative).collect()).transpose().map(Selection)
    }

    /// A record of the tree as it is, with `manifest` for what is in it.
    pub fn record_of(&self, kind: Kind, label: Option<String>, manifest: &Manifest) -> Record {
        Record { root_mode: self.tree.folder_mode(""), ..Record::new(kind, &self.key, label, manifest.top) }
    }

    pub fn save(
        &self,
        store: &mut Store,
        label: Option<String>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Saved> {
        let (token, max_bytes) = (self.token, self.history.max_bytes);
        let base = self.base(store)?;
        let (saved, manifest) = store.transaction(|store| {
            let Scanned { entries, too_large, counts, progress, .. } =
                self.scan(&base, Some(Destination { store, max_bytes, on_progress }))?;
            let manifest = nodes::write(store, entries, &base, token)?;
            let record = self.record_of(Kind::Saved, label, &manifest);
            store.add(&record)?;
            let evicted = eviction::make_room(store, &[&record.id], max_bytes, token)?;
            token.heartbeat()?;
            Ok((Saved { id: record.id, too_large, counts, progress, evicted }, manifest))
        })?;
        *self.history.newest.lock() = Some(Arc::new(manifest));
        Ok(saved)
    }

    /// What `use_changes` makes of the changed files, and the paths that cannot be compared.
    fn compare<T>(
        &self,
        store: &Store,
        Comparison { from, to, paths }: &Comparison,
        use_changes: impl FnOnce(&[Difference]) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let selection = self.select(paths.as_deref())?;
        let (from, to) = (self.find(store, from)?, to.as_ref().map(|to| self.find(store, to)).transpose()?);
        let whole = match [to.as_ref(), to.as_ref().and(Some(&from))]
            .into_iter()
            .flatten()
            .find(|record| record.kind.is_whole_tree())
        {
            Some(record) => self.load(store, record)?,
            None => Arc::new(self.present(&*self.base(store)?, None)?),
        };
        let side = |record: Option<&Record>| match record.filter(|record| record.manifest != whole.top) {
            Some(record) if record.kind.is_whole_tree() => self.load(store, record),
            Some(record) => self.before_step(store, record, &whole).map(Arc::new),
            None => Ok(whole.clone()),
        };
        let (old, new) = (side(Some(&from))?, side(to.as_ref())?);
        let (changed, left_out) = changed_files(&old, &new, &selection, self.token)?;
        Ok((use_changes(&changed)?, left_out))
    }

    pub fn changes(&self, store: &Store, comparison: &Comparison) -> Result<(Vec<Change>, Vec<String>)> {
        self.compare(store, comparison, |changed| Ok(changed.iter().map(Difference::change).collect()))
    }

    pub fn diff(&self, store: &Store, comparison: &Comparison, context: usize) -> Result<(Patch, Vec<String>)> {
        let tree = comparison.to.is_none().then_some(&self.tree);
        self.compare(store, comparison, |changed| {
            patch::write(changed, &mut store.reader()?, tree, context, self.token)
        })
    }

    pub fn restore(&self, store: &mut Store, id: &str, paths: Option<&[String]>) -> Result<Restored> {
        let (token, tree, max_bytes) = (self.token, &self.tree, self.history.max_bytes);
        let (selection, record) = (self.select(paths)?, self.find(store, id)?);
        let base = self.base(store)?;
        let written = record
            .written
            .map(|top| nodes::load(store, top, &Manifest::default(), token))
            .transpose()?
            .unwrap_or_default();
        store.make_durable()?;
        // The plan borrows these, and outlives the transaction.
        let (mut target, mut present) = (None, None);
        let (plan, undo, evicted) = store.transaction(|store| {
            let mut scanned = self.present(&base, Some(Destination { store, max_bytes, on_progress: &mut |_| () }))?;
            let manifest = match record.kind.is_whole_tree() {
                true => nodes::load(store, record.manifest, &base, token)?,
                false => self.before_step(store, &record, &scanned)?,
            };
            let target = target.insert(Target { manifest, written, root_mode: record.root_mode });
            restore::complete(&mut scanned, target, &selection, tree, store, token)?;
            let present: &Manifest = present.insert(nodes::write(store, scanned.entries, &base, token)?);

            let plan = restore::plan(present, target, &selection, tree, token)?;
            let mut reader = store.reader()?;
            plan.verify(&mut reader, token)?;
            for node in &present.nodes {
                token.heartbeat()?;
                reader.get(node)?;
            }
            let written = nodes::write(store, restore::written_by(&plan), &Manifest::default(), token)?;
            let undo = self.record_of(Kind::Saved, Some(format!("before restoring {id}")), present);
            let undo = Record { written: Some(written.top), ..undo };
            store.add(&undo)?;
            let evicted = eviction::make_room(store, &[id, &undo.id], max_bytes, token)?;
            token.begin_changes()?;
            Ok((plan, undo.id, evicted))
        })?;

        let mut outcome = Outcome::default();
        let applied = plan.apply(tree, store, &mut outcome, token);
        *self.history.newest.lock() = present.map(Arc::new);
        outcome.changes.sort_by(|one, other| path_order(&one.path, &other.path));
        outcome.left_out.sort_by(|one, other| path_order(one, other));
        match applied {
            Ok(()) => Ok(Restored { undo, outcome, evicted }),
            Err(error) => {
                let message = format!("{error}. The restore is incomplete, and restoring {undo} takes it back");
                Err(Error { message, ..error }
                    .with(json!({ "undo": undo, "changes": outcome.changes, "evicted": evicted })))
            }
        }
    }

    pub fn list(&self, store: &Store) -> Result<Vec<Record>> {
        Ok(store
            .records()?
            .into_iter()
            .filter(|record| record.root == self.key && record.kind != Kind::UnusedHold)
            .collect())
    }

    pub fn remove(&self, store: &mut Store, id: &str) -> Result<()> {
        self.find(store, id)?;
        store.transaction(|store| eviction::remove(store, &[id], self.token).and_then(|()| self.token.commit()))
    }
}
