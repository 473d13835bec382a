//! Decides what an undo may change, from its steps and from what is at their paths now.

use std::{
    collections::{HashMap, HashSet},
    fs,
    sync::Arc,
};

use natives_base::Result;
use natives_fs::{PathLock, is_in_git};
use serde::Serialize;

use super::summary::Names;
use crate::{
    compare::Selection,
    manifest::{Item, is_folder, is_same, parents, path_order},
    objects::MAX_OBJECT_BYTES,
    session::Session,
    transitions::{Traits, Transition},
};

/// The most entries of others that a forced undo clears out of a folder, to put a file in its place.
const MAX_CLEARED: usize = 10_000;

/// Why an undo would not be whole.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Obstacles {
    not_held: Names,
    only_copies: Names,
    shared: Names,
    /// Changed or added since. Going ahead discards that.
    conflicts: Names,
    /// The same, where what is there cannot be held, and so is never touched.
    blocked: Names,
}

impl Obstacles {
    pub fn is_empty(&self) -> bool {
        [&self.not_held, &self.only_copies, &self.shared, &self.conflicts, &self.blocked]
            .iter()
            .all(|names| names.count == 0)
    }
}

#[derive(Default)]
pub struct UndoPlan {
    /// From what is there to what is to be, in path order, for all that can be taken back.
    pub transitions: Vec<Transition>,
    pub obstacles: Obstacles,
    /// Those of `conflicts` and `blocked`.
    pub changed_since: HashSet<Arc<str>>,
    /// The steps made them, and they stay because other entries are in them.
    pub kept_folders: Names,
    /// The selection leaves some of the steps' changes out.
    pub has_rest: bool,
    /// Those of the selection's paths at which the steps changed nothing.
    pub unmatched: Vec<String>,
}

/// What the steps together did to one path.
struct Net {
    target: Option<Item>,
    expected: Option<Item>,
    /// Someone changed it between two of the steps.
    has_gap: bool,
    has_loss: bool,
    /// What came there as an only copy.
    arrival: Option<Item>,
    traits: Traits,
}

fn net_changes(steps: impl Iterator<Item = Result<Vec<Transition>>>) -> Result<Vec<(Arc<str>, Net)>> {
    let mut nets = HashMap::new();
    for step in steps {
        for Transition { path, old, new, traits } in step? {
            // Nothing is written there, so having the bytes is of no use.
            let [old, new] =
                if is_in_git(&path) { [old, new].map(|side| side.and(Some(Item::LeftOut))) } else { [old, new] };
            let first = Net { target: old, expected: old, has_gap: false, has_loss: false, arrival: None, traits };
            let net = nets.entry(path).or_insert(first);
            net.has_gap |= !is_same(net.expected.as_ref(), old.as_ref());
            net.has_loss |= old == Some(Item::LeftOut);
            net.expected = new;
            // An undo can go back no further than this.
            if traits.is_shared || net.target == Some(Item::LeftOut) {
                net.target = new;
            }
            net.arrival = new.filter(|_| traits.is_only_copy).or(net.arrival);
            net.traits.is_secret |= traits.is_secret;
            net.traits.is_shared |= traits.is_shared;
        }
    }
    let has_effect = |net: &Net| {
        !is_same(net.target.as_ref(), net.expected.as_ref())
            || (net.has_gap || net.has_loss || net.traits.is_shared || net.arrival.is_some())
    };
    let mut nets: Vec<_> = nets.into_iter().filter(|(_, net)| has_effect(net)).collect();
    nets.sort_unstable_by(|(one, _), (other, _)| path_order(one, other));
    Ok(nets)
}

fn join(folder: &str, name: &str) -> Arc<str> {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}").into() }
}

/// Reads single paths, and remembers the folders that it lists.
pub struct Disk<'a> {
    session: &'a Session<'a>,
    listings: HashMap<String, Option<HashSet<String>>>,
}

impl<'a> Disk<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, listings: HashMap::new() }
    }

    /// `None` if it cannot be listed.
    fn names_in(&mut self, folder: &str) -> Option<&HashSet<String>> {
        let list = || {
            let entries = fs::read_dir(self.session.tree.locate(folder)).ok()?;
            entries.map(|entry| Some(entry.ok()?.file_name().to_string_lossy().into_owned())).collect()
        };
        self.listings.entry(folder.into()).or_insert_with(list).as_ref()
    }

    /// A file system that ignores case also finds `a` after `mv a A`.
    pub fn is_spelled_so(&mut self, path: &str) -> bool {
        std::path::Path::new(path).is_absolute()
            || parents(path).chain([path]).filter(|path| !path.is_empty()).all(|path| {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                self.names_in(folder).is_none_or(|names| names.contains(name))
            })
    }

    /// What is at `path`. With `may_be_free`, an entry of another spelling does not count.
    pub fn look(&mut self, path: &str, may_be_free: bool) -> Result<Option<Item>> {
        let (item, _) = self.session.look(path, MAX_OBJECT_BYTES)?;
        Ok(item.filter(|_| !may_be_free || self.is_spelled_so(path)))
    }
}

struct Planner<'a> {
    disk: Disk<'a>,
    plan: UndoPlan,
    /// What will be at each path that has been decided on.
    outcomes: HashMap<Arc<str>, Option<Item>>,
}

pub fn plan(
    session: &Session,
    steps: impl Iterator<Item = Result<Vec<Transition>>>,
    selection: &Selection,
) -> Result<UndoPlan> {
    let mut nets = net_changes(steps)?;
    let mut planner = Planner { disk: Disk::new(session), plan: UndoPlan::default(), outcomes: HashMap::new() };
    if let Some(paths) = &selection.0 {
        let touched: HashSet<_> = nets.iter().flat_map(|(path, _)| parents(path).chain(["", path])).collect();
        planner.plan.unmatched = paths.iter().filter(|path| !touched.contains(&***path)).cloned().collect();
        let (above, all): (HashSet<_>, _) = (paths.iter().flat_map(|path| parents(path)).collect(), nets.len());
        // A folder comes and goes with a file in it.
        let comes_or_goes = |net: &Net| is_folder(net.target.xor(net.expected).as_ref());
        nets.retain(|(path, net)| selection.includes(path) || (above.contains(&**path) && comes_or_goes(net)));
        planner.plan.has_rest = nets.len() < all;
    }
    for (path, net) in nets {
        planner.decide(path, net)?;
    }
    planner.clear_folders()?;
    Ok(planner.plan)
}

impl Planner<'_> {
    fn decide(&mut self, path: Arc<str>, net: Net) -> Result<()> {
        let Net { mut target, expected, has_gap, has_loss, arrival, traits } = net;
        let obstacles = &mut self.plan.obstacles;
        if traits.is_shared {
            obstacles.shared.push(&path, false);
        }
        let is_unheld = expected == Some(Item::LeftOut);
        if is_unheld && target.is_none() && matches!(self.disk.session.tree.metadata(&path), Ok(None)) {
            return Ok(());
        }
        if has_loss || is_unheld {
            obstacles.not_held.push(&path, traits.is_unheld_folder);
        }
        let cannot_go_back = target == Some(Item::LeftOut) || (is_unheld && target.is_none());
        if cannot_go_back || (is_same(target.as_ref(), expected.as_ref()) && (has_loss || traits.is_shared)) {
            return Ok(());
        }
        let mut current = self.disk.look(&path, expected.is_none())?;
        if current == Some(Item::LeftOut) {
            let Session { tree, token, .. } = self.disk.session;
            tree.wait_until_readable(&path, &PathLock::take(&[], token)?, token)?;
            current = self.disk.look(&path, expected.is_none())?;
        }
        // Once it has been moved away again, nothing is lost here.
        if arrival.is_some() && (current.is_some() || !is_same(arrival.as_ref(), expected.as_ref())) {
            obstacles.only_copies.push(&path, false);
            if is_same(arrival.as_ref(), expected.as_ref()) {
                return Ok(());
            }
            target = arrival;
        }
        let [was_folder, left_folder, is_folder_now] = [target, expected, current].map(|item| is_folder(item.as_ref()));
        // A folder that someone has made again serves as it is.
        let is_back = is_same(current.as_ref(), target.as_ref()) || (was_folder && is_folder_now && !left_folder);
        let is_as_left =
            is_unheld || is_same(current.as_ref(), expected.as_ref()) || (left_folder && is_folder_now && !was_folder);
        if is_back {
            self.outcomes.insert(path, current);
        } else if current == Some(Item::LeftOut) {
            if !is_unheld {
                self.note_change_since(&path, false, true);
            }
            self.outcomes.insert(path, current);
        } else if let Some(obstacle) = if target.is_some() { self.make_way(&path)? } else { None } {
            self.note_change_since(&obstacle, false, true);
        } else {
            if has_gap || !is_as_left {
                self.note_change_since(&path, is_folder_now, false);
            }
            self.add(Transition {
                path,
                old: current,
                new: target,
                traits: Traits { is_secret: traits.is_secret, ..Traits::default() },
            });
        }
        Ok(())
    }

    fn add(&mut self, transition: Transition) {
        self.outcomes.insert(transition.path.clone(), transition.new);
        self.plan.transitions.push(transition);
    }

    fn note_change_since(&mut self, path: &Arc<str>, is_folder: bool, is_blocked: bool) {
        let Obstacles { conflicts, blocked, .. } = &mut self.plan.obstacles;
        if self.plan.changed_since.insert(path.clone()) {
            if is_blocked { blocked } else { conflicts }.push(path, is_folder);
        }
    }

    /// Plans the folders that are missing above `path`, or returns what stands in the place of one.
    fn make_way(&mut self, path: &str) -> Result<Option<Arc<str>>> {
        let mut mode = self.disk.session.tree.folder_mode("");
        for folder in parents(path) {
            let outcome = match self.outcomes.get(folder) {
                Some(outcome) => *outcome,
                None => *self.outcomes.entry(folder.into()).or_insert(self.disk.look(folder, false)?),
            };
            match outcome {
                Some(Item::Folder(own)) => mode = own,
                Some(_) => return Ok(Some(folder.into())),
                None => {
                    // The steps may have made it, and someone else's file may be coming back into it.
                    let planned = self.plan.transitions.iter().rposition(|transition| *transition.path == *folder);
                    let old = planned.and_then(|at| self.plan.transitions.remove(at).old);
                    match old.filter(|old| is_folder(Some(old))) {
                        Some(old) => drop(self.outcomes.insert(folder.into(), Some(old))),
                        None => self.add(Transition::new(folder.into(), old, Some(Item::Folder(mode)))),
                    }
                }
            }
        }
        Ok(None)
    }

    /// Deals with what the steps do not know of in the folders that are to go.
    fn clear_folders(&mut self) -> Result<()> {
        let gives_way =
            |transition: &&Transition| is_folder(transition.old.as_ref()) && !is_folder(transition.new.as_ref());
        let mut going: Vec<_> = self.plan.transitions.iter().filter(gives_way).cloned().collect();
        going.sort_by(|one, other| path_order(&one.path, &other.path));
        let mut staying = HashSet::new();
        for Transition { path, .. } in going.iter().filter(|transition| transition.new.is_some()) {
            if !self.clear(path)? {
                staying.insert(path.clone());
            }
        }
        for Transition { path, old, .. } in going.iter().rev().filter(|transition| transition.new.is_none()) {
            let entries: Option<Vec<_>> =
                self.disk.names_in(path).map(|names| names.iter().map(|name| join(path, name)).collect());
            let stays = |entry: &&Arc<str>| self.outcomes.get(*entry) != Some(&None);
            let left: Vec<_> = entries.iter().flatten().filter(stays).collect();
            if entries.is_none() || !left.is_empty() {
                if !left.iter().any(|entry| staying.contains(*entry)) {
                    self.plan.kept_folders.push(path, true);
                }
                self.outcomes.insert(path.clone(), *old);
                staying.insert(path.clone());
            }
        }
        self.plan.transitions.retain(|transition| !staying.contains(&transition.path));
        self.plan.transitions.sort_by(|one, other| path_order(&one.path, &other.path));
        Ok(())
    }

    /// Plans to remove all else in a folder that a file is to replace. Returns false if some of it cannot be held.
    fn clear(&mut self, top: &Arc<str>) -> Result<bool> {
        let (mut waiting, mut others) = (vec![top.clone()], Vec::new());
        while let Some(folder) = waiting.pop() {
            let Some(names) = self.disk.names_in(&folder) else { return Ok(self.block(&folder)) };
            let mut entries: Vec<_> = names.iter().map(|name| join(&folder, name)).collect();
            entries.sort();
            for path in entries {
                let old = self.disk.look(&path, false)?;
                let is_planned = self.outcomes.get(&path) == Some(&None);
                let cannot_go = matches!(old, None | Some(Item::LeftOut)) || is_in_git(&path);
                if !is_planned && (cannot_go || others.len() == MAX_CLEARED) {
                    return Ok(self.block(&path));
                }
                waiting.extend(is_folder(old.as_ref()).then(|| path.clone()));
                others.extend((!is_planned).then(|| Transition::new(path, old, None)));
            }
        }
        for mut transition in others {
            self.note_change_since(&transition.path, is_folder(transition.old.as_ref()), false);
            // Nothing is known of it.
            transition.traits.is_secret = true;
            self.add(transition);
        }
        Ok(true)
    }

    fn block(&mut self, path: &Arc<str>) -> bool {
        self.note_change_since(path, false, true);
        false
    }
}
