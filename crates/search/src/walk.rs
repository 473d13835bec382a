//! The directory walker under every search. It works in parallel and reports in the order of `rg --sort path`.
//!
//! It is our own because `ignore`'s resolves a whole path for each file, and is either parallel or sorted. Globs are
//! `globset`'s, and git's rules, configuration and index are gitoxide's.

mod entry;
mod file_types;
mod folder;
mod glob_syntax;
mod globs;
mod ignore_check;
mod ignore_file;
mod listing;
mod names;
mod plan;
mod reading;
mod rebase;
mod repository;
mod rules;
mod schedule;
mod skip_counts;
mod source;
#[cfg_attr(all(target_os = "linux", not(feature = "macos-design")), path = "walk/linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), feature = "macos-design"), path = "walk/portable.rs")]
mod sys;
mod tracked;
mod worker;

use std::{
    ops::ControlFlow,
    path::PathBuf,
    pin::pin,
    task::{Context, Poll, Waker},
};

use natives_base::{CancelToken, Result, task};

pub use self::{
    entry::{Entry, Subfolder},
    folder::Folder,
    glob_syntax::escape,
    globs::{Glob, escape_for_caller, split_literal, standardize},
    ignore_check::IgnoreCheck,
    names::composed,
    repository::git_folders,
    schedule::{Flow, Sink},
    skip_counts::SkipCounts,
};
pub(crate) use self::{
    listing::{Listing, Meta, letters},
    names::compose,
    plan::Plan,
    reading::{BINARY_PROBE_BYTES, has_utf16_mark},
    rules::{RuleCache, Rules, Verdict},
    schedule::PausingCollector,
    source::{Disk, FileSystem, FolderState, Listed, Origin, Source},
    sys::{Dir, File},
};
use self::{schedule::Schedule, worker::Worker};

/// Past this, threads mostly contend for the kernel's locks.
const MAX_THREADS: usize = 12;
/// Deeper than a path can be named on any supported system.
const MAX_DEPTH: usize = 2048;

/// Which entries a walk visits.
#[derive(Default, Clone, PartialEq)]
pub struct Scope {
    /// Absolute.
    pub path: PathBuf,
    /// The absolute folder that result paths are relative to, if it is not `path`.
    pub relative_to: Option<PathBuf>,
    pub hidden: bool,
    /// Without `hidden`, the names that start with one of these, in any case, are still visited.
    pub dotted_prefixes: Vec<String>,
    pub gitignore: bool,
    /// If the repository around `path` ignores all that is in it, none of that repository's rules apply.
    pub covers_ignored_root: bool,
    pub follow_symlinks: bool,
    pub max_depth: usize,
    /// Globs, of which one must match. None selects everything.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// ripgrep's names for file types.
    pub types: Vec<String>,
    /// A glob without a `/` matches only directly in `path`.
    pub anchored: bool,
    pub ignore_case: bool,
    pub skip_node_modules: bool,
    /// Visits only regular files, and lets `path` be one.
    pub files_only: bool,
}

impl Scope {
    /// A leading `!` makes a glob an exclusion.
    pub fn add_globs(&mut self, globs: Vec<String>) {
        for glob in globs.into_iter().filter(|glob| !glob.is_empty()) {
            match glob.strip_prefix('!') {
                Some(negated) => self.exclude.push(negated.to_owned()),
                None => self.include.push(glob),
            }
        }
    }
}

/// Turns entries into items. Each thread has its own.
pub trait Visitor {
    type Item: Send;
    /// The rough cost of a visit that reads its entry, in listed entries. It sizes the pieces that threads share.
    const COST: usize = 1;

    /// `token` also stops when the walk has enough items.
    fn visit(&mut self, entry: &Entry, out: &mut Sink<Self::Item>, token: &CancelToken) -> Result<()>;

    /// What the walk would count in `folder`, if that is known and nothing in it would give an item. It is then not entered.
    fn rules_out(&self, _folder: &Subfolder, _token: &CancelToken) -> Option<SkipCounts> {
        None
    }

    /// Told of each entry that is filtered out or special, and of a visited folder that then cannot be read.
    fn pass_over(&mut self, _folder: &Folder, _index: usize, _out: &mut Sink<Self::Item>) {}
}

/// Receives items in path order, one at a time. While it blocks, the walk waits.
pub type Collector<'a, T> = dyn FnMut(T) -> Result<ControlFlow<()>> + Send + 'a;

/// Adds what it leaves out to `counts`, up to the last item collected, so that they are the same on every run.
/// When `collect` pauses, it awaits `room`. It blocks between those waits.
pub(crate) async fn walk_pausing<V: Visitor, Room: Future>(
    plan: &Plan<'_>,
    source: &dyn Source,
    token: &CancelToken,
    counts: &mut SkipCounts,
    new_visitor: impl Fn() -> V + Sync,
    collect: &mut PausingCollector<'_, V::Item>,
    room: impl Fn() -> Room,
) -> Result<()> {
    let schedule = Schedule::new(token, counts, collect, folder::roots(plan, source, token)?);
    let outcome = loop {
        let max_threads = if plan.is_one_file { 1 } else { MAX_THREADS };
        if schedule.resume() {
            on_threads(max_threads, || schedule.work(&mut Worker::new(plan, source, new_visitor())));
        }
        match schedule.outcome() {
            Some(outcome) => break outcome,
            None => drop(room().await),
        }
    };
    drop(schedule);
    for (path, _) in &mut counts.errors {
        *path = plan.for_result(std::mem::take(path));
    }
    outcome
}

/// The same, for a collector that never pauses.
pub(crate) fn walk<V: Visitor>(
    plan: &Plan,
    source: &dyn Source,
    token: &CancelToken,
    counts: &mut SkipCounts,
    new_visitor: impl Fn() -> V + Sync,
    collect: &mut Collector<V::Item>,
) -> Result<()> {
    let mut collect = |item| Ok(if collect(item)?.is_break() { Flow::Stop } else { Flow::Continue });
    let walking = pin!(walk_pausing(plan, source, token, counts, new_visitor, &mut collect, || async {}));
    match walking.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => unreachable!("nothing pauses it"),
    }
}

/// Runs `work` on this thread and on others, up to `max_threads` in all.
pub(crate) fn on_threads(max_threads: usize, work: impl Fn() + Sync) {
    task::on_threads("agent-walk", MAX_THREADS.min(max_threads), work);
}
