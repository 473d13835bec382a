//! What has happened to the tree between two surveys.

use std::{
    collections::HashSet,
    fs::Metadata,
    sync::Arc,
    time::{Duration, SystemTime},
};

use natives_base::Result;
use natives_fs::is_missing;

use super::{
    generated::{is_cache, is_disposable_folder, is_log, last_part, may_contain},
    survey::{Glimpse, Shape, Survey},
};
use crate::{
    compare::{Selection, differences},
    manifest::{Content, Item, is_folder, is_inside, is_same, parents, path_order},
    session::Session,
    store::Store,
    transitions::{Traits, Transition},
};

/// How far a file system's clock may lag behind the system's.
const CLOCK_SLACK: Duration = Duration::from_millis(25);

/// What a survey knows of one path.
enum Sight {
    Seen(Option<Item>),
    Glimpsed(Glimpse),
    /// It is inside a folder that is left out.
    Hidden,
}

fn sight(survey: &Survey, path: &str) -> Sight {
    match survey.unheld.get(path) {
        Some(glimpse) => Sight::Glimpsed(*glimpse),
        None if survey.manifest.leaves_out(path) => Sight::Hidden,
        None => Sight::Seen(survey.manifest.get(path).copied()),
    }
}

fn unheld(path: Arc<str>, old: Option<Item>, new: Option<Item>, is_unheld_folder: bool) -> Transition {
    Transition { path, old, new, traits: Traits { is_unheld_folder, ..Traits::default() } }
}

pub struct Effects<'a> {
    pub session: &'a Session<'a>,
    pub before: &'a Survey,
    /// The disk is still as this found it.
    pub after: &'a Survey,
    /// The text of what ran between them.
    pub command: &'a str,
}

impl Effects<'_> {
    /// In path order. Call it in a transaction, as it holds the files that `after` has come to leave out.
    pub fn transitions(&self, store: &Store) -> Result<Vec<Transition>> {
        let Self { session, before, after, .. } = self;
        let listed = differences(&before.manifest, &after.manifest, &Selection(None), session.token)?;
        let mut paths: Vec<_> = listed.iter().map(|difference| difference.path).collect();
        for (one, other) in [(before, after), (after, before)] {
            let differing = one.unheld.iter().filter(|(path, glimpse)| other.unheld.get(*path) != Some(glimpse));
            paths.extend(differing.map(|(path, _)| path));
        }
        paths.sort_by(|one, other| path_order(one, other));
        paths.dedup();

        let mut found = Vec::from_iter(
            (!is_same(before.root.as_ref(), after.root.as_ref()))
                .then(|| Transition::new("".into(), before.root, after.root)),
        );
        for path in paths {
            session.token.heartbeat()?;
            found.extend(self.transition(path.clone(), store)?);
        }
        found.extend(self.removed_inside(&found));
        found.sort_by(|one, other| path_order(&one.path, &other.path));
        found.dedup_by(|later, first| later.path == first.path);
        Ok(self.without_folders_of_caches(found))
    }

    fn transition(&self, path: Arc<str>, store: &Store) -> Result<Option<Transition>> {
        let (old, new) = match (sight(self.before, &path), sight(self.after, &path)) {
            (Sight::Hidden, _) | (Sight::Seen(None), Sight::Hidden) => return Ok(None),
            (Sight::Glimpsed(old), new) => return Ok(self.transition_of_unheld(path, old, new)),
            (Sight::Seen(None), Sight::Glimpsed(new)) => {
                // A new ignored folder is taken for a cache or a build.
                let is_by_product = matches!(new.shape, Shape::Folder | Shape::Special) || is_cache(&path);
                return Ok((!is_by_product).then(|| unheld(path, None, Some(Item::LeftOut), new.is_folder)));
            }
            (Sight::Seen(old), Sight::Seen(new)) => (old, new),
            (Sight::Seen(old), _) => (old, self.session.hold(store, &path, self.session.history.max_file_size)?.0),
        };
        let has_grown = || {
            let read = |item: Option<Item>| Some(store.reader().ok()?.get(&item?.content()?.hash).ok()?.to_vec());
            read(old).zip(read(new)).is_some_and(|(old, new)| new.len() > old.len() && new.starts_with(&old))
        };
        let is_by_product =
            self.after.ignored.contains(&path) && (is_cache(&path) || self.is_logging(&path, has_grown));
        Ok((!is_same(old.as_ref(), new.as_ref()) && !is_by_product).then(|| Transition::new(path, old, new)))
    }

    fn transition_of_unheld(&self, path: Arc<str>, old: Glimpse, new: Sight) -> Option<Transition> {
        if (old.shape == Shape::File && is_cache(&path)) || (old.shape == Shape::Folder && is_disposable_folder(&path))
        {
            return None;
        }
        let (now, item) = match new {
            Sight::Glimpsed(now) => (Some(now), Some(Item::LeftOut)),
            Sight::Seen(item) if old.shape != Shape::Git => (self.glimpse(&path), item),
            _ => match self.session.tree.metadata(&path) {
                Err(cause) if !is_missing(&cause) => return None,
                _ => (self.glimpse(&path), Some(Item::LeftOut)),
            },
        };
        let Some(now) = now else { return Some(unheld(path, Some(Item::LeftOut), None, old.is_folder)) };
        let has_grown = || old.version.zip(now.version).is_some_and(|((old, ..), (new, ..))| new > old);
        if old.identity == now.identity && self.is_logging(&path, has_grown) {
            return None;
        }
        // On an overlay, the first write into a folder gives it a new identity. Only a real replacement writes its parent.
        let is_replaced = old.identity != now.identity && (!old.is_folder || self.has_parent_changed(&path));
        if old.shape != now.shape || old.version != now.version || (is_replaced && old.shape != Shape::Special) {
            return Some(unheld(path, Some(Item::LeftOut), item, old.is_folder));
        }
        let [old, new] = [old, now].map(|glimpse| Some(Item::Folder(glimpse.folder_mode)));
        (old != new).then(|| Transition::new(path, old, new))
    }

    fn metadata(&self, path: &str) -> Option<Metadata> {
        self.session.tree.metadata(path).ok()?
    }

    fn glimpse(&self, path: &str) -> Option<Glimpse> {
        Some(Glimpse::of(path, &self.metadata(path)?))
    }

    /// When the entry at `path` was last written or, if it is gone, the nearest folder above it.
    pub fn last_write(&self, path: &str) -> Option<SystemTime> {
        [path].into_iter().chain(parents(path).rev()).chain([""]).find_map(|path| self.metadata(path))?.modified().ok()
    }

    fn has_parent_changed(&self, path: &str) -> bool {
        self.last_write(parents(path).next_back().unwrap_or(""))
            .is_none_or(|time| time + CLOCK_SLACK >= self.before.began)
    }

    /// The outermost of the entries that have gone from inside ignored folders, apart from those that `found` names.
    fn removed_inside(&self, found: &[Transition]) -> Vec<Transition> {
        let is_gone = |path: &str| {
            !self.after.names_inside.contains_key(path)
                && self.session.tree.metadata(path).map_or_else(|cause| is_missing(&cause), |found| found.is_none())
        };
        let gone: Vec<_> =
            self.before.names_inside.iter().filter(|(path, _)| !is_cache(path) && is_gone(path)).collect();
        let lost = found.iter().filter(|transition| transition.old == Some(Item::LeftOut));
        let named: HashSet<_> = lost.map(|lost| &*lost.path).chain(gone.iter().map(|(path, _)| &***path)).collect();
        let outermost = gone.iter().filter(|(path, _)| !parents(path).any(|parent| named.contains(parent)));
        outermost
            .map(|(path, is_folder)| unheld(path.as_str().into(), Some(Item::LeftOut), None, **is_folder))
            .collect()
    }

    fn is_named(&self, path: &str) -> bool {
        self.command.contains(last_part(path))
    }

    /// A server or a test run adds to its log during any command. `has_grown` is asked last.
    fn is_logging(&self, path: &str, has_grown: impl FnOnce() -> bool) -> bool {
        is_log(path) && !self.is_named(path) && has_grown()
    }

    /// Adds the files inside ignored folders that were written since `started`, if the command names them or their
    /// folder. Without that they would be the work of any editor or server.
    pub fn add_overwritten_inside(&self, found: &mut Vec<Transition>, started: SystemTime) {
        let is_folder_named = |folder: &str| self.command.contains(&format!("{}/", last_part(folder)));
        let is_meant = |path: &str| self.is_named(path) || parents(path).next_back().is_some_and(is_folder_named);
        let is_written = |path: &str| {
            self.metadata(path).is_some_and(|now| !now.is_dir() && now.modified().is_ok_and(|time| time >= started))
        };
        let is_listed = |path: &str| {
            parents(path).chain([path]).any(|path| found.binary_search_by(|one| path_order(&one.path, path)).is_ok())
        };
        let files = self.before.names_inside.iter().filter(|(_, is_folder)| !**is_folder).map(|(path, _)| &**path);
        let written: Vec<_> = files
            .filter(|path| is_meant(path) && !is_cache(path) && !self.is_logging(path, || true))
            .filter(|path| is_written(path) && !is_listed(path))
            .map(|path| unheld(path.into(), Some(Item::LeftOut), Some(Item::LeftOut), false))
            .collect();
        found.extend(written);
        found.sort_by(|one, other| path_order(&one.path, &other.path));
    }

    /// Drops each new folder that has entries, none of which is a change.
    fn without_folders_of_caches(&self, found: Vec<Transition>) -> Vec<Transition> {
        let manifest = &self.after.manifest;
        let has_entries = |path: &str| {
            let next = manifest.position(path).ok().and_then(|at| manifest.entries.get(at + 1));
            next.is_some_and(|next| is_inside(&next.path, path))
        };
        let mut kept: Vec<Transition> = Vec::with_capacity(found.len());
        for transition in found.into_iter().rev() {
            let Transition { path, old, new, .. } = &transition;
            let has_changes = kept.last().is_some_and(|next| is_inside(&next.path, path));
            if old.is_some() || !is_folder(new.as_ref()) || has_changes || !has_entries(path) {
                kept.push(transition);
            }
        }
        kept.reverse();
        kept
    }

    /// Marks the files whose content the command, begun at `started`, seems to have taken from where nothing is held.
    /// A move between file systems looks like a copy that keeps its time, so that counts only with `may_move_in`.
    pub fn mark_only_copies(&self, found: &mut [Transition], started: SystemTime, may_move_in: bool) -> Result<()> {
        let olds: Vec<Content> = found.iter().filter_map(|transition| transition.old?.content().copied()).collect();
        let hashes: HashSet<_> = olds.iter().map(|old| old.hash).collect();
        let inodes: HashSet<_> = olds.iter().map(|old| old.inode).collect();
        let lost = found.iter().filter(|transition| transition.old == Some(Item::LeftOut));
        let lost: Vec<_> = lost.map(|transition| transition.path.clone()).take(100).collect();
        let is_earlier = |time: std::io::Result<SystemTime>| {
            time.is_ok_and(|time| {
                // Such a file system rounds down by up to two seconds.
                let is_coarse =
                    time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
                time + Duration::from_secs(if is_coarse { 2 } else { 0 }) < started
            })
        };
        for Transition { path, old, new, traits } in found {
            self.session.token.heartbeat()?;
            let Some(new) = new.as_ref().and_then(Item::content).filter(|new| !new.is_link) else { continue };
            if hashes.contains(&new.hash) || *old == Some(Item::LeftOut) {
                continue;
            }
            let has_moved_in = || {
                let file = natives_fs::open_unless_link(&self.session.tree.locate(path)).ok()?;
                let metadata = file.metadata().ok()?;
                let is_renamed = is_earlier(metadata.created()) && !inodes.contains(&new.inode);
                let is_carried = may_move_in && is_earlier(metadata.modified());
                Some((is_renamed || is_carried) && natives_fs::Stamp::of(&file).ok()?.links <= 1)
            };
            traits.is_only_copy = (old.is_none() && lost.iter().any(|original| may_contain(path, original)))
                || has_moved_in() == Some(true);
        }
        Ok(())
    }
}
