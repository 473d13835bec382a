//! What a content search needs of a folder and all below it, so that it can pass over the whole if no chunk in it may match.

use std::{io, sync::Arc};

use natives_base::CancelToken;
use natives_fs::Kind;

use super::{
    Freshness,
    filters::ColumnSet,
    folder::{FolderNode, IndexedListing},
    lookup::{Lookup, MAX_PATH_BYTES},
    summary::{self, Summary},
};
use crate::walk::{Rules, Scope, SkipCounts, Verdict};

/// It exists only if a watch vouches for every file and folder in it, and all its files are indexed.
#[derive(Default)]
pub struct Subtree {
    /// What a walk of it would count.
    pub counts: SkipCounts,
    pub columns: ColumnSet,
    /// The greatest `IndexedText::added`.
    pub added: u64,
    pub max_file_size: u64,
}

/// The last answer for a folder, with all that it depends on.
pub struct KnownSubtree {
    key: Key,
    outer_rules: Rules,
    subtree: Option<Arc<Subtree>>,
}

#[derive(PartialEq)]
struct Key {
    freshness: Freshness,
    epoch: u32,
    changes_below: u32,
    hidden: bool,
    gitignore: bool,
}

/// For a scope that `Plan::takes_whole_trees`.
#[derive(Clone, Copy)]
pub struct Subtrees<'a> {
    pub lookup: &'a Lookup,
    pub scope: &'a Scope,
    pub token: &'a CancelToken,
}

impl Subtrees<'_> {
    /// Of the folder at `path`, which has no `/` at its end, and inherits `outer_rules`. It reads nothing from the disk.
    pub fn get(self, node: &FolderNode, path: &str, outer_rules: &Rules) -> Option<Arc<Subtree>> {
        let Self { lookup, scope: Scope { hidden, gitignore, .. }, token } = self;
        // Read first, so that a change during the work outdates its result.
        let changes_below = node.changes_below();
        let key = Key {
            freshness: lookup.freshness,
            epoch: lookup.epoch(),
            changes_below,
            hidden: *hidden,
            gitignore: *gitignore,
        };
        let snapshot = lookup.trusted_listing(&node.lock()).filter(|_| path.len() < MAX_PATH_BYTES)?;
        let is_current = |known: &&KnownSubtree| known.key == key && known.outer_rules.is_same(outer_rules);
        if let Some(known) = snapshot.subtree.lock().as_ref().filter(is_current) {
            return known.subtree.clone();
        }
        let subtree = self.add_up(&snapshot, &[path, "/"].concat(), outer_rules).map(Arc::new);
        token.heartbeat().ok()?;
        *snapshot.subtree.lock() =
            Some(KnownSubtree { key, outer_rules: outer_rules.clone(), subtree: subtree.clone() });
        subtree
    }

    /// It has to decide about each entry as the walker does.
    fn add_up(self, snapshot: &IndexedListing, path: &str, outer_rules: &Rules) -> Option<Subtree> {
        self.token.heartbeat().ok()?;
        let rules = self.rules_inside(snapshot, path, outer_rules)?;
        let (verdicts, summary) = (snapshot.verdicts(&rules, path, self.token)?, Summary::of(snapshot, self.lookup)?);
        let mut all = Subtree { added: summary.added, max_file_size: summary.max_file_size, ..Subtree::default() };
        for (index, child) in snapshot.listing.children.iter().enumerate() {
            match (child.kind, summary.entry(index)) {
                _ if child.is_dotted && !self.scope.hidden => all.counts.hidden += 1,
                _ if verdicts[index] == Verdict::Ignored => all.counts.ignored += 1,
                _ if child.misnamed => return None,
                (Kind::Symlink | Kind::Special, _) => all.counts.special += 1,
                (Kind::File, (summary::Kind::Unknown, _)) => return None,
                (Kind::File, (summary::Kind::Binary, _)) => all.counts.binary += 1,
                (Kind::File, (summary::Kind::Text, columns)) => {
                    all.counts.searched += 1;
                    columns.iter().for_each(|column| all.columns.insert(*column));
                }
                (Kind::Dir, _) => {
                    let path = [path, snapshot.listing.name(child)].concat();
                    let rules = rules.below(verdicts[index] == Verdict::OnlyTracked);
                    let inner = self.get(snapshot.children[index].folder()?, &path, &rules)?;
                    all.counts.add(inner.counts.clone());
                    all.columns.extend(&inner.columns);
                    (all.added, all.max_file_size) =
                        (all.added.max(inner.added), all.max_file_size.max(inner.max_file_size));
                }
            }
        }
        all.columns.compact();
        Some(all)
    }

    fn rules_inside(self, snapshot: &IndexedListing, path: &str, outer_rules: &Rules) -> Option<Rules> {
        // No watch covers the settings of a repository.
        if snapshot.listing.has_dotted && snapshot.listing.kind_of(".git").is_some() {
            return None;
        }
        if !(self.scope.gitignore && snapshot.listing.has_dotted) {
            return Some(outer_rules.clone());
        }
        let read = |name: &str| {
            let file = snapshot.child(name).and_then(|child| child.file()).map(|file| file.lock());
            file.filter(|file| self.lookup.is_trusted(file))
                .and_then(|file| file.rules.clone())
                .ok_or(io::ErrorKind::NotFound.into())
        };
        let (cache, mut is_known) = (Some(&self.lookup.root.rule_cache), true);
        let rules = outer_rules.enter(path, &snapshot.listing, read, cache, &mut |_, _| is_known = false).ok();
        rules.filter(|_| is_known)
    }
}
