//! What git keeps outside the working files, and an undo therefore cannot take back.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use gix_hash::Kind;
use gix_ref::{Target, file::Store};
use natives_fs::{fenced::leads_to_secret, read_unless_larger};
use natives_search::walk::git_folders;
use serde::Serialize;

/// What git leaves in its folder while a command that has stopped midway can be aborted.
const OPERATIONS: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];
const MAX_TABLES_BYTES: usize = 1 << 20;

#[derive(Clone, Default, PartialEq, Serialize)]
struct Head {
    branch: Option<String>,
    commit: Option<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct LastMove {
    from: String,
    message: String,
}

/// `GitState` in `lib/tools/steps/git.ts`, which describes the fields.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    #[serde(flatten)]
    head: Head,
    stash: Vec<String>,
    operation: Option<&'static str>,
    tables: Option<String>,
    last_move: Option<LastMove>,
}

/// A repository at one moment.
pub struct Repository {
    pub worktree: PathBuf,
    pub state: State,
    index_written: Option<SystemTime>,
}

/// Two moments of a repository that differ.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Movement {
    worktree: String,
    before: State,
    after: State,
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

fn last_move_of(references: &Store) -> Option<LastMove> {
    let mut buffer = [0; 4096];
    let line = references.reflog_iter_rev("HEAD", &mut buffer).ok()??.next()?.ok()?;
    Some(LastMove { from: line.previous_oid.to_string(), message: line.message.to_string() })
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
        let tables = read_unless_larger(&common.join("reftable/tables.list"), MAX_TABLES_BYTES).ok().flatten();
        let state = State {
            head: stores.iter().find_map(head_of).unwrap_or_default(),
            stash: stash_of(&stores[1]),
            operation: OPERATIONS.iter().find(|(name, _)| own.join(name).exists()).map(|(_, operation)| *operation),
            tables: tables.and_then(|bytes| String::from_utf8(bytes).ok()),
            last_move: last_move_of(&stores[1]),
        };
        // A command can put a link in the place of any of them.
        let branch = state.head.branch.as_deref().unwrap_or_default();
        let sources = ["HEAD", "logs/HEAD", "logs/refs/stash", "packed-refs", &format!("refs/heads/{branch}")];
        if sources.iter().any(|name| [&own, &common].iter().any(|folder| leads_to_secret(&folder.join(name)))) {
            return None;
        }
        let index_written = own.join("index").metadata().and_then(|index| index.modified()).ok();
        Some(Self { worktree: worktree.into(), state, index_written })
    }

    pub fn movement_to(&self, after: &Self) -> Option<Movement> {
        let has_written_index = self.index_written != after.index_written;
        (has_written_index || self.state != after.state).then(|| Movement {
            worktree: self.worktree.to_string_lossy().into(),
            before: self.state.clone(),
            after: after.state.clone(),
            has_written_index,
        })
    }
}
