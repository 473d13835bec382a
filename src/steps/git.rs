//! What git keeps outside the working files, and an undo therefore cannot take back.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use gix_hash::Kind;
use gix_ref::{Target, file::Store};
use serde::Serialize;

use crate::walk::git_folders;

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Head {
    /// Absent if it is detached.
    branch: Option<String>,
    /// Absent before the first commit.
    commit: Option<String>,
}

/// A repository at one moment.
pub struct Repository {
    pub worktree: PathBuf,
    head: Head,
    /// Oldest first.
    stash: Vec<String>,
    /// In a repository that keeps its references in tables, which we cannot read. It changes with any of them.
    tables: Option<Vec<u8>>,
    index_written: Option<SystemTime>,
}

/// What differs between two moments of a repository.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Movement {
    worktree: String,
    /// Before and after, if it has moved.
    head: Option<[Head; 2]>,
    pushed_stashes: usize,
    dropped_stashes: Vec<String>,
    has_moved_references: bool,
    has_written_index: bool,
}

fn head_of(references: &Store) -> Option<Head> {
    let commit = |target: Target| target.try_id().map(|id| id.to_hex().to_string());
    Some(match references.try_find("HEAD").ok()??.target {
        Target::Symbolic(name) => Head {
            branch: Some(name.shorten().to_string()),
            commit: references.try_find(name.as_ref()).ok()?.and_then(|branch| commit(branch.target)),
        },
        detached => Head { branch: None, commit: commit(detached) },
    })
}

fn stash_of(references: &Store) -> Vec<String> {
    let mut buffer = Vec::new();
    let log = references.reflog_iter("refs/stash", &mut buffer).ok().flatten();
    log.into_iter().flatten().flatten().map(|line| line.new_oid.to_string()).collect()
}

impl Repository {
    /// `None` if the `.git` in `worktree` leads to no repository.
    pub fn at(worktree: &Path) -> Option<Self> {
        let (own, common) = git_folders(worktree);
        if !own.join("HEAD").is_file() {
            return None;
        }
        let stores =
            [Kind::Sha256, Kind::Sha1].map(|hash| Store::for_linked_worktree(own.clone(), common.clone(), hash));
        Some(Self {
            worktree: worktree.into(),
            head: stores.iter().find_map(head_of).unwrap_or_default(),
            stash: stash_of(&stores[1]),
            tables: std::fs::read(common.join("reftable/tables.list")).ok(),
            index_written: own.join("index").metadata().and_then(|index| index.modified()).ok(),
        })
    }

    pub fn movement_to(&self, after: &Self) -> Option<Movement> {
        let only_in = |one: &Self, other: &Self| {
            one.stash.iter().filter(|stash| !other.stash.contains(stash)).cloned().collect::<Vec<_>>()
        };
        let is_still = (&self.head, &self.stash, &self.tables, self.index_written)
            == (&after.head, &after.stash, &after.tables, after.index_written);
        (!is_still).then(|| Movement {
            worktree: self.worktree.to_string_lossy().into(),
            head: (self.head != after.head).then(|| [self.head.clone(), after.head.clone()]),
            pushed_stashes: only_in(after, self).len(),
            dropped_stashes: only_in(self, after),
            has_moved_references: self.tables != after.tables,
            has_written_index: self.index_written != after.index_written,
        })
    }
}
