//! The directory walker under every search. It works in parallel and reports in the order of `rg --sort path`.

pub mod cache;
mod catalog;
mod entry;
mod folder;
mod globs;
mod listing;
mod paths;
mod plan;
mod reading;
mod repository;
mod rules;
mod schedule;
#[cfg_attr(target_os = "linux", path = "walk/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "walk/portable.rs")]
mod sys;
mod tally;
mod worker;

use std::{ops::ControlFlow, path::PathBuf};

pub use self::{
    entry::Entry,
    globs::escape,
    listing::{Kind, Meta, letters},
    paths::{PathReader, read_paths},
    reading::{BINARY_PROBE_BYTES, has_utf16_mark, read_up_to},
    schedule::Outbox,
    tally::Tally,
};
use self::{
    plan::Plan,
    schedule::{Job, Schedule},
    worker::Worker,
};
use crate::{
    error::Result,
    task::{CancelToken, parallelism},
};

/// Past this, threads mostly contend for the kernel's locks.
const MOST_THREADS: usize = 12;

/// Which entries a walk visits.
#[derive(Default, Clone, PartialEq)]
pub struct Scope {
    /// Absolute.
    pub path: PathBuf,
    pub hidden: bool,
    pub gitignore: bool,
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
    pub cache: bool,
}

impl Scope {
    /// The files that the cache indexes: those of a `grep` with no filter.
    pub fn of_index(path: PathBuf, gitignore: bool) -> Self {
        Self { path, gitignore, hidden: true, files_only: true, cache: true, max_depth: usize::MAX, ..Self::default() }
    }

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
    /// The rough cost of one visit, in listed entries. It sizes the pieces that threads share.
    const COST: usize = 1;

    /// The `letters` that a file's name must have to be of interest, in the folder whose paths start with `prefix`.
    fn needed_letters(&self, _prefix: &str) -> u32 {
        0
    }

    /// `token` also stops when the walk has enough items.
    fn visit(&mut self, entry: &Entry, out: &mut Outbox<Self::Item>, token: &CancelToken) -> Result<()>;
}

/// Receives items in path order, one at a time. While it blocks, the walk pauses.
pub type Collector<'a, T> = dyn FnMut(T) -> Result<ControlFlow<()>> + Send + 'a;

/// Adds what it leaves out to `tally`, up to the last item collected, so that the counts are the same on every run.
/// With a `needle`, the cache may answer for a file in place of the visitor.
pub fn walk<V: Visitor>(
    scope: &Scope,
    needle: Option<cache::Needle>,
    token: &CancelToken,
    tally: &mut Tally,
    new_visitor: impl Fn() -> V + Sync,
    collect: &mut Collector<V::Item>,
) -> Result<()> {
    let mut plan = Plan::new(scope, token)?;
    if scope.cache && !plan.is_one_file {
        plan.cache = cache::View::open(&plan.base, needle, token)?;
    }
    let outcome = run(&plan, folder::roots(&plan, token)?, token, tally, new_visitor, collect);
    plan.cache.iter().for_each(|view| view.catch_up(&plan.base, scope.gitignore));
    outcome
}

fn run<V: Visitor>(
    plan: &Plan,
    roots: (Vec<Job>, Tally),
    token: &CancelToken,
    tally: &mut Tally,
    new_visitor: impl Fn() -> V + Sync,
    collect: &mut Collector<V::Item>,
) -> Result<()> {
    let schedule = Schedule::new(token, tally, collect, roots);
    let most = if plan.is_one_file { 1 } else { MOST_THREADS };
    on_threads(most, || schedule.work(&mut Worker::new(plan, new_visitor())));
    schedule.finish()
}

/// Runs `work` on this thread and on others, up to `most` in all.
fn on_threads(most: usize, work: impl Fn() + Sync) {
    std::thread::scope(|threads| {
        for _ in 1..parallelism().min(MOST_THREADS).min(most) {
            // With no thread to be had, the work is slower and still right.
            let _ = std::thread::Builder::new().name("agent-walk".into()).spawn_scoped(threads, &work);
        }
        work();
    });
}
